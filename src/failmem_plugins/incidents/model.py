"""Lessons and their records: what each holds, and reading them from the index."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

import attrs

from failmem import Record, Workspace

CAPTURE = "incident.capture"
VERSION = "incident.lesson"
RECALL = "incident.recall"
OUTCOME = "incident.outcome"
PROPOSAL = "incident.proposal"
REVIEW = "incident.review"
STATE = "incident.state"
EVENT = "incident.event"

STATES = ("proposed", "active", "false_positive", "stale", "superseded")
WORDING = (
    *("title", "rule", "prevention", "verification", "applicability", "counterexamples"),
    *("cause_layer", "failure_mode", "component"),
)


@attrs.frozen
class Lesson:
    """All the versions that share a signature, with what happened to them."""

    signature: str
    lesson_id: str
    first_version_id: str
    version_id: str
    wording: dict[str, str]
    #: What went wrong, as further text to search.
    context: str
    scope: str
    state: str
    #: The record that set `state`.
    changed_by: str
    #: The highest step of its records. The next takes one more, so no clock orders them.
    step: int
    #: The signature of the general lesson that took its place.
    successor: str | None
    #: The signature of a lesson that it may repeat, until a review settles that.
    related_to: str | None
    #: The outcomes that speak for it, less those that speak against it.
    merit: int

    @property
    def visible(self) -> bool:
        return self.state in ("proposed", "active")


def normalised(text: str) -> str:
    return " ".join(text.lower().split())


def lesson(workspace: Workspace, signature: str | None) -> Lesson | None:
    query = "SELECT lesson FROM incident_lessons WHERE signature = ?"
    row = workspace.db.execute(query, (signature,)).fetchone()
    return Lesson(*json.loads(row[0])) if row else None


def lessons(workspace: Workspace, *, only_briefed: bool = False) -> list[Lesson]:
    query = "SELECT lesson FROM incident_lessons WHERE briefed >= ? ORDER BY signature"
    rows = workspace.db.execute(query, (only_briefed,))
    return [Lesson(*json.loads(text)) for (text,) in rows]


def lesson_of_version(workspace: Workspace, version_id: str) -> Lesson | None:
    version = record(workspace, VERSION, version_id)
    return lesson(workspace, version.data["lessons"][0]) if version else None


def lessons_of(workspace: Workspace, version_ids: list[str]) -> list[Lesson]:
    """The lessons of those versions that have not been forgotten."""
    return [found for id in version_ids if (found := lesson_of_version(workspace, id))]


def record(workspace: Workspace, type: str, id: str) -> Record | None:
    found = workspace.get(id)
    return found if found and found.type == type else None


def named(workspace: Workspace, name: str, type: str | None = None) -> list[Record]:
    """The records that `source.learn` filed under a name, in their order."""
    rows = workspace.db.execute("SELECT record FROM incident_names WHERE name = ?", (name,))
    found = filter(None, [workspace.get(id) for (id,) in rows.fetchall()])
    return sorted(
        (record for record in found if type in (None, record.type)),
        key=lambda record: (record.data.get("step", 0), record.time, record.id),
    )


def chain(workspace: Workspace, start: Lesson, *, related: bool) -> Iterator[Lesson]:
    """A lesson, then each that stands for the one before: its successor, or one related to it."""
    seen: set[str] = set()
    current: Lesson | None = start
    while current and current.signature not in seen:
        seen.add(current.signature)
        yield current
        current = lesson(workspace, current.successor or (current.related_to if related else None))


def representative(workspace: Workspace, member: Lesson) -> str:
    return list(chain(workspace, member, related=True))[-1].signature


# What each type of record must hold, since a log can be edited or come from another machine.
# A shape is a type, a list of one shape, or a mapping whose keys are required.
_REQUIRED: dict[str, dict[str, Any]] = {
    CAPTURE: {"summary": str},
    VERSION: {
        "lessons": [str],
        **dict.fromkeys(("lesson_id", "context", "scope", *WORDING), str),
    },
    RECALL: {"returned": [str]},
    OUTCOME: dict.fromkeys(("target_type", "target_id", "outcome", "content"), str),
    PROPOSAL: {"clusters": [{"key": str, "lesson_version_ids": [str]}]},
    REVIEW: {
        **dict.fromkeys(("cluster_key", "decision"), str),
        **{name: [str] for name in ("lessons", "supporting_lesson_version_ids")},
    },
    EVENT: {"event_type": str},
}
_OPTIONAL: dict[str, Any] = {
    "lessons": [str],
    "states": dict,
    **dict.fromkeys(("step", "merit"), int),
    **dict.fromkeys(("successor", "related_to", "correction_of"), str | None),
}


def is_sound(record: Record) -> bool:
    present = {name: shape for name, shape in _OPTIONAL.items() if name in record.data}
    return _fits(record.data, present | _REQUIRED.get(record.type, {}))


def sound_records(workspace: Workspace, *types: str) -> Iterator[Record]:
    return filter(is_sound, workspace.records(*types))


def _fits(value: Any, shape: Any) -> bool:
    if isinstance(shape, dict):
        return isinstance(value, dict) and all(_fits(value.get(k), s) for k, s in shape.items())
    if isinstance(shape, list):
        return isinstance(value, list) and all(_fits(part, shape[0]) for part in value)
    return isinstance(value, shape)
