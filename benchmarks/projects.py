"""What a home with many projects costs each of them.

    python benchmarks/projects.py [--projects 500] [--home DIR]

Every project has met the same missing `python`. A new project's cache and first start in that home
are set beside those in an empty one. With --home, the home is kept, and used again if it is there.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import failmem

FAILMEM = [sys.executable, "-m", "failmem"]
NOT_FOUND = "bash: line 1: python: command not found"
TRIES = 9


def fill(top, count):
    for number in range(count):
        (folder := top / f"project-{number}").mkdir(parents=True)
        with failmem.Memory(folder, home=top / "home") as memory:
            session = memory.session()
            session.after("python app.py", exit_code=127, output=NOT_FOUND)
            session.after("python3 app.py", exit_code=0)


def seconds(home, folder, *words, stdin=""):
    began = time.perf_counter()
    environment = os.environ | {"FAILMEM_HOME": str(home)}
    options = {"cwd": folder, "env": environment, "capture_output": True, "check": True}
    subprocess.run([*FAILMEM, *words], input=stdin.encode(), **options)
    return time.perf_counter() - began


def size(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def first_start(home, scratch):
    """The time of a new project's first hook, and the bytes of cache that it adds."""
    folder, before = tempfile.mkdtemp(dir=scratch), size(home / "cache")
    start = {"hook_event_name": "SessionStart", "session_id": "s", "source": "startup"}
    took = seconds(home, folder, "hook", "claude-code", stdin=json.dumps(start | {"cwd": folder}))
    return took, size(home / "cache") - before


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--projects", type=int, default=500)
    parser.add_argument("--home", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        top = arguments.home or Path(scratch, "many")
        if not top.exists():
            fill(top, arguments.projects)
        home, empty = top / "home", Path(scratch, "empty")
        for which in ("first", "second"):
            print(f"list --all, {which} time: {seconds(home, scratch, 'list', '--all'):.1f} s")
        cache = size(home / "cache")
        print(f"cache {cache / 1e6:.1f} MB, for {(size(home) - cache) / 1e6:.1f} MB of records")
        tries = [(*first_start(empty, scratch), *first_start(home, scratch)) for _ in range(TRIES)]
        alone, small, among, large = map(statistics.median, zip(*tries, strict=True))
        print(f"first start: {among * 1e3:.0f} ms, {among / alone:.2f} times that in an empty home")
        print(f"its cache: {large / 1e3:.0f} KB, {large / small:.2f} times that in an empty home")


if __name__ == "__main__":
    main()
