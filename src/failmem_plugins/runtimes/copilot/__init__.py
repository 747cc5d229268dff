"""GitHub Copilot CLI, whose payloads name no event and give no call ids."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from attrs import evolve

from failmem import Advice, Event, FailmemError
from failmem.kit import without_injected
from failmem_plugins.runtimes import payloads
from failmem_plugins.runtimes.base import BuiltIn, SettingsModule, TranscriptsModule
from failmem_plugins.runtimes.copilot import results
from failmem_plugins.runtimes.payloads import Payload, optional, table, text

#: An event is known by the first of these fields that its payload has.
_EVENTS = {
    "toolResult": "postToolUse",
    "error": "postToolUseFailure",
    "toolName": "preToolUse",
    "stopReason": "agentStop",
    "notification_type": "notification",
    "trigger": "preCompact",
    "agentName": "subagentStart",
    "source": "sessionStart",
    "prompt": "userPromptSubmitted",
    "reason": "sessionEnd",
}


class Copilot(BuiltIn):
    name = "copilot"
    skill_folders = (
        *(".agents/skills", ".claude/skills", ".github/skills"),
        *("~/.agents/skills", "~/.copilot/skills"),
    )
    windows_shell = "powershell"
    advice_limit = 9_800

    def events(self, payload: Payload) -> Iterator[Event]:
        name, start = _event_name(payload), _start(payload)
        if _is_second_install():
            return
        if name in ("sessionStart", "subagentStart"):  # resuming drops the earlier briefing
            _was_compacted(start)
            yield start
        elif name == "preCompact":
            with suppress(OSError):
                _compaction_mark(start).touch()
        elif name == "sessionEnd" and not start.agent:
            yield evolve(start, kind="end")
        elif name == "preToolUse" and payload["toolName"] == results.SHELL_TOOL:
            run = results.planned(results.arguments_of(payload.get("toolArgs")), start.folder)
            yield evolve(start, kind="before", run=run)
        elif name == "userPromptSubmitted":  # a subagent's prompt begins with our own briefing
            prompt = without_injected(text(payload, "prompt")).strip()
            yield from [start] * _was_compacted(start)
            yield evolve(start, kind="prompt", prompt=prompt)
        elif name in ("postToolUse", "postToolUseFailure"):
            yield from [start] * _was_compacted(start)
            yield from _tool_events(payload, start)

    def answer(self, payload: Payload, advice: Advice) -> Payload | None:
        if advice.deny:
            return {"permissionDecision": "deny", "permissionDecisionReason": advice.text}
        return {"additionalContext": advice.text}

    def example(self, event: Event, scratch: Path) -> Payload | None:
        payload: dict[str, Any] = {"sessionId": event.session, "timestamp": 0, "cwd": event.folder}
        if event.agent:
            payload |= {"agentId": event.agent, "parentAgentId": event.session}
        if event.kind in ("read", "edited"):
            tool = "view" if event.kind == "read" else "edit"
            file = {"toolName": tool, "toolArgs": {"path": event.files[0]}}
            return payload | file | {"toolResult": {"textResultForLlm": ""}}
        if event.kind in ("before", "after") and (run := event.run):
            payload |= {"toolName": results.SHELL_TOOL, "toolArgs": {"command": run.command}}
            result = f"{run.output}\n<shellId: 0 completed with exit code {run.exit_code}>"
            finished = {"toolResult": {"textResultForLlm": result}} if event.kind == "after" else {}
            return payload | {"cwd": run.cwd or event.folder} | finished
        fields = {
            "start": {"agentName": "general-purpose"} if event.agent else {"source": "new"},
            "prompt": {"prompt": event.prompt},
            "end": {"reason": "complete"},
        }.get(event.kind)
        return payload | fields if fields else None

    def modules(self) -> tuple[SettingsModule, TranscriptsModule]:
        from failmem_plugins.runtimes.copilot import settings, transcripts

        return settings, transcripts


RUNTIME = Copilot()


def _event_name(payload: Payload) -> str:
    if not (name := next((name for key, name in _EVENTS.items() if key in payload), None)):
        raise FailmemError("the payload is of no event of Copilot CLI that failmem knows")
    return name


def _start(payload: Payload) -> Event:
    """The start of a payload's context. A subagent's `sessionId` is not its session's."""
    return Event(
        kind="start",
        session=optional(payload, "parentAgentId") or text(payload, "sessionId"),
        folder=text(payload, "cwd"),
        agent=optional(payload, "agentId"),
    )


def _is_second_install() -> bool:
    """Copilot CLI runs both a project's hook and the user's. Only the user's counts then."""
    ours, running = results.home() / "hooks", os.environ.get("COPILOT_HOOK_DIR", "")
    is_projects = Path(running).parts[-2:] == (".github", "hooks")
    return is_projects and (ours / "failmem.json").is_file()


def _session_folder(start: Event) -> Path:
    return results.home() / "session-state" / Path(start.session).name


def _compaction_mark(start: Event) -> Path:
    """No hook follows a compaction, so an empty file asks the next one for a new briefing."""
    return _session_folder(start) / f"failmem-compacted-{Path(start.agent or 'main').name}"


def _was_compacted(start: Event) -> bool:
    """True once after each compaction."""
    with suppress(OSError, ValueError):
        _compaction_mark(start).unlink()
        return True
    return False


def _tool_events(payload: Payload, call: Event) -> Iterator[Event]:
    tool, arguments = text(payload, "toolName"), results.arguments_of(payload.get("toolArgs"))
    result = optional(table(payload, "toolResult"), "textResultForLlm") or ""
    if tool == results.POLL_TOOL and (started := _started(call, text(arguments, "shellId"))):
        call = evolve(call, call_id=optional(started, "toolCallId"))
        tool, arguments = results.SHELL_TOOL, results.arguments_of(started.get("arguments"))
    return results.events(call, tool, arguments, result, optional(payload, "error"))


def _started(call: Event, shell: str) -> Payload | None:
    """The call that left a command running in a shell, from the transcript."""
    transcript = str(_session_folder(call) / "events.jsonl")
    for line in payloads.recent_lines(transcript, f"with shellId: {shell}"):
        data = table(line, "data")
        if results.background_shell(results.logged_result(data)) == shell:
            for earlier in payloads.recent_lines(transcript, text(data, "toolCallId")):
                if table(earlier, "data").get("toolName") == results.SHELL_TOOL:
                    return table(earlier, "data")
    return None
