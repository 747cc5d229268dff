"""What the messages of one of gptme's tools mean. No field holds the exit code."""

from __future__ import annotations

import json
import re
from contextlib import suppress

from failmem_plugins.runtimes.payloads import Payload, Result, optional, table, timed_out

_RAN = ("Ran command:", "Ran allowlisted command:")
_TIMEOUT = "Command timed out"
#: The messages that end a shell call, whether or not it has a result.
SHELL_HEADERS = (*_RAN, _TIMEOUT, "Command interrupted", "Command killed", "Promoted to background")

_EDITED = ("Saved to ", "Appended to ", "Patch successfully applied", "Edit successfully applied")
MCP_NOT_CALLED = ("Declined by user", "Operation aborted", "MCP operation interrupted")
_MCP_ERRORS = ("Error executing tool", "Error: ", "MCP error ", "Input validation error")
_EDIT_TOOLS = ("save", "append", "patch", "morph", "hashline_edit")


def command_of(tool_use: Payload) -> str:
    """The `tool` format has the command in `kwargs`, and the `markdown` format in `content`."""
    command = optional(table(tool_use, "kwargs"), "command") or optional(tool_use, "content")
    return (command or "").strip()


def shell_result(message: str, command: str = "") -> Result | None:
    """Exit code and output, or None if the command was skipped, interrupted or goes on."""
    if not message.startswith((*_RAN, _TIMEOUT)):
        return None
    # The header quotes a short command whole, and that can hold a blank line.
    quoted = f"\n```bash\n{command}\n```"
    body = message.replace(quoted, "", 1).partition("\n\n")[2]
    rest, _, last = body.rstrip("\n").rpartition("\n")
    code = re.fullmatch(r"Return code: (-?\d+)", last)
    output = _unfenced(rest if code else body)
    if message.startswith(_TIMEOUT):
        return timed_out(message.partition("(after ")[2].partition(")")[0], output)
    return (int(code[1]) if code else 0), output


def _unfenced(streams: str) -> str:
    """A stream is a fenced block, or bare backticks if it has one line."""
    streams = streams.strip("\n")
    if streams in ("No output", "No output before timeout"):
        return ""
    lines, fenced = [], False
    for line in streams.split("\n"):
        if line in ("```stdout", "```stderr", "```"):
            fenced = line != "```"
        elif fenced:
            lines.append(line)
        elif line:
            lines.append(line[1:-1] if line[0] == line[-1] == "`" else line)
    return "\n".join(lines)


def mcp_arguments(tool_use: Payload) -> Payload:
    """The `markdown` format has them as JSON in `content`."""
    with suppress(ValueError):
        return table({"arguments": json.loads(optional(tool_use, "content") or "")}, "arguments")
    return table(tool_use, "kwargs")


def mcp_error(message: str) -> str | None:
    """gptme drops a result's error flag, so this goes by how it and the SDKs word an error."""
    if message.startswith(_MCP_ERRORS):
        return message.partition("\n\nExpected parameters:")[0]
    return None


def read_files(tool_use: Payload, message: str) -> list[str]:
    """The paths that a call read, as it spells them, given one of its messages."""
    if tool_use.get("tool") != "read" or "```" not in message:
        return []
    listed = [line.strip() for line in (optional(tool_use, "content") or "").splitlines()]
    return _named(tool_use) or [line for line in listed if line and not line.startswith("#")]


def edited_files(tool_use: Payload, message: str) -> list[str]:
    """The paths that a call changed, as it spells them, given one of its messages."""
    tool = tool_use.get("tool")
    if tool == "patch_many" and message.startswith("Applied "):
        return [line.removeprefix("  - ") for line in message.splitlines()[1:]]
    if tool in _EDIT_TOOLS and message.startswith((*_EDITED, "hashline_edit applied")):
        return _named(tool_use)
    return []


def _named(tool_use: Payload) -> list[str]:
    # In the `markdown` format, some tools get their own name as the first word.
    header = " ".join(tool_use.get("args") or ()).removeprefix(f"{tool_use.get('tool')} ")
    path = optional(table(tool_use, "kwargs"), "path") or header
    return [path] if path else []


def without_shell_calls(message: str) -> str:
    """What a message says besides its commands, which are matched when they have run."""
    return re.sub(r"(?m)^@shell\([^)\n]*\): .*$|^```shell\n(?:(?!```).*\n)*+```", "", message)
