"""Where failmem goes in Copilot CLI's settings."""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from pathlib import Path

from failmem import Check, Entry, Setup
from failmem_plugins.runtimes import settings as shared
from failmem_plugins.runtimes.copilot import results

NAME = "copilot"
#: The last is for MCP tools.
_WATCHED = (*results.FILE_TOOLS, ".+-.+")
#: Each event and its matcher.
HOOKS = {
    "sessionStart": None,
    "subagentStart": None,
    "userPromptSubmitted": None,
    "postToolUse": shared.any_of(
        results.SHELL_TOOL, results.POLL_TOOL, results.PATCH_TOOL, *_WATCHED
    ),
    "postToolUseFailure": shared.any_of(*_WATCHED),
    "preCompact": None,
    "sessionEnd": None,
}


def _hooks_file(project: Path | None) -> Path:
    return (project / ".github" if project else results.home()) / "hooks" / "failmem.json"


def present() -> bool:
    return results.home().is_dir() or shutil.which("copilot") is not None


def entries(setup: Setup) -> Iterator[Entry]:
    # A `preToolUse` hook that fails denies the command, but `setup.hook` always exits 0.
    matchers = HOOKS | ({"preToolUse": shared.any_of(results.SHELL_TOOL)} if setup.guard else {})
    shell = setup.shell or "bash"
    handler = {"type": "command", shell: setup.hook, "timeoutSec": shared.TIMEOUT_SECONDS}
    for event, matcher in matchers.items():
        value = handler | ({"matcher": matcher} if matcher else {})
        yield Entry(file=_hooks_file(setup.project), keys=("hooks", event), value=value)
    if setup.server:
        project = setup.project
        file = project / ".github" / "mcp.json" if project else results.home() / "mcp-config.json"
        server = {"type": "local", **shared.server_fields(setup.server), "tools": ["*"]}
        yield Entry(file=file, keys=("mcpServers", "failmem"), value=server)


def checks(setup: Setup) -> Iterator[Check]:
    folders = (results.home(), shared.project_of(setup) / ".github" / "copilot")
    files = [folder / name for folder in folders for name in ("config.json", "settings.json")]
    for file, settings in shared.readable([*files, _hooks_file(setup.project)]):
        if settings.get("disableAllHooks") is True:
            message, remedy = "the hooks are switched off", f"remove disableAllHooks from {file}"
            yield Check(subject=NAME, status="fault", message=message, remedy=remedy)
    if setup.project:
        yield Check(
            subject=NAME,
            status="note",
            message="Copilot CLI runs a project's hooks only in a trusted folder",
            remedy="start `copilot` here, and trust the folder if it asks",
        )
