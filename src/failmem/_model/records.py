"""The stored format, and what a store of it must do. docs/formats.md describes both."""

from __future__ import annotations

import json
import math
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from hashlib import blake2b
from typing import Any, Protocol

import attrs

FORMAT_VERSION = 1
TOMBSTONE = "tombstone"

_LABELS = ("project", "session", "agent", "runtime", "machine", "platform")
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), allow_nan=False).encode


def stable_id(*parts: object, length: int = 20) -> str:
    """An id in hex that is the same for the same parts, in every process and release."""
    joined = "\x1f".join(map(str, parts)).encode(errors="replace")
    return blake2b(joined).hexdigest()[:length]


@attrs.frozen(kw_only=True)
class Record:
    """One stored fact. `extra` keeps top-level fields that this release does not know."""

    id: str
    type: str
    time: float
    project: str | None = None
    session: str | None = None
    agent: str | None = None
    runtime: str | None = None
    machine: str | None = None
    platform: str | None = None
    data: Mapping[str, Any] = attrs.field(factory=dict)
    v: int = FORMAT_VERSION
    extra: Mapping[str, Any] = attrs.field(factory=dict)

    def to_json(self) -> str:
        return self._line

    # By hand and not through cattrs, whose import alone would take half of a hook's time.
    @cached_property
    def _line(self) -> str:
        head = {"v": self.v, "id": self.id, "type": self.type, "time": self.time}
        labels = {name: getattr(self, name) for name in _LABELS}
        line = _encode({**head, **labels, "data": self.data, **self.extra})
        return line.encode(errors="replace").decode()  # a lone surrogate is not UTF-8

    @classmethod
    def from_json(cls, line: str | bytes) -> Record:
        """Raises ValueError for anything that is not a record."""
        try:
            fields = json.loads(line)
            known = {name: fields.pop(name) for name in ("v", "id", "type", "time", "data")}
            labels = {name: fields.pop(name, None) for name in _LABELS}
            record = cls(**known, **labels, extra=fields)
            sound = (
                isinstance(record.id, str)
                and isinstance(record.type, str)
                and isinstance(record.data, dict)
                and math.isfinite(record.time)
                and all(label is None or isinstance(label, str) for label in labels.values())
            )
        except (KeyError, TypeError, AttributeError, OverflowError, RecursionError) as error:
            raise ValueError(f"not a record: {error!r}") from error
        if not sound:
            raise ValueError("not a record: a field has the wrong type")
        return record


def tombstone(ids: Collection[str], time: float) -> Record:
    """The record that stands where `ids` were erased."""
    erased = sorted(ids)
    return Record(id=stable_id(TOMBSTONE, *erased), type=TOMBSTONE, time=time, data={"ids": erased})


@attrs.frozen(kw_only=True)
class Batch:
    """What one read gave. Pass `cursor` to the next."""

    records: Sequence[Record] = ()
    cursor: str | None = None
    #: There is more to read now.
    more: bool = False
    #: The cursor no longer holds: drop all that was read before. These records are the first.
    restart: bool = False
    #: How many entries were not records.
    skipped: int = 0


class Store(Protocol):
    """An append-only list of records. `name` is stable, and safe to show."""

    @property
    def name(self) -> str: ...

    def append(self, records: Sequence[Record]) -> Sequence[Record]:
        """Add records, and return those that were written.

        An erased id is never written again. An id that was just written is left out too; an
        older one may be repeated, so readers count each id once.
        """

    def read(self, cursor: str | None) -> Batch:
        """Read on from `cursor`, or from the start, in a batch of bounded size."""

    def erase(self, ids: Collection[str]) -> None:
        """Remove records for good, and leave a tombstone that names them."""
