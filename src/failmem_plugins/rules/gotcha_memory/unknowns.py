"""The errors that fell into no family, as a suite for a person to label."""

from __future__ import annotations

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from failmem import Workspace
from failmem.kit import clean
from failmem_plugins.rules.gotcha_memory import failures
from failmem_plugins.rules.gotcha_memory.folder import ARCHIVE, FAILURES, ORIGIN, locate

#: `failmem decide` refuses a suite in which an error has one of these shapes.
_LOOKS_SECRET = (
    r"(?i)\[REDACTED:|-----BEGIN [A-Z ]|\bsk-[\w-]{8}|(?<![a-z])"
    r"(?:(?:api|access|secret|private)[_-]?key|(?:client[_-]?)?secret|passw(?:or)?d"
    r"|(?:auth[_-]?)?token)[\"']?\s*[:=]"
)
_CRITERIA = {
    "instrument": "The way of looking produced the failure, so the result cannot be trusted.",
    "lock": "Another process holds the resource, or left its lock behind.",
    "ratelimit": "A service refuses because of a rate, quota or load limit.",
    "transient": "A service is unreachable or failing, and the same command may work later.",
    "state": "What a repository, database or file holds now blocks the command.",
    "config": "A setting, credential or permission is missing or wrong.",
    "dependency": "A program, package or library is missing or has the wrong version.",
    "fatal": "The process crashed, was killed, or ran out of memory or stack.",
}


def suite(workspace: Workspace) -> dict[str, Any]:
    counts = Counter(clean(error).strip() for error in _errors(workspace))
    return {
        "schema": "hpp.decision-suite/v1",
        "name": "gotcha-unknown-relabel",
        "note": "Set each `expected` to an option or to abstain, then run `failmem decide eval`.",
        "confidence_floor": 0.6,
        "question": {
            "id": "gotcha.family",
            "kind": "choice",
            "options": list(_CRITERIA),
            "ladder": False,
            "instructions": "Name the family of this error's cause. Abstain if it does not show.",
            "criteria": _CRITERIA,
        },
        "cases": [
            {
                "id": f"unknown-{hashlib.sha256(state.encode()).hexdigest()[:12]}",
                "stratum": "store-unknown",
                "expected": None,
                "count": count,
                "state": state,
            }
            for state, count in counts.items()
            if state and not re.search(_LOOKS_SECRET, state)
        ],
    }


def _errors(workspace: Workspace) -> Iterator[str]:
    """gotcha-memory's by the family that it gave them, then failmem's own. Each run once."""
    workspace.refresh()
    place = locate(workspace)
    namer, seen = failures.Namer(), set[str]()
    for name in (ARCHIVE, FAILURES):
        if not place or not place.is_readable(name):
            continue
        with open(place.path(name), "rb") as file:
            for failure in filter(None, map(failures.parse, failures.lines(file))):
                id = namer.id(failure)
                if failure.family == "unknown" and not failure.record and id not in seen:
                    seen.add(id)
                    if not workspace.was_erased(id) and not failures.is_ours_too(
                        workspace, failure
                    ):
                        yield failure.error
    for record in workspace.records("failure"):
        own = record.data.get("origin") != ORIGIN and record.data.get("excerpt")
        if own and workspace.diagnosis(record).family == "unknown":
            yield failures.error_of(record)
