"""`recall`: the lessons for a task, with an account of those that were left out."""

import json
from typing import Any

from failmem import FailmemError, Workspace
from failmem._state.mutes import is_muted
from failmem_plugins.incidents import book, evidence, hints, search, semantic
from failmem_plugins.incidents.requests import Recall
from failmem_plugins.incidents.structuring import structure
from failmem_plugins.incidents.writing import Operation, Result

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
    ranked = search.rank(workspace, channels)
    ranked = [found for found in ranked if not is_muted(workspace, hints.hint(found.lesson))]
    floor = request.min_relevance or (1 if mode == "exact" else search.FLOOR)
    relevant = [found for found in ranked if found.relevance >= floor]
    distinct = search.collapse(workspace, relevant)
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
    operation.add(book.RECALL, attempt_id, account | measures)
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
    model = semantic.load(workspace) if mode in ("hybrid", "semantic") else None
    channels = {}
    if mode in ("hybrid", "exact"):
        channels["exact"] = evidence.exact(workspace, filter(None, texts))
    if model:
        channels["semantic"] = model.search(workspace, query)
    if mode in ("hybrid", "lexical") or (mode == "semantic" and not model):
        channels["lexical"] = found = evidence.lexical(workspace, query)
        # A component adds weight to what the texts have found, and finds nothing by itself.
        if request.component:
            more = evidence.lexical(workspace, f"{query} {request.component}")
            found.update({key: max(score, more.get(key, 0)) for key, score in found.items()})
    return channels


def _present(found: search.Found) -> Result:
    lesson = found.lesson
    return {
        "lesson_id": lesson.lesson_id,
        "lesson_version_id": lesson.version_id,
        **{name: text for name, text in lesson.wording.items() if text},
        "scope": lesson.scope,
        "relevance_score": round(found.relevance, 4),
        "retrieval_reasons": list(found.channels),
    }
