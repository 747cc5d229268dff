"""The rules that are in force: those of the logs, and those of gotcha-memory's file."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from failmem.kit import stable_id
from failmem_plugins.rules.gotcha_memory.folder import CURATED, exists, locate
from failmem_plugins.rules.model import Rule, anchor

if TYPE_CHECKING:
    from failmem import Record, Workspace


class Held(NamedTuple):
    """One rule, with its record from each seeding and from the store's file."""

    rule: Rule
    records: list[str]
    time: float
    file: str | None


def learn(db: sqlite3.Connection, record: Record) -> None:
    data = record.data
    if record.type == "rule":
        rule = Rule.of(data)
        places = (data.get("file"), data.get("copy"))
        row = (record.id, rule.id, anchor(rule.key), record.time, *places, json.dumps(rule))
        db.execute("INSERT OR IGNORE INTO rules VALUES (?, ?, ?, ?, ?, ?, 0, ?)", row)
    else:
        db.execute(
            "UPDATE rules SET gone = record NOT IN (SELECT value FROM json_each(?)) WHERE file = ?",
            (json.dumps(data["rules"]), data["file"]),
        )


def everything(workspace: Workspace) -> list[Held]:
    return _select(workspace, "1", ())


def anchored(workspace: Workspace, anchors: Iterable[str]) -> list[Held]:
    return _select(
        workspace, "anchor IN (SELECT value FROM json_each(?))", [json.dumps([*anchors])]
    )


def copy_name(workspace: Workspace, path: str) -> str:
    """How a seeded rule names the file that it was copied to, without sharing a local path."""
    return stable_id(workspace.machine, path)


def _select(workspace: Workspace, condition: str, values: Iterable[str]) -> list[Held]:
    """In the order they were written. Another checkout's file does not count in this one."""
    query = f"SELECT id, record, time, file, copy, data FROM rules WHERE NOT gone AND {condition}"
    rows = workspace.db.execute(f"{query} ORDER BY file NOTNULL, time, rowid", [*values]).fetchall()
    place = locate(workspace) if any(row[3] or row[4] for row in rows) else None
    path = place.path(CURATED) if place else ""
    here = copy_name(workspace, path) if exists(path) else ""
    found: dict[str, Held] = {}
    standing = set()
    for id, record, time, file, copy, data in rows:
        if file in (None, path):
            rule = Rule(*json.loads(data))
            held = found.setdefault(id, Held(rule, [], time, file))
            held.records.append(record)
            # A seeded rule follows its copy, when someone edits or deletes that.
            if file:
                found[id] = held._replace(rule=rule._replace(key=held.rule.key), file=file)
            if copy != here:
                standing.add(id)
    return [held for id, held in found.items() if id in standing]
