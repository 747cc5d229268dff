"""Records that wait to be stored, because a lock was held or a hook's time ran out.

Each is a file of its own, which needs no lock. The next event or command picks them up.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import cast, get_args

from failmem._model.hints import Situation
from failmem._model.records import Record, stable_id
from failmem._model.runs import Diagnosis, run_of
from failmem._model.workspace import Destination, Workspace
from failmem._state.files import write_file
from failmem._state.plugins import Plugins


def leave(folder: Path, record: Record, to: Destination) -> None:
    write_file(folder / f"{record.time:020.6f}-{stable_id(record.id)}.{to}", record.to_json())


def waiting(folder: Path) -> Iterator[tuple[Path, Record, Destination]]:
    """Each file, with its record and where that belongs, oldest first."""
    for name in sorted(os.listdir(folder)) if os.path.isdir(folder) else ():
        if (to := name.rpartition(".")[2]) in get_args(Destination):
            with suppress(FileNotFoundError, ValueError):  # Another process may have taken it.
                record = Record.from_json((folder / name).read_bytes())
                yield folder / name, record, cast(Destination, to)


def observe_again(workspace: Workspace, plugins: Plugins, record: Record) -> None:
    """Show the plugins a stored run or edit that they missed, or saw too early."""
    if record.type not in ("failure", "success", "edit") or record.machine != workspace.machine:
        return
    edited, failed = record.type == "edit", record.type == "failure"
    diagnosis = workspace.diagnosis(record) if failed else Diagnosis(failed=False, family="benign")
    situation = Situation(
        event="edited" if edited else "after",
        time=record.time,
        session=record.session,
        agent=record.agent,
        runtime=record.runtime,
        run=None if edited else run_of(record),
        diagnosis=None if edited else diagnosis,
        files=tuple(record.data.get("files") or ()),
        record=record,
        live=False,
        origin="transcript",
    )
    plugins.notify("failmem_observe", workspace=workspace, situation=situation)
