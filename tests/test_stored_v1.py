"""What format version 1 stored opens whole. The fixture is never changed or made anew."""

import json
import shutil
import sys
from pathlib import Path

import pytest

import failmem
from failmem._model.records import stable_id
from failmem._state.summaries import summaries
from tests.support import make_repository

FIXTURE = Path(__file__).parent / "fixtures" / "home-v1"
LINES = [
    json.loads(line)
    for path in sorted(FIXTURE.glob("*/**/*.jsonl"))
    for line in path.read_bytes().splitlines()
]


@pytest.fixture
def memory(tmp_path, home):
    """In a new clone of the project, an hour after the last record."""
    shutil.copytree(FIXTURE, home)
    clone = make_repository(tmp_path / "clone", "git@example.org:acme/shop.git")
    (clone / "src").mkdir()
    (clone / "src" / "cart.py").write_text("total = price\n")
    now = max(line["time"] for line in LINES) + 3600
    with failmem.Memory(clone, clock=lambda: now) as memory:
        yield memory
    assert not (home / "errors.jsonl").exists()


def test_every_record_is_read_as_it_was_written(workspace):
    read = {record.id: json.loads(record.to_json()) for record in workspace.records()}
    for line in LINES:
        assert read[line["id"]]["data"] == line["data"]
    assert len(LINES) > 30
    assert workspace.ledger.skipped() == {}


def test_every_kind_of_memory_is_there(workspace):
    items = workspace.items()
    assert sorted((item.hint.kind, item.hint.title.split()[0]) for item in items) == [
        *(("gotcha", f"`{tool}`") for tool in ("jq", "okapi", "python", "zebra")),
        ("grudge", "Totals"),
        ("incident", "Run"),
        ("rule", "Check"),
    ]
    runs = {summary.session: (summary.runs, summary.failures) for summary in summaries(workspace)}
    assert runs["old"] == (4, 2)


def test_it_says_what_it_said(memory):
    session = memory.session("later")
    assert "Totals lost their cents" in session.read(["src/cart.py"]).text
    assert "Check the new route" in session.prompt("deploy it").text
    assert "Run the tests before pushing" in session.prompt("about to git push my branch").text


@pytest.mark.skipif(sys.platform != "linux", reason="its gotchas are about Linux")
def test_fixes_mutes_and_retirements_hold(memory):
    briefing = memory.session("later").start().text
    assert '[2x] `python` fails with "bash: python: command not found"' in briefing
    assert "`python3`" in briefing
    assert "`giraffe`" in briefing
    assert "zebra" not in briefing
    assert "jq" not in briefing


def test_a_stored_run_is_known_again(memory, workspace):
    before = len(list(workspace.records("failure")))
    again = memory.session("old", runtime="codex")
    again.after("python -m pytest", exit_code=127, output="python: not found", call_id="c1")
    assert len(list(workspace.records("failure"))) == before
    assert stable_id("new") + ".jsonl" in {
        path.name for path in FIXTURE.glob("projects/*/journals/*")
    }
