"""The lessons of a workspace's folders, as they are at this moment."""

from __future__ import annotations

import json
import os
import sqlite3
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

from failmem.index import is_busy
from failmem_plugins.lessons.changes import Watch
from failmem_plugins.lessons.lesson import Lesson, id_of

if TYPE_CHECKING:
    from failmem import Workspace

#: A file in the index: its folder's number, and its key.
Key = tuple[int, str]

_watches: WeakKeyDictionary[Workspace, dict[str, Watch]] = WeakKeyDictionary()


class Entry(NamedTuple):
    id: str
    source: str
    lesson: Lesson
    #: The file that is taken in its place.
    hidden_by: str | None


class Shelf:
    def __init__(self, workspace: Workspace, roots: Sequence[str]) -> None:
        self.workspace = workspace
        #: Paths by number, the winning ones first.
        self.folders: dict[int, str] = {}
        watches = _watches.setdefault(workspace, {})
        for root in roots:
            if root not in watches:
                watches[root] = Watch(root)
            if (folder := self._refreshed(root, watches[root])) is not None:
                self.folders[folder] = root

    def _refreshed(self, root: str, watch: Watch) -> int | None:
        db = self.workspace.db
        query = "SELECT id, signature FROM lesson_folders WHERE path = ?"
        folder: int | None
        folder, signature = db.execute(query, (root,)).fetchone() or (None, None)
        if signature is not None:
            if watch.vouches_for(signature):
                return folder
            listed = db.execute("SELECT contents FROM lesson_folders WHERE id = ?", (folder,))
            if any(watch.verify(contents.split("\n"), signature) for (contents,) in list(listed)):
                return folder
        from failmem_plugins.lessons.indexing import update

        try:
            update(self.workspace, root)
        except sqlite3.OperationalError as error:
            if not (is_busy(error) and self.workspace.hurried):
                raise
            self.workspace.index_failed(error)
            return None  # what the index has of it may have lost a category limit
        folder, _ = db.execute(query, (root,)).fetchone() or (None, None)
        return folder

    def get(self, key: Key) -> Entry | None:
        row = self.workspace.db.execute(
            "SELECT path, stem, real, lesson FROM lesson_files WHERE folder = ? AND key = ?", key
        ).fetchone()
        return self._entry(key[0], *row) if row else None

    def __iter__(self) -> Iterator[Entry]:
        query = "SELECT path, stem, real, lesson FROM lesson_files WHERE folder = ? ORDER BY path"
        for folder in self.folders:
            for row in self.workspace.db.execute(query, (folder,)).fetchall():
                yield self._entry(folder, *row)

    def problems(self) -> Iterator[str]:
        """What kept files from being found."""
        query = "SELECT problems FROM lesson_folders WHERE id = ?"
        for folder in self.folders:
            for (listed,) in self.workspace.db.execute(query, (folder,)).fetchall():
                yield from json.loads(listed)

    def _entry(self, folder: int, path: str, stem: str, real: str, lesson: str) -> Entry:
        winner = self._winner(folder, path, stem, real)
        return Entry(id_of(path), self._source(folder, path), Lesson.from_json(lesson), winner)

    def _source(self, folder: int, path: str) -> str:
        return os.path.join(self.folders[folder], *path.split("/"))

    def _winner(self, folder: int, path: str, stem: str, real: str) -> str | None:
        """An earlier copy: the same file, one with the same id, or one put in an archive."""
        ranks = {number: rank for rank, number in enumerate(self.folders)}
        id = id_of(path).lower()
        for other_folder, other, other_real in self.workspace.db.execute(
            "SELECT folder, path, real FROM lesson_files WHERE stem = ? OR real = ?", (stem, real)
        ).fetchall():
            if other_folder in ranks and (ranks[other_folder], other) < (ranks[folder], path):
                other_id = id_of(other).lower()
                _, archived, name = f"/{other_id}".rpartition("/archive/")
                retired = archived and other_folder != folder and f"/{id}".endswith(f"/{name}")
                if other_real == real or other_id == id or retired:
                    return self._source(other_folder, other)
        return None
