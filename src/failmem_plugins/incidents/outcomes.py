"""`outcome`: what came of a recall, a repair or a lesson. Reporting it twice counts once."""

import hashlib
from typing import Any

from failmem import FailmemError, Record, Workspace
from failmem.kit import stable_id
from failmem_plugins.incidents import book
from failmem_plugins.incidents.requests import OUTCOMES, Outcome, blanks
from failmem_plugins.incidents.structuring import structure
from failmem_plugins.incidents.writing import Operation, Result, next_step, shared_scope, unknown

_STATES = {"confirmed": "active", "needs_generalization": "proposed"}


def report(workspace: Workspace, fields: Any, runtime: str | None = None) -> Result:
    operation = Operation(workspace, runtime)
    request = structure(fields, Outcome)
    if missing := blanks(request):
        raise FailmemError(f"{missing[0]}: must not be blank")
    if request.outcome not in (allowed := OUTCOMES[request.target_type]):
        raise FailmemError(f"outcome: for a {request.target_type}, use one of {', '.join(allowed)}")
    data = outcome_data(request)
    with operation.exclusive():
        lessons = _lessons(workspace, request)
        result: Result = {"status": "recorded"}
        changed = lessons[0] if request.target_type == "lesson" else None
        if changed:
            result |= {"lesson_id": changed.lesson_id, "lesson_version_id": request.target_id}
        if earlier := _earlier(workspace, data, changed):
            return {"event_id": earlier.id, **result, "duplicate": True}
        data["lessons"] = [lesson.signature for lesson in lessons]
        if changed:
            state = _STATES.get(request.outcome, request.outcome)
            data |= {"states": {changed.signature: state}, "step": next_step(lessons)}
        event_id = operation.new_id("event")
        operation.add(book.OUTCOME, event_id, data)
        operation.store(shared_scope(lessons))
        now = book.lesson(workspace, changed.signature) if changed else None
        if changed and now:
            result["lesson_state"] = now.state
            if now.visible != changed.visible:
                result["retrieval_status"] = "ready"
    return {"event_id": event_id, **result}


def outcome_data(request: Outcome) -> dict[str, Any]:
    versions = sorted(set(request.lesson_version_ids))
    parts = [request.target_type, request.target_id, request.outcome, ",".join(versions)]
    parts += [request.evidence_code, repr(request.confidence).removesuffix(".0")]
    content = hashlib.sha256("\0".join(parts).encode()).hexdigest()
    given = request.idempotency_key
    return {
        "target_type": request.target_type,
        "target_id": request.target_id,
        "outcome": request.outcome,
        "lesson_version_ids": versions,
        "evidence_code": request.evidence_code,
        "confidence": request.confidence,
        "source": request.source,
        "evidence_kind": request.evidence_kind,
        "merit": OUTCOMES[request.target_type].get(request.outcome, 0),
        "content": content,
        # A caller's key could be anything, a secret included.
        "key": stable_id("key", given, length=64) if given and given != content else content,
    }


def _earlier(
    workspace: Workspace, data: dict[str, Any], changed: book.Lesson | None
) -> Record | None:
    """The record that this report repeats."""
    same_key = book.named(workspace, data["key"], book.OUTCOME)
    if not same_key:
        return None
    if same_key[0].data["content"] != data["content"]:
        raise FailmemError("idempotency_key: it was already used for another outcome")
    if changed and data["key"] == data["content"]:
        # Once another verdict has come between, the same words are a new verdict.
        history = book.named(workspace, changed.signature)
        verdicts = [record.id for record in history if "states" in record.data]
        wanted = _STATES.get(data["outcome"], data["outcome"])
        return (
            same_key[-1] if changed.state == wanted or verdicts[-1:] == [same_key[-1].id] else None
        )
    return same_key[0]


def _lessons(workspace: Workspace, request: Outcome) -> list[book.Lesson]:
    """The lessons that an outcome speaks of, once its target is seen to exist."""
    id, listed = request.target_id, [*map(str, request.lesson_version_ids)]
    if request.target_type == "recall":
        if (attempt := book.record(workspace, book.RECALL, id)) is None:
            raise unknown("target_id", "recall", id)
        concerned = attempt.data["returned"]
    elif request.target_type == "repair":
        captures = book.named(workspace, id, book.CAPTURE)
        if not captures or captures[0].data.get("repair_recommendation_id") != id:
            raise unknown("target_id", "repair recommendation", id)
        concerned = [captures[0].data.get("lesson_version_id", "")]
    elif book.lesson_of_version(workspace, id):
        concerned = [id]
    else:
        raise unknown("target_id", "lesson version", id)
    if strays := [version for version in listed if version not in concerned]:
        raise unknown("lesson_version_ids", f"lesson of that {request.target_type}", strays[0])
    return book.lessons_of(workspace, sorted(set(listed or concerned)))
