"""Whether what is in a runtime's settings is whole, current and working."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Literal

import attrs

from failmem._installing import changes
from failmem._installing.hooklines import calls_server, hook_commands
from failmem._installing.probe import try_hook, try_server
from failmem._model.commands import Check
from failmem._model.errors import FailmemError
from failmem._model.runtime import Entry, Runtime, Setup
from failmem._pipeline.payloads import guarding
from failmem._pipeline.unheard import Unheard
from failmem._state.errorlog import describe
from failmem._state.workspace import LocalWorkspace
from failmem.kit.terminal import ago, plural


def own_install(runtime: Runtime, workspace: LocalWorkspace) -> list[Entry]:
    """The entries for this project alone. Some of a project's files can be the user's too."""
    root = workspace.project.root
    if root is None:
        return []
    everywhere = changes.installed(runtime, None)
    return [entry for entry in changes.installed(runtime, root) if entry not in everywhere]


def inspect(runtime: Runtime, workspace: LocalWorkspace, *, spoken_for: bool) -> list[Check]:
    """`doctor`'s findings about a runtime. There are none for one that the user does not have."""
    try:
        if checks := list(_installs(runtime, workspace)):
            return [*checks, last_fired(workspace, runtime.name)]
        if not spoken_for and runtime.present():
            message, remedy = "failmem is not installed in it", f"failmem install {runtime.name}"
            checks.append(_check(runtime, "note", message, remedy))
        if spoken_for or workspace.home.fired(runtime.name).exists():  # it was wired another way
            checks.append(last_fired(workspace, runtime.name))
    except FailmemError as error:
        return [_check(runtime, "fault", str(error), "mend that file, which the runtime reads too")]
    except Exception as error:
        remedy = "update or remove the plugin that gives this adapter"
        return [_check(runtime, "fault", f"its adapter failed: {describe(error)}", remedy)]
    return checks


def last_fired(workspace: LocalWorkspace, runtime: str) -> Check:
    try:
        moment = workspace.home.fired(runtime).stat().st_mtime
    except OSError:
        remedy = "start a new session; one that was open at install may not have the hook"
        return Check(subject=runtime, status="note", message="it has never fired", remedy=remedy)
    return Check(subject=runtime, message=f"last fired {ago(moment, workspace.now())}")


def _check(
    runtime: Runtime, status: Literal["ok", "note", "fault"], message: str, remedy: str = ""
) -> Check:
    return Check(subject=runtime.name, status=status, message=message, remedy=remedy)


def _installs(runtime: Runtime, workspace: LocalWorkspace) -> Iterator[Check]:
    everywhere, here = changes.installed(runtime, None), own_install(runtime, workspace)
    if everywhere:
        yield from _install(runtime, None, everywhere, workspace)
    elif here:
        yield from _install(runtime, workspace.project.root, here, workspace)
    yield from second_install(runtime, workspace)


def second_install(runtime: Runtime, workspace: LocalWorkspace) -> Iterator[Check]:
    if changes.installed(runtime, None) and own_install(runtime, workspace):
        message = "this project has a second install, so events may be counted twice"
        yield _check(runtime, "fault", message, f"failmem uninstall {runtime.name} --project")


def _install(
    runtime: Runtime, project: Path | None, found: list[Entry], workspace: LocalWorkspace
) -> Iterator[Check]:
    guard = guarding(workspace)
    fast = calls_server([entry.value for entry in found])
    remedy = f"failmem install {runtime.name}{' --project' * bool(project)}{' --fast' * fast}"
    scope = "this project" if project else "all your projects"
    yield _check(runtime, "ok", f"installed{' with --fast' * fast} for {scope}, in {found[0].file}")

    full = changes.full_setup(runtime, project, fast)
    commands = list(dict.fromkeys(hook_commands([entry.value for entry in found])))
    bare = attrs.evolve(full, hook=commands[0] if len(commands) == 1 else "", server=None)
    findings = list(_differences(found, runtime.entries, bare, guard))
    if findings and any(runtime.former_entries(bare)):
        former = list(_differences(found, runtime.former_entries, bare, guard))
        if len(former) < len(findings):
            findings = [
                ("note", "an earlier release installed it, and this one sees more"),
                *former,
            ]
    for status, message in findings:
        yield _check(runtime, status, message, remedy)

    # A project's files can come with a clone, so nothing that only they name is run.
    for command in commands:
        if command != full.hook:
            message = f"the hook is not this failmem's: {describe(command)}"
            yield _check(runtime, "fault" if project else "note", message, remedy)
        if command == full.hook or not project:
            yield from try_hook(runtime, command, remedy)
    server = next(filter(None, (_server(entry) for entry in found)), None)
    if server and (server == full.server or not project):
        yield try_server(runtime.name, server, remedy)
    if fast and "--fast" not in (server or ()):
        yield _check(runtime, "fault", "the hooks call an MCP server that is not set up", remedy)
    if fast and (missed := Unheard(workspace.home, runtime.name).missed()):
        message = f"{plural(missed, 'call')} did not reach the server, so the transcript was read"
        yield _check(
            runtime, "note", message, "if this comes again, see with /mcp that failmem is on"
        )
    yield from runtime.checks(attrs.evolve(full, server=server, guard=guard))


def _differences(
    found: list[Entry], entries: Callable[[Setup], Iterable[Entry]], setup: Setup, guard: bool
) -> Iterator[tuple[Literal["note", "fault"], str]]:
    """A test event cannot show these, since the runtime applies the matcher and the timeout."""

    def places(some: Iterable[Entry]) -> set[str]:
        return {".".join(entry.keys) for entry in some}

    wanted = list(entries(attrs.evolve(setup, guard=True)))
    there, needed = places(found), places(entries(attrs.evolve(setup, guard=False)))
    for_guard = places(wanted) - needed
    if missing := needed - there:
        yield "fault", f"missing: {', '.join(sorted(missing))}"
    if guard and for_guard - there:
        yield "fault", "guard mode is on, but there is no hook before commands"
    elif not guard and for_guard & there:
        yield "note", "guard mode is off, so the hook before commands only costs time"
    for entry in wanted if setup.hook else ():
        here = [one.value for one in found if one.keys == entry.keys]
        if len(here) > 1:
            yield "fault", f"{'.'.join(entry.keys)} has failmem twice, so events count twice"
        elif here and not _covers(here[0], entry.value):
            yield "fault", f"changed: {'.'.join(entry.keys)} is not as this release installs it"


def _covers(found: object, wanted: object) -> bool:
    """Whether `found` is `wanted`, but for additions and a longer timeout."""
    if isinstance(found, dict) and isinstance(wanted, dict):
        return all(_covers(found.get(key), value) for key, value in wanted.items())
    if isinstance(found, list) and isinstance(wanted, list):
        return all(any(_covers(one, part) for one in found) for part in wanted)
    if type(found) is int and type(wanted) is int:
        return found >= wanted
    return found == wanted


def _server(entry: Entry) -> tuple[str, ...] | None:
    match entry.value:
        case {"command": str(command), "args": list(arguments)} if "mcp" in arguments:
            return (command, *map(str, arguments))
        case {"command": list(arguments)} if "mcp" in arguments:
            return tuple(map(str, arguments))
    return None
