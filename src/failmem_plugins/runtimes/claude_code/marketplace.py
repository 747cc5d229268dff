"""`doctor`'s findings about failmem's Claude Code plugin, which `install` does not manage."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from failmem import Check, Setup
from failmem._cli.installing import hook_commands
from failmem._cli.installing.checks import guarding, last_fired
from failmem._cli.installing.probe import probe
from failmem._state.workspace import LocalWorkspace
from failmem_plugins.runtimes.adapter import Adapter
from failmem_plugins.runtimes.claude_code import wiring
from failmem_plugins.runtimes.payloads import table
from failmem_plugins.runtimes.wiring import readable

PLUGIN = "failmem@failmem"


def checks(workspace: LocalWorkspace) -> Iterator[Check]:
    project = workspace.project.root or Path.cwd()
    layers = [settings for _, settings in readable(wiring.settings_files(project))]
    enabled = {k: on for layer in layers for k, on in table(layer, "enabledPlugins").items()}
    if not enabled.get(PLUGIN):
        return
    if hook_commands([layer.get("hooks") for layer in layers]):
        message = "the plugin is enabled, and leaves the hooks to `failmem install`"
        yield Check(subject=wiring.NAME, message=message)
        return
    yield Check(subject=wiring.NAME, message="installed as a plugin")
    remedy = "put `failmem` on PATH, or run `failmem install claude-code`"
    for root, command in _hooks():
        places = {"CLAUDE_PLUGIN_ROOT": root, "CLAUDE_CONFIG_DIR": str(wiring.folder())}
        yield from probe(Adapter(wiring.NAME), command, remedy, places)
    yield last_fired(workspace, wiring.NAME)
    yield from wiring.checks(Setup(hook=""))
    if guarding(workspace):
        yield Check(
            subject=wiring.NAME,
            status="fault",
            message="guard mode is on, but the plugin has no hook before commands",
            remedy="failmem install claude-code",
        )


def _hooks() -> Iterator[tuple[str, str]]:
    """The folder of each installed copy, and the command of its hooks."""
    for _, registry in readable([wiring.folder() / "plugins" / "installed_plugins.json"]):
        for copy in table(registry, "plugins").get(PLUGIN, ()):
            root = copy["installPath"]
            for _, settings in readable([Path(root, "hooks", "hooks.json")]):
                for group in table(settings, "hooks").get("SessionStart", ()):
                    yield root, group["hooks"][0]["command"]
