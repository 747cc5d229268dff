"""`cluster propose`: finding groups of near lessons, which changes none of them."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from failmem import FailmemError, Workspace
from failmem._text.ranking import terms
from failmem_plugins.incidents import book, folding, semantic
from failmem_plugins.incidents.book import Lesson
from failmem_plugins.incidents.shapes import sound_records
from failmem_plugins.incidents.writing import (
    Operation,
    Result,
)

DISTANCE = 0.18


def propose(workspace: Workspace, distance: float = DISTANCE, runtime: str | None = None) -> Result:
    if not 0 <= distance <= 2:
        raise FailmemError("--threshold: must be a number from 0 to 2")
    operation, model = Operation(workspace, runtime), semantic.load(workspace)
    workspace.refresh()
    lessons = [lesson for lesson in book.lessons(workspace) if lesson.visible]
    near = model.near_pairs(workspace, lessons, distance) if model else _near(lessons, distance)
    # Lessons that were found related when they were recorded count as DISTANCE apart.
    related = _related(workspace, lessons) if distance >= DISTANCE else ()
    rejected = {
        frozenset(record.data["lessons"])
        for record in sound_records(workspace, book.REVIEW)
        if record.data["decision"] == "reject"
    }
    groups = [
        sorted(lessons[row].version_id for row in rows)
        for rows in _linked(len(lessons), near, related)
        if {lessons[row].signature for row in rows} not in rejected
    ]
    run: Result = {
        "retrieval_profile": semantic.PROFILE if model else "stems",
        "semantic": model is not None,
        "distance_threshold": distance,
        "lesson_count": len(lessons),
        "proposal_count": len(groups),
        "clusters": [
            {"key": f"cluster-{number}", "lesson_version_ids": ids}
            for number, ids in enumerate(sorted(groups), 1)
        ],
    }
    run_id = operation.new_id("cluster")
    operation.add(book.PROPOSAL, run_id, run)
    operation.store("project")
    return {"run_id": run_id, **run}


def _related(workspace: Workspace, lessons: Sequence[Lesson]) -> Iterator[tuple[int, int]]:
    firsts: dict[str, int] = {}
    for row, lesson in enumerate(lessons):
        yield row, firsts.setdefault(book.representative(workspace, lesson), row)


def _near(lessons: Sequence[Lesson], distance: float) -> Iterator[tuple[int, int]]:
    """The pairs whose stems lie within a cosine distance, without comparing every pair."""
    least = 1 - distance - 1e-9
    if least <= 0:
        yield from ((row, 0) for row in range(len(lessons)))
        return
    vectors = [_unit_vector(lesson) for lesson in lessons]
    spread = Counter(stem for vector in vectors for stem in vector)
    holders: dict[str, list[int]] = defaultdict(list)
    for row, vector in enumerate(vectors):
        # A near pair must share one of its rarest stems: the rest is too short to reach `least`.
        others: set[int] = set()
        left = 1.0
        for stem in sorted(vector, key=lambda stem: (spread[stem], stem)):
            if left < least**2:
                break
            others.update(holders[stem])
            holders[stem].append(row)
            left -= vector[stem] ** 2
        for other in others:
            shared = vector.keys() & vectors[other].keys()
            if sum(vector[stem] * vectors[other][stem] for stem in shared) >= least:
                yield row, other


def _unit_vector(lesson: Lesson) -> dict[str, float]:
    counts: dict[str, float] = defaultdict(float)
    for field in folding.fields(lesson.wording, lesson.context):
        for stem in terms(field.text):
            counts[stem] += field.weight
    length = math.hypot(*counts.values())
    return {stem: count / length for stem, count in counts.items()}


def _linked(size: int, *links: Iterable[tuple[int, int]]) -> list[set[int]]:
    """The single-link groups of two or more."""
    groups = [{row} for row in range(size)]
    for one, other in (pair for pairs in links for pair in pairs):
        if groups[one] is not groups[other]:
            smaller, larger = sorted((groups[one], groups[other]), key=len)
            larger |= smaller
            for row in smaller:
                groups[row] = larger
    return [group for group in {id(group): group for group in groups}.values() if len(group) > 1]
