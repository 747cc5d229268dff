"""gptme, which runs failmem in its own process. `plugin` turns its hook calls into payloads."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from attrs import evolve

from failmem import Advice, Check, Event, FailmemError, Run, Setup
from failmem_plugins.runtimes import payloads
from failmem_plugins.runtimes.base import BuiltIn, SettingsModule, TranscriptsModule
from failmem_plugins.runtimes.gptme import results
from failmem_plugins.runtimes.payloads import Payload, optional, table, text


class Gptme(BuiltIn):
    name = "gptme"

    def events(self, payload: Payload) -> Iterator[Event]:
        name, workspace = text(payload, "hook"), text(payload, "workspace")
        cwd = optional(payload, "cwd") or workspace
        session = Event(
            kind="resume" if payload.get("resumed") else "start",
            session=os.path.basename(text(payload, "logdir")),
            folder=payloads.project_folder(cwd, workspace),
            unattended=payload.get("unattended") is True,
        )
        tool_use = table(payload, "tool_use")
        if name == "session.start":
            yield session
        elif name == "session.end":
            yield evolve(session, kind="end")
        elif name == "step.pre":
            by_user = payload.get("role") == "user"
            yield evolve(
                session, kind="prompt" if by_user else "said", prompt=text(payload, "content")
            )
        elif name == "tool.confirm":
            if tool_use.get("tool") == "shell":
                yield evolve(session, kind="before", run=Run(results.command_of(tool_use), cwd=cwd))
        elif name == "tool.execute.post":
            given = payload.get("result_msgs")
            listed = given if isinstance(given, list) else ()
            messages = [text(message, "content") for message in listed if isinstance(message, dict)]
            call = evolve(session, call_id=optional(tool_use, "call_id"))
            yield from _tool_events(tool_use, messages, cwd, call)
        elif name != "tool.execute.pre":
            raise FailmemError(f"gptme has no hook {name[:40]!r} that failmem knows")

    def answer(self, payload: Payload, advice: Advice) -> Payload | None:
        if payload["hook"] == "tool.confirm":
            return {"skip": advice.text} if advice.deny else None
        return None if payload["hook"] == "session.end" else {"message": advice.text}

    def with_notice(self, payload: Payload, answer: Payload | None, notice: str) -> Payload:
        return {**(answer or {}), "notice": notice}

    def example(self, event: Event, scratch: Path) -> Payload | None:
        if event.agent:
            return None  # a subagent is a conversation of its own
        place: dict[str, Any] = {"logdir": str(scratch / event.session), "workspace": event.folder}
        match event.kind:
            case "start" | "resume":
                return place | {"hook": "session.start", "resumed": event.kind == "resume"}
            case "end":
                return place | {"hook": "session.end"}
            case "prompt" | "said":
                role = "user" if event.kind == "prompt" else "assistant"
                return place | {"hook": "step.pre", "role": role, "content": event.prompt}
        if run := event.run:
            place["cwd"] = run.cwd
            tool, arguments = "shell", {"command": run.command}
            output = f"```stdout\n{run.output}\n```\n\n" if run.output else "No output\n"
            status = f"Return code: {run.exit_code}\n" if run.exit_code else ""
            result = f"Ran command:\n```bash\n{run.command}\n```\n\n{output}{status}"
        else:
            tool, arguments = "read" if event.kind == "read" else "save", {"path": event.files[0]}
            result = f"```{event.files[0]}\n```" if tool == "read" else f"Saved to {event.files[0]}"
        place["tool_use"] = {"tool": tool, "kwargs": arguments, "call_id": event.call_id}
        if event.kind == "before":
            return place | {"hook": "tool.confirm"}
        return place | {"hook": "tool.execute.post", "result_msgs": [{"content": result}]}

    def checks(self, setup: Setup) -> Iterable[Check]:
        from failmem_plugins.runtimes.gptme import settings

        return [*settings.loading_checks(self), *settings.checks(setup)]

    def modules(self) -> tuple[SettingsModule, TranscriptsModule]:
        from failmem_plugins.runtimes.gptme import settings, transcripts

        return settings, transcripts


RUNTIME = Gptme()


def _tool_events(tool_use: Payload, messages: list[str], cwd: str, call: Event) -> Iterator[Event]:
    tool = text(tool_use, "tool")
    if tool == "shell":
        command = results.command_of(tool_use)
        for message in reversed(messages):  # warnings can stand beside the result
            if result := results.shell_result(message, command):
                run = Run(command, exit_code=result[0], output=result[1], cwd=cwd)
                yield evolve(call, kind="after", run=run)
                return
        return
    server, dot, name = tool.partition(".")  # only MCP tools have a dot
    if dot and messages and not messages[-1].startswith(results.MCP_NOT_CALLED):
        arguments, error = results.mcp_arguments(tool_use), results.mcp_error(messages[-1])
        if called := payloads.mcp_run(server, name, arguments, error):
            yield evolve(call, kind="after", run=called)
    if read := {file: 0 for message in messages for file in results.read_files(tool_use, message)}:
        yield evolve(call, kind="read", files=payloads.absolute(cwd, *read))
    if edited := [file for message in messages for file in results.edited_files(tool_use, message)]:
        yield evolve(call, kind="edited", files=payloads.absolute(cwd, *edited))
    yield evolve(call, kind="said", run=Run("", tool=tool))
