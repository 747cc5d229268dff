"""What each session came to: its counts, and the hints that it was shown or spared."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import attrs

from failmem._model.records import Record, stable_id
from failmem._model.summaries import Outcome, Summary
from failmem._state.tables import closed_until

if TYPE_CHECKING:
    from failmem._model.workspace import Workspace

_COUNTED = ("start", "success", "failure", "edit", "decision")


def open_records(workspace: Workspace, session: str) -> list[Record]:
    """A session's records since its journal was last summarised and deleted."""
    since = closed_until(workspace.db, session)
    return [record for record in workspace.records(session=session) if record.time > since]


def summarise(workspace: Workspace, records: Sequence[Record]) -> Record | None:
    """The `summary` record of one session's records. It replaces earlier ones of its `part`."""
    if not (records := [record for record in records if record.type in _COUNTED]):
        return None
    first, last = records[0], records[-1]
    summary = Summary(first.session or "", first.time, last.time)
    for record in records:
        summary.runtime = record.runtime or summary.runtime
        summary.category = record.data.get("category") or summary.category
        summary.starts += record.type == "start"
        summary.runs += record.type in ("success", "failure")
        summary.failures += record.type == "failure"
        if record.type == "decision":
            _count_decision(summary, record)
    data = attrs.asdict(summary, filter=attrs.filters.exclude("session", "runtime"))
    part = stable_id(first.session, closed_until(workspace.db, first.session))
    made = workspace.record(
        "summary", data | {"part": part}, id=stable_id(part, last.id, len(records)), time=last.time
    )
    return attrs.evolve(made, session=summary.session, runtime=summary.runtime)


def _count_decision(summary: Summary, decision: Record) -> None:
    summary.characters += decision.data.get("characters", 0)
    for hint in decision.data["hints"]:
        outcome = summary.hints.setdefault(hint["id"], Outcome(hint["kind"]))
        outcome.first_matched = outcome.first_matched or decision.time
        if hint["shown"]:
            outcome.shown += 1
            outcome.first_shown = outcome.first_shown or decision.time
        else:
            reason = (hint.get("reason") or "").partition(":")[0]
            outcome.held[reason] = outcome.held.get(reason, 0) + 1


def summaries(workspace: Workspace) -> list[Summary]:
    """One for each session, oldest first: this machine's as they stand, and synced ones."""
    stored = list(workspace.records("summary"))
    unsummarised = workspace.db.execute(
        "SELECT session FROM journals UNION SELECT * FROM ("
        " SELECT session FROM records WHERE type = 'failure' AND session NOTNULL"
        " EXCEPT SELECT session FROM records WHERE type = 'summary')"
    ).fetchall()
    live = (summarise(workspace, open_records(workspace, session)) for (session,) in unsummarised)
    parts = {(r.session, str(r.data.get("part"))): r for r in (*stored, *filter(None, live))}
    return sorted(_merged(parts.values()), key=lambda summary: (summary.started, summary.session))


def _merged(parts: Iterable[Record]) -> Iterable[Summary]:
    import cattrs

    sessions: dict[str, Summary] = {}
    for record in parts:
        fields: dict[str, Any] = {
            **record.data,
            "session": record.session,
            "runtime": record.runtime,
        }
        with suppress(cattrs.BaseValidationError):
            part = cattrs.structure(fields, Summary)
            if (whole := sessions.setdefault(part.session, part)) is not part:
                _add(whole, part)
    return sessions.values()


def _add(whole: Summary, part: Summary) -> None:
    whole.started, whole.until = min(whole.started, part.started), max(whole.until, part.until)
    whole.category = part.category or whole.category
    whole.starts += part.starts
    whole.runs += part.runs
    whole.failures += part.failures
    whole.characters += part.characters
    for hint, later in part.hints.items():
        outcome = whole.hints.setdefault(hint, Outcome(later.kind))
        outcome.shown += later.shown
        outcome.first_shown = outcome.first_shown or later.first_shown
        outcome.first_matched = outcome.first_matched or later.first_matched
        for reason, count in later.held.items():
            outcome.held[reason] = outcome.held.get(reason, 0) + count
