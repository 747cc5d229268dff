"""What an adapter is told when it is installed, and what it answers. No hook imports this."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs


@attrs.frozen(kw_only=True)
class Setup:
    """How failmem is to be wired into one runtime."""

    #: The shell command for the runtime's hooks. It exits 0 even when failmem is gone.
    hook: str
    #: The arguments that start the MCP server, or None to register none.
    server: tuple[str, ...] | None = None
    #: Whether guard mode is on. Only then is a hook before each command worth its time.
    guard: bool = False
    #: The one project to set up, or None for all of this user's.
    project: Path | None = None


@attrs.frozen(kw_only=True)
class Entry:
    """One object that belongs in a runtime's settings file, which is JSON unless named `.toml`.

    If the last of `keys` is `failmem`, the object is stored under that key. Otherwise it is added
    to the list at `keys`, and is known again by holding `Setup.hook` or `Setup.server`. Every file
    and key that an adapter ever uses must be among its entries when guard and server are both on.
    """

    file: Path
    keys: tuple[str, ...]
    value: Mapping[str, Any]

    @property
    def listed(self) -> bool:
        return self.keys[-1] != "failmem"


HOOK_MARK = " -m failmem hook "


def hook_commands(value: object) -> list[str]:
    """The commands of failmem's hooks, at any depth of a piece of settings."""
    if isinstance(value, str):
        return [value] if HOOK_MARK in value else []
    parts = (
        value.values() if isinstance(value, Mapping) else value if isinstance(value, list) else ()
    )
    return [command for part in parts for command in hook_commands(part)]


def is_ours(item: object) -> bool:
    """Whether an item of a list holds failmem's hook or server."""
    return bool(hook_commands(item)) or "'-m', 'failmem', 'mcp'" in repr(item)
