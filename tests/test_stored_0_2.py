"""What release 0.2 stored opens whole. The fixture is never changed or made anew."""

import json
import shutil
import sys
from pathlib import Path

import pytest

import failmem
from tests.support import make_repository

FIXTURE = Path(__file__).parent / "fixtures" / "home-0.2"
LINES = [
    json.loads(line)
    for path in sorted(FIXTURE.glob("*/**/*.*"))
    for line in path.read_bytes().splitlines()
]


@pytest.fixture
def memory(tmp_path, home):
    """In a new clone of the project, which began as a starter, an hour after the last record."""
    shutil.copytree(FIXTURE, home)
    clone = make_repository(tmp_path / "clone", "git@example.org:acme/shop.git")
    now = max(line["time"] for line in LINES) + 3600
    with failmem.Memory(clone, clock=lambda: now) as memory:
        yield memory


def test_every_record_is_read_as_it_was_written(workspace):
    read = {record.id: record.data for record in workspace.records()}
    own = [line for line in LINES if line["session"] != "elsewhere"]
    assert {line["id"]: read.get(line["id"]) for line in own} == {x["id"]: x["data"] for x in own}
    assert {"episode", "doubt", "fix", "rule", "rule.correction"} <= {x["type"] for x in own}


def test_it_has_what_was_waiting_and_not_what_the_starter_learned_later(workspace):
    commands = {record.data["command"] for record in workspace.records("failure")}
    assert {"python -m pytest", "ibex check"} <= commands
    assert "tapir list" not in commands


@pytest.mark.skipif(sys.platform != "linux", reason="its gotchas are about Linux")
@pytest.mark.parametrize(
    "text",
    [
        "What worked: `python3`",
        "`npm run build`",
        "the subject must start with feat: or fix:",
        "`make tools`",
        "It needs the VPN.",
        "Before `git push`: Bump the version.",
        "Write British English.",
        "use pnpm instead of npm",
    ],
)
def test_it_says_what_it_said(memory, text):
    assert text in memory.brief().text
