"""`failmem export`: gotchas as Markdown that a team shares through git alone."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from failmem import hookimpl

if TYPE_CHECKING:
    from failmem import Command, Hint, Situation, Workspace


@hookimpl
def failmem_filter(workspace: Workspace, situation: Situation, hint: Hint) -> str | None:
    root = workspace.project.root
    if situation.event != "start" or not root or not (hint.kind == "gotcha" or hint.same_as):
        return None
    from failmem_plugins.export.block import file_with

    name = file_with(root, situation.runtime, hint)
    return name and f"native: {situation.runtime} reads it in {name}"


@hookimpl
def failmem_commands() -> Iterable[Command]:
    from failmem_plugins.export.cli import COMMAND

    return [COMMAND]
