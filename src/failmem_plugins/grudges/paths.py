"""Where the books are, and a grudge's entries: files, folders or globs, relative to the root."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Iterable
from contextlib import suppress
from fnmatch import fnmatchcase
from glob import iglob
from itertools import accumulate, takewhile
from pathlib import Path

from failmem import Workspace

BOOK_VARIABLE = "CRUCIBLE_GRUDGE_DIR"
SEARCH_LIMIT = 262_144
_SEPARATORS = str.maketrans(dict.fromkeys("/\\'\"`$|&;<>(){}=", " "))


def books(workspace: Workspace) -> list[str]:
    """The books that are read. New grudges go into the first, and ours is last."""
    own = f"{workspace.data_folder}{os.sep}grudges"
    if named := os.environ.get(BOOK_VARIABLE, "").strip():
        return list(dict.fromkeys([os.path.abspath(os.path.expanduser(named)), own]))
    usual = os.path.expanduser(os.path.join("~", ".claude", "crucible", "grudge"))
    return [usual, own] if os.path.isdir(usual) else [own]


def tidy(path: str, root: str = "") -> str:
    """An entry as it is stored, or nothing for one that does not lie below the root."""
    path = posixpath.normpath(path.strip().replace(os.sep, "/"))
    if root:
        path = path.removeprefix(root.replace(os.sep, "/").rstrip("/") + "/")
    outside = path.partition("/")[0] in ("", ".", "..") or os.path.isabs(path)
    return "" if outside or "\0" in path else path


def is_glob(entry: str) -> bool:
    return any(character in entry for character in "*?[")


def covers(entry: str, path: str) -> bool:
    if path == entry or path.startswith(entry + "/"):
        return True
    parts, globs = path.split("/"), entry.split("/")
    return is_glob(entry) and len(parts) == len(globs) and all(map(fnmatchcase, parts, globs))


def ancestry(path: str) -> list[str]:
    """A path and each folder above it."""
    return list(accumulate(path.split("/"), "{}/{}".format))


def words(text: str) -> list[str]:
    """The pieces of a path or a command line, however it is quoted."""
    return text.translate(_SEPARATORS).split()


def name(entry: str) -> str:
    """One of the `words` of every path that the entry covers, or nothing."""
    plain = takewhile(lambda segment: not is_glob(segment), entry.split("/"))
    return "".join(words("/".join(plain))[-1:])


def suffixes(entries: Iterable[str]) -> str:
    """Such as `/.js/.py/`, in which those of any one entry can be found."""
    return "/" + "".join(sorted({f"{posixpath.splitext(entry)[1]}/" for entry in entries}))


def head(path: Path) -> str:
    """As much of a file as is searched, or nothing if it cannot be read."""
    with suppress(OSError):
        if os.path.isfile(path):
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                return file.read(SEARCH_LIMIT)
    return ""


def survives(root: Path, entry: str) -> bool:
    if os.path.exists(f"{root}/{entry}"):
        return True
    if not is_glob(entry):
        return False
    return any(iglob(entry, root_dir=root, include_hidden=True))
