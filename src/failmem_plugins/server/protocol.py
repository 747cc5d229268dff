"""The tools on the SDK's low-level server, which leaves schemas and checking to us."""

import asyncio
import json
import os
import threading
from pathlib import Path
from typing import Any

from mcp import MCPError, types
from mcp.server import Server
from mcp.server.stdio import stdio_server

from failmem import FailmemError, Memory, Workspace, __version__, redact
from failmem.kit import one_line
from failmem_plugins.incidents.schema import json_schema
from failmem_plugins.runtimes.claude_code import settings as claude_code
from failmem_plugins.server.hooks import Hooks
from failmem_plugins.server.tools import TOOLS, Tool

_INSTRUCTIONS = (
    "This project's memory of failures. When the user corrects a mistake of yours, call "
    "remember_failure once. After you fix a bug that could come back, call record_grudge. "
    "When the user asks you to remember something for later sessions, call add_rule."
)
#: A full `stamp` would also change when an installer only makes another hard link to the file.
_INSTALLED_AT = os.path.getmtime(__file__)
#: How long a call may go on once the client has gone.
_LAST_SECONDS = 3.0


def serve(workspace: Workspace, runtime: str | None, *, fast: bool, in_claude_plugin: bool) -> None:
    """Answer on stdin and stdout until the client closes them."""
    silent = workspace.settings["disable"] or (
        in_claude_plugin and claude_code.serves_mcp(Path.cwd())
    )
    off = {name.lower() for name in workspace.settings["plugins.disable"]}
    tools = [] if silent else [tool for tool in TOOLS if tool.plugin not in off]
    runtime = runtime or os.environ.get("FAILURE_MEMORY_HARNESS")
    by_name = {tool.name: tool for tool in tools}
    hooks = Hooks(runtime) if fast and runtime else None

    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[*map(_described, tools)])

    async def call_tool(_: object, call: types.CallToolRequestParams) -> types.CallToolResult:
        nonlocal hooks
        if call.name == Hooks.TOOL:
            # Claude Code takes up new hooks in a running session, and keeps its old server.
            if not hooks and runtime == claude_code.NAME and claude_code.calls_server(Path.cwd()):
                hooks = Hooks(runtime)
            if hooks:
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
        try:
            async with stdio_server() as (reading, writing):
                await server.run(reading, writing, server.create_initialization_options())
        finally:  # Python would wait for a thread that hangs, and a killed client stops nobody.
            last_resort = threading.Timer(_LAST_SECONDS, os._exit, [0])
            last_resort.daemon = True
            last_resort.start()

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
    started_in: Workspace, tool: Tool, arguments: dict[str, Any], runtime: str | None
) -> types.CallToolResult:
    project = started_in.project
    try:
        # Modules load late, so a call would mix those of two releases.
        if not os.path.exists(__file__) or os.path.getmtime(__file__) != _INSTALLED_AT:
            raise FailmemError(
                "failmem was upgraded or removed since this server started, so nothing was done. "
                "Ask the user to reconnect the server, or to start a new session."
            )
        # Opened for each call, as the folder may since have become a repository or got a remote.
        with Memory(name=None if project.root else project.name) as memory:
            result = tool.run(memory.workspace, arguments, runtime)
    except Exception as error:
        message = str(error)
        if not isinstance(error, FailmemError):
            message = f"{type(error).__name__}: {error}"
            started_in.report(f"mcp {tool.name}", error)
        return types.CallToolResult(
            content=[types.TextContent(text=one_line(redact(message), 600))], is_error=True
        )
    text = types.TextContent(text=json.dumps(result, ensure_ascii=False))
    return types.CallToolResult(content=[text], structured_content=result)
