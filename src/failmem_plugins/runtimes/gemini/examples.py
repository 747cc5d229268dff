"""The payloads that Gemini CLI sends, less the fields that failmem does not read."""

from __future__ import annotations

from pathlib import Path

from failmem import Event
from failmem_plugins.runtimes.examples import common_fields, session_example
from failmem_plugins.runtimes.gemini.results import SHELL_TOOL
from failmem_plugins.runtimes.payloads import Payload


def example(event: Event, scratch: Path) -> Payload | None:
    if event.agent or event.kind == "resume":
        return None  # a subagent is not told from its parent, and resuming is a new context
    call = {**common_fields(event), "hook_event_name": "AfterTool"}
    if event.kind in ("read", "edited"):
        tool = "read_file" if event.kind == "read" else "replace"
        return call | {"tool_name": tool, "tool_input": {"file_path": event.files[0]}}
    if event.kind not in ("before", "after") or not (run := event.run):
        return session_example(event, "BeforeAgent")
    call |= {"tool_name": SHELL_TOOL, "tool_input": {"command": run.command}}
    if event.kind == "before":
        return call | {"hook_event_name": "BeforeTool"}
    status = f"Exit Code: {run.exit_code}\n" if run.exit_code else ""
    result = f"Output: {run.output or '(empty)'}\n{status}Process Group PGID: 1"
    content = f"<untrusted_context>\n{result}\n</untrusted_context>"
    return call | {"tool_response": {"llmContent": content}}
