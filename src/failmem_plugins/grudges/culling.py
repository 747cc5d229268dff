"""Setting aside the grudges whose files are gone."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from failmem import FailmemError
from failmem_plugins.grudges import pages as shelving
from failmem_plugins.grudges import paths, renames
from failmem_plugins.grudges.querying import surviving_entries

if TYPE_CHECKING:
    from failmem import Workspace


def cull(workspace: Workspace, *, dry_run: bool = False) -> list[str]:
    """Set aside the grudges whose files are on no branch, and give their paths."""
    root = shelving.root_of(workspace)
    if not root.is_dir():
        raise FailmemError(f"{root} does not exist, so nothing says which grudges are settled")
    with shelving.locked(workspace):
        stale = [held for held, entries in surviving_entries(workspace) if not entries]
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
