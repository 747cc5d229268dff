"""Claude Code, whose hooks are commands that take a payload and give an answer, both in JSON."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from attrs import evolve

from failmem import Advice, Check, Entry, Event, FailmemError, Run, Runtime, Setup
from failmem_plugins.runtimes import payloads
from failmem_plugins.runtimes.claude_code import results
from failmem_plugins.runtimes.payloads import Payload, optional, table, text

_IGNORED = ("PostToolBatch", "PreCompact", "PostCompact", "Stop", "SubagentStop", "Notification")


class ClaudeCode(Runtime):
    name = "claude-code"

    def events(self, payload: Payload) -> Iterator[Event]:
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
            yield from _tool_events(
                payload, evolve(session, call_id=optional(payload, "tool_use_id"))
            )
        elif name not in _IGNORED:
            raise FailmemError(f"Claude Code has no event {name[:40]!r} that failmem knows")

    def answer(self, payload: Payload, advice: Advice) -> Payload | None:
        return payloads.context_answer(payload, advice)

    def example(self, event: Event, scratch: Path) -> Payload | None:
        call = {
            **payloads.common_fields(event),
            "hook_event_name": "PostToolUse",
            "tool_use_id": payloads.example_id(event),
        }
        if event.kind in ("read", "edited"):
            tool = "Read" if event.kind == "read" else "Edit"
            return call | {"tool_name": tool, "tool_input": {"file_path": event.files[0]}}
        if event.kind not in ("before", "after") or not (run := event.run):
            return payloads.session_example(event, "UserPromptSubmit")
        call |= {"tool_name": "Bash", "tool_input": {"command": run.command}}
        if event.kind == "before":
            return call | {"hook_event_name": "PreToolUse"}
        if run.exit_code:
            error = f"Exit code {run.exit_code}\n{run.output}"
            return call | {"hook_event_name": "PostToolUseFailure", "error": error}
        return call | {"tool_response": {"stdout": run.output, "stderr": ""}}

    def present(self) -> bool:
        from failmem_plugins.runtimes.claude_code import settings

        return settings.present()

    def entries(self, setup: Setup) -> Iterable[Entry]:
        from failmem_plugins.runtimes.claude_code import settings

        return settings.entries(setup)

    def checks(self, setup: Setup) -> Iterable[Check]:
        from failmem_plugins.runtimes.claude_code import settings

        return settings.checks(setup)

    def transcripts(self) -> Iterable[Path]:
        from failmem_plugins.runtimes.claude_code import transcripts

        return transcripts.find()

    def wrote(self, transcript: Path) -> bool:
        from failmem_plugins.runtimes.claude_code import transcripts

        return transcripts.wrote(transcript)

    def history(self, transcript: Path) -> Iterator[Event]:
        from failmem_plugins.runtimes.claude_code import transcripts

        return transcripts.history(transcript)


RUNTIME = ClaudeCode()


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
    for end in results.notifications(payload["prompt"]):
        if logged := _logged_call(payload, end.call_id):
            run = _run(*logged, end.exit_code, end.output())
            yield evolve(session, kind="after", run=run, call_id=end.call_id)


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
