"""The core's own tables, and how records get into them and into the plugins'."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from functools import lru_cache
from typing import TYPE_CHECKING

from failmem._model.records import FORMAT_VERSION, TOMBSTONE, Record, stable_id
from failmem._model.workspace import Workspace
from failmem._state.leaks import redacted
from failmem._state.plugins import Crashed, Plugins

if TYPE_CHECKING:
    import pluggy


TABLES = """
CREATE TABLE records (id TEXT PRIMARY KEY, type TEXT, time REAL, session TEXT, journal INT, line);
CREATE INDEX records_by_session ON records (session, time);
CREATE INDEX records_by_type ON records (type, time);
CREATE TABLE erased (id TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE cursors (store TEXT PRIMARY KEY, cursor TEXT, skipped INT) WITHOUT ROWID;
CREATE TABLE progress (name TEXT PRIMARY KEY, value) WITHOUT ROWID;
CREATE TABLE journals (session TEXT PRIMARY KEY, last REAL) WITHOUT ROWID;
CREATE INDEX journals_by_age ON journals (last);
CREATE TABLE closed (session TEXT PRIMARY KEY, until REAL) WITHOUT ROWID;
CREATE TABLE shown (
    session TEXT, agent TEXT, hint TEXT, kind TEXT, in_context INT,
    PRIMARY KEY (session, agent, hint)) WITHOUT ROWID;
CREATE TABLE denied (session TEXT, command TEXT, PRIMARY KEY (session, command)) WITHOUT ROWID;
CREATE TABLE mutes (target TEXT PRIMARY KEY, muted INT, time REAL, id TEXT) WITHOUT ROWID;

-- The kit's Folder, Triggers and Topics, each of whose names is a scope.
CREATE TABLE folders (scope INTEGER PRIMARY KEY, name, path, version, signature, problems, listed);
CREATE TABLE folder_files (scope, path TEXT, real, stamp, problem, data, PRIMARY KEY (scope, path));
CREATE INDEX folder_files_by_path ON folder_files (scope, path, real);
CREATE TABLE folder_records (scope, path, record, PRIMARY KEY (scope, path, record)) WITHOUT ROWID;
CREATE INDEX folder_records_by_record ON folder_records (record);
CREATE TABLE triggers (scope, is_glob, run, literal, key, kind, value,
    PRIMARY KEY (scope, is_glob, run, literal, key, kind, value)) WITHOUT ROWID;
CREATE INDEX triggers_by_key ON triggers (scope, key);
CREATE TABLE topics (scope, key, impacts, PRIMARY KEY (scope, key));
CREATE TABLE topic_postings (scope, term, impact, key,
    PRIMARY KEY (scope, term, impact DESC, key)) WITHOUT ROWID;
CREATE TABLE topic_terms (scope, term, documents, PRIMARY KEY (scope, term)) WITHOUT ROWID;
"""


@lru_cache(maxsize=256)
def scope_of(name: str) -> int:
    """A number that stands for a name in the index, where the name would fill every row."""
    return int(stable_id(name.encode(errors="backslashreplace"), length=11), 16)


@lru_cache(maxsize=1)
def schema(plugins: Plugins) -> str:
    """The SQL of every table. Each plugin's is tried first, so that a slip costs only its own."""
    parts = [TABLES]

    def add(sql: str) -> None:
        with closing(sqlite3.connect(":memory:")) as trial:
            trial.executescript("\n;".join([*parts, sql]))
        parts.append(sql)

    for plugin in plugins.implementations("failmem_tables"):
        plugins.call("failmem_tables", plugin, add, {})
    return "\n;".join([*parts, ""])


_OPTIONAL_TEXT = (str, type(None))


class _Undo(Exception):
    pass


def is_known(db: sqlite3.Connection, record_id: str) -> bool:
    query = "SELECT 1 FROM records WHERE id = ? UNION ALL SELECT 1 FROM erased WHERE id = ?"
    return db.execute(query, (record_id, record_id)).fetchone() is not None


def closed_until(db: sqlite3.Connection, session: str | None) -> float:
    """The time up to which a session's journal has been summarised and deleted."""
    row = db.execute("SELECT until FROM closed WHERE session = ?", (session,)).fetchone()
    return float(row[0] if row else "-inf")


def index_records(
    workspace: Workspace, plugins: Plugins, records: Sequence[Record], *, journal: bool
) -> int:
    """Index the records that are new, inside a transaction. Gives how many were malformed."""
    db, new, malformed = workspace.db, [], 0
    closed = {s: closed_until(db, s) for s in {r.session for r in records}} if journal else {}
    for record in _unknown(db, records) if len(records) > 1 else records:
        if record.v != FORMAT_VERSION or (journal and record.time <= closed[record.session]):
            continue  # a later release's record stays in its file, for that release
        try:
            # Plugins never see what an older release failed to redact.
            if _insert(db, record := redacted(record, workspace), journal):
                if handler := _HANDLERS.get(record.type):
                    handler(db, record)
                new.append(record)
        except (KeyError, TypeError, ValueError, AttributeError, sqlite3.ProgrammingError):
            db.execute(
                "DELETE FROM records WHERE id = ?", (record.id.encode(errors="replace").decode(),)
            )
            malformed += 1
    if new and journal:
        db.executemany(
            "INSERT INTO journals VALUES (?, ?)"
            " ON CONFLICT DO UPDATE SET last = max(last, excluded.last)",
            [(record.session, record.time) for record in new if record.session is not None],
        )
    learners = plugins.implementations("failmem_learn")
    # One savepoint does for all as a rule. After a fault, a plugin or a record costs only itself.
    if new and not _teach(workspace, plugins, learners, new):
        for plugin in learners:
            if not _teach(workspace, plugins, [plugin], new) and len(new) > 1:
                for record in new:
                    _teach(workspace, plugins, [plugin], [record])
    return malformed


def _unknown(db: sqlite3.Connection, records: Sequence[Record]) -> list[Record]:
    """Less those that were indexed as they were written, which would be encoded for nothing."""
    query = "SELECT id FROM records WHERE id IN (SELECT value FROM json_each(?))"
    known = {id for (id,) in db.execute(query, (json.dumps([r.id for r in records]),))}
    return [record for record in records if record.id not in known]


def _insert(db: sqlite3.Connection, record: Record, journal: bool) -> bool:
    row = (record.id, record.type, float(record.time), record.session, journal, record.to_json())
    inserted = db.execute(
        "INSERT OR IGNORE INTO records SELECT ?, ?, ?, ?, ?, ?"
        " WHERE NOT EXISTS (SELECT 1 FROM erased WHERE id = ?)",
        (*row, record.id),
    )
    return inserted.rowcount > 0


def _teach(
    workspace: Workspace,
    plugins: Plugins,
    learners: list[pluggy.HookImpl],
    records: Sequence[Record],
) -> bool:
    arguments = {"workspace": workspace, "records": records}
    try:
        with workspace.writing():
            for plugin in learners:
                result = plugins.call("failmem_learn", plugin, bool, arguments)
                if isinstance(result, Crashed):
                    raise _Undo
    except _Undo:
        return False
    return True


def _erased(db: sqlite3.Connection, record: Record) -> None:
    db.executemany("INSERT OR IGNORE INTO erased VALUES (?)", [(i,) for i in record.data["ids"]])


def _ran(db: sqlite3.Connection, record: Record) -> None:
    """Every plugin reads runs, so each need not check them."""
    texts = ("tool", "cwd", "description", "root", "excerpt", "family", "fingerprint", "key_line")
    if not isinstance(record.data["command"], str) or not all(
        isinstance(record.data.get(name), _OPTIONAL_TEXT) for name in (*texts, "shell")
    ):
        raise TypeError("a field of a run is not text")


def _started(db: sqlite3.Connection, record: Record) -> None:
    context = (record.session, record.agent or "")
    db.execute("UPDATE shown SET in_context = 0 WHERE session = ? AND agent = ?", context)


def _decided(db: sqlite3.Connection, record: Record) -> None:
    context = (record.session or "", record.agent or "")
    shown = [(*context, hint["id"], hint["kind"]) for hint in record.data["hints"] if hint["shown"]]
    db.executemany("INSERT OR REPLACE INTO shown VALUES (?, ?, ?, ?, 1)", shown)
    if command := record.data.get("denied"):
        db.execute("INSERT OR IGNORE INTO denied VALUES (?, ?)", (record.session, command))


def _muted(db: sqlite3.Connection, record: Record) -> None:
    targets = [record.data["hint"], *record.data["records"]]
    db.executemany(
        "INSERT INTO mutes VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE"
        " SET muted = excluded.muted, time = excluded.time, id = excluded.id"
        " WHERE (excluded.time, excluded.id) > (time, id)",
        [(target, bool(record.data["muted"]), record.time, record.id) for target in targets],
    )


def _closed(db: sqlite3.Connection, record: Record) -> None:
    span = (record.session or "", float(record.data["until"]))
    db.execute(
        "INSERT INTO closed VALUES (?, ?)"
        " ON CONFLICT DO UPDATE SET until = max(until, excluded.until)",
        span,
    )
    db.execute("DELETE FROM records WHERE session = ? AND time <= ? AND journal", span)
    if db.execute("DELETE FROM journals WHERE session = ? AND last <= ?", span).rowcount:
        db.execute("DELETE FROM shown WHERE session = ?", span[:1])
        db.execute("DELETE FROM denied WHERE session = ?", span[:1])


_HANDLERS = {
    TOMBSTONE: _erased,
    "failure": _ran,
    "success": _ran,
    "start": _started,
    "decision": _decided,
    "mute": _muted,
    "closed": _closed,
}
