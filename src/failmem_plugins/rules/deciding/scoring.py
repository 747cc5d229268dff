"""From a decider's answers to its metrics, and whether they pass the gate."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from failmem_plugins.rules.deciding.formats import ABSTAIN, Json

_FLOORS = (0.5, 0.6, 0.7, 0.8, 0.9)
_NOT_MEASURED = "not-measured"


class Answer(NamedTuple):
    id: str
    expected: str
    status: str
    value: str | None = None
    confidence: float | None = None
    probabilities: dict[str, float] | None = None
    error: str | None = None

    @property
    def correct(self) -> bool | None:
        if self.status == "instrument-failure":
            return None
        return (self.value or ABSTAIN) == self.expected

    def reaches(self, floor: float) -> bool:
        return self.confidence is not None and self.confidence >= floor

    def row(self) -> Json:
        row = {name: getattr(self, name) for name in (*self._fields[:5], "correct")}
        return row | {"error": self.error} if self.error else row


class Limits(NamedTuple):
    min_selective_accuracy: float
    max_confident_errors: int
    max_failures: int


def metrics(answers: Sequence[Answer], floor: float) -> Json:
    decided = [answer for answer in answers if answer.status == "recommendation"]
    abstained = [answer for answer in answers if answer.status == "abstention"]
    wrong = [answer for answer in decided if not answer.correct]
    curve = [
        {"floor": step, **_selective([a for a in decided if a.reaches(step)], len(answers))}
        for step in _FLOORS
    ]
    return {
        "total": len(answers),
        **_selective(decided, len(answers)),
        "abstained": len(abstained),
        "failed": len(answers) - len(decided) - len(abstained),
        "correct_abstentions": sum(answer.expected == ABSTAIN for answer in abstained),
        "missed_abstentions": sum(answer.expected == ABSTAIN for answer in decided),
        "confident_errors": sum(answer.reaches(floor) for answer in wrong),
        "errors_by_expected": dict(sorted(Counter(answer.expected for answer in wrong).items())),
        "brier": _brier(answers),
        "coverage_curve": curve if any(answer.reaches(0) for answer in decided) else _NOT_MEASURED,
    }


def _selective(decided: Sequence[Answer], total: int) -> Json:
    right = sum(bool(answer.correct) for answer in decided)
    return {
        "decided": len(decided),
        "coverage": len(decided) / total,
        "selective_accuracy": right / len(decided) if decided else None,
    }


def _brier(answers: Sequence[Answer]) -> float | str:
    """The mean, over answers with probabilities, of the squared errors of all options."""
    scores = [
        sum((share - (option == a.expected)) ** 2 for option, share in a.probabilities.items())
        for a in answers
        if a.probabilities and a.expected != ABSTAIN and a.correct is not None
    ]
    return sum(scores) / len(scores) if scores else _NOT_MEASURED


def gate(found: Json, limits: Limits) -> dict[str, Any]:
    reasons = []
    if not found["decided"]:
        reasons.append("nothing was decided")
    elif (accuracy := found["selective_accuracy"]) < limits.min_selective_accuracy:
        reasons.append(f"selective accuracy {accuracy:.4g} < {limits.min_selective_accuracy:g}")
    if (errors := found["confident_errors"]) > limits.max_confident_errors:
        reasons.append(f"confident errors {errors} > {limits.max_confident_errors}")
    if found["failed"] > limits.max_failures:
        reasons.append(f"instrument failures {found['failed']} > {limits.max_failures}")
    reason = "; ".join(reasons) or "all limits hold"
    return {"passed": not reasons, "reason": reason, **limits._asdict()}
