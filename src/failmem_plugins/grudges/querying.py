"""Finding the grudges about some files, for the command line and the MCP server."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from failmem import redact
from failmem._text.patterns import TooSlow
from failmem.kit import Searcher, one_line
from failmem_plugins.grudges import match as hints
from failmem_plugins.grudges import pages as shelving
from failmem_plugins.grudges import (
    paths,
    renames,
    signatures,
)
from failmem_plugins.grudges import store as holding
from failmem_plugins.grudges.grudgefile import moment
from failmem_plugins.grudges.model import Grudge
from failmem_plugins.grudges.store import Held

if TYPE_CHECKING:
    from failmem import Workspace

SECONDS_A_FILE = 2.0
SECONDS_A_QUERY = 5.0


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
    cause, why, repro = hints.labels(grudge)
    notes = {
        cause: grudge.root_cause,
        "files": ", ".join(grudge.files),
        "came back": grudge.earlier and f"{hints.came_back(grudge)}, after {fixes}",
        repro: one_line(grudge.repro, 400),
        why: one_line(grudge.why, 400),
    }
    yield from (f"      {name}: {one_line(note)}" for name, note in notes.items() if note)


def locate(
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


def query(
    workspace: Workspace,
    files: Sequence[str],
    *,
    with_signatures: bool = False,
    limit: int = 5,
    cwd: str | None = None,
) -> Found:
    """The grudges about `files`, or about any file in a folder among them, newest first."""
    root = shelving.root_of(workspace)
    below = [file for file in files if not file or workspace.project.relative(file, cwd) != "."]
    asked, outside = locate(workspace, below, cwd)
    warnings = [f"{file} is not a file or folder below {root}" for file in outside]
    surviving = surviving_entries(workspace)
    live = [held for held, entries in surviving if entries]
    ids = {
        held.id
        for held, entries in surviving
        for entry in entries
        if len(below) < len(files)  # the root was asked for
        or any(paths.covers(entry, path) or entry.startswith(f"{path}/") for path in asked)
    }
    searcher = Searcher(each=SECONDS_A_FILE, total=SECONDS_A_QUERY)
    for file in asked if with_signatures else ():
        text = paths.head(root / file)
        for held in (held for held in live if held.grudge.signature and held.id not in ids):
            try:
                if signatures.find(held.grudge.signature, text, searcher):
                    ids.add(held.id)
            except TooSlow as error:
                warnings.append(f"the signature of {held.id} timed out on {file}: {error}")
    matched = [held.grudge for held in live if held.id in ids]
    stale = len(surviving) - len(live)
    return Found(matched[: max(limit, 0)], len(surviving), len(matched), stale, warnings[:10])


def surviving_entries(workspace: Workspace) -> list[tuple[Held, list[str]]]:
    """Every grudge, with those of its entries that exist, by their present names."""
    workspace.refresh()
    with workspace.held():
        everything, root = holding.everything(workspace.db), workspace.project.root
        if root is None or not everything:
            return [(held, []) for held in everything]
        moved = renames.current(workspace, root)
    return [(h, [e for e in h.entries(moved) if paths.survives(root, e)]) for h in everything]


def ages(workspace: Workspace) -> list[float | None]:
    """How many days ago each grudge was fixed."""
    workspace.refresh()
    dates = (moment(held.grudge.date) for held in holding.everything(workspace.db))
    return [None if date is None else workspace.now() // 86400 - date // 86400 for date in dates]
