"""Rules, which people write, and all that lets gotcha-memory's users keep their files."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from failmem import Setting, hookimpl
from failmem_plugins.rules.gotcha_memory.folder import ORIGIN, locate
from failmem_plugins.rules.gotcha_memory.store import GotchaStore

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

_MATCHED = ("start", "prompt", "before", "after", "recall")


@hookimpl
def failmem_settings() -> Iterable[Setting]:
    return [
        Setting(
            name="gotchas.top",
            default=5,
            project=True,
            help="The most rules an event, and the most lines of `gotchas --preamble`.",
        )
    ]


@hookimpl
def failmem_tables() -> str:
    return """
    CREATE TABLE rules (
        record TEXT PRIMARY KEY, id TEXT, anchor TEXT, time REAL,
        file TEXT, copy TEXT, gone INT, data TEXT);
    CREATE INDEX rules_by_anchor ON rules (anchor);
    CREATE TABLE failed_calls (call TEXT PRIMARY KEY, ours INT, theirs INT) WITHOUT ROWID;
    CREATE INDEX failed_calls_counted_twice ON failed_calls (call) WHERE ours AND theirs
    """


@hookimpl
def failmem_store(request: StoreRequest) -> Store | None:
    if request.role != "source" or not (place := locate(request.workspace)):
        return None
    return GotchaStore(request.workspace, place)


@hookimpl
def failmem_learn(workspace: Workspace, records: Sequence[Record]) -> None:
    for record in records:
        if record.type == "failure" and isinstance(call := record.data.get("call_id"), str):
            theirs = record.data.get("origin") == ORIGIN
            workspace.db.execute(
                "INSERT INTO failed_calls VALUES (?, ?, ?)"
                " ON CONFLICT DO UPDATE"
                " SET ours = ours OR excluded.ours, theirs = theirs OR excluded.theirs",
                (call, not theirs, theirs),
            )
        elif record.type in ("rule", "rule_listing"):
            from failmem_plugins.rules.source import learn

            learn(workspace.db, record)


@hookimpl
def failmem_observe(workspace: Workspace, situation: Situation) -> None:
    record = situation.record
    if situation.live and record and record.type == "failure" and (place := locate(workspace)):
        GotchaStore(workspace, place).append([record])


@hookimpl
def failmem_match(workspace: Workspace, situation: Situation) -> Iterable[Hint]:
    if situation.event in _MATCHED and workspace.db.execute("SELECT 1 FROM rules").fetchone():
        from failmem_plugins.rules.model import may_match

        if situation.event in ("start", "recall") or may_match(workspace, situation):
            from failmem_plugins.rules.match import matching

            yield from matching(workspace, situation)


@hookimpl
def failmem_items(workspace: Workspace) -> Iterable[Item]:
    from failmem_plugins.rules.inspecting import items

    return items(workspace)


@hookimpl
def failmem_checks(workspace: Workspace) -> Iterable[Check]:
    from failmem_plugins.rules.inspecting import checks

    return checks(workspace)


@hookimpl
def failmem_commands() -> Iterable[Command]:
    from failmem_plugins.rules.gotcha_memory import cli

    return [cli.COMMAND]
