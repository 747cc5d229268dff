"""Lessons as hints and as items."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from failmem.model import Budget, Hint
from failmem_plugins.lessons.folders import folders_of
from failmem_plugins.lessons.shelf import Entry, Shelf

if TYPE_CHECKING:
    from failmem import Item, Workspace

KIND = "lesson"


def hint_of(workspace: Workspace, entry: Entry, **match: Any) -> Hint:
    lesson, settings = entry.lesson, workspace.settings
    brief = f"{lesson.rule}\n\nRead the whole lesson in {entry.source}".strip()
    return Hint(
        id=entry.id,
        kind=KIND,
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
        return "holdout"
    return entry.lesson.state


def items(workspace: Workspace) -> Iterator[Item]:
    from failmem.presenting import Item

    for entry in Shelf(workspace, folders_of(workspace)):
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
