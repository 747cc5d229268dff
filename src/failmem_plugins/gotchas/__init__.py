"""Gotchas: failures with a cause outside the work in hand, and what then worked.

    run -> steps -> part -> episode -> remedy -> policy -> advice

Only `lookup` loads for every event. The rest loads when it has found something to do.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from failmem import Setting, hookimpl
from failmem_plugins.gotchas import lookup

if TYPE_CHECKING:
    from failmem import Command, Episode, Hint, Item, Record, Remedy, Situation, Workspace

_LEARNED = ("failure", "episode", "fix", "retirement", "doubt", "sighting")


@hookimpl
def failmem_tables() -> str:
    return lookup.TABLES


@hookimpl
def failmem_settings() -> Iterable[Setting]:
    return [
        Setting(
            name="gotchas.window_hours",
            default=24.0,
            project=True,
            help="The hours within which like failures add up, and for which a passing cause "
            "is remembered.",
        ),
        Setting(
            name="gotchas.min_count",
            default=3,
            minimum=1,
            project=True,
            help="How many like failures in that window make a gotcha, whatever their cause.",
        ),
    ]


@hookimpl
def failmem_learn(workspace: Workspace, records: Sequence[Record]) -> None:
    if ours := [record for record in records if record.type in _LEARNED]:
        from failmem_plugins.gotchas.store import learn

        learn(workspace, ours)


@hookimpl
def failmem_observe(workspace: Workspace, situation: Situation) -> None:
    if situation.record and situation.event in ("after", "edited"):
        touched = lookup.triggered(workspace, situation)
        unmended = lookup.unmended(workspace, situation) if situation.run else []
        if touched or unmended or lookup.is_news(workspace, situation):
            from failmem_plugins.gotchas.episodes import observe

            observe(workspace, situation, touched, unmended)


@hookimpl
def failmem_remedies(episode: Episode) -> Iterable[Remedy]:
    from failmem_plugins.gotchas.remedies import remedies

    return remedies(episode)


@hookimpl
def failmem_match(workspace: Workspace, situation: Situation) -> Iterable[Hint]:
    event, failed = situation.event, bool(situation.diagnosis and situation.diagnosis.failed)
    ids: list[str] = []
    if event == "start":
        ids = lookup.briefable(workspace)
    if event in ("before", "recall") and situation.run and not failed:
        ids = lookup.triggered(workspace, situation)
    if event in ("prompt", "recall") and situation.prompt:
        ids += lookup.named(workspace, situation)
    if not (ids or lookup.is_news(workspace, situation)):
        return ()
    from failmem_plugins.gotchas.advice import hints

    return hints(workspace, situation, ids)


@hookimpl
def failmem_items(workspace: Workspace) -> Iterable[Item]:
    from failmem_plugins.gotchas.items import items

    return items(workspace)


@hookimpl
def failmem_commands() -> Iterable[Command]:
    from failmem_plugins.gotchas import cli, demo

    return [cli.FIX, demo.COMMAND]
