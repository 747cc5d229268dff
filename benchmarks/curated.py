"""What grudges, rules, incidents and gotcha-memory's log add to an event, in ms of CPU.

    python benchmarks/curated.py [--sizes 0 100 2000] [--rounds 15]

Each size has that many grudges (on as many files), rules, incidents and lines in `failures.jsonl`.
A hook is a new process, and its least time is given; the sizes take turns, so that a busy machine
slows them alike. In process it is the median of `before` plus `after`.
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
from failmem_plugins.grudges import source
from failmem_plugins.grudges.model import Grudge
from failmem_plugins.incidents.capture import remember

COMMANDS = {"other command": "git status --short", "read with a grudge": "cat src/m0.py"}
FAILURE = "Exit code 2\nmake: *** No rule to make target 'html'.  Stop."


def incident(word):
    cause = dict.fromkeys(("component", "evidence", "recommended_change", "verification"), word)
    return {
        "summary": word,
        "classification": "real_failure",
        "expectation": dict.fromkeys(("invariant", "source", "evidence"), word),
        "observed": dict.fromkeys(("outcome", "impact"), word),
        "cause": cause | {"layer": "unknown", "failure_mode": "unknown"},
        "lesson": dict.fromkeys(("rule", "prevention", "verification"), f"Look at {word} first"),
    }


def fill(project, size):
    subprocess.run(["git", "init", "-q", project], check=True)
    chance, store = random.Random(0), project / ".claude" / "gotchas"
    (project / "src").mkdir(parents=True)
    (project / "src" / "m0.py").write_text("total = 1\n" * 300)
    (project / "notes.txt").write_text("total = 1\n" * 300)
    workspace = failmem.Memory(project).workspace
    words = ["".join(chance.choices("abcdefghijklmnoprstuw", k=7)) for _ in range(size)]
    for word in words:
        remember(workspace, incident(word))
    rules, failures = [], []
    for number, word in enumerate(words):
        name = f"src/m{number}.py"
        (project / name).write_text("total = 1\n" * 300)
        grudge = Grudge(f"bug {word}", (name,), signature=rf"{word}\(\w+\)", date="2026-03-04")
        source.write(workspace, grudge, time.time())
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


def events(project):
    def tool(name, **given):
        return {"hook_event_name": "PostToolUse", "tool_name": name, "tool_input": given}

    failed = {"hook_event_name": "PostToolUseFailure", "error": FAILURE}
    return {
        **{name: tool("Bash", command=command) for name, command in COMMANDS.items()},
        "other read": tool("Read", file_path=str(project / "notes.txt")),
        "other edit": tool("Edit", file_path=str(project / "notes.txt")),
        "other prompt": {"hook_event_name": "UserPromptSubmit", "prompt": "Add a dark theme"},
        "edit with a grudge": tool("Edit", file_path=str(project / "src" / "m0.py")),
        "failure": tool("Bash", command="make html") | failed,
    }


def hook_times(projects, rounds):
    hook = [sys.executable, "-E", "-P", "-m", "failmem", "hook", "claude-code"]
    times = {project: {} for project in projects}
    for number, name, project in itertools.product(range(rounds), events(Path()), projects):
        payload = {"session_id": f"{name}{number}", "cwd": str(project), "tool_response": {}}
        taken = child_time(hook, json.dumps(payload | events(project)[name]))
        times[project].setdefault("bare Python", []).append(child_time([sys.executable, "-c", ""]))
        times[project].setdefault(f"hook: {name}", []).append(taken)
    return [{name: min(values) for name, values in found.items()} for found in times.values()]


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


def measure(sizes, rounds):
    with tempfile.TemporaryDirectory() as folder:
        os.environ.clear()
        os.environ.update(HOME=folder, PATH=os.defpath, FAILMEM_INCIDENTS_SEMANTIC="false")
        projects = [Path(folder).resolve() / f"project{size}" for size in sizes]
        readings = list(map(fill, projects, sizes))
        results = hook_times(projects, rounds)
        for found, project, reading in zip(results, projects, readings, strict=True):
            found["first reading"] = reading
            for name, command in COMMANDS.items():
                found[f"in process: {name}"] = library_time(project, command, rounds)
        return results


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sizes", type=int, nargs="+", default=[0, 100, 2000])
    parser.add_argument("--rounds", type=int, default=15)
    arguments = parser.parse_args()
    results = measure(arguments.sizes, arguments.rounds)
    print(f"{'':32}", *(f"{size:8}" for size in arguments.sizes))
    for name in results[0]:
        print(f"{name:32}", *(f"{result[name]:8.1f}" for result in results))


if __name__ == "__main__":
    main()
