"""The entries of a grudge's file list: a file, a folder or a glob, relative to the root."""

from __future__ import annotations

import os
import posixpath
from fnmatch import fnmatchcase
from itertools import accumulate, takewhile
from pathlib import Path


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


def anchor(entry: str) -> str:
    """What an entry is indexed under: its segments up to the first glob."""
    return "/".join(takewhile(lambda segment: not is_glob(segment), entry.split("/")))


def anchors(path: str) -> list[str]:
    """The anchor of every entry that could cover `path`."""
    return ["", *accumulate(path.split("/"), "{}/{}".format)]


def survives(root: Path, entry: str) -> bool:
    if os.path.exists(f"{root}/{entry}"):
        return True
    if not is_glob(entry):
        return False
    from glob import iglob

    return any(iglob(entry, root_dir=root, include_hidden=True))
