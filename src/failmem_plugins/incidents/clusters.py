"""`cluster propose` finds groups of near lessons, and `cluster review` settles one."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import attrs

from failmem import FailmemError, Workspace
from failmem.kit import Topics
from failmem_plugins.incidents import model, requests, semantic, source
from failmem_plugins.incidents.model import Lesson, sound_records
from failmem_plugins.incidents.operation import (
    Operation,
    Result,
    next_step,
    shared_scope,
    signature_of,
    unknown,
)
from failmem_plugins.incidents.schema import structure

DISTANCE = 0.18


def propose(workspace: Workspace, distance: float = DISTANCE, runtime: str | None = None) -> Result:
    if not 0 <= distance <= 2:
        raise FailmemError("--threshold: must be a number from 0 to 2")
    operation, embedder = Operation(workspace, runtime), semantic.load(workspace)
    workspace.refresh()
    lessons = [lesson for lesson in model.lessons(workspace) if lesson.visible]
    near = (
        embedder.near_pairs(workspace, lessons, distance) if embedder else _near(lessons, distance)
    )
    # Lessons that were found related when they were recorded count as DISTANCE apart.
    related = _related(workspace, lessons) if distance >= DISTANCE else ()
    rejected = {
        frozenset(record.data["lessons"])
        for record in sound_records(workspace, model.REVIEW)
        if record.data["decision"] == "reject"
    }
    groups = [
        sorted(lessons[row].version_id for row in rows)
        for rows in _linked(len(lessons), near, related)
        if {lessons[row].signature for row in rows} not in rejected
    ]
    run: Result = {
        "retrieval_profile": semantic.PROFILE if embedder else "stems",
        "semantic": embedder is not None,
        "distance_threshold": distance,
        "lesson_count": len(lessons),
        "proposal_count": len(groups),
        "clusters": [
            {"key": f"cluster-{number}", "lesson_version_ids": ids}
            for number, ids in enumerate(sorted(groups), 1)
        ],
    }
    run_id = operation.new_id("cluster")
    operation.add(model.PROPOSAL, run_id, run)
    operation.store("project")
    return {"run_id": run_id, **run}


def _related(workspace: Workspace, lessons: Sequence[Lesson]) -> Iterator[tuple[int, int]]:
    firsts: dict[str, int] = {}
    for row, lesson in enumerate(lessons):
        yield row, firsts.setdefault(model.representative(workspace, lesson), row)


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
    for text, weight in source.fields(lesson.wording, lesson.context):
        for stem in Topics.words(text):
            counts[stem] += weight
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


def review(workspace: Workspace, fields: Any, runtime: str | None = None) -> Result:
    operation = Operation(workspace, runtime)
    request = structure(fields, requests.Review)
    _check(request)
    with operation.exclusive():
        members = _members(workspace, request)
        data: dict[str, Any] = attrs.asdict(request)
        del data["generalized_lesson"]
        data["lessons"] = [member.signature for member in members]
        result: Result = {"event_id": operation.new_id("event"), "status": "recorded"}
        scope = shared_scope(members)
        if general := request.generalized_lesson:
            wording = attrs.asdict(general)
            signature = signature_of(general.rule, wording)
            known = model.lesson(workspace, signature)
            result |= operation.add_version(known, signature, wording, context="", scope=scope)
            result["retrieval_status"] = "ready"
            states = dict.fromkeys(data["lessons"], "superseded") | {signature: "active"}
            data |= {"lessons": list(states), "states": states, "successor": signature}
            data["step"] = next_step([*members, known])
        operation.add(model.REVIEW, result["event_id"], data)
        operation.store(scope)
    return result


def _check(request: requests.Review) -> None:
    general = request.generalized_lesson
    if missing := requests.blanks(request):
        raise FailmemError(f"{missing[0]}: must not be blank")
    if (request.decision == "accept") != (general is not None):
        raise FailmemError("generalized_lesson: give it to accept a cluster, and only then")
    if general is None:
        return
    if missing := requests.blanks(general):
        raise FailmemError(f"generalized_lesson.{missing[0]}: must not be blank")
    for name, values in ("cause_layer", requests.LAYERS), ("failure_mode", requests.FAILURE_MODES):
        if getattr(general, name) not in values:
            raise FailmemError(f"generalized_lesson.{name}: must be one of {', '.join(values)}")


def _members(workspace: Workspace, request: requests.Review) -> list[Lesson]:
    """The lessons of the cluster, once it is seen to be open to this review."""
    if (run := model.record(workspace, model.PROPOSAL, request.run_id)) is None:
        raise unknown("run_id", "run", request.run_id)
    clusters = {cluster["key"]: cluster["lesson_version_ids"] for cluster in run.data["clusters"]}
    if (proposed := clusters.get(request.cluster_key)) is None:
        raise unknown("cluster_key", "cluster of that run", request.cluster_key)
    if set(request.supporting_lesson_version_ids) != set(proposed):
        raise FailmemError(f"supporting_lesson_version_ids: must be {', '.join(proposed)}")
    for id in request.counterexample_lesson_version_ids:
        if model.lesson_of_version(workspace, id) is None:
            raise unknown("counterexample_lesson_version_ids", "lesson version", id)
    for earlier in model.named(workspace, run.id, model.REVIEW):
        decision = earlier.data["decision"]
        if earlier.data["cluster_key"] == request.cluster_key and decision != "defer":
            raise FailmemError(f"cluster_key: it was already {decision}ed, which is final")
    members = model.lessons_of(workspace, proposed)
    if request.decision == "accept" and sum(m.visible for m in members) < len(proposed):
        raise FailmemError("run_id: a lesson of this cluster is no longer in use; propose again")
    return members
