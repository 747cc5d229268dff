"""Time and memory of `failmem learn`, against `json.loads` on every line of the same files.

    python benchmarks/learn.py CORPUS [--megabytes 1000] [--bytes-a-command 16000] [--keep FOLDER]

CORPUS is the replay corpus. Its sessions are written as transcripts again and again, each round
later in the same projects and with its commands indented unlike other rounds', so that no cache
is flattered. The corpus has only commands and edits, so prose and file reads (of Python's own
library) fill each session to the given size. Real Claude Code sessions of one of the corpus's
projects have about 16,000 bytes a command.
"""

import argparse
import gzip
import itertools
import json
import os
import random
import subprocess
import sys
import sysconfig
import tempfile
import time
from datetime import datetime
from pathlib import Path

from transcripts import WRITERS

SHARES = {"claude-code": 7, "codex": 1, "gemini": 1, "gptme": 1}
PARSE = """
import json, pathlib, sys
for path in pathlib.Path(sys.argv[1]).rglob("*.jsonl"):
    with open(path, "rb") as file:
        for line in file:
            json.loads(line)
"""


def sessions(corpus):
    found = {}
    for path in sorted(corpus.glob("*.jsonl.gz")):
        with gzip.open(path, "rt", encoding="utf-8") as file:
            for row in map(json.loads, file):
                found.setdefault((row["project"], row["session"]), []).append(row)
    return list(found.values())


def write_transcripts(corpus, user, size, bytes_a_command):
    chance = random.Random(0)
    library = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    source = "".join(path.read_text(encoding="utf-8", errors="replace") for path in library)

    def text(mean):
        start = chance.randrange(len(source) - 100_000)
        return source[start : start + min(100_000, int(chance.expovariate(1 / mean)))]

    every, written, commands = sessions(corpus), 0, 0
    chance.shuffle(every)
    for round, rows in ((round, rows) for round in itertools.count() for rows in every):
        if written >= size:
            break
        project = user / "work" / rows[0]["project"]
        (project / ".git").mkdir(parents=True, exist_ok=True)
        (runtime,) = chance.choices(list(SHARES), list(SHARES.values()))
        log = WRITERS[runtime](user, project, f"{rows[0]['session']}-{round}", time.time())
        for row in rows:
            log.time = datetime.fromisoformat(row["time"]).timestamp() + round * 7 * 86_400
            if "edit" in row:
                log.edit(f"{project}/src/{Path(row['edit']).name}", text(6_000))
                continue
            command = " " * round + row["command"]
            log.run(command, row["exit_code"] or 0, row["output"])
            commands += 1
            while written + log.size < commands * bytes_a_command:
                log.say(text(400)).read(f"{project}/src/module.py", text(3_000))
        written += log.size
        os.utime(log.path, (log.time, log.time))
    return written, commands


def measure(command, environment):
    """Processor seconds, seconds on the clock, and peak resident megabytes."""
    started = time.perf_counter()
    process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return usage.ru_utime + usage.ru_stime, time.perf_counter() - started, peak


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument("--bytes-a-command", type=int, default=16_000, help="0 adds no filling")
    parser.add_argument("--keep", type=Path, help="write the transcripts here, or reuse them")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        user = (arguments.keep or Path(scratch, "user")).resolve()
        if not user.exists():
            # In a process of its own, as a child's peak memory starts from its parent's.
            from concurrent.futures import ProcessPoolExecutor

            size = arguments.megabytes * 10**6
            with ProcessPoolExecutor(1) as pool:
                job = (write_transcripts, arguments.corpus, user, size, arguments.bytes_a_command)
                written, commands = pool.submit(*job).result()
            print(f"{written / 1e6:,.0f} MB of transcripts, with {commands:,} commands")
        environment = {"HOME": str(user), "FAILMEM_HOME": f"{scratch}/home", "PATH": os.defpath}
        learn = [sys.executable, "-m", "failmem", "learn"]
        steps = {
            "json.loads": [sys.executable, "-c", PARSE, str(user)],
            "learn": learn,
            "learn again": learn,
        }
        print(f"{'':12}{'CPU s':>8}{'clock s':>9}{'ratio':>7}{'peak MB':>9}")
        baseline = None
        for name, command in steps.items():
            seconds, clock, peak = measure(command, environment)
            baseline = baseline or seconds
            print(f"{name:12}{seconds:8.1f}{clock:9.1f}{seconds / baseline:7.1f}{peak:9.0f}")


if __name__ == "__main__":
    main()
