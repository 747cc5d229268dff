"""Time an installed wheel: the hook as a new process, in process, and in the real Claude Code.

    python benchmarks/latency.py CORPUS LESSONS [--sizes small large] [--keep FOLDER [--prepare]]

CORPUS is the replay corpus, whose runs fill the memory and are the events that are timed. LESSONS
is a folder of Markdown lessons, which are copied with changed words until there are enough.
Filling the large memory takes minutes, so `--prepare` does only that. Claude Code is the one that
`make e2e` installs, and that part needs Linux.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

HERE = Path(__file__).resolve().parent
SIZES = {"small": (100, 1_000), "large": (4_000, 1_000_000)}
PROMPTS = [
    "Fix the failing test in the checkout module and push the branch for review",
    "Why does the build fail on main? Look at the CI log and open a pull request with a fix",
    "Rename the settings class and update every caller, then run the linter",
]


def install(folder):
    python = folder / "bin" / "python"
    if not python.exists():
        venv.create(folder, with_pip=True, symlinks=True)
    pip = [python, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, "install", f"{HERE.parent}[mcp]"], check=True, capture_output=True)
    # setuptools adds a start-up file to Python 3.11, which would flatter the ratio.
    subprocess.run([*pip, "uninstall", "--yes", "setuptools"], check=True, capture_output=True)
    return python


def payloads(project, runs, round):
    """One payload for each kind of event. Each round is a new session, to which all is news."""
    chance = random.Random(round)

    def call(failed):
        run = chance.choice([run for run in runs if bool(run["exit_code"]) == failed])
        fields = {"tool_name": "Bash", "tool_input": {"command": run["command"]}}
        fields["tool_use_id"] = os.urandom(8).hex()
        status = f"Exit code {run['exit_code']}\n" if failed else ""
        return {"tool_calls": [fields | {"tool_response": status + run["output"]}]}

    events = {
        "session start": ("SessionStart", {"source": "startup"}),
        "prompt": ("UserPromptSubmit", {"prompt": chance.choice(PROMPTS)}),
        "success": ("PostToolBatch", call(failed=False)),
        "failure": ("PostToolBatch", call(failed=True)),
    }
    common = {"session_id": os.urandom(8).hex(), "cwd": str(project)}
    return {
        name: json.dumps({"hook_event_name": event, **common, **fields})
        for name, (event, fields) in events.items()
    }


def spawn(command, stdin, project, environment):
    """Milliseconds on the clock and on the CPU, and whether it answered."""
    with tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as answer:
        source.write(stdin.encode())
        source.seek(0)
        started = time.perf_counter()
        child = subprocess.Popen(command, stdin=source, stdout=answer, cwd=project, env=environment)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - started
        assert child.returncode == 0
        return wall * 1e3, (usage.ru_utime + usage.ru_stime) * 1e3, answer.tell() > 0


def peak_megabytes(command, stdin, project, environment):
    """Through a small parent, since a child's peak starts at that of the process that forked it."""
    parent = (
        "import os, sys; pid = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ);"
        "print(os.wait4(pid, 0)[2].ru_maxrss, file=sys.stderr)"
    )
    options = {"cwd": project, "env": environment, "capture_output": True, "text": True}
    result = subprocess.run([command[0], "-c", parent, *command], input=stdin, **options)
    return int(result.stderr.split()[-1]) / (1 << (20 if sys.platform == "darwin" else 10))


def time_hooks(python, project, environment, runs, rounds):
    bare = [python, "-c", "pass"]
    hook = [python, "-E", "-P", "-m", "failmem", "hook", "claude-code"]
    samples, peaks = {}, {}
    for round in range(-2, rounds):  # two to warm the caches
        for name, payload in payloads(project, runs, round).items():
            pair = spawn(bare, "", project, environment), spawn(hook, payload, project, environment)
            if round >= 0:
                samples.setdefault("python -c pass", []).append(pair[0])
                samples.setdefault(name, []).append(pair[1])
    for round in range(rounds, rounds + 4):
        for name, payload in payloads(project, runs, round).items():
            peak = peak_megabytes(hook, payload, project, environment)
            peaks[name] = max(peak, peaks.get(name, 0))
    bare_wall, bare_cpu, _ = map(statistics.median, zip(*samples["python -c pass"], strict=True))
    print(f"{'':16}median ms  x bare  (CPU x bare)  90th ms  peak MB  answered")
    for name, rows in samples.items():
        walls, cpus, answers = zip(*rows, strict=True)
        wall, slow = statistics.median(walls), statistics.quantiles(walls, n=10)[-1]
        print(
            f"{name:16}{wall:9.1f}{wall / bare_wall:8.1f}{statistics.median(cpus) / bare_cpu:14.1f}"
            f"{slow:9.1f}{peaks.get(name, 0):9.0f}{sum(answers) / len(answers):10.0%}"
        )


def measure(arguments, folder):
    from workload import corpus_runs

    python = arguments.python or install(folder / "venv")
    runs = corpus_runs(arguments.corpus)
    for size in arguments.sizes:
        lessons, records = SIZES[size]
        project, user = folder / size / "project", folder / size / "home"
        # No FAILMEM_HOME: a user's hook also pays for finding the platform's folders.
        environment = {"PATH": os.environ["PATH"], "HOME": str(user)}

        def work(*words, project=project, environment=environment):
            command = [python, HERE / "workload.py", arguments.corpus, project, *map(str, words)]
            subprocess.run(command, env=environment, check=True)

        print(f"\n{size}: {lessons:,} lessons, {records:,} records", flush=True)
        if not user.exists():
            work("fill", arguments.lessons, lessons, records)
        work("settle")
        if arguments.prepare:
            continue
        time_hooks(python, project, environment, runs, arguments.rounds)
        sys.stdout.flush()
        work("time")
        waiting = [python, HERE / "waiting.py"]
        if calls := arguments.calls:
            sealed = ["sh", HERE.parent / "tests/e2e/sealed.sh", *waiting]
            subprocess.run([*sealed, "claude", folder / size, str(calls)], check=True)
        if (calls := arguments.session) and size == arguments.sizes[-1]:
            job = ["session", folder / size, str(calls), arguments.corpus]
            subprocess.run([*waiting, *job], env=environment, check=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("lessons", type=Path)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--rounds", type=int, default=30)
    parser.add_argument("--keep", type=Path, help="keep the memories here, and use them again")
    parser.add_argument("--prepare", action="store_true", help="fill the memories, and stop")
    parser.add_argument("--calls", type=int, default=80, help="in Claude Code, for each way")
    parser.add_argument("--session", type=int, default=5000, help="calls in the long session")
    parser.add_argument("--python", help="time this Python's failmem, not a fresh wheel")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        measure(arguments, (arguments.keep or Path(scratch)).resolve())


if __name__ == "__main__":
    main()
