"""The Codex CLI, whose hooks are much like Claude Code's but do not say if a command failed."""

from __future__ import annotations

import json
import shlex
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from attrs import evolve

from failmem import Advice, Check, Entry, Event, FailmemError, Run, Runtime, Setup
from failmem_plugins.runtimes import payloads
from failmem_plugins.runtimes.codex import results
from failmem_plugins.runtimes.payloads import Payload, optional, table, text

_IGNORED = ("PreCompact", "PostCompact", "Stop", "SubagentStop", "PermissionRequest")
#: Seconds to wait before each look for a command's line in the transcript.
_PAUSES = (0, 0.01, 0.04, 0.15)
_MOST_MCP_FAILURES = 10


class Codex(Runtime):
    name = "codex"

    def events(self, payload: Payload) -> Iterator[Event]:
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
            yield from _tool_events(
                payload, evolve(session, call_id=optional(payload, "tool_use_id"))
            )
        elif name not in _IGNORED:
            raise FailmemError(f"Codex has no event {name[:40]!r} that failmem knows")

    def answer(self, payload: Payload, advice: Advice) -> Payload | None:
        return payloads.context_answer(payload, advice)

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

    def present(self) -> bool:
        from failmem_plugins.runtimes.codex import settings

        return settings.present()

    def entries(self, setup: Setup) -> Iterable[Entry]:
        from failmem_plugins.runtimes.codex import settings

        return settings.entries(setup)

    def checks(self, setup: Setup) -> Iterable[Check]:
        from failmem_plugins.runtimes.codex import settings

        return settings.checks(setup)

    def transcripts(self) -> Iterable[Path]:
        from failmem_plugins.runtimes.codex import transcripts

        return transcripts.find()

    def wrote(self, transcript: Path) -> bool:
        from failmem_plugins.runtimes.codex import transcripts

        return transcripts.wrote(transcript)

    def history(self, transcript: Path) -> Iterator[Event]:
        from failmem_plugins.runtimes.codex import transcripts

        return transcripts.history(transcript)


RUNTIME = Codex()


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
