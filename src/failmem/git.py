"""Asking git what its files do not say. That is slow for a hook, so keep the answers."""

from __future__ import annotations

import os
from pathlib import Path

from failmem.checkout import git_folder
from failmem.errors import FailmemError
from failmem.files import stamp

# Git sets these for its own hooks, and they would point a question at another repository.
_OVERRIDES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


def ask(folder: Path, *arguments: str, stdin: str = "", timeout: float = 30) -> str | None:
    """What git prints, or None if it fails or is not installed. FailmemError if it is too slow."""
    import subprocess

    try:
        done = subprocess.run(
            ["git", "-C", folder, "--literal-pathspecs", "-c", "core.fsmonitor=false", *arguments],
            input=stdin.encode(errors="replace"),
            capture_output=True,
            timeout=timeout,
            env={name: value for name, value in os.environ.items() if name not in _OVERRIDES},
        )
    except subprocess.TimeoutExpired:
        raise FailmemError(f"git {arguments[0]} took over {timeout:g} s in {folder}") from None
    except (OSError, ValueError):
        return None
    return None if done.returncode else done.stdout.decode(errors="replace")


def version(root: Path, *names: str) -> str:
    """A text that changes whenever one of those files of a work tree, such as `index`, does."""
    return " ".join(stamp(git_folder(root) / name) for name in names)
