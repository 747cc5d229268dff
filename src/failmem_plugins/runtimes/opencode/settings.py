"""Where failmem goes in OpenCode: a plugin, the commands that it runs, and the MCP server."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from failmem import Check, Entry, Setup
from failmem_plugins.runtimes import settings as shared


def _folder() -> Path:
    return (
        Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config").absolute() / "opencode"
    )


def present() -> bool:
    return _folder().is_dir() or shutil.which("opencode") is not None


def checks(setup: Setup) -> Iterator[Check]:
    hooks = next(entry.file for entry in entries(setup) if entry.keys[0] == "hooks")
    return shared.ignored("opencode", hooks, "utf-8")


def entries(setup: Setup) -> Iterator[Entry]:
    folder = setup.project / ".opencode" if setup.project else _folder()
    plugin, script = folder / "plugins" / "failmem.js", Path(__file__).with_name("plugin.js")
    yield Entry(file=plugin, keys=("failmem",), value={"text": script.read_text("utf-8")})
    for hook in ("events", "guard") if setup.guard else ("events",):
        value = {"command": setup.hook}
        yield Entry(file=plugin.with_suffix(".json"), keys=("hooks", hook), value=value)
    if setup.server:
        server = {"type": "local", "command": list(setup.server)}
        yield Entry(file=folder / "opencode.json", keys=("mcp", "failmem"), value=server)
