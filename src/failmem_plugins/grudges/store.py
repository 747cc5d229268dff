"""The grudges that the index holds, and which of them are about some files.

A row stays when its file goes, so a grudge counts only while the workspace has its record.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import islice
from pathlib import Path
from typing import Any

import attrs

from failmem import Record, Workspace
from failmem.kit import Triggers
from failmem_plugins.grudges import paths, signatures
from failmem_plugins.grudges.model import Grudge
from failmem_plugins.grudges.renames import Renames

#: How many grudges one event weighs for a file.
_NEAR_LIMIT = 20
#: How many signatures of other files an edit is searched for.
_OTHERS_LIMIT = 50
_AMONG = "IN (SELECT value FROM json_each(?))"


@attrs.frozen
class Bug:
    """All recordings of one bug, from every checkout and machine, as one grudge."""

    id: str
    grudge: Grudge
    records: tuple[str, ...]
    first: float
    last: float

    def entries(self, renames: Renames) -> list[str]:
        """Its files, folders and globs, by their present names."""
        return [now for entry in self.grudge.files for now in renames.get(entry, [entry])]


def learn(workspace: Workspace, records: Sequence[Record]) -> None:
    for record in records:
        if record.type == "grudge":
            grudge = Grudge.of(record.data)
            suffixes = paths.suffixes(grudge.files) if grudge.signature else None
            files, clues = json.dumps(grudge.files), json.dumps(signatures.clues(grudge.signature))
            row = (record.id, grudge.id, record.time, files, suffixes, clues)
            workspace.db.execute("REPLACE INTO grudges VALUES (?, ?, ?, ?, ?, ?)", row)
            names = [("name", paths.name(entry)) for entry in grudge.files]
            Triggers(workspace, "grudges").add(record.id, names)
        else:
            place = (record.session, record.data["file"], record.data["grudge"])
            workspace.db.execute(
                "INSERT INTO grudge_sightings VALUES (?, ?, ?, ?, ?)"
                " ON CONFLICT DO UPDATE SET time = excluded.time, data = excluded.data"
                " WHERE excluded.time >= time",
                (*place, record.time, json.dumps(record.data)),
            )


def everything(workspace: Workspace) -> list[Bug]:
    return _bugs(workspace.records("grudge"))


def by_id(workspace: Workspace, ids: Iterable[str]) -> list[Bug]:
    query = f"SELECT record FROM grudges WHERE id {_AMONG} ORDER BY time, record"
    rows = workspace.db.execute(query, [json.dumps(list(ids))]).fetchall()
    return _bugs(filter(None, (workspace.get(record) for (record,) in rows)))


def naming(workspace: Workspace, text: str) -> list[str]:
    """The records with an entry whose name is a word of `text`, or that has no name."""
    found, words = Triggers(workspace, "grudges").find(text), {"", *paths.words(text)}
    return [record for _, record, _, name in found if name in words]


def near(workspace: Workspace, file: str, renames: Renames) -> list[Bug]:
    """The newest grudges with an entry that covers `file`, whether or not that still exists."""
    former = [old for old, now in renames.items() if file in now]
    named = json.dumps(naming(workspace, " ".join([file, *former])))
    query = f"SELECT record, id, files FROM grudges WHERE record {_AMONG} ORDER BY time DESC, id"
    ids: set[str] = set()
    for record, id, entries in workspace.db.execute(query, [named]).fetchall():
        if len(ids) == _NEAR_LIMIT:
            break
        covered = any(e in former or paths.covers(e, file) for e in json.loads(entries))
        if covered and workspace.get(record):
            ids.add(id)
    return by_id(workspace, ids)


def has_signatures(workspace: Workspace) -> bool:
    return bool(workspace.db.execute("SELECT 1 FROM grudges WHERE suffixes NOTNULL").fetchone())


def suspects(workspace: Workspace, session: str | None, root: Path, file: str) -> set[str]:
    """The grudges whose signature the file may hold, or held earlier in this session."""
    signed = list(islice(_signed(workspace, paths.suffixes([file])), _OTHERS_LIMIT))
    text = paths.head(root / file).casefold() if signed else ""
    found = {id for id, clues in signed if any(clue in text for clue in json.loads(clues))}
    return found | sightings(workspace, session, file).keys()


def _signed(workspace: Workspace, suffix: str) -> Iterator[tuple[str, str]]:
    query = "SELECT record, id, clues FROM grudges WHERE suffixes NOTNULL AND instr(suffixes, ?)"
    for record, id, clues in workspace.db.execute(f"{query} ORDER BY time DESC", [suffix]):
        if workspace.get(record):
            yield id, clues


def sightings(workspace: Workspace, session: str | None, file: str) -> dict[str, Any]:
    """For each grudge whose signature the session has seen in the file, the last sighting."""
    query = "SELECT id, data FROM grudge_sightings WHERE session = ? AND file = ?"
    return {id: json.loads(data) for id, data in workspace.db.execute(query, (session, file))}


def _bugs(records: Iterable[Record]) -> list[Bug]:
    """From records, oldest first. The newest bugs come first, by file name within a day."""
    groups: dict[str, list[tuple[str, float, Grudge]]] = {}
    for record in records:
        grudge = Grudge.of(record.data)
        groups.setdefault(grudge.id, []).append((record.id, record.time, grudge))
    bugs = []
    for id, group in groups.items():
        ids, times, grudges = zip(*group, strict=True)
        merged = reduce(lambda older, newer: newer.following(older), grudges)
        bugs.append(Bug(id, merged, ids, times[0], times[-1]))
    bugs.sort(key=lambda bug: (bug.grudge.name, bug.id))
    return sorted(bugs, key=lambda bug: bug.grudge.date, reverse=True)
