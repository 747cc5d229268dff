"""A held lock, a rebuild, the deadline and a fork lose neither an event nor a known hint."""

import fcntl
import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager

import pytest

import failmem
from tests.faults.hooking import NOT_FOUND, briefing, hook, ran, teach
from tests.support import cli, stored

NO_PIP = "Exit code 127\nbash: line 1: pip: command not found"


def commands(home):
    return [record["data"]["command"] for record in stored(home, "failure")]


@contextmanager
def every_lock_held(home):
    """As by a process that was stopped with Ctrl-Z."""
    with ExitStack() as stack:
        for path in home.rglob(".lock"):
            fcntl.flock(stack.enter_context(path.open()), fcntl.LOCK_EX)
        yield


def test_with_the_locks_held_it_answers_learns_and_stores_later(project, home):
    teach(project)
    with every_lock_held(home):
        assert "python3" in hook(project, ran(project, "python b.py", NOT_FOUND, session="two"))
        hook(project, ran(project, "pip list", NO_PIP, session="two"))
        hook(project, ran(project, "pip3 list", session="two"))
        assert commands(home) == ["python app.py"]
    shutil.rmtree(home / "cache")
    assert "pip3" in briefing(project)
    assert commands(home) == ["python app.py", "python b.py", "pip list"]
    assert list(home.glob("projects/*/waiting/*")) == []


def test_forget_reaches_a_record_that_was_waiting(project, home):
    teach(project)
    with every_lock_held(home):
        hook(project, ran(project, "python codename-heron.py", NOT_FOUND))
    assert cli("forget", "--text", "codename-heron", cwd=project).returncode == 0
    assert not [p for p in home.rglob("*") if p.is_file() and b"codename-heron" in p.read_bytes()]


@pytest.mark.logs("database is locked")
def test_a_fix_that_came_while_the_index_was_locked_is_learned(project, home):
    teach(project)
    (index,) = home.glob("cache/index/*.sqlite3")
    with closing(sqlite3.connect(index, isolation_level=None)) as db:
        db.execute("BEGIN IMMEDIATE")
        hook(project, ran(project, "pip list", NO_PIP))
        hook(project, ran(project, "pip3 list"))
    assert "pip3" in briefing(project)


@pytest.fixture
def stalled(project, tmp_path):
    """Send a payload to a hook whose deadline passes in one of the plugin hooks."""

    def send(where, payload):
        source = f"import time, failmem\n@failmem.hookimpl\ndef {where}():\n    time.sleep(600)\n"
        (tmp_path / f"in_{where}.py").write_text(source)
        done = subprocess.run(
            [sys.executable, "-m", "failmem", "hook", "claude-code"],
            input=json.dumps(payload).encode(),
            env=os.environ | {"PYTHONPATH": str(tmp_path), "FAILMEM_PLUGINS_LOAD": f"in_{where}"},
            timeout=120,
        )
        assert done.returncode == 0

    return send


@pytest.mark.logs("stopped after")
@pytest.mark.parametrize("where", ["failmem_classify", "failmem_learn", "failmem_observe"])
def test_the_deadline_loses_no_failure_and_no_fix(project, home, stalled, where):
    secret = "ghp_" + "a1B2" * 9
    stalled(where, ran(project, f"GH_TOKEN={secret} pip list", NO_PIP, tool_use_id="1"))
    stalled(where, ran(project, f"GH_TOKEN={secret} pip3 list", tool_use_id="2"))
    assert not [p for p in home.rglob("*") if p.is_file() and secret.encode() in p.read_bytes()]
    assert "pip3" in briefing(project)
    assert len(commands(home)) == 1


def test_ten_megabytes_of_output_cost_neither_the_event_nor_its_hint(project, home):
    teach(project)
    output = NOT_FOUND.replace("\n", "\n" + "a\n" * 5_000_000)
    assert "python3" in hook(project, ran(project, "python b.py", output, session="two"))
    assert commands(home) == ["python app.py", "python b.py"]


def test_a_run_is_on_disk_before_a_rebuild_begins(project, home):
    teach(project)
    seen = []

    class Rebuilding:
        @failmem.hookimpl
        def failmem_learn(self):
            seen.append(commands(home))

    with failmem.Memory(project, plugins=[Rebuilding()]) as memory:
        memory.session().after("python b.py", exit_code=127, output=NOT_FOUND)
    assert seen[0] == ["python app.py", "python b.py"]


FORKS = """
import os, signal, threading, failmem
memory, done = failmem.Memory(), threading.Event()

def record():
    while not done.wait(0.001):
        memory.session("parent").after("job", exit_code=1, output="error: no")

thread = threading.Thread(target=record)
thread.start()
for n in range(10):
    if not (child := os.fork()):
        signal.alarm(20)
        memory.session("child").after(f"child {n}", exit_code=1, output="error: no")
        os._exit(0)
    if os.waitpid(child, 0)[1]:
        break
done.set()
"""


def test_a_child_forked_while_a_thread_records_can_record(project, home):
    subprocess.run([sys.executable, "-c", FORKS], cwd=project, check=True, timeout=200)
    assert [c for c in commands(home) if c != "job"] == [f"child {n}" for n in range(10)]


@pytest.mark.logs("stopped after")
def test_a_failure_left_at_the_deadline_is_classified_later(project, tmp_path, monkeypatch):
    source = "import os, time, failmem\n@failmem.hookimpl\ndef failmem_classify():\n"
    (tmp_path / "slow_once.py").write_text(f"{source}    time.sleep(int(os.getenv('NAP', 0)))\n")
    monkeypatch.syspath_prepend(tmp_path)
    # Both processes have the same plugins, since a change of them reads every failure again.
    monkeypatch.setenv("FAILMEM_PLUGINS_LOAD", "slow_once")
    subprocess.run(
        [sys.executable, "-m", "failmem", "hook", "claude-code"],
        input=json.dumps(ran(project, "pip list", NO_PIP)).encode(),
        env=os.environ | {"PYTHONPATH": str(tmp_path), "NAP": "600"},
        timeout=120,
    )
    with failmem.Memory(project) as memory:
        (failure,) = memory.workspace.records("failure")
        assert memory.workspace.diagnosis(failure).family == "dependency"
