"""A workspace's folders of lessons, with the index brought up to this moment."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakKeyDictionary

from failmem._state.index import is_busy
from failmem_plugins.lessons.changes import Watch
from failmem_plugins.lessons.locations import folders_of

if TYPE_CHECKING:
    from failmem import Workspace

T = TypeVar("T")
#: A file in the index: its folder's number, and its key.
Key = tuple[int, str]

_ANSWERS = 32
_kept: WeakKeyDictionary[Workspace, tuple[dict[str, Watch], dict[Hashable, Any]]]
_kept = WeakKeyDictionary()


class Shelf:
    def __init__(self, workspace: Workspace, roots: Sequence[str] | None = None) -> None:
        self.workspace = workspace
        #: Paths by number, the winning ones first.
        self.folders: dict[int, str] = {}
        self._signatures: list[int | None] = []
        watches, self._answers = _kept.setdefault(workspace, ({}, {}))
        for root in folders_of(workspace) if roots is None else roots:
            if root not in watches:
                watches[root] = Watch(root)
            if (folder := self._refreshed(root, watches[root])) is not None:
                self.folders[folder] = root

    def _refreshed(self, root: str, watch: Watch) -> int | None:
        db = self.workspace.db
        query = "SELECT id, signature FROM lesson_folders WHERE path = ?"
        folder: int | None
        folder, signature = db.execute(query, (root,)).fetchone() or (None, None)
        if signature is None or not self._is_unchanged(folder, signature, watch):
            from failmem_plugins.lessons.indexing import update

            try:
                update(self.workspace, root)
            except sqlite3.OperationalError as error:
                if not (is_busy(error) and self.workspace.agent_waits):
                    raise
                self.workspace.index.failed(error)
                return None  # what the index has of it may have lost a category limit
            folder, signature = db.execute(query, (root,)).fetchone() or (None, None)
        self._signatures.append(signature)
        return folder

    def _is_unchanged(self, folder: int | None, signature: int, watch: Watch) -> bool:
        if watch.vouches_for(signature):
            return True
        query = "SELECT contents FROM lesson_folders WHERE id = ?"
        row = self.workspace.db.execute(query, (folder,)).fetchone()
        return bool(row and row[0]) and watch.verify(row[0].split("\n"), signature)

    def ask(self, question: Callable[..., Iterable[T]], *arguments: Hashable) -> list[T]:
        """`question(self, *arguments)`, or its last answer if no file has changed since.

        A command is asked about before it runs and again after.
        """
        if None in self._signatures:
            return list(question(self, *arguments))
        key = question, arguments, *self.folders, *self._signatures
        answer: list[T] | None = self._answers.pop(key, None)
        self._answers[key] = answer = list(question(self, *arguments)) if answer is None else answer
        if len(self._answers) > _ANSWERS:
            del self._answers[next(iter(self._answers))]
        return answer
