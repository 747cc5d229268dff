"""Which lessons a text calls for. Prompts, `recall` and related-lesson proposals all use this."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

import attrs

from failmem import Budget, Hint, Item, Situation, Workspace
from failmem.kit import Topics, one_line
from failmem_plugins.incidents import model
from failmem_plugins.incidents.model import Lesson

CANDIDATES = 20
#: The score by topic that is enough to show a lesson, which is shorter than a page.
_ENOUGH = 0.7
#: Less again if the task names its subject, a word that each further lesson on it makes commoner.
_ENOUGH_ON_SUBJECT = 0.3
#: How far outcomes can move a lesson's evidence, either way.
_SWAY = 0.4


def exact(workspace: Workspace, texts: Iterable[str]) -> dict[str, float]:
    """The lessons whose title, rule, prevention or component is one of the texts."""
    query = f"SELECT signature FROM incident_phrases WHERE phrase = ? ORDER BY 1 LIMIT {CANDIDATES}"
    rows = (row for text in texts for row in workspace.db.execute(query, (model.normalised(text),)))
    return {signature: 0.0 for (signature,) in rows}


def lexical(workspace: Workspace, text: str) -> dict[str, float]:
    """What the words of a text say for each lesson, of which 1 is enough to show it."""
    query = "SELECT term FROM incident_subjects WHERE signature = ?"
    evidence = {}
    for match in Topics(workspace, "incidents").search(text, CANDIDATES):
        named = any(term in match.words for (term,) in workspace.db.execute(query, (match.key,)))
        evidence[match.key] = match.score / (_ENOUGH_ON_SUBJECT if named else _ENOUGH)
    return evidence


#: The relevance of a lesson that is just worth showing. An exact match has 1.
FLOOR = 0.5
#: How much of the weaker channel's evidence adds to that of the stronger.
_SUPPORT = 0.25


@attrs.frozen
class Ranked:
    lesson: Lesson
    relevance: float
    channels: tuple[str, ...]


def rank(workspace: Workspace, channels: Mapping[str, Mapping[str, float]]) -> list[Ranked]:
    """Visible lessons, best first. A channel maps signatures to evidence, of which 1 suffices."""
    best: dict[str, Ranked] = {}
    for signature in sorted({key for scores in channels.values() for key in scores}):
        matched = model.lesson(workspace, signature)
        if matched is None:
            continue
        lesson = list(model.chain(workspace, matched, related=False))[-1]
        scores = {name: found[signature] for name, found in channels.items() if signature in found}
        strongest = max(scores.values())
        evidence = strongest + _SUPPORT * (sum(scores.values()) - strongest)
        evidence *= 1 + _SWAY * lesson.merit / (abs(lesson.merit) + 3)
        relevance = 1.0 if "exact" in scores else evidence / (evidence + 1)
        rival = best.get(lesson.signature)
        if lesson.visible and (rival is None or relevance > rival.relevance):
            best[lesson.signature] = Ranked(lesson, relevance, tuple(sorted(scores)))
    return sorted(best.values(), key=lambda f: (-f.relevance, -f.lesson.merit, f.lesson.version_id))


def collapse(workspace: Workspace, ranked: Iterable[Ranked]) -> list[Ranked]:
    """The best of each group of related lessons."""
    groups: dict[str, Ranked] = {}
    for found in ranked:
        groups.setdefault(model.representative(workspace, found.lesson), found)
    return list(groups.values())


_BUDGET = Budget(hints=3, characters=2000)
_BRIEFING = Budget(hints=6, characters=2000)


def hint(lesson: model.Lesson) -> Hint:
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


def matching(workspace: Workspace, situation: Situation) -> Iterator[Hint]:
    if situation.event == "start":
        lessons = model.lessons(workspace, only_briefed=True)
        best_first = sorted(lessons, key=lambda lesson: -lesson.merit)
        for found in collapse(workspace, (Ranked(lesson, 1, ()) for lesson in best_first)):
            why = "it is about a command that changes things"
            yield attrs.evolve(hint(found.lesson), budget=_BRIEFING, why=why, matched_by=("brief",))
    if not (prompt := situation.prompt):
        return
    channels = {"exact": exact(workspace, [prompt]), "lexical": lexical(workspace, prompt)}
    relevant = [f for f in rank(workspace, channels) if f.relevance >= FLOOR]
    for found in collapse(workspace, relevant)[: 2 * _BUDGET.hints]:
        yield attrs.evolve(
            hint(found.lesson),
            score=found.relevance,
            matched_by=found.channels,
            why=f"the prompt resembles it (relevance {found.relevance:.2f})",
        )


def items(workspace: Workspace) -> Iterator[Item]:
    for lesson in model.lessons(workspace):
        # A record about several lessons stays when one is forgotten, unless it made this one.
        records = [
            record
            for record in model.named(workspace, lesson.signature)
            if record.data["lessons"] == [lesson.signature]
            or record.data.get("successor") == lesson.signature
        ]
        captures = [record for record in records if record.type == model.CAPTURE]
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
