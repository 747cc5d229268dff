"""Small helpers that tests share."""

import json
import subprocess
import sys
import time

HOUR = 3600
DAY = 24 * HOUR
FAILMEM = [sys.executable, "-E", "-P", "-m", "failmem"]


class Clock:
    """Starts now, so that it agrees with real processes, and moves only when told to."""

    def __init__(self):
        self.time = float(int(time.time()))

    def __call__(self):
        return self.time

    def advance(self, seconds):
        self.time += seconds


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    command = ["git", "-C", str(folder), *identity, *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def make_repository(folder, remote=None):
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "-q", "-b", "main")
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder.resolve()


def cli(*arguments, cwd, stdin="", **options):
    """Run the real command. `stdin` is text, or a value to send as JSON."""
    text = stdin if isinstance(stdin, str) else json.dumps(stdin)
    command = [*FAILMEM, *map(str, arguments)]
    return subprocess.run(
        command, cwd=cwd, input=text, capture_output=True, encoding="utf-8", timeout=120, **options
    )


def stored(home, *types):
    """The records in every log and journal of a home, as they are on disk."""
    lines = (line for path in home.glob("projects/**/*.jsonl") for line in path.open("rb"))
    records = sorted(map(json.loads, lines), key=lambda record: record["time"])
    return [record for record in records if not types or record["type"] in types]
