"""OpenCode's adapter, with what was captured from both versions. `make e2e` runs its plugin."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from failmem import FailmemError
from failmem_plugins.runtimes.opencode import RUNTIME
from tests.runtimes.test_copilot import outline

CAPTURED = Path(__file__).parent / "fixtures/ports"
EVENTS = {
    "tool.execute.after-bash-exit-1": [("after", "shell", 1, "'yaml_missing'")],
    "tool.execute.after-bash-grep-no-match": [("after", "shell", 1, "")],
    "tool.execute.after-bash-timeout": [("after", "shell", 124, "started")],
    "tool.execute.after-bash-workdir": [("after", "shell", 1, "/home/user/project/sub")],
    "tool.execute.after-apply_patch": ["edited"],
    "tool.execute.after-edit": ["edited"],
    "tool.execute.after-read": ["read"],
    "tool.execute.after-mcp": [("after", "mcp__probe__recall", 0, "")],
    "event-tool-error-mcp": [("after", "mcp__probe__recall", 1, "table")],
    "event-tool-error-edit": [("after", "Edit", 1, "endings.")],
    "event-tool-error-read": [("after", "Read", 1, "/home/user/project/missing.txt")],
    "execute.after-shell-exit-1": [("after", "shell", 1, "'yaml_missing'")],
    "execute.after-shell-timeout": [("after", "shell", 124, "longer.")],
    "execute.after-edit-error": [("after", "Edit", 1, "indentation.")],
    "execute.after-write": ["edited"],
    "execute.after-read": ["read"],
}


def payload(path):
    """What the plugin makes of the arguments of one of OpenCode's hooks."""
    match json.loads(path.read_text()):
        case {"input": {"properties": {"part": part}}}:
            tool, state = part["tool"], part["state"]
        case {"input": {"tool": tool, "args": arguments}, "output": result}:
            state = result | {"input": arguments}
        case {"tool": tool, "input": arguments, **rest}:
            state = rest.get("result", {}) | {"input": arguments, "error": rest.get("error")}
    place = {"session": "one", "directory": "/home/user/project"}
    return place | {"event": "after", "tool": tool, "state": state}


@pytest.mark.parametrize("path", sorted(CAPTURED.glob("opencode*/*.json")), ids=lambda p: p.stem)
def test_a_call_gives_its_events(path):
    assert [*map(outline, RUNTIME.events(payload(path)))] == EVENTS.get(path.stem, [])


def test_a_command_runs_in_its_workdir():
    (event,) = RUNTIME.events(payload(CAPTURED / "opencode/tool.execute.after-bash-workdir.json"))
    assert event.run.cwd == "/home/user/project/sub"


@pytest.fixture
def database(user):
    """The captured rows of both versions, where OpenCode keeps them."""
    (path := user / ".local/share/opencode/opencode.db").parent.mkdir(parents=True)
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute("PRAGMA journal_mode = WAL")
        for transcript in CAPTURED.glob("opencode*/transcript.jsonl"):
            for line in map(json.loads, transcript.read_text().splitlines()):
                table, row = line["table"], line["row"]
                database.execute(f"CREATE TABLE IF NOT EXISTS {table} ({', '.join(row)})")
                marks = ", ".join("?" * len(row))
                database.execute(f"INSERT INTO {table} VALUES ({marks})", [*row.values()])
    return path


def test_both_versions_are_read_from_one_database_which_stays_as_it_was(database):
    before = database.read_bytes()
    assert list(RUNTIME.transcripts()) == [database] and RUNTIME.wrote(database)
    events = list(RUNTIME.history(database))
    session = [
        "prompt",
        ("after", "shell", 1, "'yaml_missing'"),
        ("after", "shell", 0, "'yaml_missing'"),
        ("after", "shell", 0, "ok"),
    ]
    assert [*map(outline, events)] == session * 2
    assert events[0].unattended
    assert list(database.parent.iterdir()) == [database] and database.read_bytes() == before


def test_rows_that_a_running_opencode_has_just_written_are_read(database):
    with closing(sqlite3.connect(database, isolation_level=None)) as running:
        running.execute("UPDATE session SET directory = '/moved'")
        assert next(RUNTIME.history(database)).folder == "/moved"


def test_a_damaged_row_costs_only_itself(database):
    with closing(sqlite3.connect(database, isolation_level=None)) as writer:
        writer.execute("UPDATE part SET data = '{' WHERE data LIKE '%echo ok%'")
    events = []
    with pytest.raises(FailmemError, match="1 of its rows"):
        events += RUNTIME.history(database)
    assert len(events) == 7


def test_other_files_are_not_its_database(tmp_path):
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE session (id)")
    assert not RUNTIME.wrote(tmp_path / "other.db")
    assert not RUNTIME.wrote(CAPTURED / "opencode/transcript.jsonl")


def test_a_plugin_that_was_changed_is_noticed_and_replaced(command, user):
    (folder := user / ".config/opencode").mkdir(parents=True)
    assert "opencode: installed" in command("install", "--no-mcp")
    plugin = folder / "plugins/failmem.js"
    plugin.write_text(plugin.read_text() + "// mine\n")
    assert "changed" in command("doctor", status=1)
    command("install", "opencode", "--no-mcp")
    assert "// mine" not in plugin.read_text()
    command("uninstall")
    assert list(folder.iterdir()) == []


def test_hooks_that_the_plugin_cannot_read_are_named(command, user):
    command("install", "opencode", "--no-mcp")
    hooks = user / ".config/opencode/plugins/failmem.json"
    hooks.write_text(hooks.read_text(), encoding="utf-8-sig")
    assert "remove the byte order mark" in command("install", "opencode", "--no-mcp")


def test_the_users_own_plugin_of_that_name_is_left_alone(command, user):
    (plugin := user / ".config/opencode/plugins/failmem.js").parent.mkdir(parents=True)
    plugin.write_text("export default {}\n")
    assert "did not write it" in command("install", "opencode", status=1)
    command("uninstall")
    assert plugin.read_text() == "export default {}\n"
