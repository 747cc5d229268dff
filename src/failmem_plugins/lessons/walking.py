"""The lesson files under a folder."""

from __future__ import annotations

import json
import os
import time
from pathlib import Path
from typing import NamedTuple

from failmem._state import files
from failmem._state.cache import FILE_LIMIT
from failmem_plugins.lessons.changes import stamp_of

MAX_ENTRIES = 25_000
MANIFEST = "index.json"
SUFFIXES = (".md", ".mdc")

_SKIPPED_FOLDERS = {"node_modules", ".git", "__pycache__", ".venv", "worktree", "worktrees"}
_SKIPPED_STEMS = {"readme", "todo", "template", "_template", "lesson-template", "skill-template"}
#: Two writes within one tick of the file system's clock leave one stamp.
_TICK_NS = 20_000_000


class Listing(NamedTuple):
    """Paths are relative, with `/`. A stamp is None while it could still hide a change."""

    #: Every path whose stamp changes when a lesson does. Those of folders end in `/`.
    stamps: dict[str, int | None]
    #: The real path of each lesson file.
    lessons: dict[str, str]
    problems: list[str]


def walk(root: str) -> Listing:
    listing = Listing({}, {}, [])
    waiting, visited, entries = [("", root)], {root}, 0
    linked: list[tuple[str, str]] = []  # last, so that a file is known by its plain path
    while waiting or linked:
        prefix, folder = (waiting or linked).pop()
        if prefix and folder in visited:
            continue
        visited.add(folder)
        listing.stamps[prefix or "./"] = _settled_stamp(folder)
        for entry in _entries(folder, listing.problems):
            if (entries := entries + 1) > MAX_ENTRIES:
                listing.problems.append(f"{root}: only its first {MAX_ENTRIES:,} entries are read")
                return listing
            path, link = prefix + entry.name, entry.is_symlink()
            real = os.path.realpath(entry.path) if link else entry.path
            if os.path.isdir(real) if link else entry.is_dir():
                if entry.name not in _SKIPPED_FOLDERS:
                    (linked if link else waiting).append((path + "/", real))
            elif _is_lesson(entry.name) or path == MANIFEST or link:
                listing.stamps[path] = _settled_stamp(real)
                if _is_lesson(entry.name) and (os.path.isfile(real) if link else entry.is_file()):
                    listing.lessons[path] = real
    return listing


def _entries(folder: str, problems: list[str]) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as found:
            entries = sorted(found, key=lambda entry: entry.name)
    except OSError as error:
        problems.append(f"{folder}: {error.strerror}")
        return []
    named = [entry for entry in entries if entry.name.isprintable()]
    if len(named) < len(entries):
        problems.append(f"{folder}: a file whose name is not printable UTF-8 is skipped")
    return named


def is_read(path: str) -> bool:
    *folders, name = path.split("/")
    return _is_lesson(name) and _SKIPPED_FOLDERS.isdisjoint(folders)


def _is_lesson(name: str) -> bool:
    if not name.lower().endswith(SUFFIXES) or name.startswith("."):
        return False
    stem = name.lower().rpartition(".")[0]
    return stem not in _SKIPPED_STEMS and not stem.endswith(".template")


def _settled_stamp(path: str) -> int | None:
    try:
        status = os.stat(path)
    except OSError:
        return 0
    age = min(abs(time.time_ns() - moment) for moment in (status.st_ctime_ns, status.st_mtime_ns))
    return None if age < _TICK_NS else stamp_of(status)


def manifest(root: str, listing: Listing) -> dict[str, dict[str, list[str]]]:
    """What the folder's `index.json` says of its skills, by path."""
    if MANIFEST not in listing.stamps:
        return {}
    file, supplied = Path(root, MANIFEST), {}
    try:
        if not file.is_file() or file.stat().st_size > FILE_LIMIT:
            raise ValueError(f"not a file of at most {FILE_LIMIT:,} bytes")
        content = json.loads(files.read_text(file))
    except (OSError, ValueError, RecursionError) as error:
        listing.problems.append(f"{file}: {error}")
        return {}
    skills = content.get("skills") if isinstance(content, dict) else None
    for skill in skills if isinstance(skills, list) else ():
        if isinstance(skill, dict):
            path = Path(str(skill.get("path"))).as_posix()
            supplied[path if path in listing.lessons else f"{path}/SKILL.md"] = {
                name: [str(x) for x in (value if isinstance(value, list) else [value]) if x]
                for name, value in skill.items()
                if name in ("name", "description", "keywords", "status")
            }
    return supplied
