"""Lessons as hints and as items."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from failmem import Budget, Hint
from failmem_plugins.lessons.entries import Entry, entries_on
from failmem_plugins.lessons.locations import runtime_loads
from failmem_plugins.lessons.source import Shelf
from failmem_plugins.lessons.trial import HOLDOUT

if TYPE_CHECKING:
    from failmem import Item, Situation, Workspace
    from failmem_plugins.lessons.match import Signal


def hint_of(workspace: Workspace, entry: Entry, **match: Any) -> Hint:
    lesson, settings = entry.lesson, workspace.settings
    brief = f"{lesson.rule}\n\nRead the whole lesson in {entry.source}".strip()
    return Hint(
        id=entry.id,
        kind="lesson",
        title=lesson.title,
        text=lesson.body or brief,
        brief=brief,
        source=entry.source,
        heading="Relevant lessons",
        document=True,
        budget=Budget(
            hints=settings["lessons.per_event"],
            characters=settings["lessons.characters"],
            per_session=settings["lessons.per_session"],
        ),
        categories=tuple(lesson.categories),
        runtimes=tuple(lesson.runtimes),
        **match,
    )


def matched_hint(
    workspace: Workspace, situation: Situation, entry: Entry, signals: list[Signal]
) -> Hint:
    firm = [signal for signal in signals if not signal.held]
    held = None if firm else signals[0].held
    for slow in (signal for signal in signals if signal.held and signal.kind != "topic"):
        workspace.report(f"lesson {entry.source}", f"the {slow.kind} {slow.value} is {slow.held}")
    if firm and runtime_loads(workspace, situation.runtime, entry.source):
        held = f"native: {situation.runtime} loads this skill itself"
    elif firm and is_held_out(workspace, entry):
        held = HOLDOUT
    matched_by = tuple(f"{s.kind}:{s.value}" if s.value else s.kind for s in firm or signals)
    written = any(signal.kind in ("keyword", "pattern") for signal in firm)
    return hint_of(
        workspace,
        entry,
        why="matched " + ", ".join(label.replace(":", " ", 1) for label in matched_by[:4]),
        score=sum(signal.points for signal in signals),
        matched_by=matched_by,
        held=held,
        guard=written and situation.event == "before" and workspace.settings["guard_curated"],
    )


def is_held_out(workspace: Workspace, entry: Entry) -> bool:
    if not (listed := workspace.settings["lessons.holdout"]):
        return False
    source = entry.source.replace(os.sep, "/").lower()
    paths = (source, source.rpartition(".")[0], f"/{entry.id.lower()}")
    names = (name.replace("\\", "/").lower().removeprefix("./").strip("/") for name in listed)
    return any(
        name == entry.lesson.alias.lower() or any(path.endswith(f"/{name}") for path in paths)
        for name in names
        if name
    )


def state_of(workspace: Workspace, entry: Entry) -> str:
    if entry.hidden_by:
        return "hidden"
    if entry.lesson.state == "active" and is_held_out(workspace, entry):
        return HOLDOUT
    return entry.lesson.state


def items(workspace: Workspace) -> Iterator[Item]:
    from failmem import Item

    for entry in entries_on(Shelf(workspace)):
        if not entry.hidden_by and entry.lesson.state != "inert":
            details: dict[str, list[str]] = {}
            for kind, value, _ in entry.lesson.triggers:
                details.setdefault(f"{kind}s", []).append(value)
            details["session_categories"] = list(entry.lesson.categories)
            details["runtimes"] = list(entry.lesson.runtimes)
            yield Item(
                hint=hint_of(workspace, entry),
                state=state_of(workspace, entry),
                details={name: values for name, values in details.items() if any(values)},
            )
