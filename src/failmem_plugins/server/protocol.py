"""The tools on the SDK's low-level server, which leaves schemas and checking to us."""

import asyncio
import json
import os
from collections.abc import Sequence
from contextlib import closing
from typing import Any

from mcp import MCPError, types
from mcp.server import Server
from mcp.server.stdio import stdio_server

from failmem import FailmemError, __version__
from failmem._state.errorlog import describe
from failmem._state.workspace import LocalWorkspace
from failmem.kit import one_line
from failmem_plugins.incidents.schema import json_schema
from failmem_plugins.server.hooks import Hooks
from failmem_plugins.server.tools import Tool

_INSTRUCTIONS = (
    "This project's memory of failures. When the user corrects a mistake of yours, call "
    "remember_failure once. After you fix a bug that could come back, call record_grudge."
)


def serve(
    workspace: LocalWorkspace, tools: Sequence[Tool], runtime: str | None, fast: bool
) -> None:
    """Answer on stdin and stdout until the client closes them."""
    by_name = {tool.name: tool for tool in tools}
    hooks = Hooks(runtime) if fast and runtime else None

    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[*map(_described, tools)])

    async def call_tool(_: object, call: types.CallToolRequestParams) -> types.CallToolResult:
        if hooks and call.name == hooks.TOOL:
            return await hooks.answer(call)
        if (tool := by_name.get(call.name)) is None:
            raise MCPError(types.INVALID_PARAMS, f"no tool is called {one_line(call.name, 80)!r}")
        return await asyncio.to_thread(_call, workspace, tool, call.arguments or {}, runtime)

    server = Server(
        "failmem",
        version=__version__,
        instructions=_INSTRUCTIONS if tools else None,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )

    async def run() -> None:
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    asyncio.run(run())
    if hooks:
        hooks.close()


def _described(tool: Tool) -> types.Tool:
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=json_schema(tool.request),
        annotations=types.ToolAnnotations(
            read_only_hint=tool.read_only,
            destructive_hint=False,
            idempotent_hint=tool.idempotent,
            open_world_hint=False,
        ),
    )


def _call(
    started_in: LocalWorkspace, tool: Tool, arguments: dict[str, Any], runtime: str | None
) -> types.CallToolResult:
    try:
        with closing(_current(started_in)) as workspace:
            result = tool.run(workspace, arguments, runtime)
    except Exception as error:
        if not isinstance(error, FailmemError):
            started_in.report(f"mcp {tool.name}", error)
        return types.CallToolResult(
            content=[types.TextContent(text=describe(error))], is_error=True
        )
    text = types.TextContent(text=json.dumps(result, ensure_ascii=False))
    return types.CallToolResult(content=[text], structured_content=result)


def _current(started_in: LocalWorkspace) -> LocalWorkspace:
    """A workspace for one call. The folder may since have become a repository, or got a remote."""
    if started_in.project.root:
        return started_in.at(os.curdir)
    return LocalWorkspace(started_in.home, started_in.plugins, started_in.project)
