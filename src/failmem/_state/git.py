"""What a git checkout says about itself, read from its files since a hook cannot wait for git."""

from __future__ import annotations

import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import attrs

from failmem._model.errors import FailmemError
from failmem._state.files import find_program, read_text, stamp


@attrs.frozen
class Checkout:
    #: The top of this work tree, and the git folder that it shares with its other work trees.
    root: Path
    repository: Path
    #: Where it was cloned from, the same however the address is spelled.
    remote: str | None
    #: When `git init` made it, and its inode. A move keeps the first and often the second.
    birth: int
    inode: int


def find_checkout(folder: Path) -> Checkout | None:
    """The work tree that a folder is in.

    One that holds the user's home folder, as for dotfiles, has only the folders in which it tracks
    a file.
    """
    checkout = enclosing_checkout(folder)
    return None if checkout and _is_only_below(folder, checkout.root) else checkout


def enclosing_checkout(folder: Path) -> Checkout | None:
    for root in (folder, *folder.parents):
        with suppress(OSError, ValueError):
            if repository := _repository(git_folder(root)):
                # Git writes `description` once, and never touches it again.
                marker = repository / "description"
                birth = marker.stat().st_mtime_ns if marker.exists() else 0
                remote = _remote(repository / "config")
                return Checkout(root, repository, remote, birth, repository.stat().st_ino)
    return None


def _is_only_below(folder: Path, root: Path) -> bool:
    if folder == root or not Path(os.path.realpath(os.path.expanduser("~"))).is_relative_to(root):
        return False
    index = git_folder(root) / "index"
    return not _tracks(index, stamp(index), root, folder.relative_to(root).as_posix())


@lru_cache(maxsize=64)
def _tracks(index: Path, version: str, root: Path, folder: str) -> bool:
    listed = index.read_bytes() if version else b""
    # Up to its version 3, git's index spells each path out. So most folders need no process.
    if listed[7:8] != b"\4" and os.fsencode(folder + "/") not in listed:
        return False
    return bool(ask_git(root, "ls-files", "--", folder))


def cloned_from(checkout: Checkout) -> Checkout | None:
    """The checkout on this machine that is the remote of this one, if there is such."""
    if not (checkout.remote and os.path.isabs(checkout.remote)):
        return None
    source = find_checkout(Path(checkout.remote))
    return source if source and source.root == Path(checkout.remote) else None


def git_folder(root: Path) -> Path:
    """Where a work tree keeps the files, such as `index`, of which each has its own."""
    git = root / ".git"
    return root / read_text(git).removeprefix("gitdir:").strip() if git.is_file() else git


def _repository(git: Path) -> Path | None:
    if (git / "commondir").is_file():
        git = git / read_text(git / "commondir").strip()
    return Path(os.path.realpath(git)) if (git / "HEAD").exists() else None


def _remote(config: Path) -> str | None:
    urls: dict[str, str] = {}
    section = ""
    for line in map(str.strip, read_text(config).splitlines() if config.is_file() else ()):
        key, _, value = line.partition("=")
        if line.startswith("["):
            section = line[1:].partition("]")[0].lower()
        elif section.startswith("remote ") and key.strip().lower() == "url":
            urls.setdefault(section, value.strip().strip('"'))
    url = urls.get('remote "origin"') or next(iter(urls.values()), None)
    return normalise_remote(url, config.parent.parent) if url else None


def normalise_remote(url: str, base: Path) -> str:
    """`host/owner/name`, without scheme, credentials or port; for a local remote, its path."""
    scheme, separator, rest = url.partition("://")
    host, colon, path = url.partition(":")
    if separator and scheme != "file":
        host, _, path = rest.partition("/")
    elif separator or not colon or "/" in host or len(host) == 1:
        local = os.path.realpath(base / (rest or url))
        return Path(local).as_posix().removesuffix(".git").rstrip("/")
    host = host.rpartition("@")[2].partition(":")[0]
    return f"{host}/{path.strip('/').removesuffix('.git')}".lower()


# Git sets these for its own hooks, and they would point a question at another repository.
_OVERRIDES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
_OPTIONS = ("--literal-pathspecs", "-c", "core.fsmonitor=false")


def ask_git(folder: Path, *arguments: str, stdin: str = "", timeout: float = 30) -> str | None:
    """What git prints, or None if it fails or is not installed. FailmemError if it is too slow."""
    import subprocess

    try:
        done = subprocess.run(
            [find_program("git"), "-C", folder, *_OPTIONS, *arguments],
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
