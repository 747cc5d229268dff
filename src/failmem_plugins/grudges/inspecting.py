"""Grudges for `list` and `show`, and the faults of their files for `doctor`."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

import attrs

from failmem import Check, Item
from failmem_plugins.grudges import match as hints
from failmem_plugins.grudges import pages as shelving
from failmem_plugins.grudges import source as book
from failmem_plugins.grudges.grudgefile import moment
from failmem_plugins.grudges.querying import surviving_entries

if TYPE_CHECKING:
    from failmem import Workspace


def items(workspace: Workspace) -> Iterator[Item]:
    surviving = surviving_entries(workspace)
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
