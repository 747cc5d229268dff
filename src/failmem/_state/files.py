"""Private, atomic and locked file access."""

from __future__ import annotations

import errno
import os
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

LOCK_FILE = ".lock"
#: How long a file's readers are waited for. A read-only file is refused in the same way, for ever.
_READER_SECONDS = 5.0


def make_private_folder(folder: Path) -> None:
    """Create what is missing of `folder`, for this user only. Existing folders keep their mode."""
    if not folder.is_dir():
        make_private_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)


def open_private(path: str | Path, flags: int) -> int:
    """An `opener` for `open`, which creates the file and its folder for this user only."""
    try:
        return os.open(path, flags, 0o600)
    except FileNotFoundError:
        make_private_folder(Path(path).parent)
        return os.open(path, flags, 0o600)


def read_text(path: Path, limit: int | None = None) -> str:
    """A file as users save it: a BOM is dropped, CRLF is a newline, a bad byte is U+FFFD.

    With a `limit` in bytes, it raises ValueError for anything but a text file within that size.
    """
    if limit is not None and path.stat().st_size > limit:
        raise ValueError(f"it is over the limit of {limit // 1024:,} KiB")
    if limit is not None and not path.is_file():  # a pipe would never end
        raise ValueError("it is not a file")
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if limit is not None and "\0" in text:
        raise ValueError("it is not UTF-8 text; save it as UTF-8")
    return text


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write a whole file or nothing. A link is followed, and an existing file keeps its mode."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}.tmp")
    try:
        with open(draft, "wb", opener=open_private) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            draft.chmod(target.stat().st_mode)
        _move_over(draft, target)
    except OSError as error:
        error.filename, error.filename2 = str(path), None
        raise
    finally:
        with suppress(OSError):
            draft.unlink()


def _move_over(draft: Path, target: Path) -> None:
    """Windows refuses while any process has the target open, so wait as for a lock."""
    give_up = time.monotonic() + min(patience.seconds, _READER_SECONDS)
    while True:
        try:
            return os.replace(draft, target)
        except PermissionError:
            if sys.platform != "win32" or time.monotonic() > give_up:
                raise
        time.sleep(0.002)


def write_file(path: Path, content: str | bytes | Iterable[bytes]) -> None:
    """Write a whole file or nothing. A new file is for this user only."""
    with replacing(path) as file:
        data = content.encode() if isinstance(content, str) else content
        file.writelines([data] if isinstance(data, bytes) else data)


def find_program(*names: str) -> str:
    """What to start for the first of these programs that is installed.

    Given a bare name, Windows would look in the current folder first, which may be a cloned one.
    """
    folders = [folder for folder in os.get_exec_path() if os.path.isabs(folder)]
    ending = ".exe" if sys.platform == "win32" else ""
    for path in (os.path.join(folder, name + ending) for name in names for folder in folders):
        if os.access(path, os.X_OK) and not os.path.isdir(path):
            return path
    raise FileNotFoundError(errno.ENOENT, "it is not on the PATH", names[0])


def stamp(path: str | Path) -> str:
    """A text that changes whenever the file does, and is empty if there is none."""
    try:
        status = os.stat(path)
    except OSError:
        return ""
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


class _Patience(threading.local):
    #: How long this thread waits for a lock.
    seconds = 30.0


patience = _Patience()


# Not the filelock package: it imports asyncio, which costs more than the rest of a hook.
@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold the lock on the files of `folder`. The system frees it if the process dies.

    Raises TimeoutError if another holds it for long: a moment while an agent waits, else 30 s.
    """
    descriptor = open_private(folder / LOCK_FILE, os.O_RDWR | os.O_CREAT)
    try:
        give_up = time.monotonic() + patience.seconds
        while not _set_lock(descriptor, True):
            if time.monotonic() > give_up:
                raise TimeoutError(errno.ETIMEDOUT, "another process holds its lock", str(folder))
            time.sleep(0.002)
        try:
            yield
        finally:
            _set_lock(descriptor, False)  # Closing would not do, if a forked child has a copy.
    finally:
        os.close(descriptor)


def _set_lock(descriptor: int, held: bool) -> bool:
    """False if someone else has the lock."""
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK if held else msvcrt.LK_UNLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB if held else fcntl.LOCK_UN)
    except (BlockingIOError, PermissionError):
        return False
    return True
