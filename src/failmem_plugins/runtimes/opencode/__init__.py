"""OpenCode 1 and 2, whose hooks are JavaScript. `plugin.js` makes the payloads."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from attrs import evolve

from failmem import Advice, Event, FailmemError
from failmem_plugins.runtimes import payloads
from failmem_plugins.runtimes.base import BuiltIn, SettingsModule, TranscriptsModule
from failmem_plugins.runtimes.opencode import results
from failmem_plugins.runtimes.payloads import Payload, optional, table, text


class OpenCode(BuiltIn):
    name = "opencode"
    skill_folders = (
        *(".agents/skills", ".claude/skills", ".opencode/skills"),
        *("~/.agents/skills", "~/.claude/skills", "~/.config/opencode/skills"),
    )
    windows_shell = "cmd"

    def events(self, payload: Payload) -> Iterator[Event]:
        start = Event(
            kind="start",
            session=text(payload, "session"),
            folder=text(payload, "directory"),
            agent=optional(payload, "agent"),
            call_id=optional(payload, "call"),
            unattended=payload.get("unattended") is True,
        )
        match text(payload, "event"):
            case "start":
                yield start
            case "prompt":
                yield evolve(start, kind="prompt", prompt=text(payload, "prompt"))
            case "before":
                run = results.planned(table(payload, "state"), start.folder)
                yield evolve(start, kind="before", run=run)
            case "after":
                yield from results.events(start, text(payload, "tool"), table(payload, "state"))
            case "end":
                yield evolve(start, kind="end")
            case other:
                raise FailmemError(f"failmem's plugin for OpenCode has no event {other[:40]!r}")

    def answer(self, payload: Payload, advice: Advice) -> Payload | None:
        return {"deny" if advice.deny else "context": advice.text}

    def with_notice(self, payload: Payload, answer: Payload | None, notice: str) -> Payload | None:
        return {**(answer or {}), "notice": notice}

    def example(self, event: Event, scratch: Path) -> Payload | None:
        if event.kind in ("resume", "said"):
            return None  # the briefing is not in the history, so resuming is a new context
        payload = {
            "event": event.kind,
            "session": event.session,
            "agent": event.agent,
            "directory": event.folder,
            "prompt": event.prompt,
        }
        call = payload | {"call": payloads.example_id(event)}
        if event.kind in ("read", "edited"):
            tool = "read" if event.kind == "read" else "edit"
            file = {"input": {"filePath": event.files[0]}}
            return {**call, "event": "after", "tool": tool, "state": file}
        if not (run := event.run):
            return payload
        state = {
            "input": {"command": run.command, "workdir": run.cwd},
            "metadata": {"exit": run.exit_code, "output": run.output},
        }
        return {**call, "tool": "bash", "state": state}

    def modules(self) -> tuple[SettingsModule, TranscriptsModule]:
        from failmem_plugins.runtimes.opencode import settings, transcripts

        return settings, transcripts


RUNTIME = OpenCode()
