"""The hooks that plugins implement. docs/plugins/hooks.md states the contract of each."""

# mypy: disable-error-code="empty-body"
from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from pathlib import Path

    from failmem._model.commands import Check, Command
    from failmem._model.hints import Hint, Item, Situation
    from failmem._model.records import Record, Store
    from failmem._model.remedies import Episode, Remedy
    from failmem._model.runs import Diagnosis, Family, Run
    from failmem._model.runtime import Runtime
    from failmem._model.tools import Tool, Tools
    from failmem._model.workspace import Setting, StoreRequest, Workspace

hookspec = pluggy.HookspecMarker("failmem")
hookimpl = pluggy.HookimplMarker("failmem")


@hookspec(firstresult=True)
def failmem_classify(run: Run, families: Sequence[Family], tools: Tools) -> Diagnosis | None:
    """Say what a finished run means, or None to leave it to the next plugin."""


@hookspec
def failmem_families() -> Iterable[Family]:
    """Give rows for the family table."""


@hookspec
def failmem_tools(user_folder: Path) -> Iterable[Tool | Path]:
    """Give knowledge about programs: `Tool` values, or folders of tool files."""


@hookspec
def failmem_remedies(episode: Episode) -> Iterable[Remedy]:
    """Give the remedies that an episode shows."""


@hookspec
def failmem_settings() -> Iterable[Setting]:
    """Declare the settings that this plugin reads from `workspace.settings`."""


@hookspec
def failmem_store(request: StoreRequest) -> Store | None:
    """Give the store that `request` asks for, or None."""


@hookspec
def failmem_tables() -> str:
    """Give the SQL that creates this plugin's tables."""


@hookspec
def failmem_learn(workspace: Workspace, records: Sequence[Record]) -> None:
    """Put new records into this plugin's tables, through `workspace.db`."""


@hookspec
def failmem_refresh(workspace: Workspace) -> None:
    """Follow the users' files that hold records, with `kit.Folder`."""


@hookspec
def failmem_erase(workspace: Workspace, ids: Collection[str]) -> None:
    """Take these records out of the users' files that hold them."""


@hookspec
def failmem_observe(workspace: Workspace, situation: Situation) -> None:
    """See an event after it is stored and before it is matched, and append what follows from it."""


@hookspec
def failmem_match(workspace: Workspace, situation: Situation) -> Iterable[Hint]:
    """Give the hints for a situation."""


@hookspec
def failmem_items(workspace: Workspace) -> Iterable[Item]:
    """Give all that this plugin holds, for `list`, `show` and the report."""


@hookspec(firstresult=True)
def failmem_filter(workspace: Workspace, situation: Situation, hint: Hint) -> str | None:
    """Give a reason to hold a hint back, or None."""


@hookspec(firstresult=True)
def failmem_render(hints: Sequence[Hint]) -> str | None:
    """Give the text for hints that share a heading, or None to leave them to the next plugin."""


@hookspec
def failmem_runtimes(name: str | None) -> Iterable[Runtime]:
    """Give runtime adapters."""


@hookspec
def failmem_commands() -> Iterable[Command]:
    """Give subcommands."""


@hookspec
def failmem_forgotten(workspace: Workspace) -> Iterable[str]:
    """Pass on what `failmem forget` has erased, and give lines for the user."""


@hookspec
def failmem_suggest(workspace: Workspace, prompts: Sequence[Situation]) -> Iterable[Check]:
    """Give what the user might want kept of the prompts that `failmem learn` has read."""


@hookspec
def failmem_checks(workspace: Workspace) -> Iterable[Check]:
    """Give findings for `doctor`."""
