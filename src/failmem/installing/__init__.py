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
