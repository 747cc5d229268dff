"""`failmem plugins`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import Any

from failmem._model.commands import Command
from failmem._state.workspace import LocalWorkspace
from failmem.kit.terminal import Part, print_json, table


def _configure(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print an array")


def list_plugins(arguments: Namespace, workspace: LocalWorkspace) -> int:
    plugins = workspace.plugins
    loaded = set(plugins.loaded)
    rows = [
        {
            "name": entry.name,
            "package": f"{entry.package} {entry.version}".strip(),
            "state": "failed"
            if entry.name in plugins.faults
            else ("loaded" if entry in loaded else "disabled"),
            "hooks": plugins.hooks_of(entry.name),
            "fault": plugins.faults.get(entry.name),
        }
        for entry in plugins.entries
    ]
    if arguments.json:
        print_json(rows)
        return 0
    table(
        ["Plugin", "Package", "Hooks"],
        [(str(row["name"]), str(row["package"]), _outcome(row)) for row in rows],
    )
    return 0


def _outcome(row: dict[str, Any]) -> Part:
    if row["fault"]:
        return f"failed: {row['fault']}", "red"
    if row["state"] == "disabled":
        return "disabled", "dim"
    return ", ".join(hook.removeprefix("failmem_") for hook in row["hooks"])


COMMANDS = [
    Command(
        name="plugins",
        help="list the plugins, in the order that they are asked",
        run=list_plugins,
        configure=_configure,
    )
]
