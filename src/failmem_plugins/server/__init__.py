"""`failmem mcp`: incidents and grudges as the tools of an MCP server."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from failmem import FailmemError, hookimpl

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

    from failmem import Command, Workspace


@hookimpl
def failmem_commands() -> Iterable[Command]:
    from failmem import Command

    help = "serve incidents and grudges to an agent, over MCP on stdio"
    return [Command(name="mcp", help=help, run=_run, configure=_configure)]


def _configure(parser: ArgumentParser) -> None:
    parser.add_argument("--stdio", action="store_true", help="the default, and the only transport")
    parser.add_argument("--runtime", metavar="NAME", help="the runtime to label records with")
    parser.add_argument(
        "--fast", action="store_true", help="answer hooks too (`install --fast` sets this up)"
    )
    parser.add_argument(
        "--claude-plugin",
        action="store_true",
        help="offer no tools where `failmem install` has registered the server in Claude Code",
    )


def _run(arguments: Namespace, workspace: Workspace) -> int:
    from pathlib import Path

    from failmem._installing.changes import mcp_obstacle
    from failmem_plugins.runtimes.claude_code.settings import serves_mcp

    if obstacle := mcp_obstacle():
        raise FailmemError(f"the server {obstacle}")

    from failmem_plugins.server.protocol import serve
    from failmem_plugins.server.tools import TOOLS

    silent = workspace.settings["disable"] or (arguments.claude_plugin and serves_mcp(Path.cwd()))
    off = workspace.plugins.disabled
    tools = [] if silent else [tool for tool in TOOLS if tool.plugin not in off]
    serve(
        workspace,
        tools,
        arguments.runtime or os.environ.get("FAILURE_MEMORY_HARNESS"),
        arguments.fast,
    )
    return 0
