"""Rules, which people write, and all that lets gotcha-memory's users keep their files."""

import os
from collections.abc import Collection, Iterable, Sequence

from failmem import (
    Check,
    Command,
    Hint,
    Item,
    Record,
    Setting,
    Situation,
    Store,
    StoreRequest,
    Workspace,
    hookimpl,
)
from failmem_plugins.rules.gotcha_memory.folder import ORIGIN, Place, locate

_CI = ("CI", "GITHUB_ACTIONS", "GITLAB_CI", "JENKINS_URL", "TEAMCITY_VERSION", "TF_BUILD")
_MATCHED = ("start", "prompt", "before", "after", "recall")


@hookimpl
def failmem_settings() -> Iterable[Setting]:
    return [
        Setting(
            name="gotchas.top",
            default=5,
            project=True,
            help="The most rules an event, and the most lines of `gotchas --preamble`.",
        ),
        Setting(
            name="rules.from_prompts",
            default=False,
            help="Keep a prompt's standing instructions as rules. Unless you set it, it is on "
            "only in a runtime's hooks, outside CI and headless runs.",
        ),
    ]


@hookimpl
def failmem_tables() -> str:
    return """
    CREATE TABLE rules (record TEXT PRIMARY KEY, briefed INT);
    CREATE INDEX briefed_rules ON rules (briefed) WHERE briefed;
    CREATE TABLE failed_calls (call TEXT PRIMARY KEY, ours INT, theirs INT) WITHOUT ROWID;
    CREATE INDEX failed_calls_counted_twice ON failed_calls (call) WHERE ours AND theirs;
    CREATE TABLE gotcha_memory_files (path BLOB PRIMARY KEY, git_index TEXT, tracked INT)
    """


@hookimpl
def failmem_store(request: StoreRequest) -> Store | None:
    if request.role != "source" or not (place := _folder(request.workspace)):
        return None
    from failmem_plugins.rules.gotcha_memory.store import FailureLog

    return FailureLog(request.workspace, place)


@hookimpl
def failmem_refresh(workspace: Workspace) -> None:
    if place := _folder(workspace):
        from failmem_plugins.rules.gotcha_memory.store import follow

        follow(workspace, place)


@hookimpl
def failmem_erase(workspace: Workspace, ids: Collection[str]) -> None:
    if place := _folder(workspace):
        from failmem_plugins.rules.gotcha_memory.store import erase

        erase(workspace, place, ids)


@hookimpl
def failmem_learn(workspace: Workspace, records: Sequence[Record]) -> None:
    for record in records:
        if record.type == "failure" and isinstance(call := record.data.get("call_id"), str):
            theirs = record.data.get("origin") == ORIGIN
            workspace.db.execute(
                "INSERT INTO failed_calls VALUES (?, ?, ?) ON CONFLICT DO UPDATE"
                " SET ours = ours OR excluded.ours, theirs = theirs OR excluded.theirs",
                (call, not theirs, theirs),
            )
        elif record.type == "rule":
            from failmem_plugins.rules.source import learn

            learn(workspace, record)


@hookimpl
def failmem_observe(workspace: Workspace, situation: Situation) -> None:
    record = situation.record
    if situation.live and record and record.type == "failure" and (place := _folder(workspace)):
        from failmem_plugins.rules.gotcha_memory.store import FailureLog

        FailureLog(workspace, place).append([record])
    if situation.live and situation.event == "prompt" and _listens(workspace, situation):
        from failmem_plugins.rules.instructions import find

        if said := find(situation.prompt or ""):
            from failmem_plugins.rules.prompts import hear

            hear(workspace, situation, said)


@hookimpl
def failmem_suggest(workspace: Workspace, prompts: Sequence[Situation]) -> Iterable[Check]:
    from failmem_plugins.rules.prompts import suggestions

    return suggestions(workspace, prompts)


@hookimpl
def failmem_match(workspace: Workspace, situation: Situation) -> Iterable[Hint]:
    if situation.event in _MATCHED and workspace.db.execute("SELECT 1 FROM rules").fetchone():
        from failmem_plugins.rules.match import matching

        yield from matching(workspace, situation)


@hookimpl
def failmem_items(workspace: Workspace) -> Iterable[Item]:
    from failmem_plugins.rules.match import items

    return items(workspace)


@hookimpl
def failmem_checks(workspace: Workspace) -> Iterable[Check]:
    from failmem_plugins.rules.cli import checks

    return checks(workspace)


@hookimpl
def failmem_commands() -> Iterable[Command]:
    from failmem_plugins.rules.cli import COMMANDS

    return COMMANDS


def _listens(workspace: Workspace, situation: Situation) -> bool:
    """Whether rules are taken from this prompt. By default, only where the owner is typing."""
    in_ci = any(os.environ.get(name, "").lower() not in ("", "0", "false") for name in _CI)
    is_typed = situation.origin == "hook" and not situation.unattended and not in_ci
    workspace.settings.suggest("rules.from_prompts", is_typed)
    return not situation.agent and bool(workspace.settings["rules.from_prompts"])


def _folder(workspace: Workspace) -> Place | None:
    """gotcha-memory's folder, if this project has or had one."""
    place = locate(workspace)
    used_before = "SELECT 1 FROM gotcha_memory_files LIMIT 1"
    return (
        place if place and (place.in_use or workspace.db.execute(used_before).fetchone()) else None
    )
