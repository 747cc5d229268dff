"""Grudges: fixed bugs, which speak up when their files are read or edited."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from failmem import hookimpl

if TYPE_CHECKING:
    from failmem import (
        Check,
        Command,
        Hint,
        Item,
        Record,
        Situation,
        Store,
        StoreRequest,
        Workspace,
    )

_TYPES = ("grudge", "grudge_shelving", "grudge_sighting")


@hookimpl
def failmem_tables() -> str:
    return """
    CREATE TABLE grudges (
        record TEXT PRIMARY KEY, id TEXT, time REAL, shelved INT,
        suffixes TEXT, clues TEXT, data TEXT);
    CREATE INDEX grudges_by_id ON grudges (id);
    CREATE INDEX grudges_with_signatures ON grudges (time) WHERE suffixes NOTNULL;
    CREATE TABLE grudge_anchors (anchor TEXT, id TEXT, PRIMARY KEY (anchor, id)) WITHOUT ROWID;
    CREATE TABLE grudge_names (name TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE grudge_sightings (
        session TEXT, file TEXT, id TEXT, time REAL, data TEXT,
        PRIMARY KEY (session, file, id)) WITHOUT ROWID
    """


@hookimpl
def failmem_store(request: StoreRequest) -> Store | None:
    if request.role != "source" or request.workspace.project.root is None:
        return None
    from failmem_plugins.grudges.source import Grudgebook

    return Grudgebook(request.workspace)


@hookimpl
def failmem_learn(workspace: Workspace, records: Sequence[Record]) -> None:
    if ours := [record for record in records if record.type in _TYPES]:
        from failmem_plugins.grudges.store import learn

        learn(workspace.db, ours)


@hookimpl
def failmem_observe(workspace: Workspace, situation: Situation) -> None:
    if situation.live and situation.event in ("edited", "after"):
        files = _touched(workspace, situation)
        if written := [file for file in files if files[file]]:
            from failmem_plugins.grudges.sightings import look_for_returns

            look_for_returns(workspace, situation, written)


@hookimpl
def failmem_match(workspace: Workspace, situation: Situation) -> Iterable[Hint]:
    command = situation.run.command if situation.run else ""
    if (situation.files or command) and (files := _touched(workspace, situation)):
        from failmem_plugins.grudges.match import about_files

        yield from about_files(workspace, situation, files)
    if situation.event == "after" and "git" in command and "commit" in command:
        from failmem_plugins.grudges.reminder import after_fix_commit

        yield from after_fix_commit(workspace, situation)


@hookimpl
def failmem_items(workspace: Workspace) -> Iterable[Item]:
    from failmem_plugins.grudges.inspecting import items

    return items(workspace)


@hookimpl
def failmem_checks(workspace: Workspace) -> Iterable[Check]:
    from failmem_plugins.grudges.inspecting import checks

    return checks(workspace)


@hookimpl
def failmem_commands() -> Iterable[Command]:
    from failmem_plugins.grudges.cli import COMMAND

    return [COMMAND]


def _touched(workspace: Workspace, situation: Situation) -> dict[str, bool]:
    """The event's files, each with whether it was written. None if no grudge is concerned."""
    root = workspace.project.root
    if root is None or not workspace.db.execute("SELECT 1 FROM grudges LIMIT 1").fetchone():
        return {}
    from failmem_plugins.grudges.screening import may_concern
    from failmem_plugins.grudges.touching import touched

    return touched(workspace, situation) if may_concern(workspace, situation, root) else {}
