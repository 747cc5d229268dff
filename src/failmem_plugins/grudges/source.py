"""The grudgebook: a Markdown file for each grudge, in a folder for each repository's name.

Every event asks it for news, so this module only tells whether there can be any.
"""

from __future__ import annotations

import json
import os
import time
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from failmem import Batch, Record
from failmem.kit import stable_id, stamp

if TYPE_CHECKING:
    from failmem import Workspace

VARIABLE = "CRUCIBLE_GRUDGE_DIR"
SHELF = "grudges"
#: An edit in place changes no folder, so a process also looks at the files, this often.
_CLOSE_LOOK_SECONDS = 1.0
#: While an agent waits, it does so only in a book of up to this many.
_CLOSE_LOOK_FILES = 200
_last_close_look: dict[str, float] = {}


def bases(workspace: Workspace) -> list[str]:
    """The folders of the books that are read. New grudges go into the first."""
    own = f"{workspace.home.data}{os.sep}grudges"
    if named := os.environ.get(VARIABLE, "").strip():
        return list(dict.fromkeys([os.path.abspath(os.path.expanduser(named)), own]))
    usual = os.path.expanduser(os.path.join("~", ".claude", "crucible", "grudge"))
    return [usual, own] if os.path.isdir(usual) else [own]


def listing(folder: str) -> list[str]:
    try:
        return [f"{folder}{os.sep}{name}" for name in sorted(os.listdir(folder))]
    except (FileNotFoundError, NotADirectoryError):
        return []


def shelves(books: Iterable[str], name: str = SHELF) -> list[str]:
    return [f"{repo}{os.sep}{name}" for book in books for repo in listing(book)]


def _files(shelves: Iterable[str]) -> list[str]:
    return [path for shelf in shelves for path in listing(shelf)]


def _version(paths: Iterable[str]) -> str:
    return stable_id(*(path + stamp(path) for path in paths))


class Grudgebook:
    """This project's part of the books, as `grudge` records.

    A file that changed or went does not start the index again, which takes long in a large memory.
    A `grudge_shelving` record says which grudges the books no longer hold.
    """

    name = "grudgebook"

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._books = bases(workspace)

    def read(self, cursor: str | None) -> Batch:
        last = json.loads(cursor) if cursor else {}
        if last and not last["after"] and self._unchanged(last):
            return Batch(cursor=cursor)
        if not cursor and not any(map(os.path.isdir, self._books)):
            return Batch()
        from failmem_plugins.grudges import pages as shelving

        # Stamps come first, so that what is written meanwhile is found next time.
        stamps = {path: stamp(path) for path in (*self._books, *shelves(self._books))}
        pages = shelving.pages(self._workspace)
        ours = sorted({os.path.dirname(page.path) for page in pages})
        stamps |= {page.path: page.stamp for page in pages}

        def version(paths: Iterable[str]) -> str:
            return stable_id(*(path + (stamps.get(path) or stamp(path)) for path in paths))

        records, stop = shelving.as_records(self._workspace, pages, last.get("after", ""))
        now = {
            "folders": version([*self._books, *ours]),
            "shelves": version(shelves(self._books)),
            "files": version(_files(ours)),
            "count": len(pages),
        }
        # A read in several steps keeps the stamps of its first, so a change meanwhile is noticed.
        position = (last if last.get("after") else now) | {"ours": ours, "after": stop}
        return Batch(records=records, cursor=json.dumps(position), more=bool(stop))

    def _unchanged(self, position: dict[str, Any]) -> bool:
        if position["folders"] != _version([*self._books, *position["ours"]]):
            return False
        project, now = self._workspace.project.id, time.monotonic()
        recently = now - _last_close_look.get(project, -_CLOSE_LOOK_SECONDS) < _CLOSE_LOOK_SECONDS
        if recently and position["ours"] and self._workspace.agent_waits:
            return True
        _last_close_look[project] = now
        if position.get("shelves") != _version(shelves(self._books)):
            return False
        too_many = self._workspace.agent_waits and position["count"] > _CLOSE_LOOK_FILES
        return bool(too_many or position["files"] == _version(_files(position["ours"])))

    def append(self, records: Sequence[Record]) -> Sequence[Record]:
        from failmem_plugins.grudges import pages as shelving
        from failmem_plugins.grudges.model import Grudge

        grudges = [record for record in records if record.type == "grudge"]
        for record in grudges:
            shelving.write(self._workspace, Grudge.of(record.data).cleaned(), record.time)
        return grudges

    def erase(self, ids: Collection[str]) -> None:
        from failmem_plugins.grudges import pages as shelving

        shelving.erase(self._workspace, ids)
