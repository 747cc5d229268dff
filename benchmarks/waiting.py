"""What latency.py runs for a fast install: the real Claude Code, and a long session's memory."""

import json
import random
import statistics
import subprocess
import sys
import time
from contextlib import closing
from itertools import pairwise
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))

from workload import corpus_runs

import failmem
from failmem_plugins.runtimes.claude_code import RUNTIME
from tests.e2e.harness.agents import ClaudeCode
from tests.e2e.harness.models import ScriptedModel
from tests.runtimes.served import Server

#: These are run, so they are not the corpus's. Two fail, and one prints a single sentence.
COMMANDS = [
    "git status --short | head -n {n}",
    "ls lessons && echo step-{n}",
    "grep -rl keywords lessons/topic1 | sort | head -n {n}",
    "pyton tool{n}.py --check",
    "cd lessons && ls topic2 | wc -l && cd ..",
    "seq 1 {n}0",
    "echo All {n} checks passed",
    "git rev-parse --show-toplevel && git config --get user.name{n} || true",
    "cat lessons/topic3/lesson3.md | tail -n {n}",
    "cat missing{n}.txt",
]
WAYS = ["no hooks", "python -c pass", "command hook", "--fast"]


def set_up(claude, way):
    claude.failmem("uninstall", "claude-code")
    settings = claude.home / ".claude/settings.json"
    settings.unlink(missing_ok=True)
    if way == "python -c pass":
        hook = {"type": "command", "command": f"{sys.executable} -c pass"}
        claude.write(settings, json.dumps({"hooks": {"PostToolBatch": [{"hooks": [hook]}]}}))
    elif way != "no hooks":
        claude.failmem("install", "claude-code", "--fast" if way == "--fast" else "--no-mcp")


def bare_python():
    started = time.perf_counter()
    subprocess.run([sys.executable, "-c", "pass"], check=True)
    return (time.perf_counter() - started) * 1e3


def time_claude(folder, calls):
    """A call's time is from one request to the next. Each way plays the same calls, twice."""
    steps = [COMMANDS[n % len(COMMANDS)].format(n=n + 1) for n in range(int(calls) // 2 + 2)]
    with closing(ScriptedModel()) as model:
        claude, times = ClaudeCode(folder, model), {way: [] for way in WAYS}
        del claude.env["FAILMEM_HOME"]
        for way in (*WAYS, *reversed(WAYS)):
            set_up(claude, way)
            claude.run(*steps)
            times[way] += [(later - at) * 1e3 for at, later in pairwise(model.times[2:])]
            if way == "--fast":  # A server that is down would look fast.
                (missed,) = claude.home.rglob("unheard/claude-code/missed")
                assert missed.read_text() == "0"
    bare = statistics.median(bare_python() for _ in range(40))
    print(f"in Claude Code    median ms   adds ms  x bare ({bare:.1f} ms)  adds on average")
    for way, each in times.items():
        added = [one - none for one, none in zip(each, times["no hooks"], strict=True)]
        median, mean = statistics.median(added), statistics.fmean(added)
        print(
            f"{way:16}{statistics.median(each):11.1f}{median:10.1f}{median / bare:8.2f}{mean:27.1f}"
        )


def megabytes(server):
    """The resident memory of the server and its child, on Linux."""
    processes = (server.process.pid, *server.children())
    pages = (int(Path(f"/proc/{pid}/statm").read_text().split()[1]) for pid in processes)
    return sum(pages) / 256


def long_session(folder, calls, corpus):
    """The corpus's runs as payloads of one session, straight to the server."""
    runs, calls, times, sizes = corpus_runs(corpus), int(calls), [], []
    first, project = random.Random(0).randrange(len(runs) - calls), folder / "project"
    with closing(Server("claude-code", project)) as server:
        for number, run in enumerate(runs[first : first + calls], 1):
            result = failmem.Run(run["command"], exit_code=run["exit_code"], output=run["output"])
            session = f"long-{server.process.pid}"
            event = failmem.Event(kind="after", session=session, folder=str(project), run=result)
            started = time.perf_counter()
            server.hook(RUNTIME.example(event, folder))
            times.append((time.perf_counter() - started) * 1e3)
            if number % (calls // 5) == 0:
                sizes.append(f"{megabytes(server):.0f}")
    median, slow = statistics.median(times), statistics.quantiles(times, n=10)[-1]
    print(f"{calls:,} calls to the server: median {median:.1f} ms, 90th {slow:.1f}")
    print(f"  MB with its child, after each fifth: {', '.join(sizes)}")


if __name__ == "__main__":
    job, folder, *rest = sys.argv[1:]
    {"claude": time_claude, "session": long_session}[job](Path(folder), *rest)
