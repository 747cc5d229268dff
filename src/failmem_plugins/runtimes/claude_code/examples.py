"""The payloads that Claude Code sends, less the fields that failmem does not read."""

from __future__ import annotations

from pathlib import Path

from failmem import Event
from failmem_plugins.runtimes.examples import call_id, common_fields, session_example
from failmem_plugins.runtimes.payloads import Payload


def example(event: Event, scratch: Path) -> Payload | None:
    call = {**common_fields(event), "hook_event_name": "PostToolUse", "tool_use_id": call_id(event)}
    if event.kind in ("read", "edited"):
        tool = "Read" if event.kind == "read" else "Edit"
        return call | {"tool_name": tool, "tool_input": {"file_path": event.files[0]}}
    if event.kind not in ("before", "after") or not (run := event.run):
        return session_example(event, "UserPromptSubmit")
    call |= {"tool_name": "Bash", "tool_input": {"command": run.command}}
    if event.kind == "before":
        return call | {"hook_event_name": "PreToolUse"}
    if run.exit_code:
        error = f"Exit code {run.exit_code}\n{run.output}"
        return call | {"hook_event_name": "PostToolUseFailure", "error": error}
    return call | {"tool_response": {"stdout": run.output, "stderr": ""}}
