"""Claude Code's transcripts: one for each session, and one for each of its subagents."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import attrs

from failmem import Event, Run
from failmem_plugins.runtimes import payloads, transcripts
from failmem_plugins.runtimes.claude_code import results
from failmem_plugins.runtimes.payloads import Payload, block_text, optional, table

#: How the errors begin that say a call was refused or stopped, and so never ended.
_NOT_RUN = (
    "<tool_use_error>",
    "[Request interrupted",
    "Claude requested permissions",
    "Permission ",
    "PreToolUse:",
    "The user doesn't want",
)
_IN_BACKGROUND = ("Command running in background", "Command did not complete within")


def find() -> Iterable[Path]:
    folder = os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude"
    return filter(_is_conversation, Path(folder, "projects").glob("*/**/*.jsonl"))


def _is_conversation(path: Path) -> bool:
    return path.name.startswith("agent-") or path.parent.parent.name == "projects"


def wrote(path: Path) -> bool:
    return any("sessionId" in line and "type" in line for line in transcripts.opening(path))


def history(path: Path) -> Iterator[Event]:
    reader = _Reader(path)
    return transcripts.events(path, reader.wanted, reader.events)


@attrs.frozen
class _Call:
    tool: str
    arguments: Payload
    cwd: str


class _Reader:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._started_in = _parents_folder(path)
        self._calls: dict[str, _Call] = {}
        self._in_background: dict[str, _Call] = {}

    def wanted(self, line: bytes) -> bool:
        # A result follows its call, so those of other tools, such as whole files, are not parsed.
        return (
            not self._started_in
            or (b'"tool_use' in line and bool(self._calls or b'"tool_use"' in line))
            or bool(self._in_background and b"<task-notification>" in line)
        )

    def events(self, line: Payload) -> Iterator[Event]:
        if not (cwd := optional(line, "cwd")):
            return
        self._started_in = self._started_in or cwd
        content = table(line, "message").get("content")
        for block in payloads.tables(content):
            if block.get("type") == "tool_use":
                self._called(block, cwd)
            elif call := self._calls.pop(call_id := optional(block, "tool_use_id") or "", None):
                yield from self._returned(line, call_id, call, block)
        if self._in_background and line.get("type") != "assistant":
            prompt = block_text(content or table(line, "attachment").get("prompt"))
            yield from self._notified(line, prompt)

    def _called(self, block: Payload, cwd: str) -> None:
        tool, call_id = optional(block, "name") or "", optional(block, "id")
        if call_id and (tool == "Bash" or tool in results.EDIT_TOOLS or tool.startswith("mcp__")):
            self._calls[call_id] = _Call(tool, table(block, "input"), cwd)

    def _returned(
        self, line: Payload, call_id: str, call: _Call, block: Payload
    ) -> Iterator[Event]:
        content = block_text(block.get("content"))
        error = content if block.get("is_error") else None
        if call.tool == "Bash":
            # A subagent's lines may hold only the text that its model was given.
            response = table(line, "toolUseResult") or {
                "stdout": content,
                "backgroundTaskId": content.startswith(_IN_BACKGROUND),
            }
            if result := results.finished(response) if error is None else results.failed(error):
                yield from self._ran(line, call_id, call, *result)
            elif error is None and response.get("backgroundTaskId"):
                self._in_background[call_id] = call
        elif call.tool.startswith("mcp__"):
            ended = error is None or not error.startswith(_NOT_RUN)
            if ended and (run := payloads.named_mcp_run(call.tool, call.arguments, error)):
                yield self._event(line, call_id, kind="after", run=run)
        elif error is None and (file := results.file_of(call.arguments)):
            yield self._event(line, call_id, kind="edited", files=payloads.absolute(call.cwd, file))

    def _notified(self, line: Payload, prompt: str) -> Iterator[Event]:
        for end in results.notifications(prompt):
            if call := self._in_background.pop(end.call_id, None):
                yield from self._ran(line, end.call_id, call, end.exit_code, end.output())

    def _ran(
        self, line: Payload, call_id: str, call: _Call, exit_code: int, output: str
    ) -> Iterator[Event]:
        if command := optional(call.arguments, "command"):
            about = optional(call.arguments, "description")
            run = Run(command, exit_code=exit_code, output=output, cwd=call.cwd, description=about)
            yield self._event(line, call_id, kind="after", run=run)

    def _event(self, line: Payload, call_id: str, **fields: Any) -> Event:
        # A fork begins with a copy of another session's lines, whose calls ran only once.
        origin = optional(table(line, "forkedFrom"), "sessionId")
        return Event(
            session=origin or optional(line, "sessionId") or self._path.stem,
            agent=optional(line, "agentId"),
            folder=transcripts.project_folder(line["cwd"], self._started_in),
            call_id=call_id,
            time=transcripts.moment(line),
            **fields,
        )


def _parents_folder(path: Path) -> str | None:
    """Where a subagent's session started, which need not be where the subagent did."""
    for folder in path.parents:
        if folder.name == "subagents" and (parent := Path(f"{folder.parent}.jsonl")).is_file():
            return next(
                filter(None, (optional(line, "cwd") for line in transcripts.opening(parent))), None
            )
    return None
