"""What the items in Codex's transcripts mean. Only they say whether a command failed."""

from __future__ import annotations

import re

from failmem import Run
from failmem_plugins.runtimes import payloads
from failmem_plugins.runtimes.payloads import Payload, block_text, optional, table

SHELL_OPTIONS = {"-lc": "", "-c": "", "-Command": "powershell", "/c": "cmd"}
_ESCALATION = r"sandbox_permissions\W{1,9}require_escalated|with_escalated_permissions\W{1,9}true"


def completed_item(line: Payload) -> Payload:
    """The item that a transcript's line reports as done, or an empty one."""
    payload = table(line, "payload")
    return table(payload, "item") if payload.get("type") == "item_completed" else {}


def exit_code(item: Payload) -> int | None:
    code = item.get("exit_code")
    return code if isinstance(code, int) else None


def shell_of(item: Payload) -> str:
    """The `Run.shell` of a command, by the option with which Codex handed it to a shell."""
    match item.get("command"):
        case [_, *_, str(option), _] if option in SHELL_OPTIONS:
            return SHELL_OPTIONS[option]
    return payloads.USUAL_SHELL


def is_escalated(call: Payload) -> bool:
    """Whether the model asked to run a call, or a script of calls, outside the sandbox."""
    asked = optional(call, "arguments") or optional(call, "input") or ""
    return "escalated" in asked and bool(re.search(_ESCALATION, asked))


def mcp_run(item: Payload) -> Run | None:
    """The call that an item reports, or None if it never reached its server."""
    if item.get("type") != "McpToolCall" or not (result := table(item, "result")):
        return None
    server, tool = optional(item, "server") or "", optional(item, "tool") or ""
    error = block_text(result.get("content")) if item.get("status") == "failed" else None
    return payloads.mcp_run(server, tool, table(item, "arguments"), error)
