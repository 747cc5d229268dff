"""Grudges: fixed bugs, which speak up when their files are read or edited."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING

from failmem import hookimpl
from failmem_plugins.grudges import paths

if TYPE_CHECKING:
    from failmem import Check, Command, Hint, Item, Record, Situation, Workspace


@hookimpl
def failmem_tables() -> str:
    return """
    CREATE TABLE grudges (
        record TEXT PRIMARY KEY, id TEXT, time REAL, files TEXT, suffixes TEXT, clues TEXT);
    CREATE INDEX grudges_by_id ON grudges (id);
    CREATE INDEX grudges_with_signatures ON grudges (time) WHERE suffixes NOTNULL;
    CREATE TABLE grudge_sightings (
        session TEXT, file TEXT, id TEXT, time REAL, data TEXT,
        PRIMARY KEY (session, file, id)) WITHOUT ROWID;
    CREATE TABLE grudge_renames (name TEXT PRIMARY KEY, version TEXT, value TEXT)
    """


def _has_any(workspace: Workspace) -> bool:
    return bool(workspace.project.root and workspace.db.execute("SELECT 1 FROM grudges").fetchone())


@hookimpl
def failmem_refresh(workspace: Workspace) -> None:
    books = paths.books(workspace) if workspace.project.root else ()
    if any(map(os.path.isdir, books)) or _has_any(workspace):
        from failmem_plugins.grudges.source import follow

        follow(workspace)


@hookimpl
def failmem_erase(workspace: Workspace, ids: Collection[str]) -> None:
    if _has_any(workspace):
        from failmem_plugins.grudges.source import erase

        erase(workspace, ids)


@hookimpl
def failmem_learn(workspace: Workspace, records: Sequence[Record]) -> None:
    if ours := [record for record in records if record.type in ("grudge", "grudge_sighting")]:
        from failmem_plugins.grudges.store import learn

        learn(workspace, ours)


@hookimpl
def failmem_observe(workspace: Workspace, situation: Situation) -> None:
    if situation.live and situation.event in ("edited", "after") and _has_any(workspace):
        from failmem_plugins.grudges.match import look_for_returns

        look_for_returns(workspace, situation)


@hookimpl
def failmem_match(workspace: Workspace, situation: Situation) -> Iterable[Hint]:
    command = situation.run.command if situation.run else ""
    commits = situation.event == "after" and "git" in command and "commit" in command
    if commits or ((situation.files or command) and _has_any(workspace)):
        from failmem_plugins.grudges.match import matching

        yield from matching(workspace, situation)


@hookimpl
def failmem_items(workspace: Workspace) -> Iterable[Item]:
    from failmem_plugins.grudges.queries import items

    return items(workspace)


@hookimpl
def failmem_checks(workspace: Workspace) -> Iterable[Check]:
    from failmem_plugins.grudges.queries import checks

    return checks(workspace)


@hookimpl
def failmem_commands() -> Iterable[Command]:
    from failmem_plugins.grudges.cli import COMMAND

    return [COMMAND]
