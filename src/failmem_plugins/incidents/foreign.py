"""Reading a failure-memory store, without writing to it."""

import hashlib
import json
import os
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs

from failmem import FailmemError
from failmem_plugins.incidents.structuring import clean

DATABASE = "adapters/event-store/sqlite/v1/events.sqlite3"

Row = dict[str, Any]


class ForeignStore(NamedTuple):
    """Its rows, redacted. An event has a parsed `payload`, and is `damaged` if its hash is off."""

    path: Path
    events: list[Row]
    lessons: list[Row]
    lifecycle: list[Row]
    incidents: list[Row]


def locate(given: Path | None) -> Path:
    """The database, from its own path, the store's root, a backup's folder or the usual place."""
    name = "FailureMemory" if sys.platform == "win32" else "failure-memory"
    usual = os.environ.get("FAILURE_MEMORY_HOME") or platformdirs.user_data_path(name, False)
    root = Path(given or usual).expanduser()
    for path in (root, root / DATABASE, root / "events.sqlite3"):
        if path.is_file():
            return path.resolve()
    raise FailmemError(f"{root}: no failure-memory store is there (looked for {DATABASE})")


def read(path: Path) -> ForeignStore:
    # Even to read, SQLite makes -wal and -shm files, unless it is told that nobody is writing.
    mode = "mode=ro" if os.path.exists(f"{path}-wal") else "immutable=1"
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?{mode}", uri=True)) as db:
            db.row_factory = sqlite3.Row
            db.execute("BEGIN")  # one moment of a store that may be in use
            tables = {row["name"] for row in db.execute("SELECT name FROM sqlite_master")}

            def rows(table: str) -> list[Row]:
                found = db.execute(f"SELECT * FROM {table}") if table in tables else ()
                return [_redacted(dict(row)) for row in found]

            events = [
                _event(dict(r)) for r in db.execute("SELECT * FROM event_log ORDER BY sequence")
            ]
            names = ("lesson", "lesson_lifecycle", "incident")
            return ForeignStore(path, events, *(rows(f"{name}_projection") for name in names))
    except (sqlite3.Error, KeyError) as error:
        raise FailmemError(f"{path}: cannot be read as a failure-memory store: {error}") from None


def _event(row: Row) -> Row:
    text = str(row.pop("payload_json"))
    try:
        payload = json.loads(text)
    except ValueError:
        payload = None
    row["damaged"] = hashlib.sha256(text.encode()).hexdigest() != row.pop("payload_sha256")
    row["payload"] = payload if isinstance(payload, dict) else {"text": text}
    return dict(_redacted(row))


def _redacted(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _redacted(part) for name, part in value.items() if part is not None}
    if isinstance(value, list):
        return [*map(_redacted, value)]
    return clean(value) if isinstance(value, str) else value
