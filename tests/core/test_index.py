import shutil
import threading

import attrs
import pytest

import failmem
from tests.core.plugins import Counts, logged, taught
from tests.support import DAY, stored


@pytest.fixture
def open_memory(project, clock):
    return lambda: failmem.Memory(project, clock=clock, plugins=[Counts()])


def run(memory, *commands, session="s"):
    for command in commands:
        memory.session(session).after(command, exit_code=int(command.startswith("bad")))


def everything(home):
    return b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())


def test_a_long_lived_memory_notices_other_writers(open_memory, project):
    reader = open_memory()
    assert taught(reader) == ["nothing"]
    run(failmem.Memory(project), "bad1")  # other plugins, so another index
    assert taught(reader) == ["bad1"]


def test_deleting_the_index_loses_nothing(open_memory, home):
    memory = open_memory()
    run(memory, "bad1", "good1")
    shutil.rmtree(home / "cache")
    run(memory, "bad2", session="other")
    assert taught(memory) == ["bad1", "bad2", "good1"]
    assert logged() == []


def test_a_line_removed_by_hand_is_unlearned(open_memory, home):
    memory = open_memory()
    run(memory, "bad1", "bad2")
    (log,) = home.glob("projects/*/log.jsonl")
    log.write_text("".join(line for line in log.open() if '"bad1"' not in line))
    assert taught(memory) == ["bad2"]


def test_a_call_id_counts_once(open_memory, home):
    for _ in range(2):
        open_memory().session("s").after("bad", exit_code=1, call_id="call-1")
    open_memory().session("other").after("bad", exit_code=1, call_id="call-1")
    assert len(stored(home, "failure")) == 2


def test_runs_at_one_instant_keep_their_order(open_memory):
    memory, commands = open_memory(), [f"{kind}{n}" for n in range(9) for kind in ("bad", "good")]
    run(memory, *commands)
    records = memory.workspace.records("failure", "success")
    assert [record.data["command"] for record in records] == commands


def test_what_is_erased_is_nowhere_and_does_not_come_back(open_memory, project, home):
    memory, other_install = open_memory(), failmem.Memory(project)
    for call, (command, code) in enumerate([("bad-zebra", 1), ("good-zebra", 0), ("bad1", 1)]):
        memory.session("s").after(command, exit_code=code, call_id=str(call))
    other_install.recall("x")
    memory.workspace.erase([r["id"] for r in stored(home) if "zebra" in str(r)])
    assert b"zebra" not in everything(home)
    memory.session("s").after("bad-zebra", exit_code=1, call_id="0")
    shutil.rmtree(home / "cache")
    memory.session("s").after("good-zebra", exit_code=0, call_id="1")
    assert b"zebra" not in everything(home)
    assert taught(memory) == ["bad1"]


def test_a_long_rebuild_goes_on_in_steps_while_records_are_written(open_memory, project, home):
    writer = failmem.Memory(project).workspace
    data = {"command": "old", "padding": "x" * 1000}
    writer.append([writer.record("success", data, time=n) for n in range(1000)])
    memory = open_memory()
    memory.workspace.step_seconds = 0

    def count():
        return memory.workspace.db.execute("SELECT count(*) FROM taught").fetchone()[0]

    run(memory, "bad0")
    assert 0 < count() < 1000
    assert len(stored(home, "failure")) == 1
    run(memory, *(f"bad{n}" for n in range(1, 9)))
    assert count() == 1009


def test_one_memory_serves_many_threads(open_memory):
    memory = open_memory()
    commands = [[f"bad{t}-{n}" for n in range(10)] for t in range(8)]
    threads = [threading.Thread(target=run, args=(memory, *some)) for some in commands]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert taught(memory) == sorted(command for some in commands for command in some)


def test_an_idle_journal_is_summarised_and_deleted(open_memory, clock, home):
    memory = open_memory()
    run(memory, "bad1", "good1", "good2", session="old")
    clock.advance(29 * DAY)
    memory.session("new").start()
    assert len(stored(home, "success")) == 2
    clock.advance(2 * DAY)
    memory.session("new").start()
    (summary,) = stored(home, "summary")
    assert (summary["session"], summary["data"]["runs"]) == ("old", 3)
    assert stored(home, "success") == []
    assert len(stored(home, "failure")) == 1
    assert len(list(home.glob("projects/*/journals/*.jsonl"))) == 1


def test_idle_journals_go_though_no_session_is_ever_started(open_memory, clock, home):
    memory = open_memory()
    run(memory, "good1", session="old")
    clock.advance(31 * DAY)
    run(memory, "good2", session="new")
    assert [record["data"]["command"] for record in stored(home, "success")] == ["good2"]


def test_a_session_that_goes_on_after_its_summary_counts_once(open_memory, clock):
    from failmem._state.summaries import summaries

    memory = open_memory()
    run(memory, "bad1", "good1", session="old")
    memory.session("old").end()
    clock.advance(31 * DAY)
    memory.session("new").start()
    run(memory, "good2", session="old")
    memory.session("old").end()
    old = summaries(memory.workspace)[0]
    assert (old.session, old.runs, old.failures) == ("old", 3, 1)


def test_an_index_does_not_grow_with_the_projects_that_say_the_same(workspace):
    def said(number, **data):
        record = workspace.record("remark", data | {"records": [str(number)]})
        return attrs.evolve(record, project=f"other-{number}")

    echoes = [said(number, missing="python") for number in range(100)]
    own = workspace.record("remark", {"missing": "python"})
    taken_back = [said(number, gone="python") for number in reversed(range(100))]
    (log,) = workspace.stores(shared=True)
    log.append([*echoes, own, *taken_back, said(99, missing="node")])
    workspace.refresh()
    kept = list(workspace.records("remark"))
    assert len(kept) < 30
    assert own in kept
    assert any(record.data.get("missing") == "node" for record in kept)
    assert all(taken_back[99 - number] in kept for number in range(100) if echoes[number] in kept)
