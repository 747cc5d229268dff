"""Showing plugins again the events that they saw too early: before an older failure arrived.

In order, such an event might have retired that failure.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from failmem import runs
from failmem.model import Diagnosis, Situation

if TYPE_CHECKING:
    from failmem.records import Record
    from failmem.workspace import Workspace


def overtaken(workspace: Workspace) -> list[str]:
    """The ids of those events, oldest first.

    The index's own order tells, so one `learn` makes up for another that was killed.
    """
    rows = workspace.db.execute(
        "SELECT id FROM (SELECT id, time, min(iif(type = 'failure', time, NULL))"
        "  OVER (ORDER BY rowid DESC) AS oldest_to_come"
        "  FROM records WHERE +type IN ('failure', 'success', 'edit') AND session NOTNULL)"
        " WHERE time > oldest_to_come ORDER BY time, id"
    )
    return [id for (id,) in rows]


def revisit(workspace: Workspace, id: str) -> None:
    record = workspace.get(id)
    if record and record.machine == workspace.machine:
        situation = _situation(workspace, record)
        workspace.plugins.notify("failmem_observe", workspace=workspace, situation=situation)


def _situation(workspace: Workspace, record: Record) -> Situation:
    edited, failed = record.type == "edit", record.type == "failure"
    diagnosis = workspace.diagnosis(record) if failed else Diagnosis(failed=False, family="benign")
    return Situation(
        event="edited" if edited else "after",
        time=record.time,
        session=record.session,
        agent=record.agent,
        runtime=record.runtime,
        run=None if edited else runs.run_of(record),
        diagnosis=None if edited else diagnosis,
        files=tuple(record.data.get("files") or ()),
        record=record,
        live=False,
    )
