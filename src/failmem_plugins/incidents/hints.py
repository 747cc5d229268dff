"""Lessons as hints and as items."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import attrs

from failmem import Budget, Hint
from failmem.kit import one_line
from failmem_plugins.incidents import book, search

if TYPE_CHECKING:
    from failmem import Item, Workspace

_BUDGET = Budget(hints=3, characters=2000)


def hint(lesson: book.Lesson) -> Hint:
    said = {name: one_line(text, 400).rstrip(".。") for name, text in lesson.wording.items()}
    labels = {"prevention": "Do", "verification": "Check", "counterexamples": "Not for"}
    parts = [f"{label}: {said[name]}" for name, label in labels.items() if said[name]]
    return Hint(
        id=f"incident-{lesson.signature[:10]}",
        kind="incident",
        title=said["title"],
        heading="LESSONS FROM PAST CORRECTIONS",
        text=". ".join([said["rule"], *parts]) + f". ({lesson.version_id})",
        brief=f"{said['rule']}. ({lesson.version_id})",
        budget=_BUDGET,
        records=(lesson.first_version_id,),
    )


def matching(workspace: Workspace, channels: dict[str, dict[str, float]]) -> Iterator[Hint]:
    relevant = [f for f in search.rank(workspace, channels) if f.relevance >= search.FLOOR]
    for found in search.collapse(workspace, relevant)[: 2 * _BUDGET.hints]:
        yield attrs.evolve(
            hint(found.lesson),
            score=found.relevance,
            matched_by=found.channels,
            why=f"the prompt resembles it (relevance {found.relevance:.2f})",
        )


def items(workspace: Workspace) -> Iterator[Item]:
    from failmem import Item

    for lesson in book.lessons(workspace):
        # A record about several lessons stays when one is forgotten, unless it made this one.
        records = [
            record
            for record in book.named(workspace, lesson.signature)
            if record.data["lessons"] == [lesson.signature]
            or record.data.get("successor") == lesson.signature
        ]
        captures = [record for record in records if record.type == book.CAPTURE]
        # The attempt that a retry corrected tells of the same failure.
        attempts = [id for record in captures if (id := record.data.get("correction_of"))]
        times = [record.time for record in captures or records]
        yield Item(
            hint=hint(lesson),
            state="active" if lesson.visible else lesson.state,
            count=len(captures),
            first_seen=min(times),
            last_seen=max(times),
            records=[*attempts, *(record.id for record in records)],
            details={
                "lesson_id": lesson.lesson_id,
                "lesson_version_id": lesson.version_id,
                "lifecycle": lesson.state,
                "scope": lesson.scope,
                **{name: text for name, text in lesson.wording.items() if text},
                "incidents": [record.data["summary"] for record in captures],
            },
        )
