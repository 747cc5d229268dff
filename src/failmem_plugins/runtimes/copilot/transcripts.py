"""Copilot CLI's transcripts: one `events.jsonl` for each session, with its subagents."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

import attrs

from failmem import Event
from failmem_plugins.runtimes import transcripts
from failmem_plugins.runtimes.copilot import results
from failmem_plugins.runtimes.payloads import Payload, blocked, optional, table

_WANTED = re.compile(
    rb'"type": ?"(session\.(start|resume|context_changed)|user\.message'
    rb'|tool\.execution_(start|complete))"'
)


def find() -> list[Path]:
    return sorted(results.home().glob("session-state/*/events.jsonl"))


def wrote(path: Path) -> bool:
    return any(
        line.get("type") == "session.start" and "copilotVersion" in table(line, "data")
        for line in transcripts.opening(path)
    )


def history(path: Path) -> Iterator[Event]:
    return transcripts.events(path, _WANTED.search, _Reader(path.parent.name).events)


@attrs.define
class _Reader:
    session: str
    cwd: str | None = None
    #: The calls that have not ended, by their id.
    started: dict[str, Payload] = attrs.Factory(dict)
    #: The calls whose command went on in the background, by their shell's id.
    shells: dict[str, Payload] = attrs.Factory(dict)

    def events(self, line: Payload) -> Iterator[Event]:
        type, data = line.get("type"), table(line, "data")
        if type in ("session.start", "session.resume", "session.context_changed"):
            self.session = optional(data, "sessionId") or self.session
            self.cwd = optional(table(data, "context") or data, "cwd") or self.cwd
        if not self.cwd:
            return
        event = Event(
            kind="prompt",
            session=self.session,
            folder=self.cwd,
            agent=optional(line, "agentId"),
            time=transcripts.moment(line),
        )
        call_id = optional(data, "toolCallId")
        if type == "user.message":
            if not (data.get("source") or data.get("isAutopilotContinuation")):
                yield attrs.evolve(event, prompt=optional(data, "content") or "")
        elif type == "tool.execution_start" and call_id:
            self.started[call_id] = data
        elif type == "tool.execution_complete" and call_id in self.started:
            yield from self._finished(event, self.started.pop(call_id), data)

    def _finished(self, call: Event, start: Payload, end: Payload) -> Iterator[Event]:
        tool, error = optional(start, "toolName") or "", optional(table(end, "error"), "message")
        arguments = results.arguments_of(start.get("arguments"))
        if table(end, "error").get("code") in ("denied", "rejected"):
            _, by_hook, reason = (error or "").partition("Denied by preToolUse hook: ")
            if tool == results.SHELL_TOOL and by_hook and (ending := blocked(reason)):
                run = results.planned(arguments, call.folder)
                run = attrs.evolve(run, exit_code=ending[0], output=ending[1])
                # No hook sees this call, so it must not take a number among those that one does.
                yield attrs.evolve(call, kind="after", run=run, call_id=start["toolCallId"])
            return
        result = results.logged_result(end)
        if tool == results.SHELL_TOOL and (shell := results.background_shell(result)):
            self.shells[shell] = start
        elif tool == results.POLL_TOOL and (
            began := self.shells.get(str(arguments.get("shellId")))
        ):
            call = attrs.evolve(call, call_id=optional(began, "toolCallId"))
            tool, arguments = results.SHELL_TOOL, results.arguments_of(began.get("arguments"))
        yield from results.events(call, tool, arguments, result, error)
