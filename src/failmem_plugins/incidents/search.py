"""Ranking lessons by evidence. Prompts, `recall` and related-lesson proposals all use this."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple

from failmem_plugins.incidents import book
from failmem_plugins.incidents.book import Lesson
from failmem_plugins.incidents.evidence import SWAY

if TYPE_CHECKING:
    from failmem import Workspace

#: The relevance of a lesson that is just worth showing. An exact match has 1.
FLOOR = 0.5
#: How much of the weaker channel's evidence adds to that of the stronger.
_SUPPORT = 0.25


class Found(NamedTuple):
    lesson: Lesson
    relevance: float
    channels: tuple[str, ...]


def rank(workspace: Workspace, channels: Mapping[str, Mapping[str, float]]) -> list[Found]:
    """Visible lessons, best first. A channel maps signatures to evidence, of which 1 suffices."""
    best: dict[str, Found] = {}
    for signature in sorted({key for scores in channels.values() for key in scores}):
        matched = book.lesson(workspace, signature)
        if matched is None:
            continue
        lesson = list(book.chain(workspace, matched, related=False))[-1]
        scores = {name: found[signature] for name, found in channels.items() if signature in found}
        strongest = max(scores.values())
        evidence = strongest + _SUPPORT * (sum(scores.values()) - strongest)
        evidence *= 1 + SWAY * lesson.merit / (abs(lesson.merit) + 3)
        relevance = 1.0 if "exact" in scores else evidence / (evidence + 1)
        rival = best.get(lesson.signature)
        if lesson.visible and (rival is None or relevance > rival.relevance):
            best[lesson.signature] = Found(lesson, relevance, tuple(sorted(scores)))
    return sorted(best.values(), key=lambda f: (-f.relevance, -f.lesson.merit, f.lesson.version_id))


def collapse(workspace: Workspace, ranked: Iterable[Found]) -> list[Found]:
    """The best of each group of related lessons."""
    groups: dict[str, Found] = {}
    for found in ranked:
        groups.setdefault(book.representative(workspace, found.lesson), found)
    return list(groups.values())
