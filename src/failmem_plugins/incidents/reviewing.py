"""`cluster review`: settling a proposed group. Only this replaces lessons with a general one."""

from typing import Any

import attrs

from failmem import FailmemError, Workspace
from failmem_plugins.incidents import book, requests
from failmem_plugins.incidents.book import Lesson
from failmem_plugins.incidents.structuring import structure
from failmem_plugins.incidents.writing import (
    Operation,
    Result,
    next_step,
    shared_scope,
    signature_of,
    unknown,
)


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
            known = book.lesson(workspace, signature)
            result |= operation.add_version(known, signature, wording, context="", scope=scope)
            result["retrieval_status"] = "ready"
            states = dict.fromkeys(data["lessons"], "superseded") | {signature: "active"}
            data |= {"lessons": list(states), "states": states, "successor": signature}
            data["step"] = next_step([*members, known])
        operation.add(book.REVIEW, result["event_id"], data)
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
    if (run := book.record(workspace, book.PROPOSAL, request.run_id)) is None:
        raise unknown("run_id", "run", request.run_id)
    clusters = {cluster["key"]: cluster["lesson_version_ids"] for cluster in run.data["clusters"]}
    if (proposed := clusters.get(request.cluster_key)) is None:
        raise unknown("cluster_key", "cluster of that run", request.cluster_key)
    if set(request.supporting_lesson_version_ids) != set(proposed):
        raise FailmemError(f"supporting_lesson_version_ids: must be {', '.join(proposed)}")
    for id in request.counterexample_lesson_version_ids:
        if book.lesson_of_version(workspace, id) is None:
            raise unknown("counterexample_lesson_version_ids", "lesson version", id)
    for earlier in book.named(workspace, run.id, book.REVIEW):
        decision = earlier.data["decision"]
        if earlier.data["cluster_key"] == request.cluster_key and decision != "defer":
            raise FailmemError(f"cluster_key: it was already {decision}ed, which is final")
    members = book.lessons_of(workspace, proposed)
    if request.decision == "accept" and sum(m.visible for m in members) < len(proposed):
        raise FailmemError("run_id: a lesson of this cluster is no longer in use; propose again")
    return members
