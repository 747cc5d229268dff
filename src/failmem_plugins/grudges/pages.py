"""Reading and writing the files of the books, and telling which are this project's."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from failmem import FailmemError, Record
from failmem._state import files, git
from failmem._state.project import identify
from failmem.kit import find_checkout, stable_id
from failmem_plugins.grudges import grudgefile
from failmem_plugins.grudges import source as book
from failmem_plugins.grudges.grudgefile import moment
from failmem_plugins.grudges.model import Grudge

if TYPE_CHECKING:
    from failmem import Workspace

FILE_LIMIT = 256 * 1024
CULLED = "culled"
_BATCH = 500


class Page(NamedTuple):
    """One file of a book. `id` is its record's, and changes with its text."""

    path: str
    stamp: str
    id: str
    header: dict[str, str]
    body: str

    def grudge(self) -> Grudge:
        return grudgefile.parse(self.header, self.body, os.path.basename(self.path))


def root_of(workspace: Workspace) -> Path:
    if workspace.project.root is None:
        raise FailmemError("grudges are about files, and this memory has no folder")
    return workspace.project.root


def locked(workspace: Workspace) -> AbstractContextManager[None]:
    """Keep others from changing the books between a look at them and a write."""
    return files.locked(workspace.home.data / "locks" / "grudges")


def scan(workspace: Workspace, shelves: Iterable[str]) -> tuple[list[Page], dict[str, str]]:
    """This project's pages, and what is wrong with each file that is nobody's."""
    by_root: dict[str, list[Page]] = {}
    unreadable = {}
    for path in (path for shelf in shelves for path in book.listing(shelf)):
        if path.lower().endswith(".md"):
            try:
                page = _read(path)
                by_root.setdefault(page.header["repo_root"], []).append(page)
            except (OSError, ValueError) as error:
                unreadable[path] = getattr(error, "strerror", None) or str(error)
    return sorted(_own(workspace, by_root)), unreadable


def _read(path: str) -> Page:
    stamp = files.stamp(path)
    if not os.path.isfile(path) or os.path.getsize(path) > FILE_LIMIT:
        raise ValueError(f"it is not a file of at most {FILE_LIMIT // 1024} KiB")
    text = files.read_text(Path(path))
    if "\0" in text:
        raise ValueError("it is not UTF-8 text")
    header, body = grudgefile.split(text)
    if not os.path.isabs(header.get("repo_root", "")):
        raise ValueError("its header needs `repo_root`, the repository's absolute path")
    return Page(path, stamp, stable_id("grudge", text), header, body)


def _own(workspace: Workspace, by_root: dict[str, list[Page]]) -> list[Page]:
    here, ids = root_of(workspace), {workspace.project.id, *workspace.project.former}
    own: list[Page] = []
    homeless: list[list[Page]] = []
    for root, pages in by_root.items():
        there, gone = identify(workspace.home, root), not os.path.exists(root)
        real = Path(os.path.realpath(root))
        if real == here or (there.id in ids and (gone or there.root == real)):
            own += pages
            continue
        own += [page for page in pages if page.header.get("project") in ids]
        if gone:
            homeless.append([page for page in pages if "project" not in page.header])
    # A checkout that moved before failmem saw it is known by its commits.
    known = _commits_here(here, {_commit(page) for pages in homeless for page in pages})
    adopted = (pages for pages in homeless if not known.isdisjoint(map(_commit, pages)))
    return own + [page for pages in adopted for page in pages]


def _commit(page: Page) -> str:
    return page.header.get("fixed_in_commit", "")


def _commits_here(root: Path, commits: Iterable[str]) -> set[str]:
    asked = [commit for commit in commits if re.fullmatch("[0-9a-f]{7,64}", commit)]
    if not asked:
        return set()
    kinds = (
        git.ask_git(root, "cat-file", "--batch-check=%(objecttype)", stdin="\n".join(asked)) or ""
    )
    return {c for c, kind in zip(asked, kinds.splitlines(), strict=False) if kind == "commit"}


def as_records(workspace: Workspace, pages: Sequence[Page], after: str) -> tuple[list[Record], str]:
    """The pages past the path `after` as records, then a record of those that came and went.

    Redacting takes time, so it may stop early. Then it also gives the path to go on after.
    """
    shelved = dict(workspace.db.execute("SELECT record, shelved FROM grudges"))
    ahead = [page for page in pages if page.path > after]
    new = [page for page in ahead if page.id not in shelved]
    stop = new[_BATCH - 1].path if len(new) > _BATCH else ""
    taken = [page for page in ahead if not stop or page.path <= stop]
    records = [workspace.get(page.id) or _record(workspace, page) for page in taken]
    before = {id for id in shelved if shelved[id]}
    came, gone = {page.id for page in taken} - before, before - {page.id for page in pages}
    if came or gone:
        workspace.remember_project()  # so that they are found again after a move
        change = {"held": sorted(came), "gone": sorted(gone), "local": True}
        records.append(workspace.record("grudge_shelving", change, time=workspace.now()))
    return records, stop


def _record(workspace: Workspace, page: Page) -> Record:
    found = page.grudge()
    time = moment(page.header.get("recorded_at", "")) or moment(found.date) or 0.0
    return workspace.record("grudge", found._asdict(), id=page.id, time=time)


def repo_name(workspace: Workspace, given: str | None) -> str:
    if given is None:
        return root_of(workspace).name or "unknown"
    if not re.fullmatch(r"[^/\\:\x00-\x1f]{1,200}", given) or not given.strip(". "):
        raise FailmemError(f"the repo name must be one folder's name, not {given!r}")
    return given


def write(workspace: Workspace, new: Grudge, time: float, repo: str | None = None) -> Path:
    root, repo = root_of(workspace), repo_name(workspace, repo)
    path = Path(book.bases(workspace)[0], repo, book.SHELF, f"{new.hash(str(root))}.md")
    real = Path(os.path.realpath(path))
    checkout = find_checkout(real.parent)
    if checkout or real.is_relative_to(root):
        raise FailmemError(
            f"grudges are private, and {real.parent} is inside the repository"
            f" {checkout.root if checkout else root}; set {book.VARIABLE} to a folder outside it"
        )
    recorded = datetime.fromtimestamp(time, UTC).isoformat()
    more = {"project": workspace.project.id, "recorded_at": recorded}
    text = grudgefile.write(new, repo, str(root), more).encode(errors="replace")
    if len(text) > FILE_LIMIT:
        raise FailmemError(f"the grudge is over the limit of {FILE_LIMIT // 1024} KiB")
    files.write_file(path, text)
    return path


def pages(workspace: Workspace, shelf: str = book.SHELF) -> list[Page]:
    return scan(workspace, book.shelves(book.bases(workspace), shelf))[0]


def set_aside(page: Page) -> None:
    """Move a file out of every reader's sight, and over no other."""
    path = Path(page.path)
    target = path.parent.parent / CULLED / path.name
    files.make_private_folder(target.parent)
    path.replace(target.with_stem(f"{path.stem}-{page.id}") if target.exists() else target)


def erase(workspace: Workspace, ids: Collection[str]) -> None:
    """Delete the files of records, and what was set aside of the same grudges."""
    erased = [page for page in pages(workspace) if page.id in ids]
    bugs = {page.grudge().discriminator for page in erased}
    aside = pages(workspace, CULLED) if erased else []
    for page in (*erased, *(page for page in aside if page.grudge().discriminator in bugs)):
        Path(page.path).unlink(missing_ok=True)
