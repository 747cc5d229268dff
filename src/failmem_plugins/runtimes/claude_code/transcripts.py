"""Claude Code's transcripts: one for each session, and one for each of its subagents."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

import attrs

from failmem import Event
from failmem_plugins.runtimes import transcripts
from failmem_plugins.runtimes.claude_code import results
from failmem_plugins.runtimes.claude_code.results import Call
from failmem_plugins.runtimes.payloads import Payload, block_text, optional, table

#: Claude Code writes its own remarks as the user too. They begin so, or have one of these flags.
_NOT_TYPED = ("<", "[Request interrupted", "Caveat: ")
_NOT_THE_USERS = ("isMeta", "isCompactSummary", "isVisibleInTranscriptOnly")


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


class _Reader:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._started_in = _parents_folder(path)
        self._calls: dict[str, Call] = {}
        self._reads: dict[str, Call] = {}
        self._in_background: dict[str, Call] = {}

    def wanted(self, line: bytes) -> bool:
        """A result follows its call, so one that is of no use, such as a file, is not parsed."""
        if not self._started_in:
            return True
        if b'"tool_use' in line:
            return bool(self._calls) or b'"tool_use"' in line or b'"is_error":true' in line
        return b'"user"' in line or b'"queued_command"' in line

    def events(self, line: Payload) -> Iterator[Event]:
        if not (cwd := optional(line, "cwd")):
            return
        self._started_in = self._started_in or cwd
        for block in results.blocks(line):
            call_id = optional(block, "tool_use_id") or ""
            if block.get("type") == "tool_use":
                self._called(block, cwd)
            elif call := self._calls.pop(call_id, None) or self._reads.pop(call_id, None):
                yield from self._returned(line, call, block)
        attachment = table(line, "attachment")
        if line.get("type") == "user" or attachment.get("type") == "queued_command":
            said = block_text(table(line, "message").get("content") or attachment.get("prompt"))
            yield from self._prompted(line, said.strip())

    def _called(self, block: Payload, cwd: str) -> None:
        tool, call_id = optional(block, "name") or "", optional(block, "id") or ""
        call = Call(call_id, tool, table(block, "input"), cwd)
        if tool in results.READ_TOOLS:
            self._reads[call_id] = call
        elif tool in results.SHELL_TOOLS or tool in results.EDIT_TOOLS or tool.startswith("mcp__"):
            self._calls[call_id] = call

    def _returned(self, line: Payload, call: Call, block: Payload) -> Iterator[Event]:
        result, is_error = block_text(block.get("content")), bool(block.get("is_error"))
        if table(line, "toolUseResult").get("interrupted"):
            return
        if call.tool in results.SHELL_TOOLS and "background" in result and call.id:
            self._in_background[call.id] = call
        if is_error or call.tool not in results.READ_TOOLS:
            yield from call.events(self._session(line), result, is_error)

    def _prompted(self, line: Payload, said: str) -> Iterator[Event]:
        if results.is_notification(said):
            for call_id, result in results.notifications(said):
                if call := self._in_background.pop(call_id, None):
                    yield from call.ended(self._session(line), result)
        elif said and not said.startswith(_NOT_TYPED) and not any(map(line.get, _NOT_THE_USERS)):
            yield attrs.evolve(self._session(line), prompt=said)

    def _session(self, line: Payload) -> Event:
        # A fork begins with a copy of another session's lines, whose calls ran only once.
        origin = optional(table(line, "forkedFrom"), "sessionId")
        return Event(
            kind="prompt",
            session=origin or optional(line, "sessionId") or self._path.stem,
            agent=optional(line, "agentId"),
            folder=transcripts.project_folder(line["cwd"], self._started_in),
            time=transcripts.moment(line),
            unattended=(optional(line, "entrypoint") or "").startswith("sdk"),
        )


def _parents_folder(path: Path) -> str | None:
    """Where a subagent's session started, which need not be where the subagent did."""
    for folder in path.parents:
        if folder.name == "subagents" and (parent := Path(f"{folder.parent}.jsonl")).is_file():
            return next(
                filter(None, (optional(line, "cwd") for line in transcripts.opening(parent))), None
            )
    return None
