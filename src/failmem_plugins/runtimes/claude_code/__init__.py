"""Claude Code, whose hooks are commands that take a payload and give an answer, both in JSON."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from attrs import evolve

from failmem import Advice, Entry, Event, FailmemError, Setup
from failmem_plugins.runtimes import payloads
from failmem_plugins.runtimes.base import BuiltIn, SettingsModule, TranscriptsModule
from failmem_plugins.runtimes.claude_code import results
from failmem_plugins.runtimes.claude_code.results import Call
from failmem_plugins.runtimes.payloads import Payload, block_text, optional, table, text

#: Cursor and Copilot CLI run Claude Code's hooks too, with payloads that only look alike.
_FOREIGN_FIELDS = ("cursor_version", "timestamp", "sessionId")
_IGNORED = ("PreCompact", "PostCompact", "Stop", "SubagentStop", "Notification")


class ClaudeCode(BuiltIn):
    name = "claude-code"
    skill_folders = (".claude/skills", "~/.claude/skills")
    windows_shell = "none"  # Given a line, it would use Git Bash or PowerShell, whichever is there.
    advice_limit = 10_000

    def events(self, payload: Payload) -> Iterator[Event]:
        if not payload.keys().isdisjoint(_FOREIGN_FIELDS):
            return
        if os.environ.get("FAILMEM_IN_PROCESS") and "failmem_in_process" not in payload:
            return  # The Agent SDK's own hooks stand in for the installed ones.
        name = text(payload, "hook_event_name")
        session = payloads.session_event(
            payload, os.environ.get("CLAUDE_PROJECT_DIR"), _unattended(payload)
        )
        if name in ("SessionStart", "SubagentStart"):
            yield evolve(session, transcript=_transcript(payload))
        elif name == "SessionEnd":
            yield evolve(session, kind="end")
        elif name == "UserPromptSubmit":
            prompt = text(payload, "prompt")
            if results.is_notification(prompt):
                yield from _background_runs(payload, session)
            else:
                yield evolve(session, kind="prompt", prompt=prompt)
        elif name == "PostToolBatch":
            yield from _batch_events(payload, session)
        elif name in ("PreToolUse", "PostToolUse", "PostToolUseFailure"):
            yield from _call_events(payload, session)
        elif name not in _IGNORED:
            raise FailmemError(f"Claude Code has no event {name[:40]!r} that failmem knows")

    def answer(self, payload: Payload, advice: Advice) -> Payload | None:
        return payloads.context_answer(payload, advice)

    def with_notice(self, payload: Payload, answer: Payload | None, notice: str) -> Payload:
        return payloads.with_system_message(answer, notice)

    def example(self, event: Event, scratch: Path) -> Payload | None:
        common, call = payloads.common_fields(event), {"tool_use_id": payloads.example_id(event)}
        if event.kind in ("read", "edited"):
            tool = "Read" if event.kind == "read" else "Edit"
            fields = {"tool_name": tool, "tool_input": {"file_path": event.files[0]}}
        elif event.kind in ("before", "after") and (run := event.run):
            tool = "PowerShell" if run.shell == "powershell" else "Bash"
            fields = {"tool_name": tool, "tool_input": {"command": run.command}}
            if event.kind == "before":
                return {**common, **call, **fields, "hook_event_name": "PreToolUse"}
            status = f"Exit code {run.exit_code}\n" if run.exit_code else ""
            fields["tool_response"] = status + run.output
        else:
            return payloads.session_example(event, "UserPromptSubmit")
        return common | {"hook_event_name": "PostToolBatch", "tool_calls": [call | fields]}

    def modules(self) -> tuple[SettingsModule, TranscriptsModule]:
        from failmem_plugins.runtimes.claude_code import settings, transcripts

        return settings, transcripts

    def former_entries(self, setup: Setup) -> Iterable[Entry]:
        from failmem_plugins.runtimes.claude_code import settings

        return settings.entries(setup, settings.FORMER_HOOKS)


RUNTIME = ClaudeCode()


def _unattended(payload: Payload) -> bool:
    """`claude -p` and the Agent SDK name themselves in a variable."""
    headless = os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")
    alone = os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") == "0"
    return headless or alone or "failmem_in_process" in payload


def _call(fields: Payload, cwd: str) -> Call:
    tool, arguments = text(fields, "tool_name"), table(fields, "tool_input")
    return Call(optional(fields, "tool_use_id"), tool, arguments, cwd)


def _batch_events(payload: Payload, session: Event) -> Iterator[Event]:
    """All the calls of one turn. The payload's `cwd` is where the last of them ended."""
    if not isinstance(payload.get("tool_calls"), list):
        raise FailmemError("the payload has no list in 'tool_calls'")
    cwd, found = payload["cwd"], []
    for fields in reversed(payloads.tables(payload["tool_calls"])):
        call, result = _call(fields, cwd), block_text(fields.get("tool_response"))
        is_error = results.reads_as_error(call.tool, result)
        if call.tool in results.SHELL_TOOLS and not is_error:
            is_error = session.unattended and _was_denied(payload, call, result)
            if not is_error:
                call = _where_it_started(payload, call)
        cwd = call.cwd
        place = payloads.project_folder(cwd, os.environ.get("CLAUDE_PROJECT_DIR"))
        found.append(call.events(evolve(session, folder=place), result, is_error))
    for events in reversed(found):
        yield from events


def _was_denied(payload: Payload, call: Call, result: str) -> bool:
    """With nobody to ask, a denial is one sentence in any words. Only the transcript flags it."""
    if "\n" in result or result.count(" ") < 2:
        return False
    for line in payloads.awaited_lines(_transcript(payload), call.id or ""):
        for block in results.blocks(line):
            if block.get("tool_use_id") == call.id:
                return bool(block.get("is_error"))
    return False


def _call_events(payload: Payload, session: Event) -> Iterator[Event]:
    """The hooks of a single call. Only an install by release 0.1 has PostToolUse."""
    name, call = payload["hook_event_name"], _call(payload, payload["cwd"])
    error = _error(payload) if name == "PostToolUseFailure" else None
    response = table(payload, "tool_response")
    if payload.get("is_interrupt"):
        return
    if call.tool not in results.SHELL_TOOLS:
        if name != "PreToolUse":
            yield from call.events(session, error or "", error is not None)
    elif name == "PreToolUse":
        yield evolve(session, kind="before", run=call.run(), call_id=call.id)
    elif error is not None:
        yield from call.ended(session, results.of_failure_hook(error))
    elif isinstance(limit := response.get("timedOutAfterMs"), int):
        yield from call.timed_out(session, f"{limit // 1000}s", optional(response, "stdout") or "")
    else:
        result = results.of_success_hook(payload.get("tool_response"))
        yield from _where_it_started(payload, call).ended(session, result)


def _error(payload: Payload) -> str:
    nested = table(payload, "error")
    return optional(nested, "message") or optional(nested, "error") or text(payload, "error")


def _where_it_started(payload: Payload, call: Call) -> Call:
    """After a success, the folder that a hook is given is where the command ended."""
    if not re.search(results.CHANGES_FOLDER, call.command):
        return call
    logged = _logged_call(payload, call.id or "")
    return evolve(call, cwd=logged.cwd if logged else results.folder_before(call.command, call.cwd))


def _background_runs(payload: Payload, session: Event) -> Iterator[Event]:
    """A notification does not give the command, so that comes from the transcript."""
    for call_id, result in results.notifications(payload["prompt"]):
        if call := _logged_call(payload, call_id):
            yield from call.ended(session, result)


def _logged_call(payload: Payload, call_id: str) -> Call | None:
    for line in payloads.recent_lines(_transcript(payload), call_id):
        for block in results.blocks(line):
            if block.get("id") == call_id and block.get("name") in results.SHELL_TOOLS:
                cwd = optional(line, "cwd") or payload["cwd"]
                return Call(call_id, block["name"], table(block, "input"), cwd)
    return None


def _transcript(payload: Payload) -> str | None:
    """A subagent's payload names its session's transcript, and its own lies below that."""
    path, agent = optional(payload, "transcript_path"), optional(payload, "agent_id")
    if path and agent:
        return os.path.join(path.removesuffix(".jsonl"), "subagents", f"agent-{agent}.jsonl")
    return path
