"""Reading on in the two files of gotcha-memory's folder, which it and its users also write."""

from __future__ import annotations

import json
import os
import zlib
from collections.abc import Mapping
from io import BytesIO
from itertools import count, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from failmem import Batch, FailmemError, Record
from failmem._state.tables import is_known
from failmem.kit import stable_id, stamp
from failmem_plugins.rules.gotcha_memory import failures
from failmem_plugins.rules.gotcha_memory.locating import ARCHIVE, CURATED, FAILURES, Place
from failmem_plugins.rules.gotcha_memory.tracking import is_tracked

if TYPE_CHECKING:
    from failmem import Workspace

_LINES_A_BATCH = 100
_CHECKED_BYTES = 4096


def read_on(
    workspace: Workspace, place: Place, last: Mapping[str, Any], stamps: Mapping[str, str]
) -> Batch:
    """One batch. `last` has, for each file, its stamp when it was last read to its end."""
    if last.get(CURATED, {}).get("stamp", "") != stamps[CURATED]:
        cursor = json.dumps({**last, CURATED: {"stamp": stamps[CURATED]}})
        return Batch(records=_rules(workspace, place), cursor=cursor, more=True)
    with _open(place) as file:
        before, archive = last.get(FAILURES, {}), stamp(place.path(ARCHIVE))
        if before and _checksum(file, before["offset"]) != before["checksum"]:
            if archive in ("", before["archive"]):
                return Batch(restart=True)
            before = {}  # only rotated, which is no reason to build the index again
        namer, offset = failures.Namer(before.get("namer")), file.seek(before.get("offset", 0))
        found, skipped, taken = [], 0, 0
        for line in islice(failures.lines(file), _LINES_A_BATCH):
            if failure := failures.parse(line):
                found.append((namer.id(failure), failure))
            elif not line.endswith(b"\n"):
                break  # still being written
            elif line.strip():
                skipped += 1
            offset, taken = file.tell(), taken + 1
        more = taken == _LINES_A_BATCH
        position = {
            "stamp": "unfinished" if more else stamps[FAILURES],
            "offset": offset,
            "checksum": _checksum(file, offset),
            "archive": archive,
            "namer": namer.state,
        }
    new = [(id, failure) for id, failure in found if _is_news(workspace, id, failure)]
    tracked = bool(new) and is_tracked(workspace, place.path(FAILURES))
    records = [failures.to_record(workspace, failure, id, tracked) for id, failure in new]
    cursor = json.dumps({**last, FAILURES: position})
    return Batch(records=list(filter(None, records)), cursor=cursor, more=more, skipped=skipped)


def _open(place: Place) -> BinaryIO:
    path = place.path(FAILURES)
    return open(path, "rb") if is_readable(place, FAILURES) else BytesIO()


def is_readable(place: Place, name: str) -> bool:
    path = place.path(name)
    return os.path.isfile(path) and os.access(path, os.R_OK) and place.allows(name)


def _checksum(file: BinaryIO, offset: int) -> int:
    file.seek(max(0, offset - _CHECKED_BYTES))
    return zlib.crc32(file.read(min(offset, _CHECKED_BYTES)))


def _is_news(workspace: Workspace, id: str, failure: failures.Failure) -> bool:
    project, db = workspace.project, workspace.db
    if is_known(db, id) or failure.project not in ("", project.id, *project.former):
        return False
    ours = "SELECT 1 FROM failed_calls WHERE call = ? AND ours"
    return not db.execute(ours, (failure.call,)).fetchone()


def _rules(workspace: Workspace, place: Place) -> list[Record]:
    """The rules of the file, then a listing of them, by which those that have left it go."""
    from failmem_plugins.rules import rulefile

    path, now = place.path(CURATED), workspace.now()
    try:
        rules = rulefile.read(Path(path)).rules if is_readable(place, CURATED) else []
    except FailmemError as error:
        workspace.report("rules", error)
        rules = []
    tracked = bool(rules) and is_tracked(workspace, path)
    marks = {"file": path, "local": True} | ({"tracked": True} if tracked else {})
    erased = "SELECT 1 FROM erased WHERE id = ?"
    records = []
    for rule in rules:
        # Forgetting takes a rule out of an untracked file, so one that is there was put back.
        ids = (stable_id("rule", path, *rule, number) for number in count())
        id = next(i for i in ids if tracked or not workspace.db.execute(erased, (i,)).fetchone())
        records.append(workspace.record("rule", rule._asdict() | marks, id=id, time=now))
    listing = {"file": path, "rules": [record.id for record in records], "local": True}
    return [*records, workspace.record("rule_listing", listing, time=now)]
