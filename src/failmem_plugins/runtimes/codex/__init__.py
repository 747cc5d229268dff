"""The Codex CLI, whose hooks are much like Claude Code's but do not say if a command failed."""

from __future__ import annotations

import json
import shlex
from collections.abc import Iterator
from pathlib import Path

from attrs import evolve

from failmem import Advice, Event, FailmemError, Run, classify
from failmem_plugins.runtimes import payloads
from failmem_plugins.runtimes.base import BuiltIn, SettingsModule, TranscriptsModule
from failmem_plugins.runtimes.codex import results
from failmem_plugins.runtimes.payloads import Payload, optional, table, text

_IGNORED = ("PreCompact", "PostCompact", "Stop", "SubagentStop", "PermissionRequest")
_MOST_MCP_FAILURES = 10
#: How the id begins of a call that the model made from a script, in code mode.
_IN_SCRIPT = "exec-"


class Codex(BuiltIn):
    name = "codex"
    skill_folders = (".agents/skills", ".codex/skills", "~/.agents/skills", "~/.codex/skills")
    windows_shell = "powershell"
    advice_limit = 9_800

    def events(self, payload: Payload) -> Iterator[Event]:
        name = text(payload, "hook_event_name")
        header = _header(optional(payload, "transcript_path"))
        started_in, headless = optional(header, "cwd"), header.get("source") == "exec"
        session = payloads.session_event(payload, started_in, headless)
        # An older kind of rollout gets a command's exit code only after the command's hook.
        late = bool(header) and header.get("history_mode") != "paginated"
        if late and name in ("UserPromptSubmit", "PostToolUse", "SessionEnd"):
            from failmem_plugins.runtimes.codex import transcripts

            yield from transcripts.latest_runs(Path(payload["transcript_path"]))
        if name in ("SessionStart", "SubagentStart"):
            yield evolve(session, transcript=optional(payload, "transcript_path"))
        elif name == "SessionEnd":
            yield from _failed_mcp_calls(payload, session)
            yield evolve(session, kind="end")
        elif name == "UserPromptSubmit":
            yield evolve(session, kind="prompt", prompt=text(payload, "prompt"))
        elif name in ("PreToolUse", "PostToolUse"):
            call = evolve(session, call_id=optional(payload, "tool_use_id"))
            yield from _tool_events(payload, call, late)
        elif name not in _IGNORED:
            raise FailmemError(f"Codex has no event {name[:40]!r} that failmem knows")

    def answer(self, payload: Payload, advice: Advice) -> Payload | None:
        return payloads.context_answer(payload, advice)

    def with_notice(self, payload: Payload, answer: Payload | None, notice: str) -> Payload:
        return payloads.with_system_message(answer, notice)

    def example(self, event: Event, scratch: Path) -> Payload | None:
        call = {
            **payloads.common_fields(event),
            "hook_event_name": "PostToolUse",
            "tool_use_id": payloads.example_id(event),
        }
        if event.kind == "edited":
            patch = "".join(f"*** Update File: {file}\n" for file in event.files)
            call |= {"tool_name": "apply_patch", "tool_response": "Success. Updated the files."}
            return call | {"tool_input": {"command": f"*** Begin Patch\n{patch}*** End Patch"}}
        # Codex has no tool for reading.
        run = (
            Run(shlex.join(["cat", *event.files]), exit_code=0)
            if event.kind == "read"
            else event.run
        )
        if event.kind == "said" or not run:
            return payloads.session_example(event, "UserPromptSubmit")
        call |= {"tool_name": "Bash", "tool_input": {"command": run.command}}
        if event.kind == "before":
            return call | {"hook_event_name": "PreToolUse"}
        item = {"type": "CommandExecution", "id": call["tool_use_id"], "exit_code": run.exit_code}
        line = {"type": "event_msg", "payload": {"type": "item_completed", "item": item}}
        transcript = scratch / "rollout.jsonl"
        with transcript.open("a", encoding="utf-8") as file:
            file.write(json.dumps(line) + "\n")
        return call | {"transcript_path": str(transcript), "tool_response": run.output}

    def modules(self) -> tuple[SettingsModule, TranscriptsModule]:
        from failmem_plugins.runtimes.codex import settings, transcripts

        return settings, transcripts


RUNTIME = Codex()


def _tool_events(payload: Payload, call: Event, late: bool) -> Iterator[Event]:
    tool, arguments, cwd = text(payload, "tool_name"), table(payload, "tool_input"), payload["cwd"]
    response = optional(payload, "tool_response") or ""
    if payload["hook_event_name"] == "PreToolUse":
        if tool == "Bash":
            run = Run(text(arguments, "command"), cwd=cwd, shell=payloads.USUAL_SHELL)
            yield evolve(call, kind="before", run=run)
    elif tool == "Bash":
        run = Run(text(arguments, "command"), output=response, cwd=cwd, shell=payloads.USUAL_SHELL)
        transcript, call_id = optional(payload, "transcript_path"), call.call_id or ""
        if not late:
            yield evolve(call, kind="after", run=_as_logged(run, transcript, call_id))
        elif call_id.startswith(_IN_SCRIPT) or classify(run.command, output=response).failed:
            yield evolve(call, kind="after", run=run)  # Any other waits for its exit code.
    elif tool == "apply_patch":
        files = payloads.patched_files(text(arguments, "command"))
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


def _as_logged(run: Run, transcript: str | None, call_id: str) -> Run:
    """The run with what only the transcript says of it."""
    items = map(results.completed_item, payloads.awaited_lines(transcript, call_id))
    item = next((item for item in items if item.get("id") == call_id), {})
    mark = '"custom_tool_call"' if call_id.startswith(_IN_SCRIPT) else call_id
    calls = (table(line, "payload") for line in payloads.recent_lines(transcript, mark))
    return evolve(
        run,
        exit_code=results.exit_code(item),
        shell=results.shell_of(item),
        # For a command that the model polled, the payload has only the last chunk of output.
        output=optional(item, "aggregated_output") or run.output,
        unsandboxed=results.is_escalated(next((call for call in calls if "name" in call), {})),
    )


def _header(transcript: str | None) -> Payload:
    """What a transcript's first line says of its session."""
    if not transcript or not payloads.tail(transcript, 1):
        return {}
    try:
        with open(transcript, "rb") as file:
            first = json.loads(file.readline(payloads.TRANSCRIPT_TAIL))
    except (OSError, ValueError):
        return {}
    is_header = isinstance(first, dict) and first.get("type") == "session_meta"
    return table(first, "payload") if is_header else {}
