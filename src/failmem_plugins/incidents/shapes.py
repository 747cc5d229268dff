"""What each type of record must hold. A log can be edited, or synced from another machine."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from failmem_plugins.incidents import book

if TYPE_CHECKING:
    from failmem import Record, Workspace

#: A shape is a type, a list of one shape, or a mapping whose keys are required.
_REQUIRED: dict[str, dict[str, Any]] = {
    book.CAPTURE: {"summary": str},
    book.VERSION: {
        "lessons": [str],
        **dict.fromkeys(("lesson_id", "context", "scope", *book.WORDING), str),
    },
    book.RECALL: {"returned": [str]},
    book.OUTCOME: dict.fromkeys(("target_type", "target_id", "outcome", "content"), str),
    book.PROPOSAL: {"clusters": [{"key": str, "lesson_version_ids": [str]}]},
    book.REVIEW: {
        **dict.fromkeys(("cluster_key", "decision"), str),
        **{name: [str] for name in ("lessons", "supporting_lesson_version_ids")},
    },
    book.EVENT: {"event_type": str},
}
_OPTIONAL: dict[str, Any] = {
    "lessons": [str],
    "states": dict,
    **dict.fromkeys(("step", "merit"), int),
    **dict.fromkeys(("successor", "related_to", "correction_of"), str | None),
}


def sound(record: Record) -> bool:
    present = {name: shape for name, shape in _OPTIONAL.items() if name in record.data}
    return _fits(record.data, present | _REQUIRED.get(record.type, {}))


def sound_records(workspace: Workspace, *types: str) -> Iterator[Record]:
    return filter(sound, workspace.records(*types))


def _fits(value: Any, shape: Any) -> bool:
    if isinstance(shape, dict):
        return isinstance(value, dict) and all(_fits(value.get(k), s) for k, s in shape.items())
    if isinstance(shape, list):
        return isinstance(value, list) and all(_fits(part, shape[0]) for part in value)
    return isinstance(value, shape)
