"""The grudges that the index holds, and which of them are about some files."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any, NamedTuple

from failmem_plugins.grudges import paths
from failmem_plugins.grudges.model import Grudge

if TYPE_CHECKING:
    from failmem import Record
    from failmem_plugins.grudges.renames import Renames

#: How many grudges one event weighs for a file.
_NEAR_LIMIT = 20
_NOT_GONE = "shelved IS NOT 0"  # it is NULL for a grudge that came by sync


class Held(NamedTuple):
    """All recordings of one bug, from every checkout and machine, as one."""

    id: str
    grudge: Grudge
    records: tuple[str, ...]
    first: float
    last: float

    def entries(self, renames: Renames) -> list[str]:
        return [now for entry in self.grudge.files for now in renames.get(entry, [entry])]


def learn(db: sqlite3.Connection, records: Sequence[Record]) -> None:
    for record in records:
        if record.type == "grudge":
            _add(db, record)
        elif record.type == "grudge_shelving":
            for shelved, ids in ((1, record.data["held"]), (0, record.data["gone"])):
                rows = [(shelved, id) for id in ids]
                db.executemany("UPDATE grudges SET shelved = ? WHERE record = ?", rows)
        else:
            place = (record.session, record.data["file"], record.data["grudge"])
            db.execute(
                "INSERT INTO grudge_sightings VALUES (?1, ?2, ?3, ?4, ?5)"
                " ON CONFLICT DO UPDATE SET time = ?4, data = ?5 WHERE ?4 >= time",
                (*place, record.time, json.dumps(record.data)),
            )


def _add(db: sqlite3.Connection, record: Record) -> None:
    from failmem_plugins.grudges.signatures import clues

    grudge = Grudge.of(record.data)
    suffixes = paths.suffixes(grudge.files) if grudge.signature else None
    values = map(json.dumps, (clues(grudge.signature), grudge._asdict()))
    db.execute(
        "INSERT OR IGNORE INTO grudges VALUES (?, ?, ?, NULL, ?, ?, ?)",
        (record.id, grudge.id, record.time, suffixes, *values),
    )
    for entry in grudge.files:
        anchor = (paths.anchor(entry), grudge.id)
        db.execute("INSERT OR IGNORE INTO grudge_anchors VALUES (?, ?)", anchor)
        db.execute("INSERT OR IGNORE INTO grudge_names VALUES (?)", [paths.name(entry)])


def everything(db: sqlite3.Connection) -> list[Held]:
    return _select(db, "1", ())


def by_id(db: sqlite3.Connection, ids: Iterable[str]) -> list[Held]:
    return _select(db, "id IN (SELECT value FROM json_each(?))", [json.dumps(list(ids))])


def near(db: sqlite3.Connection, file: str, renames: Renames) -> list[Held]:
    """The newest grudges with an entry that covers `file`, whether or not that still exists."""
    former = [old for old, now in renames.items() if file in now]
    anchors = [*paths.anchors(file), *map(paths.anchor, former)]
    query = (
        "SELECT id, json_extract(data, '$.files') FROM grudge_anchors CROSS JOIN grudges USING (id)"
        f" WHERE anchor IN (SELECT value FROM json_each(?)) AND {_NOT_GONE} ORDER BY time DESC, id"
    )
    ids: set[str] = set()
    for id, entries in db.execute(query, [json.dumps(anchors)]):
        if len(ids) == _NEAR_LIMIT:
            break
        if any(entry in former or paths.covers(entry, file) for entry in json.loads(entries)):
            ids.add(id)
    return by_id(db, ids) if ids else []


def sightings(db: sqlite3.Connection, session: str | None, file: str) -> dict[str, Any]:
    """For each grudge whose signature the session has seen in the file, the last sighting."""
    query = "SELECT id, data FROM grudge_sightings WHERE session = ? AND file = ?"
    return {id: json.loads(data) for id, data in db.execute(query, (session, file))}


def _select(db: sqlite3.Connection, condition: str, values: Sequence[str]) -> list[Held]:
    """Newest first, and in the order of their files' names within a day."""
    groups: dict[str, list[tuple[str, float, Grudge]]] = {}
    query = f"SELECT id, record, time, data FROM grudges WHERE {_NOT_GONE} AND {condition}"
    for id, record, time, data in db.execute(f"{query} ORDER BY time, record", values):
        fields = json.loads(data)
        fields.update(files=tuple(fields["files"]), earlier=tuple(fields["earlier"]))
        groups.setdefault(id, []).append((record, time, Grudge(**fields)))
    held = []
    for id, group in groups.items():
        records, times, grudges = zip(*group, strict=True)
        merged = reduce(lambda older, newer: newer.following(older), grudges)
        held.append(Held(id, merged, records, times[0], times[-1]))
    held.sort(key=lambda one: (one.grudge.name, one.id))
    return sorted(held, key=lambda one: one.grudge.date, reverse=True)
