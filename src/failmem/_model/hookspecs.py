"""The hooks. Their docstrings are the contract.

Third parties are asked before built-ins, each group in order of name; pluggy's `tryfirst` and
`trylast` move an implementation to either end. One that raises is logged and skipped.
"""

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
    """Say what a finished run means, or None to leave it to the next plugin.

    It is called for successes too. `families` is the whole table, third parties' rows first.
    """


@hookspec
def failmem_families() -> Iterable[Family]:
    """Give rows for the family table. A row with a known name adds patterns to that family."""


@hookspec
def failmem_tools(user_folder: Path) -> Iterable[Tool | Path]:
    """Give knowledge about programs: `Tool` values, or folders of tool files.

    `user_folder` is `tools/` beside the user's settings, which the built-in plugin gives.
    """


@hookspec
def failmem_remedies(episode: Episode) -> Iterable[Remedy]:
    """Give the remedies that an episode shows. Work them out from the episode alone.

    One is told only if what it makes of the failed step passes the policy, as any other must.
    """


@hookspec
def failmem_settings() -> Iterable[Setting]:
    """Declare the settings that this plugin reads from `workspace.settings`."""


@hookspec
def failmem_store(request: StoreRequest) -> Store | None:
    """Give the store that `request` asks for, or None."""


@hookspec
def failmem_tables() -> str:
    """Give the SQL that creates this plugin's tables. When it changes, the index is rebuilt."""


@hookspec
def failmem_learn(workspace: Workspace, records: Sequence[Record]) -> None:
    """Fold new records into this plugin's tables, through `workspace.db`.

    Each record comes once, in any order, inside a transaction: do not commit or append. What is
    learned must depend on the records alone, since the index can be rebuilt at any time.
    Journals are deleted in time: what must last of a success or an edit belongs in the log.
    """


@hookspec
def failmem_refresh(workspace: Workspace) -> None:
    """Follow the users' files that hold records, with `kit.Folder`. Every event calls this."""


@hookspec
def failmem_erase(workspace: Workspace, ids: Collection[str]) -> None:
    """Take these records out of the users' files that hold them. An error stops the erasure."""


@hookspec
def failmem_observe(workspace: Workspace, situation: Situation) -> None:
    """See an event after it is stored and before it is matched, and append what follows from it.

    Events out of past transcripts come here too. A `recall`, a `said`, a `before` and a run that
    is already known do not. After older history has been learned, the runs and edits that follow it
    come again, with `live` false: so derive the ids of what you append.
    """


@hookspec
def failmem_match(workspace: Workspace, situation: Situation) -> Iterable[Hint]:
    """Give the hints for a situation. Append nothing; the core filters, cuts and logs them."""


@hookspec
def failmem_items(workspace: Workspace) -> Iterable[Item]:
    """Give all that this plugin holds, for `list`, `show` and the report."""


@hookspec(firstresult=True)
def failmem_filter(workspace: Workspace, situation: Situation, hint: Hint) -> str | None:
    """Give a reason to hold a hint back, or None. A filter that raises holds it back too.

    Write the reason as a word or two, then any detail after a colon: `category: only for code`.
    """


@hookspec(firstresult=True)
def failmem_render(hints: Sequence[Hint]) -> str | None:
    """Give the text for hints that share a heading, or None to leave them to the next plugin."""


@hookspec
def failmem_runtimes(name: str | None) -> Iterable[Runtime]:
    """Give runtime adapters. Of two with one name, the first is taken.

    `name` is set when only that one is wanted, so that a hook need not import the others.
    """


@hookspec
def failmem_commands() -> Iterable[Command]:
    """Give subcommands. Of two with one name, the first is taken."""


@hookspec
def failmem_forgotten(workspace: Workspace) -> Iterable[str]:
    """`failmem forget` has erased records here. Pass that on, and give lines for the user."""


@hookspec
def failmem_suggest(workspace: Workspace, prompts: Sequence[Situation]) -> Iterable[Check]:
    """`failmem learn` has read these short prompts, oldest first. Store nothing of them.

    Give what the user might want kept, each with the command that keeps it as its `remedy`.
    """


@hookspec
def failmem_checks(workspace: Workspace) -> Iterable[Check]:
    """Give findings for `doctor`."""
