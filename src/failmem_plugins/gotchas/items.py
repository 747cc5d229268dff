"""Every gotcha, for `list`, `show` and the report."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from failmem import Item
from failmem_plugins.gotchas import wording
from failmem_plugins.gotchas.knowledge import Gotcha

if TYPE_CHECKING:
    from failmem import Workspace


def items(workspace: Workspace) -> Iterator[Item]:
    db, now = workspace.db, workspace.now()
    # A red test that was seen once or twice is no gotcha, and there are very many of them.
    ids = db.execute(
        "SELECT id FROM gotchas WHERE nature != 'work' OR fixed OR count >= ?"
        " UNION SELECT gotcha FROM gotcha_spread",
        (workspace.settings["gotchas.min_count"],),
    ).fetchall()
    for gotcha in (Gotcha(workspace, id, now) for (id,) in ids):
        if gotcha.exists:
            yield _item(workspace, gotcha)


def _item(workspace: Workspace, gotcha: Gotcha) -> Item:
    cause, edit = gotcha.cause, gotcha.fix
    records = workspace.db.execute(
        "SELECT record, time FROM gotcha_failures WHERE gotcha = ?1"
        " UNION SELECT record, time FROM gotcha_outcomes WHERE gotcha = ?1"
        " UNION SELECT record, time FROM gotcha_sightings WHERE gotcha = ?1"
        "  AND (project = ?2 OR ?3) ORDER BY time, record",
        (gotcha.id, workspace.project.id, gotcha.projects),
    )
    details = {
        "family": cause.family,
        "nature": cause.nature,
        "key_line": cause.key_line,
        "command": cause.command,
        "blamed": cause.part,
        "fix": edit and wording.remedy(edit, cause).replace("`", ""),
        "briefed": gotcha.briefed,
        "projects": gotcha.projects or None,
        "platform": cause.elsewhere or None,
    }
    return Item(
        hint=wording.hint(gotcha),
        state=gotcha.state,
        count=gotcha.count,
        sessions=gotcha.sessions,
        first_seen=gotcha.first or gotcha.last,
        last_seen=gotcha.last,
        records=[id for id, _ in records],
        details={name: value for name, value in details.items() if value is not None},
    )
