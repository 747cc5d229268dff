"""The lines of gotcha-memory's `failures.jsonl`: to and from records, and as a decider's suite."""

from __future__ import annotations

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, BinaryIO

import attrs

from failmem import Record, Run, Workspace
from failmem.kit import clean, cut_middle, failure_data, printable, stable_id
from failmem_plugins.rules.gotcha_memory.folder import ARCHIVE, FAILURES, ORIGIN, locate

LINE_LIMIT = 1024 * 1024
CALL = "tool_use:"
_ERROR_LIMIT = 500
_TASK_LIMIT = 80
#: A later time is in milliseconds, and would keep its failure recent for ever.
_LATEST = 1e11
#: gotcha-memory's families, each with its strategy. It would not know failmem's others.
STRATEGIES = {
    "instrument": "remeasure",
    "lock": "retry",
    "ratelimit": "retry",
    "transient": "retry",
    "state": "rollback_and_retry",
    "config": "escalate",
    "dependency": "recovery_workflow",
    "fatal": "escalate",
}


@attrs.frozen
class Failure:
    task: str
    command: str
    error: str
    family: str
    time: float
    dedupe_key: str
    #: The project and record that failmem copied it from, or nothing.
    project: str
    record: str

    @property
    def call(self) -> str:
        return self.dedupe_key.removeprefix(CALL) if self.dedupe_key.startswith(CALL) else ""


def lines(file: BinaryIO) -> Iterator[bytes]:
    """Each line. One over the limit is given as one that is no JSON."""
    while line := file.readline(LINE_LIMIT):
        rest = line
        while len(rest) == LINE_LIMIT and not rest.endswith(b"\n"):
            line, rest = b"?\n", file.readline(LINE_LIMIT)
        yield line


def parse(line: bytes) -> Failure | None:
    def text(fields: Any, name: str) -> str:
        value = fields.get(name) if isinstance(fields, dict) else None
        return value if isinstance(value, str) else ""

    with suppress(ValueError, TypeError, KeyError, OverflowError, RecursionError):
        fields = json.loads(line.decode("utf-8-sig", "replace"))
        time, context = float(fields["ts"]), fields.get("context")
        task, command = text(fields, "task_key"), text(context, "cmd")
        project, _, record = text(context, "failmem").partition("/")
        if 0 <= time < _LATEST and (task or command).strip():
            error, family = text(fields, "error"), text(fields, "family") or "unknown"
            key = text(fields, "dedupe_key")
            return Failure(task, command or task, error, family, time, key, project, record)
    return None


class Namer:
    """Gives each line a record id that stays when the lines before it are rotated away."""

    def __init__(self, state: Any = None) -> None:
        #: The time of the last line, and how often each line of that time has been seen.
        self.state: tuple[float, dict[str, int]] = state or (0.0, {})

    def id(self, failure: Failure) -> str:
        if failure.record.isascii() and failure.record.isalnum():
            return failure.record
        if failure.dedupe_key:
            return stable_id(ORIGIN, failure.dedupe_key)
        if failure.time != self.state[0]:
            self.state = (failure.time, {})
        seen, content = self.state[1], stable_id(failure.task, failure.error, failure.time)
        seen[content] = seen.get(content, 0) + 1
        return stable_id(ORIGIN, content, seen[content])


def is_ours_too(workspace: Workspace, failure: Failure) -> bool:
    """Whether failmem's own hook saw that run."""
    query = "SELECT 1 FROM failed_calls WHERE call = ? AND ours"
    return bool(workspace.db.execute(query, (printable(failure.call),)).fetchone())


def to_record(workspace: Workspace, failure: Failure, id: str, tracked: bool) -> Record | None:
    """None if failmem would not have called it a failure, such as `grep` finding nothing."""
    status = re.match(r"(?:Error: )?[Ee]xit (?:code )?([1-9]\d{0,2})\b\s*", failure.error)
    run = Run(
        failure.command,
        exit_code=int(status[1]) if status else 1,
        output=failure.error[status.end() if status else 0 :],
        description=None if failure.task == failure.command else failure.task,
    )
    if (data := failure_data(workspace, run)) is None:
        return None
    data["origin"] = ORIGIN
    data |= {"call_id": clean(failure.call)[:200]} if failure.call and not failure.record else {}
    data |= {"tracked": True} if tracked else {}
    return workspace.record("failure", data, id=id, time=failure.time)


def from_record(record: Record) -> dict[str, Any]:
    data = record.data
    family = data["family"] if data["family"] in STRATEGIES else "unknown"
    strategy = STRATEGIES.get(family, "retry")
    line = {
        "task_key": data.get("description") or data["command"][:_TASK_LIMIT],
        "error": error_of(record),
        "family": family,
        "strategy": strategy,
        "terminal": strategy == "escalate",
        "context": {"cmd": data["command"][:200], "failmem": f"{record.project}/{record.id}"},
        "ts": record.time,
    }
    return line | {"dedupe_key": CALL + data["call_id"]} if "call_id" in data else line


def error_of(record: Record) -> str:
    """As much of the output as gotcha-memory keeps, but with the line that states the cause."""
    output, cause = (str(record.data.get(name) or "") for name in ("excerpt", "key_line"))
    if len(output) > _ERROR_LIMIT:
        output = cut_middle(output, _ERROR_LIMIT - 10)
        output = output if cause in output else cause
    return output or f"exit {record.data.get('exit_code')}"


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


def unknown_suite(workspace: Workspace) -> dict[str, Any]:
    """The errors that fell into no family, as a suite for a person to label."""
    counts = Counter(clean(error).strip() for error in _unknown_errors(workspace))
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


def _unknown_errors(workspace: Workspace) -> Iterator[str]:
    """gotcha-memory's by the family that it gave them, then failmem's own. Each run once."""
    workspace.refresh()
    place = locate(workspace)
    namer, seen = Namer(), set[str]()
    for name in (ARCHIVE, FAILURES):
        if not place or not place.is_readable(name):
            continue
        with open(place.path(name), "rb") as file:
            for failure in filter(None, map(parse, lines(file))):
                id = namer.id(failure)
                if failure.family == "unknown" and not failure.record and id not in seen:
                    seen.add(id)
                    if not workspace.was_erased(id) and not is_ours_too(workspace, failure):
                        yield failure.error
    for record in workspace.records("failure"):
        own = record.data.get("origin") != ORIGIN and record.data.get("excerpt")
        if own and workspace.diagnosis(record).family == "unknown":
            yield error_of(record)
