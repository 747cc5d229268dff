"""Folding failures, fixes, retirements and sightings into the tables, in any order."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING

from failmem_plugins.gotchas import lookup
from failmem_plugins.gotchas.causes import Cause, cause_of
from failmem_plugins.gotchas.lines import stored_run

if TYPE_CHECKING:
    from sqlite3 import Connection

    from failmem import Record, Workspace

#: Where an outcome was seen.
OTHER_PLATFORM, OTHER_MACHINE, THIS_MACHINE = range(3)


def learn(workspace: Workspace, records: Sequence[Record]) -> None:
    touched: set[str] = set()
    for record in records:
        if record.type == "failure":
            touched.update(_failure(workspace, record))
        elif record.type == "sighting":
            from failmem_plugins.gotchas.spreading import fold_sighting

            fold_sighting(workspace, record)
        else:
            touched.update(_outcome(workspace, record))
    for id in touched:
        _settle(workspace.db, id)


def _nearness(workspace: Workspace, record: Record) -> int:
    if record.platform not in (None, workspace.platform):
        return OTHER_PLATFORM
    return THIS_MACHINE if record.machine in (None, workspace.machine) else OTHER_MACHINE


def _failure(workspace: Workspace, record: Record) -> list[str]:
    if (run := stored_run(record)) is None:
        return []
    diagnosis = workspace.diagnosis(record)
    texts = (diagnosis.family, diagnosis.nature, diagnosis.key_line, diagnosis.fingerprint)
    if not all(isinstance(text, str) for text in texts):
        return []
    cause, near = cause_of(run, diagnosis, record.data.get("root")), _nearness(workspace, record)
    if near == OTHER_PLATFORM and not cause.portable:
        cause = cause._replace(elsewhere=record.platform or "")
    db, id, session = workspace.db, cause.id, record.session or ""
    tracked = bool(record.data.get("tracked"))
    fixable = (cause.blame.kind != "task" or run.tool != "shell") and not tracked
    query = "SELECT 1 FROM gotcha_failures WHERE gotcha = ? AND session = ?"
    new_session = db.execute(query, (id, session)).fetchone() is None
    context = (session, record.agent or "")
    db.execute(
        "INSERT INTO gotcha_failures VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (record.id, id, record.time, *context, cause.blame.dumps(), fixable, tracked),
    )
    db.execute(
        "INSERT INTO gotchas VALUES (?1, 1, 1, ?2, ?2, ?3, ?4, ?5, ?6, 0, 0, 0, 0)"
        " ON CONFLICT DO UPDATE SET count = count + 1, sessions = sessions + ?7,"
        "  first = min(first, ?2), here = max(here, ?6),"
        "  (last, record, cause, nature) = (max(last, ?2),"
        "   iif((?2, ?3) > (last, record), ?3, record), iif((?2, ?3) > (last, record), ?4, cause),"
        "   iif((?2, ?3) > (last, record), ?5, nature))",
        (id, record.time, record.id, cause.dumps(), cause.nature, near, new_session),
    )
    if not cause.elsewhere:
        add_keys(db, id, [*cause.keys(), *lookup.task_keys(run)], record.time)
    db.execute("UPDATE gotcha_outcomes SET gotcha = ? WHERE failure = ?", (id, record.id))
    return [id]


def add_keys(db: Connection, id: str, keys: list[str], time: float) -> None:
    db.executemany(
        "INSERT INTO gotcha_keys VALUES (?1, ?2, ?3, 1)"
        " ON CONFLICT DO UPDATE SET last = max(last, ?3), count = count + 1",
        [(id, key, time) for key in set(keys)],
    )


def _outcome(workspace: Workspace, record: Record) -> list[str]:
    failures, db = record.data.get("failures"), workspace.db
    if not isinstance(failures, list) or record.data.get("tracked"):
        return []
    data = json.dumps({name: record.data.get(name) for name in ("edit", "sure")})
    type = "manual" if record.type == "fix" and record.data.get("manual") else record.type
    touched = []
    for failure in {failure for failure in failures if isinstance(failure, str)}:
        query = "SELECT gotcha FROM gotcha_failures WHERE record = ?"
        id = (db.execute(query, (failure,)).fetchone() or [None])[0]
        db.execute(
            "INSERT INTO gotcha_outcomes VALUES (?, ?, ?, ?, ?, ?, ?)",
            (failure, record.id, type, id, record.time, _nearness(workspace, record), data),
        )
        touched += [id] if id else []
    return touched


def _settle(db: Connection, id: str) -> None:
    """Work out whether a gotcha stands, from its failures and retirements."""
    text, here = db.execute("SELECT cause, here FROM gotchas WHERE id = ?", (id,)).fetchone()
    cause = Cause.loads(text)
    # That a program is there on another machine says nothing about this one.
    near = OTHER_PLATFORM if cause.portable else here
    (since,) = db.execute(
        "SELECT time FROM gotcha_outcomes WHERE gotcha = ? AND type = 'retirement' AND near >= ?"
        " ORDER BY time DESC LIMIT 1",
        (id, near),
    ).fetchone() or [0]
    db.execute(
        "UPDATE gotchas SET since = ?2, open = ?4 AND EXISTS ("
        "  SELECT 1 FROM gotcha_failures AS f WHERE gotcha = ?1 AND time > ?2 AND NOT EXISTS ("
        "   SELECT 1 FROM gotcha_outcomes WHERE failure = f.record AND +type = 'retirement'"
        "   AND near >= ?3)),"
        " fixed = EXISTS (SELECT 1 FROM gotcha_outcomes "
        "  WHERE gotcha = ?1 AND type IN ('fix', 'manual'))"
        " WHERE id = ?1",
        (id, since, near, not cause.elsewhere),
    )
    # What can never be briefed stays out of the indexes that a briefing reads.
    db.execute(
        "UPDATE gotchas SET notable = nature != 'work' OR fixed OR (? AND count > 1) WHERE id = ?",
        (cause.family == "unknown", id),
    )
