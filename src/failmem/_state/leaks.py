"""Finding a leaked text wherever failmem may have kept it."""

from __future__ import annotations

import json
import mmap
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from failmem._model.records import Record

if TYPE_CHECKING:
    from failmem._state.home import Home
    from failmem._state.workspace import LocalWorkspace


def _spellings(text: str) -> set[bytes]:
    escaped = (json.dumps(text, ensure_ascii=only)[1:-1] for only in (False, True))
    return {spelling.encode(errors="replace") for spelling in (text, *escaped)}


def records_holding(workspace: LocalWorkspace, text: str) -> Iterator[str]:
    """The ids of the indexed records that hold `text`."""
    workspace.refresh()
    spelled = json.dumps(text, ensure_ascii=False)[1:-1]
    query = "SELECT line FROM records WHERE instr(line, ?) AND type != 'tombstone'"
    for (line,) in workspace.db.execute(query, (spelled,)).fetchall():
        if _holds((record := Record.from_json(line)).data, text):
            yield record.id


def _holds(value: object, text: str) -> bool:
    if isinstance(value, dict | list):
        parts = value.values() if isinstance(value, dict) else value
        return any(_holds(part, text) for part in parts)
    return isinstance(value, str) and text in value


def strays_holding(workspace: LocalWorkspace, text: str) -> dict[Path, set[str]]:
    """By file, the ids of unindexed lines with `text`: torn ones, or a later release's."""
    home, project, spellings = workspace.home, workspace.project, _spellings(text)
    journals = [
        p for id in (project.id, *project.former) for p in home.journals(id).glob("*.jsonl")
    ]
    found: dict[Path, set[str]] = {}
    for path in (*workspace.ledger.log_paths, home.user_log, *journals):
        if not is_in(path, text):
            continue
        with open(path, "rb") as file:
            for line in file:
                head, _, data = line.partition(b'"data":')
                named = any(s in data for s in spellings) and re.search(rb'"id": ?"([\w-]+)"', head)
                if named and b'"tombstone"' not in head and not workspace.get(named[1].decode()):
                    found.setdefault(path, set()).add(named[1].decode())
    return found


def is_in(path: Path, text: str) -> bool:
    if not path.is_file() or not path.stat().st_size:
        return False
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return any(content.find(spelling) >= 0 for spelling in _spellings(text))


def files_holding(home: Home, text: str) -> list[Path]:
    """failmem's files with `text` in their bytes.

    Not the indexes, which follow the files: closing one here would drop this process's locks on it.
    """
    paths = {*home.data.rglob("*"), *home.cache.rglob("*")}
    return sorted(path for path in paths if path.parent != home.indexes and is_in(path, text))
