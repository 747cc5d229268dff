"""Finding grudges for the command line and the MCP server, and the faults of their files."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import attrs

from failmem import Check, Item, Workspace, redact
from failmem.kit import Searcher, one_line
from failmem_plugins.grudges import match, paths, renames, signatures, source, store
from failmem_plugins.grudges.model import Grudge, moment
from failmem_plugins.grudges.store import Bug

SECONDS_A_FILE = 2.0
SECONDS_A_QUERY = 5.0


@attrs.frozen
class Answer:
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
    yield "  ☠ " + one_line((grudge.symptom or grudge.signature) + match.history(grudge))
    fixes = "; ".join(f"{fix['commit'][:9]} {fix['date']}".strip() for fix in grudge.earlier)
    cause, why, repro = match.labels(grudge)
    notes = {
        cause: grudge.root_cause,
        "files": ", ".join(grudge.files),
        "came back": grudge.earlier and f"{match.came_back(grudge)}, after {fixes}",
        repro: one_line(grudge.repro, 400),
        why: one_line(grudge.why, 400),
    }
    yield from (f"      {name}: {one_line(note)}" for name, note in notes.items() if note)


def locate(
    workspace: Workspace, files: Iterable[str], cwd: str | None
) -> tuple[list[str], list[str]]:
    """The paths as entries, and those that lie outside the project."""
    root, relative = source.root_of(workspace), workspace.project.relative
    entries, outside = [], []
    for file in filter(None, (file.strip().replace("\0", "") for file in files)):
        readings = [paths.tidy(relative(file, start)) for start in (cwd, None)]
        existing = (entry for entry in readings if entry and paths.survives(root, entry))
        if entry := next(existing, None) or next(filter(None, readings), None):
            entries.append(entry)
        else:
            outside.append(file)
    return entries, outside


def query(
    workspace: Workspace,
    files: Sequence[str],
    *,
    with_signatures: bool = False,
    limit: int = 5,
    cwd: str | None = None,
) -> Answer:
    """The grudges about `files`, or about any file in a folder among them, newest first."""
    root = source.root_of(workspace)
    below = [file for file in files if not file or workspace.project.relative(file, cwd) != "."]
    asked, outside = locate(workspace, below, cwd)
    warnings = [f"{file} is not a file or folder below {root}" for file in outside]
    surviving = surviving_entries(workspace)
    live = [bug for bug, entries in surviving if entries]
    ids = {
        bug.id
        for bug, entries in surviving
        for entry in entries
        if len(below) < len(files)  # the root was asked for
        or any(paths.covers(entry, path) or entry.startswith(f"{path}/") for path in asked)
    }
    searcher = Searcher(each=SECONDS_A_FILE, total=SECONDS_A_QUERY)
    for file in asked if with_signatures else ():
        text = paths.head(root / file)
        for bug in (bug for bug in live if bug.grudge.signature and bug.id not in ids):
            try:
                if signatures.find(bug.grudge.signature, text, searcher):
                    ids.add(bug.id)
            except TimeoutError as error:
                warnings.append(f"the signature of {bug.id} timed out on {file}: {error}")
    matched = [bug.grudge for bug in live if bug.id in ids]
    stale = len(surviving) - len(live)
    return Answer(matched[: max(limit, 0)], len(surviving), len(matched), stale, warnings[:10])


def surviving_entries(workspace: Workspace) -> list[tuple[Bug, list[str]]]:
    """Every grudge, with those of its entries that exist, by their present names."""
    workspace.refresh()
    everything, root = store.everything(workspace), workspace.project.root
    if root is None or not everything:
        return [(bug, []) for bug in everything]
    moved = renames.current(workspace, root)
    return [(b, [e for e in b.entries(moved) if paths.survives(root, e)]) for b in everything]


def ages(workspace: Workspace) -> list[float | None]:
    """How many days ago each grudge was fixed."""
    workspace.refresh()
    dates = (moment(bug.grudge.date) for bug in store.everything(workspace))
    return [None if date is None else workspace.now() // 86400 - date // 86400 for date in dates]


def items(workspace: Workspace) -> Iterator[Item]:
    surviving = surviving_entries(workspace)
    located = surviving and workspace.project.root
    sources = {page.id: page.path for page in source.pages(workspace)} if located else {}
    for bug, entries in surviving:
        hint = match.hint(bug, entries or bug.grudge.files)
        path = next(filter(None, map(sources.get, reversed(bug.records))), None)
        details = {name: value for name, value in attrs.asdict(bug.grudge).items() if value}
        yield Item(
            hint=attrs.evolve(hint, source=path),
            state="active" if entries else "stale",
            count=len(bug.grudge.earlier) + 1,
            first_seen=bug.first or None,
            last_seen=bug.last or None,
            records=bug.records,
            details={k: list(v) if isinstance(v, tuple) else v for k, v in details.items()},
        )


def problems(workspace: Workspace, repo: str | None = None) -> list[str]:
    """What is wrong with files in this project's folders of the books."""
    name = source.repo_name(workspace, repo)
    folders = [Path(book, name, source.CURRENT) for book in paths.books(workspace)]
    pages, unreadable = source.scan(workspace, folders)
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
