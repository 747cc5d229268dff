"""Finding lessons for a text. Prompts, `recall` and related-lesson proposals all use this."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple

from failmem.ranking import RELEVANT, Collection
from failmem_plugins.incidents import book
from failmem_plugins.incidents.book import Lesson

if TYPE_CHECKING:
    from failmem import Workspace

CANDIDATES = 20
#: The relevance of a lesson that is just worth showing. An exact match has 1.
FLOOR = 0.5
#: A lesson is a few sentences, so a task shares less with it than with a page.
_ENOUGH = 0.7 * RELEVANT
#: Less again if the task names its subject, a word that each further lesson on it makes commoner.
_ENOUGH_ON_SUBJECT = 0.3 * RELEVANT
#: How much of the weaker channel's evidence adds to that of the stronger.
_SUPPORT = 0.25
#: How far outcomes can move a lesson's evidence, either way.
_SWAY = 0.4


class Found(NamedTuple):
    lesson: Lesson
    relevance: float
    channels: tuple[str, ...]


def exact(workspace: Workspace, texts: Iterable[str]) -> dict[str, float]:
    query = f"SELECT signature FROM incident_phrases WHERE phrase = ? ORDER BY 1 LIMIT {CANDIDATES}"
    rows = (row for text in texts for row in workspace.db.execute(query, (book.norm(text),)))
    return {signature: 0.0 for (signature,) in rows}


def lexical(workspace: Workspace, text: str) -> dict[str, float]:
    query = "SELECT term FROM incident_subjects WHERE signature = ?"
    evidence = {}
    for match in Collection(workspace.db, "incidents").search(text, CANDIDATES):
        named = any(term in match.terms for (term,) in workspace.db.execute(query, (match.key,)))
        evidence[match.key] = match.score / (_ENOUGH_ON_SUBJECT if named else _ENOUGH)
    return evidence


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
        evidence *= 1 + _SWAY * lesson.merit / (abs(lesson.merit) + 3)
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
