"""`remember`: only an evidenced breach of an earlier expectation becomes a lesson."""

from __future__ import annotations

from typing import Any

import attrs

from failmem import FailmemError, Workspace
from failmem_plugins.incidents import match, model, requests, semantic
from failmem_plugins.incidents.operation import Operation, Result, signature_of, unknown
from failmem_plugins.incidents.requests import Remember, blanks
from failmem_plugins.incidents.schema import structure

STATUSES = {"accept": "recorded", "reject": "not_failure", "defer": "deferred"}

_CORRECTABLE = {
    "invalid_classification": ("classification", requests.CLASSIFICATIONS),
    "cause_layer_invalid": ("cause.layer", requests.LAYERS),
    "failure_mode_invalid": ("cause.failure_mode", requests.FAILURE_MODES),
}


@attrs.frozen
class Verdict:
    decision: str
    reason_codes: list[str]


def judge(request: Remember) -> Verdict:
    if request.classification in requests.NOT_FAILURES:
        return Verdict("reject", ["not_preexisting_requirement"])
    if request.classification in requests.UNCERTAIN:
        return Verdict("defer", ["uncertain_classification"])
    if request.classification not in requests.FAILURES:
        return Verdict("defer", ["invalid_classification"])
    if request.classification == "mixed" and not request.failure_portion:
        return Verdict("defer", ["mixed_failure_not_separated"])
    cause, complete = request.cause, not blanks(request.cause)
    faults = {
        "prior_expectation_evidence_missing": blanks(request.expectation),
        "inspectable_mismatch_or_impact_missing": blanks(request.observed),
        "controllable_cause_evidence_missing": not complete,
        "cause_layer_invalid": complete and cause.layer not in requests.LAYERS,
        "failure_mode_invalid": complete and cause.failure_mode not in requests.FAILURE_MODES,
        "durable_lesson_missing": blanks(request.lesson),
    }
    if codes := [code for code, found in faults.items() if found]:
        return Verdict("defer", codes)
    return Verdict("accept", ["real_failure_criteria_met"])


def allowed_values(reason_codes: list[str]) -> dict[str, list[str]]:
    """What a retry may put in each wrong field. Empty if evidence lacks: no retry mends that."""
    if not all(code in _CORRECTABLE for code in reason_codes):
        return {}
    return {field: list(values) for field, values in map(_CORRECTABLE.__getitem__, reason_codes)}


_NOT_A_FAILURE = (
    "If the user wants this to hold in later sessions, keep it with add_rule. "
    "Without that tool, tell them that `failmem add TEXT` keeps it."
)
_RELATED = (
    "It is kept apart from a related lesson; `failmem incident cluster propose` reviews them."
)


def remember(workspace: Workspace, fields: Any, runtime: str | None = None) -> Result:
    operation = Operation(workspace, runtime)
    request = structure(fields, Remember)
    if not request.summary:
        raise FailmemError("summary: must not be blank")
    verdict = judge(request)
    decision, codes = verdict.decision, verdict.reason_codes
    # Before the lock, since it may have to be fetched.
    embedder = semantic.load(workspace) if decision == "accept" else None
    capture_id = operation.new_id("event")
    result: Result = {
        "operation_id": operation.new_id("record"),
        "status": STATUSES[decision],
        "decision": decision,
        "reason_codes": codes,
        "deduplication_status": "not_run",
    }
    allowed = {} if request.correction_of_capture_event_id else allowed_values(codes)
    capture: dict[str, Any] = {
        "classification": request.classification,
        "summary": request.failure_portion
        if request.classification == "mixed"
        else request.summary,
        "correction_of": request.correction_of_capture_event_id,
        "prior_recall_id": request.prior_recall_id,
        "retryable": bool(allowed),
    }
    scope = "project"
    with operation.exclusive():
        _check_references(workspace, request)
        if decision == "accept":
            signature, scope, kept = _keep_lesson(operation, request, embedder)
            result |= kept | {
                "incident_id": operation.new_id("incident"),
                "repair_recommendation_id": operation.new_id("repair"),
            }
            groups = ("expectation", "observed", "cause", "lesson")
            capture |= {name: _filled(getattr(request, name)) for name in groups}
            capture["lessons"] = [signature]
        operation.add(model.CAPTURE, capture_id, capture | result)
        operation.store(scope)
    if result["deduplication_status"] == "related_pending_generalization":
        result["generalization_hint"] = _RELATED
    if decision == "reject":
        result["rule_hint"] = _NOT_A_FAILURE
    if allowed:
        correction = {"correction_of_capture_event_id": capture_id, "allowed_values": allowed}
        result |= {"retryable": True, "correction": correction}
    return result | {
        "capture_event_id": capture_id,
        "semantic_status": semantic.status(workspace),
        "total_latency_ms": operation.milliseconds,
    }


def _filled(group: Any) -> dict[str, str]:
    return attrs.asdict(group, filter=lambda _, value: bool(value))


def _check_references(workspace: Workspace, request: Remember) -> None:
    if (id := request.prior_recall_id) and not model.record(workspace, model.RECALL, id):
        raise unknown("prior_recall_id", "recall", id)
    if id := request.correction_of_capture_event_id:
        field = "correction_of_capture_event_id"
        if (capture := model.record(workspace, model.CAPTURE, id)) is None:
            raise unknown(field, "capture", id)
        if capture.data.get("correction_of") or model.named(workspace, id):
            raise FailmemError(f"{field}: its one retry has been used; do not try again")
        if not capture.data.get("retryable"):
            raise FailmemError(f"{field}: that capture offered no retry")


def _keep_lesson(
    operation: Operation, request: Remember, embedder: semantic.Model | None
) -> tuple[str, str, Result]:
    """Add the lesson unless it is known. Gives its signature, its scope and what to report."""
    workspace, cause, observed = operation.workspace, request.cause, request.observed
    wording = attrs.asdict(request.lesson) | {
        "cause_layer": cause.layer,
        "failure_mode": cause.failure_mode,
        "component": cause.component,
    }
    invariant = request.expectation.invariant
    context = "\n".join(
        [invariant, observed.outcome, observed.impact, cause.evidence, cause.recommended_change]
    )
    signature = signature_of(invariant, wording)
    if versions := model.named(workspace, signature, model.VERSION):
        known = model.lesson_of_version(workspace, versions[0].id)
        assert known is not None
        return _reuse(operation, known, wording, context, request.scope)
    related = _related(workspace, wording, context, embedder)
    ids = operation.add_version(
        None, signature, wording, context=context, scope=request.scope, related_to=related
    )
    status = "related_pending_generalization" if related else "distinct"
    return signature, request.scope, {"deduplication_status": status, **ids}


def _reuse(
    operation: Operation, known: model.Lesson, wording: dict[str, str], context: str, scope: str
) -> tuple[str, str, Result]:
    """The same lesson. New wording or a wider scope makes a new version; its state stays."""
    scope = "all" if known.scope == "all" or (scope == "all" and known.visible) else "project"
    changes = {
        name: text
        for name, text in wording.items()
        if text and model.normalised(text) != model.normalised(known.wording[name])
    }
    result: Result = {
        "deduplication_status": "exact_reuse",
        "lesson_id": known.lesson_id,
        "lesson_version_id": known.version_id,
    }
    if changes or scope != known.scope:
        result |= operation.add_version(
            known, known.signature, known.wording | changes, context=context, scope=scope
        )
    if not known.visible:
        result["lesson_state"] = known.state
    return known.signature, scope, result


def _related(
    workspace: Workspace, wording: dict[str, str], context: str, embedder: semantic.Model | None
) -> str | None:
    """The representative of a near lesson with the same component, or the same layer and mode."""
    said = " ".join(wording[name] for name in ("title", "rule", "prevention", "component"))
    channels = {"lexical": match.lexical(workspace, f"{said} {context}")}
    if embedder:
        channels["semantic"] = embedder.search(workspace, semantic.passage(wording))
    for found in match.rank(workspace, channels)[:3]:
        same = {
            name: model.normalised(found.lesson.wording[name]) == model.normalised(wording[name])
            for name in ("component", "cause_layer", "failure_mode")
        }
        # Layers and modes are few, so sharing them says little unless the text is near too.
        near = found.relevance >= match.FLOOR
        if same["component"] or (near and same["cause_layer"] and same["failure_mode"]):
            return model.representative(workspace, found.lesson)
    return None
