"""The evidence gate: only an evidenced breach of an earlier expectation becomes a lesson."""

from typing import NamedTuple

from failmem_plugins.incidents import requests
from failmem_plugins.incidents.requests import Remember, blanks

STATUSES = {"accept": "recorded", "reject": "not_failure", "defer": "deferred"}

_CORRECTABLE = {
    "invalid_classification": ("classification", requests.CLASSIFICATIONS),
    "cause_layer_invalid": ("cause.layer", requests.LAYERS),
    "failure_mode_invalid": ("cause.failure_mode", requests.FAILURE_MODES),
}


class Verdict(NamedTuple):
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
