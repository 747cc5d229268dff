"""Gathering the subcommands, running one, and turning its errors into one line."""

from __future__ import annotations

import errno
import io
import os
import pkgutil
import sys
from argparse import SUPPRESS, ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Sequence
from contextlib import closing
from importlib import import_module
from itertools import groupby
from pathlib import Path

from failmem import _cli
from failmem._cli.items import add_id, named_item
from failmem._model.commands import Command
from failmem._model.errors import FailmemError
from failmem._pipeline import hook
from failmem._state.errorlog import describe
from failmem._state.home import Home
from failmem._state.plugins import Plugins
from failmem._state.project import current_folder, identify, named
from failmem._state.workspace import LocalWorkspace
from failmem._version import __version__

#: These must work while a setting is wrong: they show the fault, or serve an agent.
_TOLERANT = {"doctor", "hook", "mcp", "plugins", "run", "uninstall"}
#: The groups of `--help`. Any other command is listed after them.
_GROUPS = {
    "everyday commands": "install learn brief list show add fix mute forget doctor",
    "to look closer": "demo recall report plugins",
    "for a team": "export lessons sync",
    "for agents and scripts": "run hook mcp grudge incident",
    "to undo": "unmute uninstall",
}
_HOOK = Command(
    name="hook",
    help="answer a runtime's event on stdin (`install` sets this up)",
    run=lambda arguments, _: hook.main([arguments.runtime]),
    configure=lambda parser: parser.add_argument("runtime", metavar="RUNTIME"),
)


def run(words: Sequence[str]) -> int:
    _prepare_streams()
    try:
        status = _run(words)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python complains again as it exits
        return 141
    except Exception as error:
        if os.environ.get("FAILMEM_TRACEBACK"):
            raise
        print(f"failmem: {describe(error)}{_why_unwritable(error)}", file=sys.stderr)
        return 1
    return status


def _why_unwritable(error: Exception) -> str:
    if isinstance(error, OSError) and error.errno in (errno.EROFS, errno.EACCES, errno.EPERM):
        home, path = Home(), Path(str(error.filename))
        if any(path.is_relative_to(f) or f.is_relative_to(path) for f in (home.data, home.cache)):
            return ". The memory cannot be changed from here; in a sandbox, run this outside it"
    return ""


def _prepare_streams() -> None:
    # A stream that the caller closed would be the next file opened, such as a log.
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)
    sys.stdout, sys.stderr = sys.stdout or io.StringIO(), sys.stderr or io.StringIO()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")


def _run(words: Sequence[str]) -> int:
    home = Home()
    plugins = Plugins(home, cache=True)
    commands = _commands(plugins)
    parser = _parser(commands, plugins)
    arguments = parser.parse_args(words)
    if arguments.failmem_command is None:
        parser.print_help()
        return 0
    with closing(_workspace(home, plugins, arguments)) as workspace:
        if workspace.settings.problems and arguments.failmem_command not in _TOLERANT:
            raise FailmemError(workspace.settings.problems[0])
        command = commands[arguments.failmem_command]
        if not command.item or arguments.id is None:
            return command.run(arguments, workspace)
        with named_item(arguments, workspace) as (holder, arguments.item):
            return command.run(arguments, holder)


def _workspace(home: Home, plugins: Plugins, arguments: Namespace) -> LocalWorkspace:
    if arguments.failmem_folder:
        os.chdir(os.path.expanduser(arguments.failmem_folder))
    name = arguments.failmem_memory
    project = named(home, name) if name else identify(home, current_folder())
    return LocalWorkspace(home, plugins, project)


def _commands(plugins: Plugins) -> dict[str, Command]:
    modules = (
        import_module(f"{_cli.__name__}.{m.name}") for m in pkgutil.iter_modules(_cli.__path__)
    )
    own = [command for module in modules for command in getattr(module, "COMMANDS", ())]
    found: dict[str, Command] = {}
    for command in (_HOOK, *plugins.collect("failmem_commands", Command), *own):
        found.setdefault(command.name, command)
    first = " ".join(_GROUPS.values()).split()
    return {name: found[name] for name in (*first, *sorted(found)) if name in found}


def _overview(commands: dict[str, Command]) -> str:
    """The commands in their groups, which argparse would list as one."""
    titles = {name: title for title, names in _GROUPS.items() for name in names.split()}
    lines = ["Failure memory for coding agents: make a mistake once."]
    for title, names in groupby(commands, key=lambda name: titles.get(name, "more commands")):
        lines += ["", f"{title}:", *(f"  {name:<10} {commands[name].help}" for name in names)]
    return "\n".join(lines)


def _parser(commands: dict[str, Command], plugins: Plugins) -> ArgumentParser:
    parser = ArgumentParser(
        prog="failmem",
        usage="%(prog)s [-h] [--version] [-C DIR] [--memory NAME] COMMAND ...",
        description=_overview(commands),
        formatter_class=RawDescriptionHelpFormatter,
        epilog="New here? Run `failmem demo`, then `failmem install`.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"failmem {__version__}")
    parser.add_argument("-C", dest="failmem_folder", metavar="DIR", help="run as if started in DIR")
    parser.add_argument(
        "--memory",
        dest="failmem_memory",
        metavar="NAME",
        help="use a named memory, not a project's",
    )
    choices = parser.add_subparsers(
        dest="failmem_command", metavar="COMMAND", prog="failmem", help=SUPPRESS
    )
    for name, command in commands.items():
        # Without abbreviations, since a later flag could make one ambiguous.
        sub = choices.add_parser(name, description=command.help, allow_abbrev=False)
        if command.item:
            add_id(sub, required=command.item == "required")
        try:
            if command.configure:
                command.configure(sub)
        except Exception as error:
            plugins.fault(f"of command {name}", "configure", error)
    return parser
