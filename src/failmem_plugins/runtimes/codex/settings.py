"""Where failmem goes in Codex's settings."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from failmem import Check, Entry, Setup
from failmem_plugins.runtimes import settings as shared
from failmem_plugins.runtimes.payloads import Payload, table

NAME = "codex"
#: Codex asks for trust again when an entry changes, so keep these the same across releases.
HOOKS = {
    "SessionStart": None,
    "SubagentStart": None,
    "UserPromptSubmit": None,
    "PostToolUse": shared.any_of("Bash", "apply_patch", "mcp__.*"),
}
_CALL = ("tool_name", "tool_input", "tool_use_id")
#: The events that a fast install sends to the server, and their fields. A hook fails if it names
#: one that its payload lacks, so the server takes a subagent's id from the call itself.
SERVED = {
    "UserPromptSubmit": ("prompt",),
    "PreToolUse": _CALL,
    "PostToolUse": (*_CALL, "tool_response"),
}
_LONGEST_END_SECONDS = 3
#: The folder of the administrator's settings.
MANAGED = Path("/etc/codex")


def folder(project: Path | None = None) -> Path:
    if project:
        return project / ".codex"
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex").absolute()


def present() -> bool:
    return folder().is_dir() or shutil.which("codex") is not None


def entries(setup: Setup) -> Iterator[Entry]:
    file = folder(setup.project) / "hooks.json"
    matchers = HOOKS | ({"PreToolUse": "Bash"} if setup.guard else {})
    handler = {"command": setup.hook, "timeout": shared.TIMEOUT_SECONDS}
    served = SERVED if setup.fast else {}
    commands = {event: matcher for event, matcher in matchers.items() if event not in served}
    yield from shared.hook_entries(file, commands, handler)
    yield from shared.served_entries(file, matchers, served)
    ending = {**handler, "timeout": _LONGEST_END_SECONDS}
    yield from shared.hook_entries(file, {"SessionEnd": None}, ending)
    if setup.server:
        names = [*shared.HOOK_VARIABLES, *setup.variables] if setup.fast else shared.VARIABLES
        server = {**shared.server_fields(setup.server), "env_vars": [*dict.fromkeys(names)]}
        config = folder(setup.project) / "config.toml"
        yield Entry(file=config, keys=("mcp_servers", "failmem"), value=server)


def checks(setup: Setup) -> Iterator[Check]:
    project = shared.project_of(setup)
    yield from shared.second_injectors(NAME, [folder(at) / "hooks.json" for at in (None, project)])
    yield from shared.ignored(NAME, folder(setup.project) / "hooks.json", "utf-8")
    for file, managed in shared.readable([MANAGED / "requirements.toml"]):
        switches = {**managed, "hooks = false": table(managed, "features").get("hooks") is False}
        yield from shared.forbidden(
            NAME, file, switches, "allow_managed_hooks_only", "hooks = false"
        )
    for file, config in shared.readable([folder() / "config.toml"]):
        if table(config, "features").get("hooks") is False:
            remedy = f"remove `hooks = false` under [features] in {file}"
            yield Check(subject=NAME, status="fault", message="hooks are off", remedy=remedy)
        if setup.fast and table(table(config, "mcp_servers"), "failmem").get("enabled") is False:
            message = "the hooks call the MCP server, which is switched off"
            remedy = f"remove `enabled = false` under [mcp_servers.failmem] in {file}"
            yield Check(subject=NAME, status="fault", message=message, remedy=remedy)
        trust = table(table(config, "projects"), str(project)).get("trust_level")
        if setup.project and trust != "trusted":
            yield Check(
                subject=NAME,
                status="note",
                message="Codex reads a project's hooks only if you trust the project",
                remedy="start `codex` here, and trust the folder if it asks",
            )
        if not _trusted(folder(setup.project) / "hooks.json", table(config, "hooks")):
            yield Check(
                subject=NAME,
                status="note",
                message="Codex skips a hook, without a word, until you trust it",
                remedy='start `codex`, and trust failmem\'s hooks under "Hooks need review"',
            )


def _trusted(file: Path, hooks_config: Payload) -> bool:
    """Whether each of our hooks has been trusted. Only Codex can tell if it has changed since."""
    state = table(hooks_config, "state")
    trusted = {key.replace("_", "").lower() for key in state if "trusted_hash" in table(state, key)}
    ours = {
        f"{file}:{event}:{index}:0".replace("_", "").lower()
        for _, settings in shared.readable([file])
        for event, groups in table(settings, "hooks").items()
        for index, group in enumerate(groups if isinstance(groups, list) else ())
        if shared.has_hook(group)
    }
    return bool(ours) and ours <= trusted
