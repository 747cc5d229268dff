"""Where failmem goes in Gemini CLI's settings."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from failmem import Check, Entry, Setup
from failmem_plugins.runtimes import settings as shared
from failmem_plugins.runtimes.gemini.results import EDIT_TOOLS, READ_TOOLS, SHELL_TOOL
from failmem_plugins.runtimes.payloads import table

NAME = "gemini"
HOOKS = {
    "SessionStart": None,
    "BeforeAgent": None,
    "AfterTool": shared.any_of(SHELL_TOOL, *READ_TOOLS, *EDIT_TOOLS, "mcp_.*"),
    "SessionEnd": None,
}


def settings_file(project: Path | None = None) -> Path:
    base = project or Path(os.environ.get("GEMINI_CLI_HOME") or Path.home()).absolute()
    return base / ".gemini" / "settings.json"


def present() -> bool:
    return settings_file().parent.is_dir() or shutil.which("gemini") is not None


def entries(setup: Setup, passes_variables: bool = True) -> Iterator[Entry]:
    # In GitHub Actions, Gemini CLI gives its hooks and servers only the variables that they name.
    variables = {f"FAILMEM_PASSED_{name}": f"${{{name}}}" for name in shared.HOOK_VARIABLES}
    env = {"env": variables} if passes_variables else {}
    file = settings_file(setup.project)
    matchers = HOOKS | ({"BeforeTool": SHELL_TOOL} if setup.guard else {})
    handler = {"name": "failmem", "command": setup.hook, "timeout": shared.TIMEOUT_SECONDS * 1000}
    yield from shared.hook_entries(file, matchers, {**handler, **env})
    if setup.server:
        server = {**shared.server_fields(setup.server), **env}
        yield Entry(file=file, keys=("mcpServers", "failmem"), value=server)


def checks(setup: Setup) -> Iterator[Check]:
    files = [settings_file(), settings_file(shared.project_of(setup))]
    yield from shared.second_injectors(NAME, files)
    for file, settings in shared.readable(files):
        switches = table(settings, "hooksConfig")
        if switches.get("enabled") is False or "failmem" in str(switches.get("disabled")):
            remedy = f"switch it on under hooksConfig in {file}"
            yield Check(subject=NAME, status="fault", message="the hook is off", remedy=remedy)
    if setup.project:
        yield Check(
            subject=NAME,
            status="note",
            message="Gemini CLI runs a project's hooks only in a trusted folder",
            remedy="start `gemini` here, and trust the folder if it asks",
        )
