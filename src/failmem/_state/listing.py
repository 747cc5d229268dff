"""Listing the files under a folder, and knowing quickly that none of them has changed.

A new process has to `stat` every file. One that lives on asks inotify instead, where there is one.
"""

from __future__ import annotations

import os
import sys
import time
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import attrs

ENTRIES_LIMIT = 25_000
#: In a listing, the path that was listed, where that is no folder.
ITSELF = ""

#: Two writes within one tick of the file system's clock leave one stamp.
_TICK_NS = 20_000_000
#: With fewer paths than this, a watch saves nothing.
_WORTH_WATCHING = 32
#: inotify misses a write from another machine or through a hard link, so look anyway this often.
_TRUST_SECONDS = 2.0


@attrs.frozen
class Listing:
    """What lies under a folder. Paths are relative, with `/`, and those of folders end in one."""

    #: Every path that changes when a file does. A stamp is None while it could hide a change.
    stamps: dict[str, int | None] = attrs.field(factory=dict)
    #: The real path of each file.
    files: dict[str, str] = attrs.field(factory=dict)
    problems: list[str] = attrs.field(factory=list)


def list_files(root: str, wanted: Callable[[str], bool]) -> Listing:
    """The wanted files under a folder, through links too, or else the one file at `root`."""
    listing, real_root = Listing(), os.path.realpath(root)
    if not os.path.isdir(root):
        listing.stamps[ITSELF] = _settled_stamp(root)
        if os.path.isfile(root):
            listing.files[ITSELF] = real_root
        return listing
    waiting, visited, count = [("", real_root)], {real_root}, 0
    linked: list[tuple[str, str]] = []  # last, so that a file is known by its plain path
    while waiting or linked:
        prefix, folder = (waiting or linked).pop()
        if prefix and folder in visited:
            continue
        visited.add(folder)
        listing.stamps[prefix or "./"] = _settled_stamp(folder)
        for entry in _entries(folder, listing.problems):
            if (count := count + 1) > ENTRIES_LIMIT:
                listing.problems.append(f"{root}: only its first {count - 1:,} entries are read")
                return listing
            path, link = prefix + entry.name, entry.is_symlink()
            real = os.path.realpath(entry.path) if link else entry.path
            if os.path.isdir(real) if link else entry.is_dir():
                if wanted(path + "/"):
                    (linked if link else waiting).append((path + "/", real))
            elif (is_wanted := wanted(path)) or link:  # a broken link may come to lead to a folder
                listing.stamps[path] = _settled_stamp(real)
                if is_wanted and (os.path.isfile(real) if link else entry.is_file()):
                    listing.files[path] = real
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


def _stamp_of(status: os.stat_result) -> int:
    return hash((status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


def _settled_stamp(path: str) -> int | None:
    try:
        status = os.stat(path)
    except OSError:
        return 0
    age = min(abs(time.time_ns() - moment) for moment in (status.st_ctime_ns, status.st_mtime_ns))
    return None if age < _TICK_NS else _stamp_of(status)


def signature(root: str, paths: Sequence[str]) -> int:
    """A hash of the stamps that a listing's paths have now, where one that is missing has 0."""
    folder, prefix = None, root if ITSELF in paths[:1] else os.path.join(root, "")
    # Relative to an open folder, the system need not follow the whole path each time.
    if sys.platform != "win32" and len(paths) > 1:
        try:
            folder, prefix = os.open(root, os.O_RDONLY | os.O_DIRECTORY), ""
        except OSError:
            return 0
    stamps = []
    for path in paths:
        try:
            stamps.append(_stamp_of(os.stat(prefix + path, dir_fd=folder)))
        except OSError:
            stamps.append(0)
    if folder is not None:
        os.close(folder)
    return hash(tuple(stamps))


class Watch:
    """What one process knows of one folder."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._looks = 0
        self._inotify: Any = None
        self._process = 0
        self._watched: int | None = None
        self._verified: int | None = None
        self._verified_at = 0.0

    def vouches_for(self, expected: int) -> bool:
        """True if the folder had this signature, and has surely not changed since."""
        if self._inotify is None or self._process != os.getpid():
            return False
        if self._inotify.read(timeout=0):
            self._verified = self._watched = None
        return self._verified == expected and time.monotonic() - self._verified_at < _TRUST_SECONDS

    def verify(self, paths: Sequence[str], expected: int) -> bool:
        """Look at every path. The watch is set first, so that no change falls in between."""
        self._looks += 1
        if self._looks > 1 and len(paths) >= _WORTH_WATCHING and sys.platform == "linux":
            self._watch(paths, expected)
        same = signature(self._root, paths) == expected
        self._verified, self._verified_at = expected if same else None, time.monotonic()
        return same

    def _watch(self, paths: Sequence[str], expected: int) -> None:
        if self._watched == expected and self._process == os.getpid():
            return
        from inotify_simple import INotify, flags  # only on Linux

        changes = flags.MODIFY | flags.ATTRIB | flags.CREATE | flags.DELETE | flags.MOVED_TO
        changes |= flags.MOVED_FROM | flags.MOVE_SELF | flags.DELETE_SELF
        self._watched = expected
        try:
            if self._inotify is None or self._process != os.getpid():  # a fork shares its events
                self._inotify, self._process = INotify(), os.getpid()
                weakref.finalize(self, self._inotify.close)
            for path in paths:
                whole = os.path.join(self._root, path)
                if path.endswith("/"):
                    self._inotify.add_watch(whole, changes)
                elif os.path.islink(whole):
                    self._inotify.add_watch(os.path.dirname(os.path.realpath(whole)), changes)
        except OSError:  # past the system's limits, or a folder just went: `stat` still works
            if self._inotify is not None:
                self._inotify.close()
            self._inotify, self._process = None, os.getpid()
