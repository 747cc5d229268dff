"""Which records may leave a machine, and which may enter it."""

from __future__ import annotations

from collections.abc import Collection

from failmem import Record
from failmem._model.records import FORMAT_VERSION, TOMBSTONE

LINE_LIMIT = 4 * 1024 * 1024
#: Each kind that travels only by its own setting. Its types are `KIND` and `KIND.*`.
PRIVATE = {"grudge": "sync.grudges", "incident": "sync.incidents"}
#: What journals hold, and what is about this machine's files.
_LOCAL = {"success", "edit", "start", "decision", "closed", "alias"}


def kind_of(record: Record) -> str:
    return record.type.partition(".")[0]


def travels(record: Record, shared: Collection[str]) -> bool:
    """`shared` holds the private kinds that are switched on."""
    if record.type in _LOCAL or record.data.get("tracked") or record.data.get("local"):
        return False
    if kind_of(record) in PRIVATE and kind_of(record) not in shared:
        return False
    try:  # a record that the other side cannot store would hold up all behind it
        return record.v == FORMAT_VERSION and len(record.to_json().encode()) < LINE_LIMIT
    except ValueError:
        return False


def erased_by(record: Record) -> list[str]:
    ids = record.data.get("ids") if record.type == TOMBSTONE else None
    return [id for id in ids if isinstance(id, str)] if isinstance(ids, list) else []


def rests_on(record: Record, ids: Collection[str]) -> bool:
    behind = record.data.get("records")
    return isinstance(behind, list) and any(isinstance(id, str) and id in ids for id in behind)
