"""Writing to gotcha-memory's files. One that git tracks is never written, and is trusted less."""

from __future__ import annotations

import json
import os
import sqlite3
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from failmem import Workspace
from failmem.kit import ask_git, find_checkout, locked, stamp, write_file
from failmem_plugins.rules.gotcha_memory.folder import Place

_RECENT_BYTES = 64 * 1024


def is_tracked(workspace: Workspace, file: str) -> bool:
    """True as well if git cannot say. Git is asked again only when its index has changed."""
    path = Path(os.path.realpath(file))
    checkout = find_checkout(path.parent)
    patterns = ("index", "worktrees/*/index")
    indexes = (
        [i for pattern in patterns for i in checkout.repository.glob(pattern)] if checkout else []
    )
    row = (os.fsencode(path), " ".join(map(stamp, sorted(indexes))))
    query = "SELECT tracked FROM gotcha_memory_files WHERE path = ? AND git_index = ?"
    if known := workspace.db.execute(query, row).fetchone():
        return bool(known[0])
    timeout = 0.5 if workspace.agent_waits else 30
    listed = (
        ask_git(checkout.root, "ls-files", "--", str(path), timeout=timeout) if checkout else ""
    )
    with suppress(sqlite3.OperationalError), workspace.writing():
        workspace.db.execute(
            "REPLACE INTO gotcha_memory_files VALUES (?, ?, ?)", (*row, listed != "")
        )
    return listed != ""


def is_writable(workspace: Workspace, place: Place, name: str) -> bool:
    return place.in_use and place.allows(name) and not is_tracked(workspace, place.path(name))


def append(
    workspace: Workspace,
    place: Place,
    name: str,
    entries: Iterable[Mapping[str, Any]],
    is_there: Callable[[Mapping[str, Any], bytes], bool] = lambda entry, recent: False,
) -> None:
    """Add entries as JSON lines, but for those that `is_there` finds in the end of the file."""
    if not is_writable(workspace, place, name):
        return
    os.makedirs(place.folder, mode=0o700, exist_ok=True)
    private = partial(os.open, mode=0o600)
    # One write at the end and no rotation, since gotcha-memory's own hooks take no lock.
    with _locked(workspace), open(place.path(name), "a+b", opener=private) as file:
        file.seek(max(0, file.tell() - _RECENT_BYTES))
        recent = file.read()
        new = [entry for entry in entries if not is_there(entry, recent)]
        text = "".join(json.dumps(entry, ensure_ascii=False) + "\n" for entry in new)
        torn = bool(new) and recent[-1:] not in (b"", b"\n")
        file.write(b"\n" * torn + text.encode(errors="replace"))


def drop(workspace: Workspace, place: Place, name: str, is_erased: Callable[[bytes], bool]) -> None:
    """Take lines out of a file. In a tracked file they stay, and a tombstone hides them."""
    if (path := Path(place.path(name))).is_file() and is_writable(workspace, place, name):
        with _locked(workspace):
            with path.open("rb") as file:
                lines = file.readlines()
            if len(kept := [line for line in lines if not is_erased(line)]) < len(lines):
                write_file(path, b"".join(kept))


def _locked(workspace: Workspace) -> AbstractContextManager[None]:
    return locked(workspace.data_folder / "locks" / "gotcha-memory")
