"""A file with one record a line.

Tombstones stand at the top, so an append finds them without reading the rest, and a reader knows
what is erased before it meets anything else.
"""

from __future__ import annotations

import json
import os
import time
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from failmem import Batch, Record
from failmem.kit import locked, tombstone, write_file

LINE_LIMIT = 4 * 1024 * 1024
_BATCH_BYTES = 256 * 1024
#: An append looks this far back for its ids, which stops two racing hooks from both writing one.
_RECENT_BYTES = 128 * 1024
_CHECKED_BYTES = 4096
_FEW = 20
_private = partial(os.open, mode=0o600)


class JsonlStore:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.name = str(path)
        #: The last large append by its lines, which the index and a sync are about to read back.
        self._written: dict[bytes, Record] = {}

    def append(self, records: Sequence[Record]) -> Sequence[Record]:
        try:
            with locked(self._path.parent):
                return self._append(records)
        except OSError as error:
            error.filename = error.filename or self.name
            raise

    def _append(self, records: Sequence[Record]) -> list[Record]:
        with open(self.name, "a+b", opener=_private) as file:
            size = file.tell()
            taken = {id for stone in _tombstones(file) for id in stone.data["ids"]}
            file.seek(max(0, size - _RECENT_BYTES))
            recent = file.read()
            # For many records, one pass over the lines is quicker than a search for each.
            near = set(map(_id_of, recent.split(b"\n"))) if len(records) > _FEW else None
            new, lines = [], []
            for record in records:
                suspect = near is None or record.id in near
                if record.id not in taken and not (suspect and _holds(recent, record.id)):
                    taken.add(record.id)
                    new.append(record)
                    lines.append(record.to_json().encode() + b"\n")
            if any(len(line) > LINE_LIMIT for line in lines):
                raise ValueError(f"a record is over the limit of {LINE_LIMIT >> 20} MiB")
            if new:
                torn = recent[-1:] not in (b"", b"\n")
                file.write(b"\n" * torn + b"".join(lines))
            self._written = dict(zip(lines, new, strict=True)) if len(new) > _FEW else {}
            return new

    def read(self, cursor: str | None) -> Batch:
        try:
            status = os.stat(self.name)
            if cursor and cursor.startswith(f"{_position(status, status.st_size)}:"):
                return Batch(cursor=cursor)
            with open(self.name, "rb") as file:
                return _read(file, cursor, self._written)
        except (FileNotFoundError, NotADirectoryError):
            return Batch(restart=cursor is not None)

    def erase(self, ids: Collection[str]) -> None:
        self._written = {}
        with locked(self._path.parent):
            write_file(self._path, self._lines_without(ids))

    def _lines_without(self, ids: Collection[str]) -> Iterator[bytes]:
        """The file is closed after the last line, since Windows does not replace an open one."""
        with open(self.name, "a+b", opener=_private) as file:
            stones = list(_tombstones(file))
            fresh = sorted(set(ids).difference(*(stone.data["ids"] for stone in stones)))
            for start in range(0, len(fresh), 10_000):
                stones.append(tombstone(fresh[start : start + 10_000], time.time()))
            yield from (stone.to_json().encode() + b"\n" for stone in stones)
            gone = {*ids, *(stone.id for stone in stones)}
            file.seek(0)
            yield from (line for line in file if _id_of(line) not in gone)


def _holds(lines: bytes, id: str) -> bool:
    """Whether a whole record among `lines` has this id."""
    if (at := lines.rfind(f'"id":{json.dumps(id)},"type"'.encode())) < 0:
        return False
    with suppress(ValueError):
        line = lines[lines.rfind(b"\n", 0, at) + 1 :].partition(b"\n")[0]
        return Record.from_json(line).id == id
    return False


def _id_of(line: bytes) -> str | None:
    """The id in a line, even a torn one, which may hold the very text that has to go."""
    if line.startswith(b'{"v":1,"id":"') and b"\\" not in (id := line[13 : line.find(b'"', 13)]):
        return id.decode(errors="replace")
    with suppress(ValueError):
        return Record.from_json(line).id
    return None


def _tombstones(file: BinaryIO) -> Iterator[Record]:
    file.seek(0)
    while b'"tombstone"' in (line := file.readline(LINE_LIMIT))[:200]:
        with suppress(ValueError):
            stone = Record.from_json(line)
            if stone.type == "tombstone" and isinstance(stone.data.get("ids"), list):
                yield stone


def _position(status: os.stat_result, offset: int) -> str:
    return f"{status.st_ino}:{offset}:{status.st_mtime_ns}"


def _checksum(file: BinaryIO, offset: int) -> int:
    """Of the first bytes and those before `offset`: enough to notice an edit, at a fixed cost."""
    file.seek(0)
    head = file.read(min(offset, _CHECKED_BYTES))
    file.seek(max(0, offset - _CHECKED_BYTES))
    return zlib.crc32(head + file.read(min(offset, _CHECKED_BYTES)))


def _resume(file: BinaryIO, status: os.stat_result, cursor: str) -> int | None:
    """Where a cursor points, or None if the file has changed other than by growing."""
    with suppress(ValueError):
        inode, offset, modified, checksum = map(int, cursor.split(":"))
        # Touched but no longer than it was: edited in place.
        edited = status.st_size == offset and status.st_mtime_ns != modified
        if inode == status.st_ino and not edited and _checksum(file, offset) == checksum:
            return offset
    return None


def _read(file: BinaryIO, cursor: str | None, parsed: Mapping[bytes, Record]) -> Batch:
    status = os.fstat(file.fileno())
    resumed = _resume(file, status, cursor) if cursor else 0
    start = offset = file.seek(resumed or 0)
    records, skipped = [], 0
    # Only what `status` covers is read, so that the cursor's time belongs to its offset.
    while offset < status.st_size and offset - start < _BATCH_BYTES:
        line = rest = file.readline(LINE_LIMIT)
        while len(rest) == LINE_LIMIT and not rest.endswith(b"\n"):
            rest = file.readline(LINE_LIMIT)
        if not rest or file.tell() > status.st_size:
            break
        try:
            records.append(parsed.get(line) or Record.from_json(line))
        except ValueError:
            if not rest.endswith(b"\n"):
                break  # still being written, or torn; the next append ends it
            skipped += bool(line.strip())
        offset = file.tell()
    return Batch(
        records=records,
        cursor=f"{_position(status, offset)}:{_checksum(file, offset)}",
        more=offset - start >= _BATCH_BYTES,
        restart=resumed is None,
        skipped=skipped,
    )
