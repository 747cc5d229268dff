"""OpenCode's past sessions. All are in one SQLite database, with other tables in each version."""

from __future__ import annotations

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from attrs import evolve

from failmem import Event, FailmemError
from failmem.kit import without_injected
from failmem_plugins.runtimes.opencode import results
from failmem_plugins.runtimes.payloads import Payload, optional, table, tables, text

#: For each version's table of sessions, the time, role and JSON of what one session holds.
_QUERIES = {
    "session": """
        SELECT part.time_created, json_extract(message.data, '$.role'), part.data
        FROM part JOIN message ON message.id = part.message_id
        WHERE part.session_id = ? ORDER BY part.time_created, part.id""",
    "session_v2": """
        SELECT time_created, type, data FROM session_message WHERE session_id = ? ORDER BY seq""",
}


def find() -> list[Path]:
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
    return sorted((data / "opencode").glob("opencode*.db"))


def wrote(path: Path) -> bool:
    with suppress(sqlite3.Error), closing(_opened(path)) as database:
        names = _table_names(database)
        return {"session", "part"} <= names or "session_v2" in names
    return False


def history(path: Path) -> Iterator[Event]:
    """A row that cannot be read is passed over, and raises a FailmemError after the last event."""
    damaged = 0
    with closing(_opened(path)) as database:
        for start, query in _sessions(database):
            for created, role, data in database.execute(query, (start.agent or start.session,)):
                try:
                    row = evolve(start, time=created / 1000)
                    yield from _events(row, role, dict(json.loads(data)))
                except (ValueError, TypeError, FailmemError):
                    damaged += 1
    if damaged:
        raise FailmemError(f"{damaged:,} of its rows could not be read; the rest was read")


def _opened(path: Path) -> sqlite3.Connection:
    """Read only. Where OpenCode has left no write-ahead log, opening it creates none."""
    mode = "mode=ro" if os.path.exists(f"{path.resolve()}-wal") else "immutable=1"
    return sqlite3.connect(f"{path.resolve().as_uri()}?{mode}", uri=True)


def _table_names(database: sqlite3.Connection) -> set[str]:
    return {name for (name,) in database.execute("SELECT name FROM sqlite_master")}


def _sessions(database: sqlite3.Connection) -> Iterator[tuple[Event, str]]:
    """Each session's start and query, oldest first. A subagent belongs to its topmost parent."""
    for name in filter(_table_names(database).__contains__, _QUERIES):
        roots: dict[str, str] = {}
        query = f"SELECT id, parent_id, directory, permission FROM {name} ORDER BY time_created"
        for id, parent, directory, permission in database.execute(query).fetchall():
            roots[id] = roots.get(parent, parent) or id
            start = Event(
                kind="start",
                session=roots[id],
                folder=directory,
                agent=id if parent else None,
                # `opencode run` forbids its model to ask questions.
                unattended='"question"' in (permission or ""),
            )
            yield start, _QUERIES[name]


def _events(row: Event, role: str, data: Payload) -> Iterator[Event]:
    """A row of OpenCode 1 is one part, and a row of OpenCode 2 a whole message."""
    if role == "user":
        prompt = without_injected(optional(data, "text") or "").strip()
        if prompt and not data.get("synthetic"):
            yield evolve(row, kind="prompt", prompt=prompt)
        return
    for part in [data, *tables(data.get("content"))]:
        state = table(part, "state")
        if part.get("type") == "tool" and state.get("status") in ("completed", "error"):
            call = evolve(row, call_id=optional(part, "callID") or text(part, "id"))
            yield from results.events(call, optional(part, "tool") or text(part, "name"), state)
