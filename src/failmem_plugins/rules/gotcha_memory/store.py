"""gotcha-memory's files as a store: read on, copied to and erased from."""

from __future__ import annotations

import json
import os
import zlib
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from io import BytesIO
from itertools import count, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from failmem import Batch, FailmemError, Record
from failmem._state import files
from failmem._state.tables import is_known
from failmem.kit import stable_id, stamp
from failmem_plugins.rules.gotcha_memory import failures
from failmem_plugins.rules.gotcha_memory.folder import (
    ARCHIVE,
    CURATED,
    FAILURES,
    Place,
    exists,
    is_tracked,
)

if TYPE_CHECKING:
    from failmem import Record, Workspace

_COUNTED_TWICE = "SELECT 1 FROM failed_calls WHERE ours AND theirs LIMIT 1"


class GotchaStore:
    def __init__(self, workspace: Workspace, place: Place) -> None:
        self._workspace = workspace
        self._place = place
        self.name = f"gotcha-memory {place.folder}"

    def read(self, cursor: str | None) -> Batch:
        workspace, place = self._workspace, self._place
        if not cursor and not exists(place.folder):
            return Batch()
        # Out of time, the log may be half read, and only the whole says which runs are known.
        if workspace.out_of_time():
            return Batch(cursor=cursor)
        last = json.loads(cursor or "{}")
        # A run that gotcha-memory logged has since come with its session. Read again, it wins.
        if FAILURES in last and workspace.db.execute(_COUNTED_TWICE).fetchone():
            return Batch(restart=True)
        stamps = {name: stamp(place.path(name)) for name in (CURATED, FAILURES)}
        if all(last.get(name, {}).get("stamp", "") == stamps[name] for name in stamps):
            return Batch(cursor=cursor)

        return read_on(workspace, place, last, stamps)

    def append(self, records: Sequence[Record]) -> Sequence[Record]:
        if not self._place.in_use:
            return []

        return copy(self._workspace, self._place, records)

    def erase(self, ids: Collection[str]) -> None:
        if exists(self._place.folder):
            erase(self._workspace, self._place, ids)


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


_RECENT_BYTES = 64 * 1024


def copy(workspace: Workspace, place: Place, records: Sequence[Record]) -> list[Record]:
    """Append the shell's failures and the rules, and give back those that were written."""
    ran = [r for r in records if r.type == "failure" and r.data.get("tool") == "shell"]
    rules = [record for record in records if record.type == "rule"]
    copied = []
    for name, group, form in ((FAILURES, ran, failures.from_record), (CURATED, rules, _rule_line)):
        if group and is_writable(workspace, place, name):
            with _locked(workspace):
                copied += _append(place.path(name), group, form)
    return copied


def _rule_line(record: Record) -> dict[str, Any]:
    line = {name: record.data[name] for name in ("key", "prevention", "family", "severity")}
    return line | {"key": line["key"].strip()}


def is_writable(workspace: Workspace, place: Place, name: str) -> bool:
    return place.in_use and place.allows(name) and not is_tracked(workspace, place.path(name))


def _locked(workspace: Workspace) -> AbstractContextManager[None]:
    return files.locked(workspace.home.data / "locks" / "gotcha-memory")


def _append(
    path: str, records: Sequence[Record], form: Callable[[Record], dict[str, Any]]
) -> list[Record]:
    # One write at the end and no rotation, since gotcha-memory's own hooks take no lock.
    with open(path, "a+b", opener=files.open_private) as file:
        file.seek(max(0, file.tell() - _RECENT_BYTES))
        recent = file.read()
        new = [record for record in records if not _was_logged(record, recent)]
        text = "".join(json.dumps(form(record), ensure_ascii=False) + "\n" for record in new)
        torn = bool(new) and recent[-1:] not in (b"", b"\n")
        file.write(b"\n" * torn + text.encode(errors="replace"))
    return new


def _was_logged(record: Record, recent: bytes) -> bool:
    """Whether gotcha-memory's hook got there first."""
    call = record.data.get("call_id")
    lines = recent.splitlines() if call and call.encode() in recent else ()
    return any(f and f.call == call and not f.record for f in map(failures.parse, lines))


def erase(workspace: Workspace, place: Place, ids: Collection[str]) -> None:
    """Drop the lines of these records. In a tracked file they stay, and a tombstone hides them."""
    from failmem_plugins.rules import rulefile
    from failmem_plugins.rules.model import Rule

    records = list(filter(None, map(workspace.get, ids)))
    calls = {record.data.get("call_id") for record in records if record.type == "failure"}
    rules = {Rule.of(record.data).id for record in records if record.type == "rule"}
    namer = failures.Namer()

    def is_failure(line: bytes) -> bool:
        if not (failure := failures.parse(line)):
            return False
        return namer.id(failure) in ids or (not failure.record and failure.call in calls)

    def is_rule(line: bytes) -> bool:
        found = rulefile.from_json_lines(line.decode("utf-8-sig", "replace"))
        return any(rule.id in rules for rule in found.rules)

    for name, is_erased in ((ARCHIVE, is_failure), (FAILURES, is_failure), (CURATED, is_rule)):
        if os.path.isfile(path := place.path(name)) and is_writable(workspace, place, name):
            with _locked(workspace):
                _drop(Path(path), is_erased)


def _drop(path: Path, is_erased: Callable[[bytes], bool]) -> None:
    with path.open("rb") as old:
        erased = {number for number, line in enumerate(old) if is_erased(line)}
        if erased:
            old.seek(0)
            with files.replacing(path) as new:
                new.writelines(line for number, line in enumerate(old) if number not in erased)
                old.close()  # Windows does not replace an open file
