"""Streaming a transcript of JSON lines, whatever state it is in."""

from __future__ import annotations

import json
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import IO

from failmem import Event, FailmemError
from failmem_plugins.runtimes import payloads
from failmem_plugins.runtimes.payloads import Payload

LINE_LIMIT = 8 << 20
_OPENING_LINES = 200
_BUFFER = 1 << 18

project_folder = lru_cache(maxsize=1024)(payloads.project_folder)


def _plain(path: Path) -> IO[bytes]:
    return open(path, "rb", buffering=_BUFFER)


def events(
    path: Path,
    wanted: Callable[[bytes], object],
    translate: Callable[[Payload], Iterable[Event]],
    opener: Callable[[Path], IO[bytes]] = _plain,
) -> Iterator[Event]:
    """Translate the `wanted` lines; the others, which are most, are not parsed.

    Lines that cannot be read are passed over, and raise a FailmemError after the last event.
    """
    damaged, first = 0, ""
    with opener(path) as file:
        for number, line in enumerate(_lines(file), 1):
            try:
                if wanted(line):
                    yield from translate(_parsed(line))
                elif not line.endswith(b"}\n") and len(line) < LINE_LIMIT and line.strip():
                    _parsed(line)
            except (ValueError, OverflowError) as error:
                damaged, first = damaged + 1, first or f"line {number} {error}"
    if damaged:
        more = f", and {damaged - 1:,} more could not be read" if damaged > 1 else ""
        raise FailmemError(f"{first}{more}; the rest was read")


def opening(path: Path, opener: Callable[[Path], IO[bytes]] = _plain) -> Iterator[Payload]:
    """The first lines that are sound, by which a transcript is recognised."""
    with opener(path) as file:
        for line in islice(_lines(file), _OPENING_LINES):
            with suppress(ValueError):
                yield _parsed(line)


def _lines(file: IO[bytes]) -> Iterator[bytes]:
    """Each line, cut at the limit."""
    if file.read(len(BOM_UTF8)) != BOM_UTF8:
        file.seek(0)
    for line in iter(partial(file.readline, LINE_LIMIT), b""):
        yield line
        while len(line) == LINE_LIMIT and not line.endswith(b"\n"):
            line = file.readline(LINE_LIMIT)


def _parsed(line: bytes) -> Payload:
    if len(line) >= LINE_LIMIT:
        raise ValueError(f"is over the limit of {LINE_LIMIT >> 20} MiB")
    try:
        value = json.loads(line.decode(errors="replace"))
    except (ValueError, RecursionError):
        raise ValueError("is not JSON" if line.endswith(b"\n") else "is cut short") from None
    return value if isinstance(value, dict) else {}


def moment(record: Payload) -> float | None:
    """A record's `timestamp` in seconds of the epoch. One without a zone is local time."""
    try:
        return datetime.fromisoformat(record["timestamp"]).timestamp()
    except (KeyError, TypeError, ValueError, OverflowError, OSError):
        return None
