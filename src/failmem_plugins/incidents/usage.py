"""`recall` and `outcome`: giving out the lessons for a task, and hearing what came of them."""

from __future__ import annotations

import hashlib
import json
from typing import Any

from failmem import FailmemError, Record, Workspace
from failmem.kit import stable_id
from failmem_plugins.incidents import match, model, semantic
from failmem_plugins.incidents.operation import Operation, Result, next_step, shared_scope, unknown
from failmem_plugins.incidents.requests import OUTCOMES, Outcome, Recall, blanks
from failmem_plugins.incidents.schema import structure

#: Without `top_k`, further lessons must come this near to the first's relevance.
_NEAR = 0.02


def recall(workspace: Workspace, fields: Any, runtime: str | None = None) -> Result:
    operation = Operation(workspace, runtime)
    request = structure(fields, Recall)
    if not request.text:
        raise FailmemError("text: must not be blank")
    mode = "hybrid" if request.mode == "auto" else request.mode
    workspace.refresh()
    synced = operation.milliseconds
    channels = _channels(workspace, request, mode)
    searched = operation.milliseconds
    ranked = match.rank(workspace, channels)
    ranked = [found for found in ranked if not workspace.is_muted(match.hint(found.lesson))]
    floor = request.min_relevance or (1 if mode == "exact" else match.FLOOR)
    relevant = [found for found in ranked if found.relevance >= floor]
    distinct = match.collapse(workspace, relevant)
    top = distinct[: request.top_k or 3]
    chosen = [f for f in top if request.top_k or top[0].relevance - f.relevance <= _NEAR]
    account: Result = {
        "mode": mode,
        "retrieved_count": len(ranked),
        "filtered_below_threshold": len(ranked) - len(relevant),
        "collapsed_by_cluster": len(relevant) - len(distinct),
        "trimmed_by_adaptive_limit": len(top) - len(chosen),
        "applied_top_k": request.top_k or 3,
        "applied_min_relevance": floor,
    }
    if ranked and not chosen:
        account["abstention_reason"] = "no_candidate_met_relevance_threshold"
    lessons = [_present(found) for found in chosen]
    attempt_id, total = operation.new_id("recall"), operation.milliseconds
    # The query is not kept: it is a prompt in all but name.
    measures = {
        "returned": [found.lesson.version_id for found in chosen],
        "index_sync_latency_ms": synced,
        "search_latency_ms": searched - synced,
        "hydration_latency_ms": total - searched,
        "request_bytes": len(json.dumps(fields)),
        "response_bytes": len(json.dumps(lessons)),
    }
    operation.add(model.RECALL, attempt_id, account | measures)
    operation.store("project")
    return {
        "attempt_id": attempt_id,
        "lessons": lessons,
        "candidate_count": len(lessons),
        **account,
        "semantic_status": semantic.status(workspace),
        "store_scope": "global_personal",
        "total_latency_ms": total,
    }


def _channels(workspace: Workspace, request: Recall, mode: str) -> dict[str, dict[str, float]]:
    texts = [
        request.text,
        request.expected_invariant,
        request.controllable_cause,
        request.prevention_action,
    ]
    query = " ".join(filter(None, texts))
    embedder = semantic.load(workspace) if mode in ("hybrid", "semantic") else None
    channels = {}
    if mode in ("hybrid", "exact"):
        channels["exact"] = match.exact(workspace, filter(None, texts))
    if embedder:
        channels["semantic"] = embedder.search(workspace, query)
    if mode in ("hybrid", "lexical") or (mode == "semantic" and not embedder):
        channels["lexical"] = found = match.lexical(workspace, query)
        # A component adds weight to what the texts have found, and finds nothing by itself.
        if request.component:
            more = match.lexical(workspace, f"{query} {request.component}")
            found.update({key: max(score, more.get(key, 0)) for key, score in found.items()})
    return channels


def _present(found: match.Ranked) -> Result:
    lesson = found.lesson
    return {
        "lesson_id": lesson.lesson_id,
        "lesson_version_id": lesson.version_id,
        **{name: text for name, text in lesson.wording.items() if text},
        "scope": lesson.scope,
        "relevance_score": round(found.relevance, 4),
        "retrieval_reasons": list(found.channels),
    }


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
        operation.add(model.OUTCOME, event_id, data)
        operation.store(shared_scope(lessons))
        now = model.lesson(workspace, changed.signature) if changed else None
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
    workspace: Workspace, data: dict[str, Any], changed: model.Lesson | None
) -> Record | None:
    """The record that this report repeats."""
    same_key = model.named(workspace, data["key"], model.OUTCOME)
    if not same_key:
        return None
    if same_key[0].data["content"] != data["content"]:
        raise FailmemError("idempotency_key: it was already used for another outcome")
    if changed and data["key"] == data["content"]:
        # Once another verdict has come between, the same words are a new verdict.
        history = model.named(workspace, changed.signature)
        verdicts = [record.id for record in history if "states" in record.data]
        wanted = _STATES.get(data["outcome"], data["outcome"])
        return (
            same_key[-1] if changed.state == wanted or verdicts[-1:] == [same_key[-1].id] else None
        )
    return same_key[0]


def _lessons(workspace: Workspace, request: Outcome) -> list[model.Lesson]:
    """The lessons that an outcome speaks of, once its target is seen to exist."""
    id, listed = request.target_id, [*map(str, request.lesson_version_ids)]
    if request.target_type == "recall":
        if (attempt := model.record(workspace, model.RECALL, id)) is None:
            raise unknown("target_id", "recall", id)
        concerned = attempt.data["returned"]
    elif request.target_type == "repair":
        captures = model.named(workspace, id, model.CAPTURE)
        if not captures or captures[0].data.get("repair_recommendation_id") != id:
            raise unknown("target_id", "repair recommendation", id)
        concerned = [captures[0].data.get("lesson_version_id", "")]
    elif model.lesson_of_version(workspace, id):
        concerned = [id]
    else:
        raise unknown("target_id", "lesson version", id)
    if strays := [version for version in listed if version not in concerned]:
        raise unknown("lesson_version_ids", f"lesson of that {request.target_type}", strays[0])
    return model.lessons_of(workspace, sorted(set(listed or concerned)))
