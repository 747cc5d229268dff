"""Keeping the disk bounded: idle journals are summarised into the log, and deleted."""

from __future__ import annotations

import time
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING

import attrs

from failmem._model.records import stable_id
from failmem._state.files import locked
from failmem._state.index import remove
from failmem._state.ledger import cursor_key, read_all
from failmem._state.tables import index_records

if TYPE_CHECKING:
    from failmem._state.workspace import LocalWorkspace

_DAY = 86_400
#: A session spends about this long on it. One journal always goes, so it keeps pace.
_STEP_SECONDS = 0.02


def tidy(workspace: LocalWorkspace, in_use: str | None) -> None:
    if not workspace.ledger.current:
        return
    days = workspace.settings["journal_days"]
    cutoff = workspace.now() - days * _DAY
    query = (
        "SELECT session FROM journals WHERE last < ? AND session IS NOT ? ORDER BY last LIMIT 50"
    )
    idle = workspace.db.execute(query, (cutoff, in_use)).fetchall()
    stop = time.monotonic() + _STEP_SECONDS
    for (session,) in idle:
        _close(workspace, session, cutoff)
        if time.monotonic() > stop:
            break
    if idle:
        _remove_unused_indexes(workspace, days)


def _close(workspace: LocalWorkspace, session: str, cutoff: float) -> None:
    from failmem._state.summaries import open_records, summarise

    ledger = workspace.ledger
    paths = ledger.journal_paths(session)
    with workspace.writing(), ExitStack() as locks:
        for path in paths:  # so that nothing is appended between the last read and the unlink
            locks.enter_context(locked(path.parent))
        journal = [record for path in paths for record in read_all(ledger.file(path))]
        index_records(workspace, workspace.plugins, journal, journal=True)
        row = workspace.db.execute("SELECT last FROM journals WHERE session = ?", (session,))
        if (until := (row.fetchone() or [cutoff])[0]) >= cutoff:
            return
        records = [record for record in open_records(workspace, session) if record.time < cutoff]
        until = max([until, *(record.time for record in records)])
        kept = [summary] if (summary := summarise(workspace, records)) else []
        data = {"until": until, "local": True}
        closed = workspace.record(
            "closed", data, id=stable_id("closed", session, until), time=until
        )
        workspace.append([*kept, attrs.evolve(closed, session=session)])
        for path in paths:
            path.unlink(missing_ok=True)
            key = cursor_key(ledger.file(path))
            workspace.db.execute("DELETE FROM cursors WHERE store = ?", (key,))


def _remove_unused_indexes(workspace: LocalWorkspace, days: int) -> None:
    """Those that an upgrade or a change of plugins left behind."""
    for path in workspace.home.indexes.glob(f"{workspace.project.id}-*.sqlite3"):
        with suppress(OSError):
            if path != workspace.index.path and path.stat().st_mtime < time.time() - days * _DAY:
                remove(path)
