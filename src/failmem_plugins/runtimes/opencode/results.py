"""What a call of one of OpenCode's tools means. Hooks and transcripts both give its `state`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from attrs import evolve

from failmem import Event, Run
from failmem_plugins.runtimes import payloads
from failmem_plugins.runtimes.payloads import Payload, optional, table, tables, text

#: The name in OpenCode 1, and that in OpenCode 2.
SHELL_TOOLS = ("bash", "shell")
#: Each with its name in a failure, which is the same for all runtimes.
_FILE_TOOLS = {"read": "Read", "edit": "Edit", "multiedit": "Edit", "write": "Write"}
_PATCH_TOOLS = ("apply_patch", "patch")
#: How the error of a call begins that the user or a permission rule stopped.
_NOT_RUN = ("The user ", "Tool execution ", "Permission denied: ")


def planned(state: Payload, directory: str) -> Run:
    """The command of a shell tool's call, without its result."""
    arguments = table(state, "input")
    (cwd,) = payloads.absolute(directory, optional(arguments, "workdir") or ".")
    command, description = text(arguments, "command"), optional(arguments, "description")
    return Run(command, cwd=cwd, description=description, shell=payloads.USUAL_SHELL)


def events(call: Event, tool: str, state: Payload) -> Iterator[Event]:
    """The events of a finished call. `call` has its session, its id and the session's folder."""
    arguments = table(state, "input")
    error = optional(state, "error") or optional(table(state, "error"), "message")
    file = optional(arguments, "filePath") or optional(arguments, "path")
    if error and error.startswith(_NOT_RUN):
        return
    if tool in SHELL_TOOLS:
        if result := _shell_result(state):
            run = evolve(planned(state, call.folder), exit_code=result[0], output=result[1])
            yield evolve(call, kind="after", run=run)
    elif tool in _FILE_TOOLS and file:
        yield payloads.file_event(call, _FILE_TOOLS[tool], file, error)
    elif tool in _PATCH_TOOLS:
        files = payloads.absolute(
            call.folder, *payloads.patched_files(optional(arguments, "patchText") or "")
        )
        if files and not error:
            yield evolve(call, kind="edited", files=files)
    elif tool == "execute":
        yield from _calls_from_code(call, state)
    elif "_" in tool and not tool.startswith("plan_"):
        server, _, name = tool.partition("_")
        if mcp := payloads.mcp_run(server, name, arguments, error):
            yield evolve(call, kind="after", run=mcp)


def _output(state: Payload) -> str:
    """Without what a plugin has added, which in OpenCode 2 is a later part of the content."""
    output = optional(table(state, "metadata"), "output") or payloads.block_text(
        tables(state.get("content"))[:1]
    )
    return "" if output == "(no output)" else output


def _shell_result(state: Payload) -> payloads.Result | None:
    """Exit code and output. None for a command that was denied, was stopped or still runs."""
    metadata, output = table(state, "metadata"), _output(state)
    if type(code := metadata.get("exit")) is int:
        return code, output
    note = (optional(state, "output") or "") + output
    limit = re.search(r"(?:exceeding timeout|exceeded timeout of) (\d+) ms", note)
    if limit and metadata.get("status") != "running":
        return payloads.timed_out(f"{int(limit[1]) / 1000:g}s", output)
    return None


def _calls_from_code(call: Event, state: Payload) -> Iterator[Event]:
    """OpenCode 2 calls MCP tools from code. Only an error that the code did not catch is known."""
    metadata = table(state, "metadata")
    cause = _output(state) if metadata.get("error") else "Error: the call failed"
    for number, inner in enumerate(tables(metadata.get("toolCalls"))):
        server, dot, name = (optional(inner, "tool") or "").partition(".")
        error = cause if inner.get("status") == "error" else None
        if dot and (run := payloads.mcp_run(server, name, table(inner, "input"), error)):
            yield evolve(call, kind="after", run=run, call_id=f"{call.call_id}-{number}")
