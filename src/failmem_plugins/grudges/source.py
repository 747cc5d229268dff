"""The books: a Markdown file for each grudge, in a folder for each repository's name."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Collection, Iterable
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path

import attrs

from failmem import FailmemError, Workspace, kit
from failmem_plugins.grudges import model, paths
from failmem_plugins.grudges.model import Grudge, moment

FILE_LIMIT = 256 * 1024
#: The two folders of a repository in a book.
CURRENT, CULLED = "grudges", "culled"


@attrs.frozen
class Page:
    """One file of a book. `id` is its record's, and changes with its text."""

    path: str
    id: str
    header: dict[str, str]
    body: str

    def grudge(self) -> Grudge:
        return model.from_file(self.header, self.body, os.path.basename(self.path))

    def time(self) -> float:
        return moment(self.header.get("recorded_at", "")) or moment(self.grudge().date) or 0.0


class _Owner:
    """Which pages are a project's. A book holds those of every repository."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._here = workspace, root_of(workspace)
        self._project_at = cache(self._identify)
        self._was_ours = cache(self._has_our_commit)

    def owns(self, page: Page) -> bool:
        project, root = self._workspace.project, page.header["repo_root"]
        for id in (self._project_at(root), page.header.get("project")):
            # A checkout that got another remote shares nothing later with its former project.
            former = id in project.former and page.time() <= project.until.get(id or "", math.inf)
            if id == project.id or former:
                return True
        return "project" not in page.header and self._was_ours(root, os.path.dirname(page.path))

    def _identify(self, root: str) -> str | None:
        """The id of the project of which this is, or was, the top folder."""
        if (real := Path(os.path.realpath(root))) == self._here:
            return self._workspace.project.id
        there = self._workspace.at(root).project
        return there.id if there.root == real or not os.path.exists(root) else None

    def _has_our_commit(self, root: str, folder: str) -> bool:
        """A checkout that moved before failmem saw it is known by the commits in its pages."""
        pages = () if os.path.exists(root) else _pages_in([folder])[0]
        commits = [
            commit
            for page in pages
            if page.header["repo_root"] == root and "project" not in page.header
            if re.fullmatch("[0-9a-f]{7,64}", commit := page.header.get("fixed_in_commit", ""))
        ]
        ask = ("cat-file", "--batch-check=%(objecttype)")
        kinds = commits and kit.ask_git(self._here, *ask, stdin="\n".join(commits))
        return "commit" in (kinds or "").splitlines()


def follow(workspace: Workspace) -> None:
    """Have the index hold this project's pages as `grudge` records."""
    *others, own = paths.books(workspace)
    read = partial(_contents, workspace, _Owner(workspace))
    version = f"{workspace.project.former} {workspace.project.until}"
    for name, book in {"own": own, "other": others[0] if others else None}.items():
        kit.Folder(workspace, f"{name} book", book, read, wanted=_is_read, version=version).follow()


def _is_read(path: str) -> bool:
    return bool(re.fullmatch(rf"[^/]+/(?:{CURRENT}/(?:[^/]*\.[mM][dD])?)?", path))


def _contents(workspace: Workspace, owner: _Owner, path: Path) -> kit.Contents:
    if not owner.owns(page := _read(path)):
        return kit.Contents()
    record = workspace.record("grudge", attrs.asdict(page.grudge()), id=page.id, time=page.time())
    return kit.Contents(records=[record])


def _read(path: Path) -> Page:
    text = kit.read_text(path, FILE_LIMIT)
    header, body = model.split_file(text)
    if not os.path.isabs(header.get("repo_root", "")):
        raise ValueError("its header needs `repo_root`, the repository's absolute path")
    return Page(str(path), kit.stable_id("grudge", text), header, body)


def _pages_in(folders: Iterable[str | Path]) -> tuple[list[Page], dict[str, str]]:
    found, unreadable = [], {}
    for path in sorted(path for folder in folders for path in Path(folder).glob("*.[mM][dD]")):
        try:
            found.append(_read(path))
        except (OSError, ValueError) as error:
            unreadable[str(path)] = getattr(error, "strerror", None) or str(error)
    return found, unreadable


def scan(workspace: Workspace, folders: Iterable[Path]) -> tuple[list[Page], dict[str, str]]:
    """This project's pages in some folders, and what is wrong with each file that is nobody's."""
    found, unreadable = _pages_in(folders)
    return list(filter(_Owner(workspace).owns, found)), unreadable


def pages(workspace: Workspace, kind: str = CURRENT) -> list[Page]:
    books = map(Path, paths.books(workspace))
    return scan(workspace, (folder for book in books for folder in book.glob(f"*/{kind}")))[0]


def root_of(workspace: Workspace) -> Path:
    if workspace.project.root is None:
        raise FailmemError("grudges are about files, and this memory has no folder")
    return workspace.project.root


def repo_name(workspace: Workspace, given: str | None) -> str:
    if given is None:
        return root_of(workspace).name or "unknown"
    if not re.fullmatch(r"[^/\\:\x00-\x1f]{1,200}", given) or not given.strip(". "):
        raise FailmemError(f"the repo name must be one folder's name, not {given!r}")
    return given


def locked(workspace: Workspace) -> AbstractContextManager[None]:
    """Keep others from changing the books between a look at them and a write."""
    return kit.locked(workspace.data_folder / "locks" / "grudges")


def write(workspace: Workspace, new: Grudge, time: float, repo: str | None = None) -> Path:
    root, repo = root_of(workspace), repo_name(workspace, repo)
    path = Path(paths.books(workspace)[0], repo, CURRENT, f"{new.hash(str(root))}.md")
    real = Path(os.path.realpath(path))
    checkout = kit.find_checkout(real.parent)
    holder = checkout.root if checkout else root if real.is_relative_to(root) else None
    # A repository of dotfiles tracks only chosen files, and the usual books all lie below it.
    if holder and holder != Path.home().resolve():
        raise FailmemError(
            f"grudges are private, and {real.parent} is inside the repository {holder};"
            f" set {paths.BOOK_VARIABLE} to a folder outside it"
        )
    recorded = datetime.fromtimestamp(time, UTC).isoformat()
    more = {"project": workspace.project.id, "recorded_at": recorded}
    text = model.to_file(new, repo, str(root), more).encode(errors="replace")
    if len(text) > FILE_LIMIT:
        raise FailmemError(f"the grudge is over the limit of {FILE_LIMIT // 1024} KiB")
    kit.write_file(path, text)
    return path


def set_aside(page: Page) -> None:
    """Move a file out of every reader's sight, and over no other."""
    path = Path(page.path)
    target = path.parent.parent / CULLED / path.name
    target.parent.mkdir(mode=0o700, exist_ok=True)
    path.replace(target.with_stem(f"{path.stem}-{page.id}") if target.exists() else target)


def erase(workspace: Workspace, ids: Collection[str]) -> None:
    """Delete the files of records, and what was set aside of the same grudges."""
    erased = [page for page in pages(workspace) if page.id in ids]
    bugs = {text for page in erased for text in _names(page.grudge())}
    aside = pages(workspace, CULLED) if erased else []
    for page in (*erased, *(page for page in aside if page.grudge().discriminator in bugs)):
        Path(page.path).unlink(missing_ok=True)


def _names(grudge: Grudge) -> set[str]:
    """What it is known by, and what it was known by before it got a signature."""
    return {grudge.discriminator, grudge.symptom} - {""}
