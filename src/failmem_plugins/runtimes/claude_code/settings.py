"""Where failmem goes in Claude Code's settings, and whether it works there or as a plugin."""

from __future__ import annotations

import os
import shlex
import shutil
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from failmem import Check, Entry, Runtime, Setup, Workspace
from failmem.kit import find_checkout
from failmem.kit.installing import try_hook
from failmem_plugins.runtimes import settings as shared
from failmem_plugins.runtimes.claude_code.results import SHELL_TOOLS
from failmem_plugins.runtimes.payloads import table

NAME = "claude-code"
PLUGIN = "failmem@failmem"
#: Each event and its matcher. The Claude Code plugin registers the same.
HOOKS = {
    "SessionStart": None,
    "SubagentStart": None,
    "UserPromptSubmit": None,
    "PostToolBatch": None,
    # A batch does not say that an MCP call failed. This comes first, and a call counts once.
    "PostToolUseFailure": shared.any_of("mcp__.*"),
    "SessionEnd": None,
}
_CALL = ("agent_id", "tool_name", "tool_input", "tool_use_id")
#: The events that a fast install sends to the server, and their fields.
SERVED = {
    "UserPromptSubmit": ("agent_id", "prompt"),
    "PreToolUse": _CALL,
    "PostToolBatch": ("agent_id", "tool_calls"),
    "PostToolUseFailure": (*_CALL, "error", "is_interrupt"),
}
#: What release 0.1 installed, which sees no blocked call and no refused edit.
FORMER_HOOKS = {
    **dict.fromkeys(["SessionStart", "SubagentStart", "UserPromptSubmit", "SessionEnd"]),
    "PostToolUse": "^(Bash|Read|Edit|MultiEdit|Write|NotebookEdit|mcp__.*)$",
    "PostToolUseFailure": "^(Bash|mcp__.*)$",
}
_MANAGED_FOLDERS = {
    "darwin": "/Library/Application Support/ClaudeCode",
    "win32": r"C:\Program Files\ClaudeCode",
}
#: The folder of the administrator's settings.
MANAGED = Path(_MANAGED_FOLDERS.get(sys.platform, "/etc/claude-code"))


def folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude").absolute()


def _state_file() -> Path:
    return (folder() if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()) / ".claude.json"


def _main_checkout(cwd: Path) -> Path:
    """Its local settings and MCP servers apply in its subfolders and worktrees too."""
    if not (checkout := find_checkout(cwd)):
        return cwd
    return checkout.repository.parent if checkout.repository.name == ".git" else checkout.root


def settings_files(project: Path) -> list[Path]:
    """The user's settings, then those that override them in a project."""
    local = (at / ".claude" / "settings.local.json" for at in (project, _main_checkout(project)))
    return [folder() / "settings.json", project / ".claude" / "settings.json", *local]


def present() -> bool:
    return folder().is_dir() or shutil.which("claude") is not None


def entries(setup: Setup, hooks: Mapping[str, str | None] = HOOKS) -> Iterator[Entry]:
    # A project gets its local files, since the interpreter's path is for this machine only.
    file = settings_files(setup.project)[-1] if setup.project else folder() / "settings.json"
    guarded = "Bash" if hooks is FORMER_HOOKS else "|".join(SHELL_TOOLS)
    matchers = {**hooks, **({"PreToolUse": guarded} if setup.guard else {})}
    handler: dict[str, object] = {"command": setup.hook, "timeout": shared.TIMEOUT_SECONDS}
    if setup.shell == "none":
        handler |= shared.server_fields(tuple(shlex.split(setup.hook)))
    served = SERVED if setup.fast else {}
    commands = {event: matcher for event, matcher in matchers.items() if event not in served}
    yield from shared.hook_entries(file, commands, handler)
    yield from shared.served_entries(file, matchers, served)
    if setup.server:
        scope = ("projects", _main_checkout(setup.project).as_posix()) if setup.project else ()
        server = {"type": "stdio", **shared.server_fields(setup.server)}
        yield Entry(file=_state_file(), keys=(*scope, "mcpServers", "failmem"), value=server)


def serves_mcp(cwd: Path) -> bool:
    """Whether `failmem install` has registered the server, so that the plugin's is not needed."""
    for _, state in shared.readable([_state_file()]):
        project = table(table(state, "projects"), _main_checkout(cwd).as_posix())
        return any("failmem" in table(scope, "mcpServers") for scope in (state, project))
    return False


def calls_server(cwd: Path) -> bool:
    """Whether the hooks in force here are those of a fast install."""
    layers = (settings.get("hooks") for _, settings in shared.readable(settings_files(cwd)))
    return any("'server': 'failmem'" in repr(hooks) for hooks in layers)


def checks(setup: Setup) -> Iterator[Check]:
    files = settings_files(shared.project_of(setup))
    yield from shared.second_injectors(NAME, files)
    yield from shared.ignored(NAME, files[-1 if setup.project else 0], "utf-8-sig")
    managed = [MANAGED / "managed-settings.json", *MANAGED.glob("managed-settings.d/*.json")]
    for file, settings in shared.readable(managed):
        yield from shared.forbidden(
            NAME, file, settings, "allowManagedHooksOnly", "disableAllHooks"
        )
    for _, state in shared.readable([_state_file()] if setup.fast else []):
        project = table(
            table(state, "projects"), _main_checkout(shared.project_of(setup)).as_posix()
        )
        if "failmem" in (project.get("disabledMcpServers") or ()):
            message = "the hooks call the MCP server, which is switched off in this project"
            yield Check(subject=NAME, status="fault", message=message, remedy="enable it with /mcp")
    switches = [
        (file, settings["disableAllHooks"])
        for file, settings in shared.readable(files)
        if "disableAllHooks" in settings
    ]
    if switches and switches[-1][1]:
        yield Check(
            subject=NAME,
            status="fault",
            message="all hooks are switched off",
            remedy=f"remove disableAllHooks from {switches[-1][0]}",
        )


def plugin_checks(runtime: Runtime, workspace: Workspace) -> Iterator[Check]:
    """`doctor`'s findings about failmem's Claude Code plugin, which `install` does not manage."""
    project = workspace.project.root or Path.cwd()
    layers = [settings for _, settings in shared.readable(settings_files(project))]
    enabled = {k: on for layer in layers for k, on in table(layer, "enabledPlugins").items()}
    if not enabled.get(PLUGIN):
        return
    if shared.has_hook([layer.get("hooks") for layer in layers]):
        message = "the plugin is enabled, and leaves the hooks to `failmem install`"
        yield Check(subject=NAME, message=message)
        return
    yield Check(subject=NAME, message="installed as a plugin")
    remedy = "put `failmem` on PATH, or run `failmem install claude-code`"
    for root, command in _plugin_hooks():
        places = {"CLAUDE_PLUGIN_ROOT": root, "CLAUDE_CONFIG_DIR": str(folder())}
        yield from try_hook(runtime, ["sh", "-c", command], remedy, places)
    yield from checks(Setup(hook=""))
    if workspace.settings["guard"] or workspace.settings["guard_curated"]:
        yield Check(
            subject=NAME,
            status="fault",
            message="guard mode is on, but the plugin has no hook before commands",
            remedy="failmem install claude-code",
        )


def _plugin_hooks() -> Iterator[tuple[str, str]]:
    """The folder of each installed copy of the plugin, and the command of its hooks."""
    for _, registry in shared.readable([folder() / "plugins" / "installed_plugins.json"]):
        for copy in table(registry, "plugins").get(PLUGIN, ()):
            root = copy["installPath"]
            for _, settings in shared.readable([Path(root, "hooks", "hooks.json")]):
                for group in table(settings, "hooks").get("SessionStart", ()):
                    yield root, group["hooks"][0]["command"]
