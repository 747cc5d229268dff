"""`failmem mcp`: rules, incidents and grudges as the tools of an MCP server."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from failmem import Command, FailmemError, Workspace, hookimpl

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace


@hookimpl
def failmem_commands() -> Iterable[Command]:
    help = "serve rules, incidents and grudges to an agent, over MCP on stdio"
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
    from failmem.kit.installing import mcp_obstacle

    if obstacle := mcp_obstacle():
        raise FailmemError(f"the server {obstacle}")
    from failmem_plugins.server.protocol import serve

    serve(
        workspace, arguments.runtime, fast=arguments.fast, in_claude_plugin=arguments.claude_plugin
    )
    return 0
