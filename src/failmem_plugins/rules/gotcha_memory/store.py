"""gotcha-memory's two files as records: its failures are a store, and its rules a followed file."""

from __future__ import annotations

import json
import os
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from io import BytesIO
from itertools import count, islice
from pathlib import Path
from typing import Any, BinaryIO

from failmem import Batch, FailmemError, Record, Workspace
from failmem.kit import Contents, Folder, stable_id, stamp
from failmem_plugins.rules import rulefile
from failmem_plugins.rules.gotcha_memory import failures, files
from failmem_plugins.rules.gotcha_memory.folder import ARCHIVE, CURATED, FAILURES, Place, locate
from failmem_plugins.rules.model import Rule

_LINES_A_BATCH = 100
_CHECKED_BYTES = 4096
_COUNTED_TWICE = "SELECT 1 FROM failed_calls WHERE ours AND theirs LIMIT 1"


class FailureLog:
    """`failures.jsonl`, to which both tools append."""

    def __init__(self, workspace: Workspace, place: Place) -> None:
        self._workspace = workspace
        self._place = place
        self.name = f"gotcha-memory {place.folder}"

    def read(self, cursor: str | None) -> Batch:
        # Out of time, the log may be half read, and only the whole says which runs are known.
        if self._workspace.out_of_time():
            return Batch(cursor=cursor)
        last = json.loads(cursor or "{}")
        # A run that gotcha-memory logged has since come with its session. Read again, it wins.
        if last and self._workspace.db.execute(_COUNTED_TWICE).fetchone():
            return Batch(restart=True)
        if last.get("stamp", "") == (now := stamp(self._place.path(FAILURES))):
            return Batch(cursor=cursor)
        return self._read_on(last, now)

    def _read_on(self, last: Mapping[str, Any], version: str) -> Batch:
        workspace, place = self._workspace, self._place
        path, archive = place.path(FAILURES), stamp(place.path(ARCHIVE))
        with open(path, "rb") if place.is_readable(FAILURES) else BytesIO() as file:
            if last and _checksum(file, last["offset"]) != last["checksum"]:
                if archive in ("", last["archive"]):
                    return Batch(restart=True)
                last = {}  # It was only rotated, which is no reason to build the index again.
            namer, offset = failures.Namer(last.get("namer")), file.seek(last.get("offset", 0))
            found, skipped, taken = [], 0, 0
            for line in islice(failures.lines(file), _LINES_A_BATCH):
                if failure := failures.parse(line):
                    found.append((namer.id(failure), failure))
                elif not line.endswith(b"\n"):
                    break  # It is still being written.
                elif line.strip():
                    skipped += 1
                offset, taken = file.tell(), taken + 1
            more = taken == _LINES_A_BATCH
            position = {
                "stamp": "unfinished" if more else version,
                "offset": offset,
                "checksum": _checksum(file, offset),
                "archive": archive,
                "namer": namer.state,
            }
        new = [(id, failure) for id, failure in found if self._is_news(id, failure)]
        tracked = bool(new) and files.is_tracked(workspace, path)
        made = (failures.to_record(workspace, failure, id, tracked) for id, failure in new)
        records = list(filter(None, made))
        return Batch(records=records, cursor=json.dumps(position), more=more, skipped=skipped)

    def _is_news(self, id: str, failure: failures.Failure) -> bool:
        workspace = self._workspace
        is_here = failure.project in ("", workspace.project.id, *workspace.project.former)
        is_known = workspace.get(id) or workspace.was_erased(id)
        return is_here and not is_known and not failures.is_ours_too(workspace, failure)

    def append(self, records: Sequence[Record]) -> Sequence[Record]:
        """Copy the shell's failures, for gotcha-memory to count."""
        ran = [r for r in records if r.type == "failure" and r.data.get("tool") == "shell"]
        if ran:
            lines = map(failures.from_record, ran)
            files.append(self._workspace, self._place, FAILURES, lines, _was_logged)
        return ran

    def erase(self, ids: Collection[str]) -> None:
        records = filter(None, map(self._workspace.get, ids))
        calls = {record.data.get("call_id") for record in records if record.type == "failure"}
        namer = failures.Namer()

        def is_erased(line: bytes) -> bool:
            if not (failure := failures.parse(line)):
                return False
            return namer.id(failure) in ids or (not failure.record and failure.call in calls)

        for name in (ARCHIVE, FAILURES):
            files.drop(self._workspace, self._place, name, is_erased)


def _checksum(file: BinaryIO, offset: int) -> int:
    file.seek(max(0, offset - _CHECKED_BYTES))
    return zlib.crc32(file.read(min(offset, _CHECKED_BYTES)))


def _was_logged(entry: Mapping[str, Any], recent: bytes) -> bool:
    """Whether gotcha-memory's hook got there first."""
    call = entry.get("dedupe_key", "").removeprefix(failures.CALL)
    lines = recent.splitlines() if call and call.encode() in recent else ()
    return any(f and f.call == call and not f.record for f in map(failures.parse, lines))


def follow(workspace: Workspace, place: Place) -> None:
    """Keep the rules of `curated.jsonl` in the index, for as long as the file has them."""
    path = place.path(CURATED)
    readable = path if place.is_readable(CURATED) else None
    Folder(workspace, f"rules {path}", readable, partial(_read_rules, workspace)).follow()


def _read_rules(workspace: Workspace, path: Path) -> Contents:
    try:
        rules = rulefile.read(path).rules
    except FailmemError as error:
        workspace.report("rules", error)
        rules = []
    tracked = bool(rules) and files.is_tracked(workspace, str(path))
    marks = {"file": str(path), "local": True} | ({"tracked": True} if tracked else {})
    records, now = [], workspace.now()
    for rule in rules:
        data = rule.to_data()
        # Forgetting takes a rule out of an untracked file, so one that is there was put back.
        ids = (stable_id("rule", str(path), *data.values(), number) for number in count())
        id = next(id for id in ids if tracked or not workspace.was_erased(id))
        records.append(workspace.record("rule", data | marks, id=id, time=now))
    return Contents(records=records)


def copy_rules(workspace: Workspace, place: Place, rules: Iterable[Rule]) -> None:
    if lines := [rule.to_data() | {"key": rule.key.strip()} for rule in rules]:
        files.append(workspace, place, CURATED, lines)


def erase(workspace: Workspace, place: Place, ids: Collection[str]) -> None:
    """Take the rules of some records out of `curated.jsonl`."""
    records = filter(None, map(workspace.get, ids))
    erased = {Rule.of(record.data).id for record in records if record.type == "rule"}

    def is_erased(line: bytes) -> bool:
        found = rulefile.from_json_lines(line.decode("utf-8-sig", "replace"))
        return any(rule.id in erased for rule in found.rules)

    if erased:
        files.drop(workspace, place, CURATED, is_erased)


def problems(workspace: Workspace) -> Iterator[str]:
    """What is left out of the profile and the store, and why."""
    if not (place := locate(workspace)):
        return
    yield from place.problems
    for name in (FAILURES, CURATED):
        path = place.path(name)
        if os.path.lexists(path) and not place.allows(name):
            yield f"{path} is behind a link; name its real folder in GOTCHA_STORE_DIR"
        elif os.path.lexists(path) and not place.is_readable(name):
            yield f"{path} is not a file that can be read"
        elif name == CURATED and os.path.exists(path):
            try:
                yield from (f"{path}: {cause}" for cause in rulefile.read(Path(path)).problems[:10])
            except FailmemError as error:
                yield str(error)
