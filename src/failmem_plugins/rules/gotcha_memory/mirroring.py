"""Copying new records into gotcha-memory's files, and taking forgotten ones out."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from failmem._state import files
from failmem_plugins.rules.gotcha_memory import failures
from failmem_plugins.rules.gotcha_memory.locating import ARCHIVE, CURATED, FAILURES, Place
from failmem_plugins.rules.gotcha_memory.tracking import is_tracked

if TYPE_CHECKING:
    from failmem import Record, Workspace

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
    from failmem_plugins.rules.rule import Rule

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
