"""Gemini CLI, whose hooks give no call ids."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from attrs import evolve

from failmem import Advice, Entry, Event, FailmemError, Run, Setup
from failmem.kit import without_injected
from failmem_plugins.runtimes import payloads
from failmem_plugins.runtimes.base import BuiltIn, SettingsModule, TranscriptsModule
from failmem_plugins.runtimes.gemini import results
from failmem_plugins.runtimes.payloads import Payload, optional, table, text

_IGNORED = ("AfterAgent", "PreCompress", "Notification")
_SHORT_TRANSCRIPT = 1 << 18
_ESCAPES = "\n(Above, &lt; and &gt; stand for the plain angle brackets. Type those in a command.)"


class Gemini(BuiltIn):
    name = "gemini"
    skill_folders = (".agents/skills", ".gemini/skills", "~/.agents/skills", "~/.gemini/skills")
    windows_shell = "powershell"

    def events(self, payload: Payload) -> Iterator[Event]:
        name = text(payload, "hook_event_name")
        session = payloads.session_event(payload, None)
        if name == "SessionStart":  # resuming drops the earlier briefing from the history
            if payload.get("source") != "clear":  # there the answer is dropped
                yield evolve(session, kind="start")
        elif name == "SessionEnd":
            yield evolve(session, kind="end")
        elif name == "BeforeAgent":  # the prompt can begin with our own briefing
            prompt = without_injected(text(payload, "prompt")).strip()
            if _unanswered(optional(payload, "transcript_path")):
                yield evolve(session, kind="resume")  # briefs a session that `/clear` began
            yield evolve(session, kind="prompt", prompt=prompt)
        elif name == "BeforeTool":
            if text(payload, "tool_name") == results.SHELL_TOOL:
                yield evolve(session, kind="before", run=_run(payload))
        elif name == "AfterTool":
            yield from _tool_events(payload, session)
        elif name not in _IGNORED:
            raise FailmemError(f"Gemini CLI has no event {name[:40]!r} that failmem knows")

    def answer(self, payload: Payload, advice: Advice) -> Payload | None:
        event = payload["hook_event_name"]
        if event == "BeforeTool" and advice.deny:
            return {"decision": "deny", "reason": advice.text}
        if event in ("BeforeTool", "SessionEnd"):  # context is dropped here
            return None
        # Gemini CLI escapes angle brackets in context, which would turn `2>&1` into a wrong fix.
        content = re.sub("<!-- /?failmem -->", "", advice.text)
        context = advice.text + (_ESCAPES if "<" in content or ">" in content else "")
        return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}}

    def with_notice(self, payload: Payload, answer: Payload | None, notice: str) -> Payload:
        return payloads.with_system_message(answer, notice)

    def example(self, event: Event, scratch: Path) -> Payload | None:
        if event.agent or event.kind == "resume":
            return None  # a subagent is not told from its parent, and resuming is a new context
        call = {**payloads.common_fields(event), "hook_event_name": "AfterTool"}
        if event.kind in ("read", "edited"):
            tool = "read_file" if event.kind == "read" else "replace"
            return call | {"tool_name": tool, "tool_input": {"file_path": event.files[0]}}
        if event.kind not in ("before", "after") or not (run := event.run):
            return payloads.session_example(event, "BeforeAgent")
        call |= {"tool_name": results.SHELL_TOOL, "tool_input": {"command": run.command}}
        if event.kind == "before":
            return call | {"hook_event_name": "BeforeTool"}
        status = f"Exit Code: {run.exit_code}\n" if run.exit_code else ""
        result = f"Output: {run.output or '(empty)'}\n{status}Process Group PGID: 1"
        content = f"<untrusted_context>\n{result}\n</untrusted_context>"
        return call | {"tool_response": {"llmContent": content}}

    def modules(self) -> tuple[SettingsModule, TranscriptsModule]:
        from failmem_plugins.runtimes.gemini import settings, transcripts

        return settings, transcripts

    def former_entries(self, setup: Setup) -> Iterable[Entry]:
        from failmem_plugins.runtimes.gemini import settings

        return settings.entries(setup, passes_variables=False)


RUNTIME = Gemini()


def _unanswered(transcript: str | None) -> bool:
    """Whether the model has yet to speak in this session."""
    content = payloads.tail(transcript, _SHORT_TRANSCRIPT)
    return (
        bool(transcript) and len(content) < _SHORT_TRANSCRIPT and b'"type":"gemini"' not in content
    )


def _tool_events(payload: Payload, session: Event) -> Iterator[Event]:
    tool, arguments = text(payload, "tool_name"), table(payload, "tool_input")
    response = table(payload, "tool_response")
    error = optional(table(response, "error"), "message")
    if tool == results.SHELL_TOOL:
        if result := results.shell_result(text(response, "llmContent")):
            yield evolve(session, kind="after", run=_run(payload, *result))
    elif mcp := table(payload, "mcp_context"):
        cause = error and results.mcp_error(error)
        run = payloads.mcp_run(text(mcp, "server_name"), text(mcp, "tool_name"), arguments, cause)
        if run:
            yield evolve(session, kind="after", run=run)
    elif not error and (file := optional(arguments, "file_path")):
        files = payloads.absolute(payload["cwd"], file)
        if tool in results.READ_TOOLS:
            yield evolve(session, kind="read", files=files)
        elif tool in results.EDIT_TOOLS:
            yield evolve(session, kind="edited", files=files)


def _run(payload: Payload, exit_code: int | None = None, output: str = "") -> Run:
    arguments = table(payload, "tool_input")
    (cwd,) = payloads.absolute(payload["cwd"], optional(arguments, "dir_path") or ".")
    command, description = text(arguments, "command"), optional(arguments, "description")
    run = Run(command, exit_code=exit_code, output=output, cwd=cwd, description=description)
    return evolve(run, shell=payloads.USUAL_SHELL)
