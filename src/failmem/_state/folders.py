"""Following users' files into the index, in steps that fit an event."""

from __future__ import annotations

import json
import os
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, cast
from weakref import WeakKeyDictionary

import attrs

from failmem._model.records import Record
from failmem._model.workspace import Workspace
from failmem._state.index import is_busy
from failmem._state.listing import ITSELF, Listing, Watch, list_files
from failmem._state.tables import index_records, scope_of
from failmem._state.topics import Field, Topics
from failmem._state.triggers import Triggers
from failmem._state.workspace import LocalWorkspace

#: One step reads this many files, or as many as it can in this time.
_STEP_FILES, _STEP_SECONDS = 32, 0.04

_watches: WeakKeyDictionary[Workspace, dict[str, Watch]] = WeakKeyDictionary()


@attrs.frozen(kw_only=True)
class Contents:
    """What the index is to hold of one file. Redact it first."""

    #: Any JSON value, which `Folder.get` gives back.
    data: Any = None
    #: These two are filed under the folder's name, with the file's relative path as the key.
    topic: Sequence[Field] = ()
    triggers: Sequence[tuple[str, str]] = ()
    #: Records that are in no log. The index holds them for as long as the file does.
    records: Sequence[Record] = ()


def _is_visible(path: str) -> bool:
    return "/." not in f"/{path}"


class Folder:
    """A folder of users' files, or one file, which the index follows under a name.

    `read` gives the contents of a file, and may raise OSError or ValueError. `wanted` is asked
    about the relative path of each file, and of each subfolder with a `/` at its end. When `path`
    or `version` changes, every file is read again. Without a `path` there are no files.
    """

    def __init__(
        self,
        workspace: Workspace,
        name: str,
        path: str | os.PathLike[str] | None,
        read: Callable[[Path], Contents],
        *,
        wanted: Callable[[str], bool] = _is_visible,
        version: str = "",
    ) -> None:
        self.name = name
        self._workspace = cast(LocalWorkspace, workspace)
        self._root = os.fspath(path or "")
        self._read = read
        self._wanted = wanted
        self._scope = scope_of(name)
        self._version = scope_of(f"{self._root}\n{version}")
        self._trusted = True

    def follow(self) -> int | None:
        """Read the files that are new or changed, for as long as the event has time.

        Gives a number that stays the same until a file changes, or None if that is not sure yet.
        """
        self._trusted = True
        if self._is_current(signature := self._stored("signature")):
            return hash((signature or 0, self._version))
        try:
            self._update()
        except sqlite3.OperationalError as error:
            if not (is_busy(error) and self._workspace.agent_waits):
                raise
            self._workspace.index.failed(error)
            self._trusted = False  # what the index holds is out of date, and could mislead
        return None

    def get(self, path: str) -> Any:
        """The data of the file at a relative path. None if it is unreadable or not read yet."""
        query = "SELECT data FROM folder_files WHERE scope = ? AND path = ? AND data NOTNULL"
        row = self._workspace.db.execute(query, (self._scope, path)).fetchone()
        return json.loads(row[0]) if row and self._trusted else None

    def paths(self) -> dict[str, str]:
        """The relative path of every file, in order, with its real path."""
        query = "SELECT path, real FROM folder_files WHERE scope = ? ORDER BY path"
        rows = self._workspace.db.execute(query, (self._scope,))
        return {path: os.fsdecode(real) for path, real in rows}

    def problems(self) -> list[str]:
        """What could not be listed or read, and why."""
        query = "SELECT problem FROM folder_files WHERE scope = ? AND problem NOTNULL ORDER BY path"
        rows = self._workspace.db.execute(query, (self._scope,))
        return [*json.loads(self._stored("problems") or "[]"), *(json.loads(p) for (p,) in rows)]

    def _stored(self, column: str) -> Any:
        query = f"SELECT {column} FROM folders WHERE scope = ? AND version = ?"
        row = self._workspace.db.execute(query, (self._scope, self._version)).fetchone()
        return row[0] if row else None

    def _is_current(self, signature: int | None) -> bool:
        if signature is None:  # a path that was never there needs no row, and so no write
            known = self._workspace.db.execute(
                "SELECT 1 FROM folders WHERE scope = ?", [self._scope]
            )
            return not known.fetchone() and not os.path.exists(self._root)
        watches = _watches.setdefault(self._workspace, {})
        if not (watch := watches.get(key := f"{self._scope} {self._root}")):
            watch = watches[key] = Watch(self._root)
        if watch.vouches_for(signature):
            return True
        return watch.verify((self._stored("listed") or "").split("\n"), signature)

    def _update(self) -> None:
        workspace, listing = self._workspace, list_files(self._root, self._wanted)
        paths = {path or os.path.basename(self._root): path for path in listing.files}
        stamps = {key: self._versioned(listing.stamps[path]) for key, path in paths.items()}
        with workspace.writing():
            self._register(listing)
            waiting = self._mark_changed(stamps, {k: listing.files[p] for k, p in paths.items()})
        while waiting:
            step = list(self._read_some([paths[key] for key in waiting[:_STEP_FILES]]))
            with workspace.writing():
                for key, (contents, problem) in zip(waiting, step, strict=False):
                    self._store(key, stamps[key], contents, problem)
            del waiting[: len(step)]
            if waiting and workspace.out_of_time():
                return
        with workspace.writing():
            # Another process may have stored another version of a file meanwhile.
            if None not in listing.stamps.values() and self._stamps() == stamps:
                signature = hash(tuple(listing.stamps.values()))
                workspace.db.execute(
                    "UPDATE folders SET signature = ?, listed = ? WHERE scope = ? AND version = ?",
                    (signature, "\n".join(listing.stamps), self._scope, self._version),
                )

    def _versioned(self, stamp: int | None) -> int | None:
        return None if stamp is None else hash((stamp, self._version))

    def _stamps(self) -> dict[str, int | None]:
        query = "SELECT path, stamp FROM folder_files WHERE scope = ?"
        return dict(self._workspace.db.execute(query, (self._scope,)).fetchall())

    def _register(self, listing: Listing) -> None:
        db = self._workspace.db
        known = db.execute("SELECT scope, name, path FROM folders").fetchall()
        if all(scope != self._scope for scope, _, _ in known):
            for scope, name, path in known:
                if not os.path.exists(path):  # such as that of a deleted worktree
                    Folder(self._workspace, os.fsdecode(name), None, self._read)._mark_changed(
                        {}, {}
                    )
                    db.execute("DELETE FROM folders WHERE scope = ?", (scope,))
        names = map(os.fsencode, (self.name, self._root))  # as bytes, since they may not be UTF-8
        db.execute(
            "REPLACE INTO folders VALUES (?, ?, ?, ?, NULL, ?, NULL)",
            (self._scope, *names, self._version, json.dumps(listing.problems)),
        )

    def _mark_changed(self, stamps: dict[str, int | None], real: dict[str, str]) -> list[str]:
        """Drop the data of what changed or went. Gives what to read, the latest changes first."""
        db, scope, known = self._workspace.db, self._scope, self._stamps()
        query = "SELECT path FROM folder_files WHERE scope = ? AND data ISNULL"
        backlog = {path for (path,) in db.execute(query, (scope,))}
        for path in known.keys() - stamps.keys():
            db.execute("DELETE FROM folder_files WHERE scope = ? AND path = ?", (scope, path))
            self._file(path, Contents())
        changed = [p for p, stamp in stamps.items() if stamp is None or stamp != known.get(p)]
        db.executemany(
            "REPLACE INTO folder_files VALUES (?, ?, ?, ?, NULL, NULL)",
            [(scope, path, os.fsencode(real[path]), stamps[path]) for path in changed],
        )
        return changed + sorted((backlog & stamps.keys()) - set(changed))

    def _read_some(self, paths: Sequence[str]) -> Iterator[tuple[Contents, str | None]]:
        """At least one file, and no more than keeps a step short on a busy machine."""
        until = time.monotonic() + _STEP_SECONDS
        for path in paths:
            file = Path(self._root) if path == ITSELF else Path(self._root, path)
            try:
                yield self._read(file), None
            except (OSError, ValueError) as error:
                yield Contents(), json.dumps(f"{file}: {getattr(error, 'strerror', None) or error}")
            if time.monotonic() > until:
                return

    def _store(self, path: str, stamp: int | None, contents: Contents, problem: str | None) -> None:
        # No row changes if another process was quicker, or has seen a later version of the file.
        if self._workspace.db.execute(
            "UPDATE folder_files SET problem = ?, data = ?"
            " WHERE scope = ? AND path = ? AND stamp IS ? AND data ISNULL",
            (problem, json.dumps(contents.data), self._scope, path, stamp),
        ).rowcount:
            self._file(path, contents)

    def _file(self, path: str, contents: Contents) -> None:
        """Put a file's topic, triggers and records in the place of those that it had."""
        workspace, db, place = self._workspace, self._workspace.db, (self._scope, path)
        if contents.topic:
            Topics(workspace, self.name).add(path, contents.topic)
        else:
            Topics(workspace, self.name).remove(path)
        Triggers(workspace, self.name).add(path, contents.triggers)
        its = "folder_records WHERE scope = ? AND path = ?"
        had = db.execute(f"SELECT record FROM {its}", place).fetchall()
        db.execute(f"DELETE FROM {its}", place)
        held = [(*place, record.id) for record in contents.records]
        db.executemany("INSERT OR IGNORE INTO folder_records VALUES (?, ?, ?)", held)
        db.executemany(
            "DELETE FROM records WHERE id = ?"
            " AND NOT EXISTS (SELECT 1 FROM folder_records WHERE record = records.id)",
            had,
        )
        if contents.records:
            with suppress(OSError):  # a read-only home can still be read
                workspace.remember_project()  # so that they are found again after a move
            index_records(workspace, workspace.plugins, contents.records, journal=False)
