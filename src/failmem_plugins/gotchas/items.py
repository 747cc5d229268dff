"""Every gotcha, for `list`, `show` and the report."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import takewhile
from typing import TYPE_CHECKING

from failmem import Item
from failmem_plugins.gotchas.advice import hint, what_worked
from failmem_plugins.gotchas.gotcha import Evidence, Gotcha
from failmem_plugins.gotchas.store import sighted

if TYPE_CHECKING:
    from failmem import Workspace

_WITHHELD_LIMIT = 3


def items(workspace: Workspace) -> Iterator[Item]:
    now, project = workspace.now(), workspace.project
    told: dict[str, list[str]] = {}
    for record in workspace.records("sighting"):
        if record.project in (project.id, *project.former) and (found := sighted(record)):
            told.setdefault(found.id, []).append(record.id)
    # A red test that was seen once or twice is no gotcha, and there are very many of them.
    ids = workspace.db.execute(
        "SELECT id FROM gotchas WHERE nature != 'work' OR mended OR count >= ?"
        " UNION SELECT gotcha FROM gotcha_spread",
        (workspace.settings["gotchas.min_count"],),
    ).fetchall()
    for gotcha in (Gotcha(workspace, id, now) for (id,) in ids):
        if gotcha.exists:
            yield _item(gotcha, told)


def withheld(gotcha: Gotcha) -> list[Evidence]:
    """The remedies that would have been told if the policy had let them through."""
    return list(takewhile(lambda one: one is not gotcha.best, gotcha.evidence))[:_WITHHELD_LIMIT]


def _item(gotcha: Gotcha, told: Mapping[str, list[str]]) -> Item:
    workspace, found, remedy = gotcha.workspace, gotcha.blame, gotcha.remedy
    ids = workspace.db.execute(
        "SELECT record, time FROM gotcha_failures WHERE gotcha = :id"
        " UNION SELECT record, time FROM gotcha_outcomes WHERE gotcha = :id AND type != 'doubt'"
        " UNION SELECT record, time FROM gotcha_sightings WHERE gotcha = :id"
        "  AND (project = :own OR :shared) ORDER BY time, record",
        {"id": gotcha.id, "own": workspace.project.id, "shared": len(gotcha.sightings)},
    ).fetchall()
    # The index keeps only a project's latest sighting, and `forget` must take the earlier too.
    ids += [(id, 0) for id in told.get(gotcha.id, ()) if id not in dict(ids)]
    part = gotcha.parts[0]
    details = {
        "family": found.family,
        "nature": found.nature,
        "key_line": found.key_line,
        "command": found.command,
        "blamed": part.shown,
        "fix": what_worked(gotcha).replace("`", "") or None,
        "withheld": [f"{one.remedy.text}: {gotcha.objection(one)}" for one in withheld(gotcha)]
        or None,
        "briefed": gotcha.briefed,
        "projects": len(gotcha.sightings) or None,
        "platform": found.elsewhere or None,
    }
    recurred = gotcha.sessions > 1 and found.nature != "work"
    stood = gotcha.state not in ("unconfirmed", "elsewhere") and (recurred or remedy is not None)
    return Item(
        hint=hint(gotcha, advise=True),
        state=gotcha.state,
        count=gotcha.count,
        sessions=gotcha.sessions,
        first_seen=gotcha.first or gotcha.last,
        last_seen=gotcha.last,
        records=[id for id, _ in ids],
        details={name: value for name, value in details.items() if value is not None},
        blamed=part.shown if part.kind not in ("task", "syntax") else "",
        mistake=gotcha.state == "active" or stood,
        everywhere=bool(gotcha.sightings),
    )
