"""Putting every case of a suite to a decider, or replaying what one answered."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from failmem import redact
from failmem._state import files
from failmem._state.errorlog import describe
from failmem_plugins.rules.deciding import formats, scoring
from failmem_plugins.rules.deciding.asking import ask
from failmem_plugins.rules.deciding.formats import Invalid, Json
from failmem_plugins.rules.deciding.scoring import Answer, Limits


class Decider(NamedTuple):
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
        files.make_private_folder(decider.records)
    answers = [_answer(question, case, decider) for case in suite["cases"]]
    metrics = scoring.metrics(answers, floor)
    command = decider.command and list(map(redact, decider.command))
    return {
        "schema": "hpp.decision-eval/v1",
        "suite": {name: suite.get(name) for name in ("name", "version", "sha256")},
        "question": {name: question[name] for name in ("id", "kind", "sha256")},
        "decider": {"mode": "command" if command else "replay", "command": command},
        "confidence_floor": floor,
        "cases": [answer.row() for answer in answers],
        "gate": scoring.gate(metrics, limits),
        "metrics": metrics,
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
        return Answer(case["id"], case["expected"], "instrument-failure", error=describe(error))
    outcome, failure = record["outcome"], None
    if outcome["status"] == "instrument-failure":
        outcome["error"] = failure = describe(outcome["error"])
    if kept and not replayed:
        files.write_file(kept, json.dumps(record, indent=2) + "\n")
    said = {name: outcome.get(name) for name in ("status", "value", "confidence", "probabilities")}
    return Answer(case["id"], case["expected"], **said, error=failure)
