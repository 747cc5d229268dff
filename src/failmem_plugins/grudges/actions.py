"""Recording, querying and culling grudges, for the command line and the MCP server."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import attrs

from failmem import git
from failmem.errors import FailmemError
from failmem.files import locked
from failmem.patterns import Searcher, TooSlow
from failmem.presenting import Check, Item
from failmem.redaction import redact
from failmem.text import one_line
from failmem_plugins.grudges import book, hints, holding, paths, renames, shelving, signatures
from failmem_plugins.grudges.grudge import Grudge, moment
from failmem_plugins.grudges.holding import Held

if TYPE_CHECKING:
    from failmem import Workspace

SECONDS_A_FILE = 2.0
SECONDS_A_QUERY = 5.0


class Recorded(NamedTuple):
    path: Path
    grudge: Grudge
    warnings: list[str]


class Found(NamedTuple):
    """`grudges` are those within the limit, and `matched` counts them all."""

    grudges: list[Grudge]
    scanned: int
    matched: int
    stale: int
    warnings: list[str]

    @property
    def text(self) -> str:
        if not self.matched:
            return ""
        lines = [f"⚠️  {len(self.grudges)} grudge(s) held against these files — DO NOT REPEAT:"]
        for grudge in self.grudges:
            lines += _described(grudge)
        if cut := self.matched - len(self.grudges):
            lines.append(f"  … and {cut} more (raise the limit to see them)")
        return redact("\n".join(lines))


def _described(grudge: Grudge) -> Iterator[str]:
    yield "  ☠ " + one_line((grudge.symptom or grudge.signature) + hints.history(grudge))
    fixes = "; ".join(f"{fix['commit'][:9]} {fix['date']}".strip() for fix in grudge.earlier)
    notes = {
        "root cause": grudge.root_cause,
        "files": ", ".join(grudge.files),
        "came back": grudge.earlier and f"{hints.came_back(grudge)}, after {fixes}",
        "repro": one_line(grudge.repro, 400),
        "why": one_line(grudge.why, 400),
    }
    yield from (f"      {name}: {one_line(note)}" for name, note in notes.items() if note)


def record(
    workspace: Workspace,
    *,
    symptom: str = "",
    files: Sequence[str] = (),
    root_cause: str = "",
    signature: str = "",
    commit: str = "",
    repro: str = "",
    why: str = "",
    from_commit: str | None = None,
    cwd: str | None = None,
    repo: str | None = None,
) -> Recorded:
    """Write a grudge into the book, or raise a FailmemError that says why not.

    Relative `files` start at `cwd`, or else at the root. `from_commit` fills in what is left out.
    """
    root, time = shelving.root_of(workspace), workspace.now()
    given = (symptom, root_cause, signature, commit, repro, why, *files)
    if sum(map(len, given)) > shelving.FILE_LIMIT:
        raise FailmemError(f"the grudge is over the limit of {shelving.FILE_LIMIT // 1024} KiB")
    entries, outside = _locate(workspace, files, cwd)
    if outside:
        raise FailmemError(f"{outside[0]} is not a file or folder inside {root}")
    today = datetime.fromtimestamp(time, UTC).date().isoformat()
    new = Grudge(symptom, tuple(entries), root_cause, signature, commit, today, repro, why)
    new = (new if from_commit is None else _filled_in(root, new, from_commit)).cleaned()
    if not new.files:
        raise FailmemError("a grudge needs at least one file")
    if not new.discriminator:
        raise FailmemError("a grudge needs a symptom or a signature")
    with locked(workspace.home.data / "locks" / "grudges"):
        workspace.refresh()
        moved, renamed = renames.current(workspace, root), set[str]()
        for held in holding.everything(workspace.db):
            same_files = set(new.files) in (set(held.grudge.files), set(held.entries(moved)))
            if held.grudge.discriminator == new.discriminator and same_files:
                new = new.following(held.grudge)
                renamed.update(held.records if held.id != new.id else ())
        path = shelving.write(workspace, new, time, repo)
        for page in shelving.pages(workspace) if renamed else ():
            if page.id in renamed:
                shelving.set_aside(page)
    workspace.refresh()
    return Recorded(path, new, list(_doubts(root, new)))


def _locate(
    workspace: Workspace, files: Iterable[str], cwd: str | None
) -> tuple[list[str], list[str]]:
    """The paths as entries, and those that lie outside the project."""
    root, relative = shelving.root_of(workspace), workspace.project.relative
    entries, outside = [], []
    for file in filter(None, (file.strip().replace("\0", "") for file in files)):
        readings = [paths.tidy(relative(file, start)) for start in (cwd, None)]
        existing = (entry for entry in readings if entry and paths.survives(root, entry))
        if entry := next(existing, None) or next(filter(None, readings), None):
            entries.append(entry)
        else:
            outside.append(file)
    return entries, outside


def _filled_in(root: Path, new: Grudge, revision: str) -> Grudge:
    verify = ("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    if not (commit := (git.ask(root, *verify) or "").strip()):
        raise FailmemError(f"{revision} is not a commit in {root}")
    show = ("show", "--no-show-signature", "--first-parent", "-m", "--name-only", "-z")
    shown = git.ask(root, *show, "--diff-filter=d", "--format=%ct %s", commit) or ""
    summary, _, names = shown.partition("\0")
    time, _, subject = summary.partition(" ")
    if not names.strip():
        raise FailmemError(f"{revision} adds or changes no file")
    return new._replace(
        symptom=new.symptom or _without_type(subject),
        files=new.files or tuple(names.split("\0")),
        commit=new.commit or commit,
        date=datetime.fromtimestamp(int(time), UTC).date().isoformat(),
    )


def _without_type(subject: str) -> str:
    kind, colon, rest = subject.partition(": ")
    is_fix = kind.partition("(")[0].rstrip("!").lower() in ("fix", "bugfix", "hotfix")
    return rest if colon and is_fix else subject


def _doubts(root: Path, new: Grudge) -> Iterator[str]:
    searcher = Searcher(each=SECONDS_A_FILE, total=SECONDS_A_FILE)
    for entry in new.files:
        if not paths.survives(root, entry):
            yield f"{entry} does not exist in {root}"
        elif new.signature:
            try:
                found = signatures.find(new.signature, signatures.head(root / entry), searcher)
            except TooSlow:
                yield f"the signature takes too long to search {entry} for"
                return
            if found:
                yield f"the signature is still at {entry}:{found[0]}; it should match only the bug"


def query(
    workspace: Workspace,
    files: Sequence[str],
    *,
    with_signatures: bool = False,
    limit: int = 5,
    cwd: str | None = None,
) -> Found:
    """The grudges about `files`, newest first."""
    root = shelving.root_of(workspace)
    asked, outside = _locate(workspace, files, cwd)
    warnings = [f"{file} is not a file or folder inside {root}" for file in outside]
    surviving = _surviving(workspace)
    live = [held for held, entries in surviving if entries]
    ids = {
        held.id
        for held, entries in surviving
        if any(paths.covers(entry, file) for entry in entries for file in asked)
    }
    searcher = Searcher(each=SECONDS_A_FILE, total=SECONDS_A_QUERY)
    for file in asked if with_signatures else ():
        text = signatures.head(root / file)
        for held in (held for held in live if held.grudge.signature and held.id not in ids):
            try:
                if signatures.find(held.grudge.signature, text, searcher):
                    ids.add(held.id)
            except TooSlow as error:
                warnings.append(f"the signature of {held.id} timed out on {file}: {error}")
    matched = [held.grudge for held in live if held.id in ids]
    stale = len(surviving) - len(live)
    return Found(matched[: max(limit, 0)], len(surviving), len(matched), stale, warnings[:10])


def _surviving(workspace: Workspace) -> list[tuple[Held, list[str]]]:
    """Every grudge, with those of its entries that exist, by their present names."""
    workspace.refresh()
    with workspace.held():
        everything, root = holding.everything(workspace.db), workspace.project.root
        if root is None or not everything:
            return [(held, []) for held in everything]
        moved = renames.current(workspace, root)
    return [(h, [e for e in h.entries(moved) if paths.survives(root, e)]) for h in everything]


def cull(workspace: Workspace, *, dry_run: bool = False) -> list[str]:
    """Set aside the grudges whose files are on no branch, and give their paths."""
    root = shelving.root_of(workspace)
    if not root.is_dir():
        raise FailmemError(f"{root} does not exist, so nothing says which grudges are settled")
    with locked(workspace.home.data / "locks" / "grudges"):
        stale = [held for held, entries in _surviving(workspace) if not entries]
        elsewhere = renames.on_some_branch(root, (e for held in stale for e in held.grudge.files))
        settled = {
            id
            for held in stale
            if held.grudge.files and elsewhere.isdisjoint(held.grudge.files)
            for id in held.records
        }
        pages = [
            page
            for page in shelving.pages(workspace)
            if page.id in settled and not _alive_in_own_checkout(page)
        ]
        for page in () if dry_run else pages:
            shelving.set_aside(page)
    return [page.path for page in pages]


def _alive_in_own_checkout(page: shelving.Page) -> bool:
    root = Path(page.header["repo_root"])
    return any(paths.survives(root, entry) for entry in page.grudge().files)


def ages(workspace: Workspace) -> list[float | None]:
    """How many days ago each grudge was fixed."""
    workspace.refresh()
    dates = (moment(held.grudge.date) for held in holding.everything(workspace.db))
    return [None if date is None else workspace.now() // 86400 - date // 86400 for date in dates]


def items(workspace: Workspace) -> Iterator[Item]:
    surviving = _surviving(workspace)
    located = surviving and workspace.project.root
    sources = {page.id: page.path for page in shelving.pages(workspace)} if located else {}
    for held, entries in surviving:
        hint = hints.hint(held, entries or held.grudge.files)
        source = next(filter(None, map(sources.get, reversed(held.records))), None)
        details = {name: value for name, value in held.grudge._asdict().items() if value}
        yield Item(
            hint=attrs.evolve(hint, source=source),
            state="active" if entries else "stale",
            count=len(held.grudge.earlier) + 1,
            first_seen=held.first or None,
            last_seen=held.last or None,
            records=held.records,
            details={k: list(v) if isinstance(v, tuple) else v for k, v in details.items()},
        )


def problems(workspace: Workspace, repo: str | None = None) -> list[str]:
    """What is wrong with files in this project's folders of the books."""
    name = shelving.repo_name(workspace, repo)
    shelves = [os.path.join(base, name, book.SHELF) for base in book.bases(workspace)]
    pages, unreadable = shelving.scan(workspace, shelves)
    undated = []
    for page in pages:
        grudge = page.grudge()
        if not grudge.files:
            unreadable[page.path] = "`files_touched` is not a JSON list of paths in the repository"
        elif grudge.date and moment(grudge.date) is None:
            undated.append(f"{page.path}: write the date {grudge.date!r} as YYYY-MM-DD")
    return [f"{path} is skipped: {cause}" for path, cause in sorted(unreadable.items())] + undated


def checks(workspace: Workspace) -> Iterator[Check]:
    for problem in problems(workspace) if workspace.project.root else ():
        yield Check(subject="grudges", message=problem, status="note")
