"""Codex's hook payloads as events."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator

from attrs import evolve

from failmem import Event, FailmemError, Run
from failmem_plugins.runtimes import payloads
from failmem_plugins.runtimes.codex import results
from failmem_plugins.runtimes.payloads import Payload, optional, table, text

answer = payloads.context_answer

_IGNORED = ("PreCompact", "PostCompact", "Stop", "SubagentStop", "PermissionRequest")
#: Seconds to wait before each look for a command's line in the transcript.
_PAUSES = (0, 0.01, 0.04, 0.15)
_MOST_MCP_FAILURES = 10


def events(payload: Payload) -> Iterator[Event]:
    name = text(payload, "hook_event_name")
    session = payloads.session_event(payload, _started_in(optional(payload, "transcript_path")))
    if name in ("SessionStart", "SubagentStart"):
        yield session
    elif name == "SessionEnd":
        yield from _failed_mcp_calls(payload, session)
        yield evolve(session, kind="end")
    elif name == "UserPromptSubmit":
        yield evolve(session, kind="prompt", prompt=text(payload, "prompt"))
    elif name in ("PreToolUse", "PostToolUse"):
        yield from _tool_events(payload, evolve(session, call_id=optional(payload, "tool_use_id")))
    elif name not in _IGNORED:
        raise FailmemError(f"Codex has no event {name[:40]!r} that failmem knows")


def _tool_events(payload: Payload, call: Event) -> Iterator[Event]:
    tool, arguments, cwd = text(payload, "tool_name"), table(payload, "tool_input"), payload["cwd"]
    response = optional(payload, "tool_response") or ""
    if payload["hook_event_name"] == "PreToolUse":
        if tool == "Bash":
            yield evolve(call, kind="before", run=Run(text(arguments, "command"), cwd=cwd))
    elif tool == "Bash":
        command = text(arguments, "command")
        item = _logged_item(optional(payload, "transcript_path"), call.call_id)
        # For a command that the model polled, the payload has only the last chunk of output.
        output = optional(item, "aggregated_output") or response
        run = Run(command, exit_code=results.exit_code(item), output=output, cwd=cwd)
        yield evolve(call, kind="after", run=run)
    elif tool == "apply_patch":
        files = results.patched_files(text(arguments, "command"))
        if files and "Success." in response:
            # No call id: a patch sent through the shell has another one in the transcript.
            yield evolve(call, kind="edited", files=payloads.absolute(cwd, *files), call_id=None)
    elif tool.startswith("mcp__"):
        yield from _failed_mcp_calls(payload, call)
        if called := payloads.named_mcp_run(tool, arguments, None):
            yield evolve(call, kind="after", run=called)


def _failed_mcp_calls(payload: Payload, call: Event) -> Iterator[Event]:
    """Codex runs no hook for a failed call, so look back as far as the last one that worked."""
    failed: dict[str | None, Event] = {}
    for line in payloads.recent_lines(optional(payload, "transcript_path"), '"McpToolCall"'):
        item = results.completed_item(line)
        if item.get("status") == "completed" and item.get("id") != call.call_id:
            break
        if (run := results.mcp_run(item)) and run.exit_code:
            call_id, ended = optional(item, "id"), line["payload"].get("completed_at_ms")
            moment = ended / 1000 if isinstance(ended, int) else None
            failed[call_id] = evolve(call, kind="after", run=run, call_id=call_id, time=moment)
        if len(failed) == _MOST_MCP_FAILURES:
            break
    yield from reversed(failed.values())


def _logged_item(transcript: str | None, call_id: str | None) -> Payload:
    """Nothing promises that the line is written before the hook runs, so look a few times."""
    for pause in _PAUSES if call_id and payloads.tail(transcript, 1) else ():
        time.sleep(pause)
        for line in payloads.recent_lines(transcript, call_id or ""):
            if (item := results.completed_item(line)).get("id") == call_id:
                return item
    return {}


def _started_in(transcript: str | None) -> str | None:
    """A payload's `cwd` is that of the call. The session's is in the transcript's first line."""
    if not transcript or not payloads.tail(transcript, 1):
        return None
    try:
        with open(transcript, "rb") as file:
            first = json.loads(file.readline(payloads.TRANSCRIPT_TAIL))
    except (OSError, ValueError):
        return None
    return optional(table(first, "payload"), "cwd") if isinstance(first, dict) else None
