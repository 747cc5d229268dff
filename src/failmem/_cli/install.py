"""`failmem install` and `failmem uninstall`."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path

import attrs

from failmem._cli.installs import own_install, second_install
from failmem._installing import changes
from failmem._installing.changes import Change
from failmem._installing.hooklines import hook_commands
from failmem._model.commands import Check, Command
from failmem._model.errors import FailmemError
from failmem._model.runtime import Entry, Runtime
from failmem._pipeline.payloads import guarding
from failmem._state.plugins import adapters, find_runtime
from failmem._state.workspace import LocalWorkspace
from failmem.kit.terminal import plural, say


def _configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "runtime",
        nargs="?",
        type=str.lower,
        metavar="RUNTIME",
        help="claude-code, codex, copilot, gemini, gptme, opencode or a plugin's "
        "(default: all that are found)",
    )
    parser.add_argument("--project", action="store_true", help="for this project only")
    parser.add_argument("--dry-run", action="store_true", help="say what would change, and stop")


def _configure_install(parser: ArgumentParser) -> None:
    _configure(parser)
    server = parser.add_mutually_exclusive_group()
    server.add_argument("--no-mcp", action="store_true", help="leave the MCP server out")
    server.add_argument(
        "--fast", action="store_true", help="answer hooks from the MCP server, with no new process"
    )


def _project(arguments: Namespace, workspace: LocalWorkspace) -> Path | None:
    root = workspace.project.root if arguments.project else None
    if root and root == Path.home().resolve():
        raise FailmemError(f"{root} is your home folder, not a project; leave --project out")
    return root


def _each(runtimes: list[Runtime], action: Callable[[Runtime], object]) -> int:
    """One runtime's broken file does not keep the others from being done."""
    failed = False
    for runtime in runtimes:
        try:
            action(runtime)
        except FailmemError as error:
            say(f"failmem: {error}", stderr=True)
            failed = True
    return int(failed)


def _describe(change: Change) -> None:
    say(f"  {change.file}")
    for verb, entries in (("set", change.added), ("remove", change.removed)):
        if entries:
            say(f"    {verb} ", (", ".join(".".join(entry.keys) for entry in entries), "dim"))
    for command in dict.fromkeys(hook_commands([entry.value for entry in change.added])):
        say("    run ", (command, "dim"))


def _make_so(
    runtime: Runtime, wanted: list[Entry], arguments: Namespace, workspace: LocalWorkspace
) -> None:
    """Leave `wanted` as all that failmem has in a runtime's settings, and say what that took."""
    planned = changes.plan(runtime, _project(arguments, workspace), wanted, workspace.home.data)
    verb = "install" if wanted else "uninstall"
    if not planned:
        outcome = "already installed" if wanted else "not installed"
    elif arguments.dry_run:
        outcome = f"would {verb}"
    else:
        outcome = f"{verb}ed"
        for change in planned:
            changes.apply(change, workspace.home.data)
    say((runtime.name, "bold"), f": {outcome}")
    for change in planned:
        _describe(change)


def _install_one(runtime: Runtime, arguments: Namespace, workspace: LocalWorkspace) -> list[Check]:
    """Install, and give the steps that are left to the user."""
    project = _project(arguments, workspace)
    setup = changes.full_setup(runtime, project, arguments.fast and changes.can_be_fast(runtime))
    if not list(runtime.entries(setup)):
        raise FailmemError(f"{runtime.name} has no installer; make its hooks run: {setup.hook}")
    if project and changes.installed(runtime, None):
        say((runtime.name, "bold"), ": already installed for all your projects")
        return []
    server = None if arguments.no_mcp or changes.mcp_obstacle() else setup.server
    names = {name for one in workspace.settings.declared.values() for name in one.variables}
    setup = attrs.evolve(
        setup, server=server, guard=guarding(workspace), variables=(*sorted(names),)
    )
    _make_so(runtime, list(runtime.entries(setup)), arguments, workspace)
    checks = [*runtime.checks(setup), *second_install(runtime, workspace)]
    left = [check for check in checks if check.status != "ok"]
    for check in left:
        say("  ", ("Left to you: ", "yellow"), check.remedy)
        say("    ", (check.message, "dim"))
    return left


def install(arguments: Namespace, workspace: LocalWorkspace) -> int:
    if arguments.runtime:
        runtimes = [find_runtime(workspace.plugins, arguments.runtime)]
    elif not (
        runtimes := [runtime for runtime in adapters(workspace.plugins) if runtime.present()]
    ):
        names = ", ".join(runtime.name for runtime in adapters(workspace.plugins))
        raise FailmemError(f"found no agent runtime; to set one up anyway, name it: {names}")
    could_be_fast = [runtime.name for runtime in runtimes if changes.can_be_fast(runtime)]
    if arguments.fast and not could_be_fast:
        names = ", ".join(runtime.name for runtime in runtimes)
        raise FailmemError(f"the hooks of {names} cannot call an MCP server; leave --fast out")
    obstacle = changes.mcp_obstacle()
    if arguments.fast and obstacle:
        raise FailmemError(f"--fast uses the MCP server, which {obstacle}")
    left: list[Check] = []
    if status := _each(runtimes, lambda one: left.extend(_install_one(one, arguments, workspace))):
        return status
    say()
    if obstacle and not arguments.no_mcp:
        say("The MCP server, with which an agent records incidents and grudges, is left out. It")
        say(f"{obstacle}, and run this again.")
    if arguments.dry_run:
        say("This was a dry run: nothing was changed.")
        return 0
    here = [one.name for one in runtimes if arguments.project and own_install(one, workspace)]
    if here:
        say("The project's files above are for this machine only: keep them out of git.")
    if changes.is_temporary():
        say(
            f"This failmem runs from a cache, and its hooks stop when that is cleaned: {sys.prefix}"
        )
        say("Install it with `uv tool install` or `pipx install`, and run this again.")
    if left:
        say(f"Still to do: {plural(len(left), 'step')} above, marked `Left to you`.")
    else:
        say("New sessions have a memory now.")
    if arguments.fast:
        say("Restart any open session that has no failmem server, or its hooks will fail.")
    for name in () if arguments.fast or arguments.no_mcp or obstacle else could_be_fast:
        if name in here or not arguments.project:
            command = f"failmem install {name}{' --project' * arguments.project} --fast"
            say(f"To spare each tool call a new process, run `{command}`.")
    say("To start the memory from your past sessions, run `failmem learn`.")
    say("To check that everything works, run `failmem doctor`.")
    return 0


def _uninstall_one(runtime: Runtime, arguments: Namespace, workspace: LocalWorkspace) -> None:
    _make_so(runtime, [], arguments, workspace)
    if not _project(arguments, workspace) and own_install(runtime, workspace):
        remedy = f"failmem uninstall {runtime.name} --project"
        say(f"  This project has an install of its own, which `{remedy}` removes.")


def uninstall(arguments: Namespace, workspace: LocalWorkspace) -> int:
    named = arguments.runtime
    runtimes = [find_runtime(workspace.plugins, named)] if named else adapters(workspace.plugins)
    status = _each(runtimes, lambda runtime: _uninstall_one(runtime, arguments, workspace))
    if workspace.home.projects.exists():
        say(f"\nWhat failmem learned stays in {workspace.home.data}")
    return status


COMMANDS = [
    Command(
        name="install",
        help="add failmem to your agent runtimes",
        run=install,
        configure=_configure_install,
    ),
    Command(
        name="uninstall",
        help="take failmem out of your agent runtimes",
        run=uninstall,
        configure=_configure,
    ),
]
