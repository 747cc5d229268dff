"""Telling quickly that nothing under a folder has changed.

A new process has to `stat` every file. One that lives on asks inotify instead, where there is one.
"""

from __future__ import annotations

import os
import sys
import time
import weakref
from collections.abc import Iterable, Sequence
from typing import Any

#: With fewer paths than this, a watch saves nothing.
_WORTH_WATCHING = 32
#: inotify misses a write from another machine or through a hard link, so look anyway this often.
_TRUST_SECONDS = 2.0


def stamp_of(status: os.stat_result) -> int:
    return hash((status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


def signature_of(stamps: Iterable[int]) -> int:
    return hash(tuple(stamps))


def signature(root: str, paths: Sequence[str]) -> int:
    """Of the stamps that the paths have now, where one that is missing has 0."""
    # Relative to an open folder, the system need not follow the whole path each time.
    try:
        folder = os.open(root, os.O_RDONLY) if os.stat in os.supports_dir_fd else None
    except OSError:
        return 0
    prefix = os.path.join(root, "") if folder is None else ""
    stamps = []
    for path in paths:
        try:
            stamps.append(stamp_of(os.stat(prefix + path, dir_fd=folder)))
        except OSError:
            stamps.append(0)
    if folder is not None:
        os.close(folder)
    return signature_of(stamps)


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
        from inotify_simple import INotify, flags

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
