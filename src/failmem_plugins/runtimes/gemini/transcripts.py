"""Gemini CLI's chat files. Its hooks give no call ids, so most of these events have none."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from failmem import Event, FailmemError, Run
from failmem.kit import read_text, without_injected
from failmem_plugins.runtimes import payloads, transcripts
from failmem_plugins.runtimes.gemini import results
from failmem_plugins.runtimes.payloads import Payload, optional, table

_DOCUMENT_LIMIT = 256 << 20
_BLOCKED = "Tool execution blocked: "
_MCP_TOOL = re.compile(r"(\S+) \((.+) MCP Server\)")


def find() -> Iterable[Path]:
    home = Path(os.environ.get("GEMINI_CLI_HOME") or Path.home())
    chats = set(home.glob(".gemini/tmp/*/chats/**/*.jsonl"))
    # A chat in the older form that was resumed has a copy in the newer one.
    older = home.glob(".gemini/tmp/*/chats/**/*.json")
    return [*chats, *(path for path in older if path.with_suffix(".jsonl") not in chats)]


def wrote(path: Path) -> bool:
    return bool(_header(path))


def _header(path: Path) -> Payload:
    opening = [_document(path)] if path.suffix == ".json" else transcripts.opening(path)
    return next((line for line in opening if "projectHash" in line and "sessionId" in line), {})


def _document(path: Path) -> Payload:
    """Releases up to 0.36 keep a chat as one JSON object, which begins with its ids."""
    with path.open("rb") as file:
        if b'"projectHash"' not in file.read(1024):
            return {}
    if path.stat().st_size > _DOCUMENT_LIMIT:
        raise FailmemError(f"it is over the limit of {_DOCUMENT_LIMIT >> 20} MiB")
    try:
        return table({"chat": json.loads(read_text(path))}, "chat")
    except (ValueError, RecursionError) as error:
        raise FailmemError(f"it is not JSON: {error}") from None


def history(path: Path) -> Iterator[Event]:
    chats = next((folder for folder in path.parents if folder.name == "chats"), path.parent)
    marker = chats.parent / ".project_root"
    if not marker.is_file() or not (root := read_text(marker).strip()):
        raise FailmemError(
            f"not learned, as its project is unknown: write that folder's path in {marker}"
        )
    header = _header(path)
    session, agent = optional(header, "sessionId") or path.stem, None
    if header.get("kind") == "subagent" and path.parent != chats:
        session, agent = path.parent.name, session
    reader = _Reader(root, session, agent)
    if path.suffix == ".json":
        return reader.events({"$set": header})
    return transcripts.events(path, _wanted, reader.events)


def _wanted(line: bytes) -> bool:
    return b'"toolCalls"' in line or (b'"user"' in line and b'"functionResponse"' not in line)


class _Reader:
    def __init__(self, root: str, session: str, agent: str | None) -> None:
        self._root, self._session, self._agent = root, session, agent
        self._seen: set[str] = set()

    def events(self, line: Payload) -> Iterator[Event]:
        # A message is written again whenever it changes. A call's result, once there, is final.
        for message in (line, *payloads.tables(table(line, "$set").get("messages"))):
            if message.get("type") == "user" and (id := str(message.get("id"))) not in self._seen:
                self._seen.add(id)
                yield from self._prompted(message)
            for number, call in enumerate(payloads.tables(message.get("toolCalls"))):
                key = f"{message.get('id')} {call.get('id', number)}"
                if (parts := payloads.tables(call.get("result"))) and key not in self._seen:
                    self._seen.add(key)
                    response = table(table(parts[0], "functionResponse"), "response")
                    yield from self._returned(call, response)

    def _prompted(self, message: Payload) -> Iterator[Event]:
        # `content` also holds the files that the prompt named.
        said = payloads.block_text(message.get("displayContent") or message.get("content"))
        if (said := without_injected(said).strip()) and not said.startswith("<"):
            yield self._event(message, kind="prompt", prompt=said)

    def _returned(self, call: Payload, response: Payload) -> Iterator[Event]:
        tool, arguments = call.get("name"), table(call, "args")
        error = optional(response, "error")
        if call.get("status") == "cancelled":
            return
        if tool == results.SHELL_TOOL:
            result = results.shell_result(optional(response, "output") or error or "")
            call_id = None
            if error and error.startswith(_BLOCKED):
                # No hook sees a blocked call, so it must take no place in the count of the others.
                result, call_id = (
                    payloads.blocked(error.removeprefix(_BLOCKED)),
                    optional(call, "id"),
                )
            if result and (command := optional(arguments, "command")):
                (cwd,) = payloads.absolute(self._root, optional(arguments, "dir_path") or ".")
                about = optional(arguments, "description")
                run = Run(
                    command,
                    exit_code=result[0],
                    output=result[1],
                    cwd=cwd,
                    description=about,
                    shell=payloads.USUAL_SHELL,
                )
                yield self._event(call, kind="after", run=run, call_id=call_id)
        elif tool in results.EDIT_TOOLS:
            if not error and (file := optional(arguments, "file_path")):
                yield self._event(call, kind="edited", files=payloads.absolute(self._root, file))
        elif mcp := _MCP_TOOL.fullmatch(optional(call, "displayName") or ""):
            ended = not error or " with response: " in error  # else it never reached the server
            cause = error and results.mcp_error(error)
            if ended and (called := payloads.mcp_run(mcp[2], mcp[1], arguments, cause)):
                yield self._event(call, kind="after", run=called)

    def _event(self, call: Payload, **fields: Any) -> Event:
        time = transcripts.moment(call)
        return Event(
            session=self._session, agent=self._agent, folder=self._root, time=time, **fields
        )
