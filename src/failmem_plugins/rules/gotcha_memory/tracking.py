"""Whether git tracks a file of the store: then it is never written, and trusted less."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from failmem._state import git
from failmem._state.cache import cached
from failmem.kit import find_checkout

if TYPE_CHECKING:
    from failmem import Workspace


def is_tracked(workspace: Workspace, file: str) -> bool:
    """True as well if git cannot say."""
    path = Path(os.path.realpath(file))
    if not (checkout := find_checkout(path.parent)):
        return False
    root = checkout.root

    def ask() -> bool:
        timeout = 0.5 if workspace.agent_waits else 30
        return git.ask_git(root, "ls-files", "--", str(path), timeout=timeout) != ""

    return bool(cached(workspace.home, f"tracked:{path}", git.version(root, "index"), ask))
