"""A hook's command: writing it for a runtime's shell, running it as that would, and finding it."""

from __future__ import annotations

import re
import shlex
import sys
from collections.abc import Mapping, Sequence

from failmem._model.runtime import HookShell, Runtime
from failmem._state.files import find_program

HOOK_MARK = " -m failmem hook "


def hook_shell(runtime: Runtime) -> HookShell:
    """What reads the command of a runtime's hook on this machine."""
    return runtime.windows_shell if sys.platform == "win32" else ""


def hook_line(arguments: Sequence[str], shell: HookShell) -> str:
    """A line that runs a program with plain arguments and, given a shell, exits 0 come what may.

    Some runtimes block the agent's command when a hook fails, as it does once failmem is gone.
    """
    program, rest = arguments[0], shlex.join(arguments[1:])
    if shell == "powershell":  # It takes typographic quotes for quotes too.
        return "& '{}' {}; exit 0".format(re.sub("(['‘’‚‛])", r"\1\1", program), rest)
    if shell == "cmd":
        return f'"{program}" {rest} || exit 0'
    return shlex.join(arguments) + ("" if shell == "none" else " || true")


def shell_arguments(line: str, shell: HookShell) -> str | list[str]:
    """What a runtime starts in order to run a line. A text is for the system's own shell."""
    if shell == "powershell":
        return [find_program("pwsh", "powershell"), "-NoProfile", "-Command", line]
    if shell == "none":
        return shlex.split(line)
    if not shell and sys.platform == "win32":
        return [find_program("sh", "bash"), "-c", line]
    return line


def hook_commands(value: object) -> list[str]:
    """The commands of failmem's hooks, at any depth of a piece of settings."""
    match value:
        case str():
            return [value] if HOOK_MARK in value else []
        case {"command": str(program), "args": list(arguments)}:
            return hook_commands(shlex.join([program, *map(str, arguments)]))
    parts = (
        value.values() if isinstance(value, Mapping) else value if isinstance(value, list) else ()
    )
    return [command for part in parts for command in hook_commands(part)]


def is_ours(item: object) -> bool:
    """Whether an item of a list holds failmem's hook or server."""
    return bool(hook_commands(item)) or calls_server(item) or "'-m', 'failmem', 'mcp'" in repr(item)


def calls_server(value: object) -> bool:
    """Whether a piece of settings holds a hook of a fast install."""
    match value:
        case {"server": "failmem", "tool": "hook"}:
            return True
        case {**parts}:
            return any(map(calls_server, parts.values()))
    return isinstance(value, list) and any(map(calls_server, value))
