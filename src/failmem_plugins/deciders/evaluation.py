"""Putting the cases of a suite to a decider, or replaying its answers, and scoring them."""

from __future__ import annotations

import json
import os
import re
import signal
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import attrs

from failmem import redact
from failmem.kit import write_file
from failmem_plugins.deciders import formats
from failmem_plugins.deciders.formats import ABSTAIN, Invalid, Json, decode

OUTPUT_LIMIT = 1024 * 1024


def ask(argv: Sequence[str], question: Json, state: str, timeout: float) -> Any:
    """The JSON that it prints. Raises Invalid for any way in which it fails."""
    # Files and not pipes, so that neither a flood nor a child that it leaves behind holds us up.
    with TemporaryFile() as request, TemporaryFile() as output, TemporaryFile() as errors:
        request.write(json.dumps({"question": question, "state": state}).encode())
        request.seek(0)
        try:
            process = subprocess.Popen(
                argv, stdin=request, stdout=output, stderr=errors, start_new_session=True
            )
        except (OSError, ValueError) as error:
            raise Invalid(f"the decider did not start: {formats.safe_line(error)}") from error
        try:
            status = _wait(process, timeout, (output, errors))
        finally:
            _stop(process)
        if status:
            errors.seek(0)
            said = errors.read(OUTPUT_LIMIT).decode(errors="replace").strip().splitlines()[-1:]
            raise Invalid(": ".join([f"the decider exited with {status}", *said]))
        output.seek(0)
        return decode(output.read(OUTPUT_LIMIT + 1), OUTPUT_LIMIT)


def _wait(process: subprocess.Popen[bytes], timeout: float, outputs: Sequence[IO[bytes]]) -> int:
    deadline = time.monotonic() + timeout
    while (left := deadline - time.monotonic()) > 0:
        with suppress(subprocess.TimeoutExpired):
            return process.wait(min(left, 0.05))
        if any(os.fstat(file.fileno()).st_size > OUTPUT_LIMIT for file in outputs):
            raise Invalid(f"the decider printed over the limit of {OUTPUT_LIMIT >> 20} MiB")
    raise Invalid(f"the decider timed out after {timeout:g} s")


def _stop(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is None:
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


_FLOORS = (0.5, 0.6, 0.7, 0.8, 0.9)
_ROW = ("id", "expected", "status", "value", "confidence", "correct")
_NOT_MEASURED = "not-measured"


@attrs.frozen
class Answer:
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
        row = {name: getattr(self, name) for name in _ROW}
        return row | {"error": self.error} if self.error else row


@attrs.frozen
class Limits:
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
    return {"passed": not reasons, "reason": reason, **attrs.asdict(limits)}


@attrs.frozen
class Decider:
    """Without a `command`, records come from the cases, or else from the folder `records`."""

    command: Sequence[str] | None
    timeout: float
    records: Path | None


def evaluate(suite: Json, decider: Decider, limits: Limits) -> Json:
    """The report. Raises Invalid, before anything runs, if the records could not be kept."""
    question, floor = suite["question"], suite["confidence_floor"]
    if decider.records:
        for case in suite["cases"]:
            if not re.fullmatch(r"\w[\w.-]{0,199}", case["id"]):
                raise Invalid(f"the case id {case['id']!r} cannot be the name of a record's file")
        decider.records.mkdir(mode=0o700, parents=True, exist_ok=True)
    answers = [_answer(question, case, decider) for case in suite["cases"]]
    measured = metrics(answers, floor)
    command = decider.command and list(map(redact, decider.command))
    return {
        "schema": "hpp.decision-eval/v1",
        "suite": {name: suite.get(name) for name in ("name", "version", "sha256")},
        "question": {name: question[name] for name in ("id", "kind", "sha256")},
        "decider": {"mode": "command" if command else "replay", "command": command},
        "confidence_floor": floor,
        "cases": [answer.row() for answer in answers],
        "gate": gate(measured, limits),
        "metrics": measured,
    }


def _answer(question: Json, case: Json, decider: Decider) -> Answer:
    kept = decider.records and decider.records / f"{case['id']}.json"
    raw = case.get("record")
    replayed = not decider.command and raw is None
    try:
        if decider.command:
            raw = ask(decider.command, question, case["state"], decider.timeout)
        elif replayed and not (kept and kept.is_file() and (raw := formats.load(kept))):
            raise Invalid("there is no record to replay; give --decider-command")
        record = formats.decision(raw)
        if record["question"]["sha256"] != question["sha256"]:
            raise Invalid("the record answers another question")
        if record["state_sha256"] != formats.sha256(case["state"]):
            raise Invalid("the record is about another state")
    except Invalid as error:
        return Answer(
            case["id"], case["expected"], "instrument-failure", error=formats.safe_line(error)
        )
    outcome, failure = record["outcome"], None
    if outcome["status"] == "instrument-failure":
        outcome["error"] = failure = formats.safe_line(outcome["error"])
    if kept and not replayed:
        write_file(kept, json.dumps(record, indent=2) + "\n")
    said = {name: outcome.get(name) for name in ("status", "value", "confidence", "probabilities")}
    return Answer(case["id"], case["expected"], **said, error=failure)
