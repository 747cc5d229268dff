"""What grudges, rules and gotcha-memory's log add to an event, in milliseconds of CPU.

    python benchmarks/curated.py [--sizes 0 100 2000] [--rounds 15]

Each size has that many grudges (on as many files), rules, and lines in `failures.jsonl`. A hook is
a new process, and its least time is given. In process it is the median of `before` plus `after`.
"""

import argparse
import itertools
import json
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import failmem
from failmem_plugins.grudges import shelving
from failmem_plugins.grudges.grudge import Grudge

COMMANDS = {"other command": "git status --short", "read with a grudge": "cat src/m0.py"}
FAILURE = "Exit code 2\nmake: *** No rule to make target 'html'.  Stop."


def fill(project, size):
    chance, store = random.Random(0), project / ".claude" / "gotchas"
    (project / "src").mkdir(parents=True)
    (project / "src" / "m0.py").write_text("total = 1\n" * 300)
    workspace = failmem.Memory(project)._workspace
    rules, failures = [], []
    for number in range(size):
        name, word = f"src/m{number}.py", "".join(chance.choices("abcdefghijklmnoprstuw", k=7))
        (project / name).write_text("total = 1\n" * 300)
        grudge = Grudge(f"bug {word}", (name,), signature=rf"{word}\(\w+\)", date="2026-03-04")
        shelving.write(workspace, grudge, time.time())
        rules.append({"key": word, "prevention": f"Think before you {word}."})
        failures.append({"task_key": word, "error": f"{word} broke", "ts": time.time() - number})
    for name, lines in (("curated", rules), ("failures", failures)) if size else ():
        store.mkdir(parents=True, exist_ok=True)
        (store / f"{name}.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    start = time.process_time()
    workspace.refresh()
    return (time.process_time() - start) * 1000


def child_time(command, stdin=""):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, input=stdin, text=True, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) * 1000


def hook_times(project, rounds):
    def tool(name, **given):
        return {"hook_event_name": "PostToolUse", "tool_name": name, "tool_input": given}

    events = {name: tool("Bash", command=command) for name, command in COMMANDS.items()}
    events["edit with a grudge"] = tool("Edit", file_path=str(project / "src" / "m0.py"))
    failed = {"hook_event_name": "PostToolUseFailure", "error": FAILURE}
    events["failure"] = tool("Bash", command="make html") | failed
    hook = [sys.executable, "-E", "-P", "-m", "failmem", "hook", "claude-code"]
    times = {}
    for number, (name, event) in itertools.product(range(rounds), events.items()):
        payload = {"session_id": f"{name}{number}", "cwd": str(project), "tool_response": {}}
        times.setdefault(f"hook: {name}", []).append(child_time(hook, json.dumps(payload | event)))
        times.setdefault("bare Python", []).append(child_time([sys.executable, "-c", "pass"]))
    return {name: min(values) for name, values in times.items()}


def library_time(project, command, rounds):
    times = []
    with failmem.Memory(project) as memory:
        session = memory.session()
        for _ in range(rounds * 10):
            start = time.process_time()
            session.before(command)
            session.after(command, exit_code=0)
            times.append((time.process_time() - start) * 1000)
    return statistics.median(times)


def measure(size, rounds):
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder).resolve() / "project"
        os.environ.clear()
        os.environ.update(HOME=folder, FAILMEM_HOME=f"{folder}/home", PATH=os.defpath)
        subprocess.run(["git", "init", "-q", project], check=True)
        found = {"first reading": fill(project, size)} | hook_times(project, rounds)
        for name, command in COMMANDS.items():
            found[f"in process: {name}"] = library_time(project, command, rounds)
        return found


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sizes", type=int, nargs="+", default=[0, 100, 2000])
    parser.add_argument("--rounds", type=int, default=15)
    arguments = parser.parse_args()
    results = [measure(size, arguments.rounds) for size in arguments.sizes]
    print(f"{'':32}", *(f"{size:8}" for size in arguments.sizes))
    for name in results[0]:
        print(f"{name:32}", *(f"{result[name]:8.1f}" for result in results))


if __name__ == "__main__":
    main()
