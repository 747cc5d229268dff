"""Questions, decision records and suites, as gotcha-memory's deciders exchange them."""

from __future__ import annotations

import hashlib
import json
import re
from collections import Counter
from pathlib import Path
from typing import Any

from failmem import FailmemError, redact
from failmem.kit import one_line

SUITE = "hpp.decision-suite/v1"
DECISION = "hpp.decision/v1"
ABSTAIN = "abstain"
FILE_LIMIT = 32 * 1024 * 1024
_WITHOUT_CONFIDENCE = ("regex", "lexical", "human", "panel")
_MODELS = ("local-model", "external-model")
_STATUSES = ("recommendation", "abstention", "instrument-failure")
_SECRET_SHAPES = (
    r"(?i)\[REDACTED:|-----BEGIN [A-Z ]|\bsk-[\w-]{8}|(?<![a-z])"
    r"(?:(?:api|access|secret|private)[_-]?key|(?:client[_-]?)?secret|passw(?:or)?d"
    r"|(?:auth[_-]?)?token)[\"']?\s*[:=]"
)

Json = dict[str, Any]


class Invalid(FailmemError):
    """The message names the field."""


def safe_line(message: object) -> str:
    """A message that may quote a decider or a file, as one line without secrets."""
    return one_line(redact(str(message)[:100_000]), 600)


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def canonical(value: object) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)


def is_secret_shaped(text: str) -> bool:
    return bool(re.search(_SECRET_SHAPES, text)) or redact(text) != text


def load(path: Path) -> Any:
    with path.open("rb") as file:
        return decode(file.read(FILE_LIMIT + 1), FILE_LIMIT)


def decode(raw: bytes, limit: int) -> Any:
    def refuse(constant: str) -> None:
        raise ValueError(f"{constant} is no number")

    _need(len(raw) <= limit, f"it is over the limit of {limit >> 20} MiB")
    try:
        return json.loads(raw, parse_constant=refuse)
    except UnicodeDecodeError:
        raise Invalid("not UTF-8 text; save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise Invalid(f"not JSON: {error}") from None


def _need(holds: object, message: str) -> None:
    if not holds:
        raise Invalid(message)


def _object(value: Any, name: str) -> Json:
    _need(isinstance(value, dict), f"{name} must be an object")
    return dict(value)


def _one_of(value: object, options: tuple[str, ...] | list[str], name: str) -> None:
    _need(value in options, f"{name} must be one of: {', '.join(options[:20])}")


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _is_share(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value <= 1


def _is_hash(value: object) -> bool:
    return isinstance(value, str) and bool(re.fullmatch("[0-9a-f]{64}", value))


def question(raw: object) -> Json:
    """Its six keys and their `sha256`."""
    given = _object(raw, "question")
    defaults = {"id": None, "kind": "choice", "options": None, "ladder": False}
    defaults |= {"instructions": None, "criteria": None}
    found: Json = {name: given.get(name, default) for name, default in defaults.items()}
    options = found["options"]
    _need(_is_text(found["id"]), "question.id must be text")
    _one_of(found["kind"], ["choice"], "question.kind")
    listed = isinstance(options, list) and all(map(_is_text, options))
    _need(listed and 2 <= len(options) <= 255, "question.options must list 2 to 255 texts")
    _need(len(set(options)) == len(options), "question.options must be unique")
    _need(ABSTAIN not in options, f"question.options must not hold {ABSTAIN}")
    _need(isinstance(found["ladder"], bool), "question.ladder must be true or false")
    _need(isinstance(found["instructions"], str | None), "question.instructions must be text")
    criteria = {} if found["criteria"] is None else _object(found["criteria"], "question.criteria")
    _need(all(isinstance(text, str) for text in criteria.values()), "a criterion must be text")
    hashed = sha256(canonical(found))
    _need(given.get("sha256") in (None, hashed), "question.sha256 is not this question's hash")
    return found | {"sha256": hashed}


def decision(raw: object) -> Json:
    """A valid record, with its question in full."""
    record = _object(raw, "the record")
    _one_of(record.get("schema"), [DECISION], "schema")
    asked = question(record.get("question"))
    _need(_is_hash(record.get("state_sha256")), "state_sha256 must be 64 hex digits")
    _one_of(record.get("authority"), ["advisory"], "authority")
    _one_of(record.get("direction"), ["informational", "raise-only"], "direction")
    _need(asked["ladder"] or record["direction"] != "raise-only", "raise-only needs a ladder")
    if record.get("declared") is not None:
        _one_of(record["declared"], asked["options"], "declared")
    _one_of(record.get("method"), [*_WITHOUT_CONFIDENCE, "replay", *_MODELS], "method")
    outcome = _outcome(record.get("outcome"), asked["options"])
    _check_method(record, outcome)
    return record | {"question": asked, "outcome": outcome}


def _outcome(raw: object, options: list[str]) -> Json:
    outcome = {"value": None, "confidence": None} | _object(raw, "outcome")
    _one_of(outcome.get("status"), _STATUSES, "outcome.status")
    if outcome["status"] == "recommendation":
        _one_of(outcome["value"], options, "outcome.value")
    else:
        _need(outcome["value"] is None, "outcome.value is only for a recommendation")
    if outcome["status"] == "instrument-failure":
        _need(_is_text(outcome.get("error")), "outcome.error must say what failed")
    confidence = outcome["confidence"]
    _need(confidence is None or _is_share(confidence), "outcome.confidence must be 0 to 1, or null")
    if outcome.get("probabilities") is not None:
        shares = _object(outcome["probabilities"], "outcome.probabilities")
        complete = shares.keys() == set(options) and all(map(_is_share, shares.values()))
        _need(complete, "outcome.probabilities must give every option a number from 0 to 1")
        _need(abs(sum(shares.values()) - 1) <= 0.001 + 1e-9, "outcome.probabilities must sum to 1")
    return outcome


def _check_method(record: Json, outcome: Json) -> None:
    method = record["method"]
    if method in _WITHOUT_CONFIDENCE:
        _need(outcome["confidence"] is None, f"outcome.confidence must be null for {method}")
    if method in _MODELS:
        provider = _object(record.get("provider"), "provider")
        served = provider.get("model_served")
        _need(_is_text(provider.get("id")) and _is_text(served), "provider needs id, model_served")
        moving = re.search("(?i)^~|latest|preview", str(served).strip())
        _need(not moving, "provider.model_served must name one version, not an alias")
    if method == "panel" or (method in _MODELS and outcome["status"] != "instrument-failure"):
        hashed = record.get("raw_response_sha256")
        _need(_is_hash(hashed), f"raw_response_sha256 must be 64 hex digits for {method}")


def effective(record: Json) -> Json:
    """What a valid record's advice comes to. On a ladder it can only raise what was declared."""
    advice, declared = record["outcome"]["value"], record.get("declared")
    rank = record["question"]["options"].index
    if record["direction"] == "informational" or declared is None:
        value, action = (declared, "none") if advice is None else (advice, "advised")
    elif advice is not None and rank(advice) > rank(declared):
        value, action = advice, "raised"
    else:
        value, action = declared, "kept"
    return {"value": value, "declared": declared, "action": action}


def suite(raw: object) -> Json:
    """A valid, labelled suite, with its question in full and its own `sha256`."""
    given = {"confidence_floor": 0.6} | _object(raw, "the suite")
    _one_of(given.get("schema"), [SUITE], "schema")
    asked = question(given.get("question"))
    _need(_is_share(given["confidence_floor"]), "confidence_floor must be from 0 to 1")
    cases: Any = given.get("cases")
    _need(isinstance(cases, list) and cases, "cases must list at least one case")
    cases = [_case(case, number, asked["options"]) for number, case in enumerate(cases, 1)]
    ((commonest, times),) = Counter(case["id"] for case in cases).most_common(1)
    _need(times == 1, f"case {commonest} is a duplicate")
    return given | {"question": asked, "cases": cases, "sha256": sha256(canonical(raw))}


def _case(raw: object, number: int, options: list[str]) -> Json:
    case = _object(raw, f"case {number}")
    _need(_is_text(case.get("id")), f"case {number} needs an id")
    name, label = f"case {case['id']}", case.get("expected")
    _need(_is_text(case.get("state")), f"{name}: state must be text")
    _need(not is_secret_shaped(case["state"]), f"{name}: state looks as if it holds a secret")
    _need(label not in (None, ""), f"{name} is unlabelled: set expected to an option or {ABSTAIN}")
    labels = [*options, ABSTAIN]
    if isinstance(label, str) and label not in labels:  # people type these
        near = [option for option in labels if option.lower() == label.strip().lower()]
        label = near[0] if len(near) == 1 else label
    _one_of(label, labels, f"{name}: expected")
    return case | {"expected": label}
