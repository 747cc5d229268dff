"""Claude Code's hook payloads as events."""

from __future__ import annotations

import os
from collections.abc import Iterator

from attrs import evolve

from failmem import Event, FailmemError, Run
from failmem_plugins.runtimes import payloads
from failmem_plugins.runtimes.claude_code import results
from failmem_plugins.runtimes.payloads import Payload, optional, table, text

answer = payloads.context_answer

_IGNORED = ("PostToolBatch", "PreCompact", "PostCompact", "Stop", "SubagentStop", "Notification")


def events(payload: Payload) -> Iterator[Event]:
    if "cursor_version" in payload:
        return  # Cursor runs Claude Code's hooks too, with payloads of its own
    name = text(payload, "hook_event_name")
    session = payloads.session_event(payload, os.environ.get("CLAUDE_PROJECT_DIR"))
    if name in ("SessionStart", "SubagentStart"):
        yield session
    elif name == "SessionEnd":
        yield evolve(session, kind="end")
    elif name == "UserPromptSubmit":
        prompt = text(payload, "prompt")
        if results.is_notification(prompt):
            yield from _background_runs(payload, session)
        else:
            yield evolve(session, kind="prompt", prompt=prompt)
    elif name in ("PreToolUse", "PostToolUse", "PostToolUseFailure"):
        yield from _tool_events(payload, evolve(session, call_id=optional(payload, "tool_use_id")))
    elif name not in _IGNORED:
        raise FailmemError(f"Claude Code has no event {name[:40]!r} that failmem knows")


def _tool_events(payload: Payload, call: Event) -> Iterator[Event]:
    name, tool = payload["hook_event_name"], text(payload, "tool_name")
    arguments, cwd = table(payload, "tool_input"), payload["cwd"]
    error = _error(payload) if name == "PostToolUseFailure" else None
    if payload.get("is_interrupt"):
        return
    if name == "PreToolUse":
        if tool == "Bash":
            yield evolve(call, kind="before", run=_run(arguments, cwd))
    elif tool == "Bash":
        response = payload.get("tool_response")
        result = results.hook_finished(response) if error is None else results.hook_failed(error)
        if result:
            started_in = _started_in(payload) if error is None else cwd
            yield evolve(call, kind="after", run=_run(arguments, started_in, *result))
    elif tool.startswith("mcp__"):
        if run := payloads.named_mcp_run(tool, arguments, error):
            yield evolve(call, kind="after", run=run)
    elif error is None and (file := results.file_of(arguments)):
        if tool in results.READ_TOOLS:
            yield evolve(call, kind="read", files=payloads.absolute(cwd, file))
        elif tool in results.EDIT_TOOLS:
            yield evolve(call, kind="edited", files=payloads.absolute(cwd, file))


def _error(payload: Payload) -> str:
    nested = table(payload, "error")
    return optional(nested, "message") or optional(nested, "error") or text(payload, "error")


def _run(arguments: Payload, cwd: str, exit_code: int | None = None, output: str = "") -> Run:
    command, description = text(arguments, "command"), optional(arguments, "description")
    return Run(command, exit_code=exit_code, output=output, cwd=cwd, description=description)


def _started_in(payload: Payload) -> str:
    """After a success, the payload's `cwd` is where the command ended."""
    command = text(table(payload, "tool_input"), "command")
    if "cd " not in command:
        return text(payload, "cwd")
    logged = _logged_call(payload, optional(payload, "tool_use_id") or "")
    return logged[1] if logged else results.folder_before(command, payload["cwd"])


def _background_runs(payload: Payload, session: Event) -> Iterator[Event]:
    """A notification gives a command's description in place of its text, if it has one."""
    for call_id, exit_code, output_file in results.notifications(payload["prompt"]):
        if logged := _logged_call(payload, call_id):
            output = payloads.tail(output_file, payloads.OUTPUT_TAIL).decode(errors="replace")
            run = _run(*logged, exit_code, output)
            yield evolve(session, kind="after", run=run, call_id=call_id)


def _logged_call(payload: Payload, call_id: str) -> tuple[Payload, str] | None:
    """The arguments and folder of a Bash call, from the transcript."""
    for line in payloads.recent_lines(optional(payload, "transcript_path"), call_id):
        content = table(line, "message").get("content")
        for block in content if isinstance(content, list) else ():
            if (
                isinstance(block, dict)
                and block.get("id") == call_id
                and block.get("name") == "Bash"
            ):
                return table(block, "input"), optional(line, "cwd") or payload["cwd"]
    return None
