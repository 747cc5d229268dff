import ctypes
import json
import os
import resource
import shutil
import sqlite3
from contextlib import closing

import pytest

import failmem
from tests.core.plugins import logged
from tests.faults.hooking import NOT_FOUND, briefing, hook, ran, teach
from tests.support import DAY, HOUR, cli, stored


@pytest.fixture
def index(project, home):
    """The index of a project that knows one fix."""
    teach(project)
    (path,) = home.glob("cache/index/*.sqlite3")
    return path


def commands(home):
    return [record["data"]["command"] for record in stored(home, "failure")]


def fill_the_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))


def obey_permissions():
    if os.geteuid() == 0:
        ctypes.CDLL(None).prctl(24, 1)  # PR_CAPBSET_DROP, CAP_DAC_OVERRIDE


def test_on_a_full_disk_it_still_tells_what_it_knows(project, home, index):
    answer = hook(project, ran(project, "python b.py", NOT_FOUND), preexec_fn=fill_the_disk)
    assert "python3" in answer
    assert "python3" in briefing(project, preexec_fn=fill_the_disk)
    assert cli("doctor", cwd=project, preexec_fn=fill_the_disk).returncode == 1
    hook(project, ran(project, "python c.py", NOT_FOUND))
    assert commands(home) == ["python app.py", "python c.py"]


@pytest.mark.logs("disk I/O error|File too large")
def test_a_write_cut_short_by_a_full_disk_spoils_no_later_one(project, home, index):
    (log,) = home.glob("projects/*/log.jsonl")
    room = (log.stat().st_size + 100,) * 2
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, room)}
    hook(project, ran(project, "python b.py", NOT_FOUND), **limit)
    assert log.stat().st_size == room[0]
    assert any(str(log) in error for error in logged())
    hook(project, ran(project, "python c.py", NOT_FOUND))
    failures = failmem.Memory(project).workspace.records("failure")
    assert [record.data["command"] for record in failures] == ["python app.py", "python c.py"]


def test_in_a_read_only_home_it_still_tells_what_it_knows(project, home, index):
    for path in (home, *home.rglob("*")):
        path.chmod(0o500)
    as_user = {"preexec_fn": obey_permissions}
    assert "python3" in briefing(project, **as_user)
    result = cli("hook", "claude-code", cwd=project, stdin=ran(project, "x", NOT_FOUND), **as_user)
    assert "Permission denied" in result.stderr
    assert commands(home) == ["python app.py"]
    doctor = cli("doctor", cwd=project, **as_user)
    assert doctor.returncode == 1
    assert "Permission denied" in " ".join(doctor.stdout.split())


@pytest.mark.parametrize("damage", ["header", "pages", "cut", "empty", "deleted", "no folder"])
@pytest.mark.logs("malformed|not a database")
def test_a_damaged_index_loses_nothing(project, home, index, damage):
    with closing(sqlite3.connect(index)) as db:
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    content = index.read_bytes()
    if damage == "deleted":
        index.unlink()
    elif damage == "no folder":
        shutil.rmtree(home / "cache")
    else:
        junk = b"\xa5" * len(content)
        spoiled = {"header": junk, "pages": content[:4096] + junk[4096:], "cut": content[:5000]}
        index.write_bytes(spoiled.get(damage, b""))
    hook(project, ran(project, "python b.py", NOT_FOUND, session="other"))
    assert commands(home) == ["python app.py", "python b.py"]
    assert "[2x]" in briefing(project)


@pytest.mark.logs("database is locked")
def test_a_locked_index_loses_nothing(project, home, index):
    with closing(sqlite3.connect(index, isolation_level=None)) as db:
        db.execute("BEGIN IMMEDIATE")
        answer = hook(project, ran(project, "python b.py", NOT_FOUND, session="other"))
    assert "python3" in answer
    assert commands(home) == ["python app.py", "python b.py"]
    assert "[2x]" in briefing(project)


def test_bad_lines_in_a_log_are_counted_and_the_rest_works(project, home, index):
    (log,) = home.glob("projects/*/log.jsonl")
    with log.open("a") as file:
        file.write('junk\n{"v":1,"id":"a","type":"mute","time":1,"data":{}}\n')
        file.write('{"v":1,"id":"b","type":"failure","time":1,"data":{"command":7}}\n')
    assert "python3" in briefing(project)
    assert sum(failmem.Memory(project).workspace.ledger.skipped().values()) == 3


@pytest.mark.parametrize("jump", [-HOUR, 400 * DAY])
def test_a_clock_that_jumps_between_a_failure_and_its_fix(project, memory, clock, jump):
    session = memory.session("s")
    session.after("ls", exit_code=0)
    clock.advance(max(jump, 0))
    session.after("python app.py", exit_code=127, output="bash: python: command not found")
    clock.advance(min(jump, 1))
    session.after("python3 app.py", exit_code=0)
    memory.session("tidies").start()
    assert "python3" in briefing(project)
    hook(project, ran(project, "python app.py", session="mended"))
    assert briefing(project, "last") == ""


@pytest.mark.parametrize("indexed", [True, False])
def test_in_a_read_only_home_commands_read_and_say_why_they_cannot_write(
    project, home, index, indexed
):
    (item,) = json.loads(cli("list", "--json", cwd=project).stdout)
    failmem.Memory(project).session().after("python b.py", exit_code=127, output=NOT_FOUND)
    if not indexed:
        shutil.rmtree(home / "cache")
    for path in (home, *home.rglob("*")):
        path.chmod(0o500)
    as_user = {"cwd": project, "preexec_fn": obey_permissions}
    for words in (["list"], ["list", "--all"], ["show", item["id"]], ["recall", "python c.py"]):
        done = cli(*words, **as_user)
        assert (done.returncode, done.stderr) == (0, "")
        assert "python3" in done.stdout
    assert cli("grudge", "query", "a.py", **as_user).returncode == 0
    for command in ("mute", "forget"):
        done = cli(command, item["id"], **as_user)
        assert done.returncode == 1
        assert "sandbox" in done.stderr
