"""gptme's conversation logs, in which calls are part of the assistant's text."""

from __future__ import annotations

import json
import os
import re
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from xml.sax.saxutils import unescape

import platformdirs

from failmem import Event, FailmemError, Run
from failmem.kit import read_text
from failmem_plugins.runtimes import payloads, transcripts
from failmem_plugins.runtimes.gptme import results
from failmem_plugins.runtimes.payloads import Payload, optional, table

_CALL = re.compile(r"(?m)^@([\w.-]+)\(([\w:.-]+)\):\s*(?=\{)")
_FENCE = re.compile(r"(`{3,})([^`]*)")
_ELEMENT = re.compile(r'\s*<(\w+)(?: args="([^"]*)")?>')
_MOVED = re.compile(r"<system_info>Working directory changed to: (.+)</system_info>")
#: Calls of one message that are paired with results. Each result is compared with all of them.
_CALLS_LIMIT = 200


def find() -> Iterable[Path]:
    usual = [Path.home() / ".local/share/gptme", platformdirs.user_data_path("gptme")]
    if data := os.environ.get("XDG_DATA_HOME"):
        usual = [Path(data, "gptme")]
    moved = os.environ.get("GPTME_LOGS_HOME")
    for folder in [Path(moved)] if moved else {folder / "logs" for folder in usual}:
        yield from folder.glob("*/conversation.jsonl")


def wrote(path: Path) -> bool:
    # Branches and views repeat the conversation that they lie under.
    if path.parent.name in ("branches", "views"):
        return False
    return any(
        {"role", "content", "timestamp"} <= line.keys() for line in transcripts.opening(path)
    )


def history(path: Path) -> Iterator[Event]:
    return transcripts.events(path, bytes.strip, _Reader(path.parent).events)


def _chat_settings(logdir: Path) -> Payload:
    config = logdir / "config.toml"
    try:
        return table(tomllib.loads(read_text(config)), "chat") if config.is_file() else {}
    except tomllib.TOMLDecodeError as error:
        raise FailmemError(f"its project is unknown, since {config} is not TOML: {error}") from None


def _workspace(logdir: Path, chat: Payload) -> str:
    config, link = logdir / "config.toml", logdir / "workspace"
    if (named := optional(chat, "workspace")) and named != "@log":
        return os.path.expanduser(named)
    if not named and not os.path.lexists(link):
        remedy = f"set `workspace` under `[chat]` in {config}"
        raise FailmemError(f"not learned, as its project is unknown: {remedy}")
    return os.path.realpath(link)


class _Reader:
    def __init__(self, logdir: Path) -> None:
        self._session = logdir.name
        chat = _chat_settings(logdir)
        self._workspace = self._cwd = _workspace(logdir, chat)
        self._unattended = chat.get("interactive") is False or logdir.name.startswith("subagent-")
        self._calls: list[Payload] = []

    def events(self, line: Payload) -> Iterator[Event]:
        role, content = line.get("role"), optional(line, "content") or ""
        if role == "assistant":
            self._calls = tool_uses(content)[:_CALLS_LIMIT]
        elif role == "user" and not content.startswith("<system>"):  # These are gptme's nudges.
            yield self._event(line, kind="prompt", prompt=content)
        elif role != "system":
            return
        elif moved := _MOVED.fullmatch(content):
            self._cwd = moved[1]
        else:
            yield from self._returned(line, content)

    def _returned(self, line: Payload, message: str) -> Iterator[Event]:
        """Pair a message with the first call that it can answer. Those before it were skipped."""
        for index, call in enumerate(self._calls):
            if call.get("call_id") != line.get("call_id"):
                continue
            if call["tool"] == "shell" and _answers(message, command := results.command_of(call)):
                if result := results.shell_result(message, command):
                    run = Run(command, exit_code=result[0], output=result[1], cwd=self._cwd)
                    yield self._event(line, kind="after", run=run)
            elif files := results.edited_files(call, message):
                yield self._event(line, kind="edited", files=payloads.absolute(self._cwd, *files))
            elif "." in call["tool"] and not line.get("hide"):  # hooks hide their messages
                yield from self._mcp_returned(line, call, message)
            else:
                continue
            del self._calls[index if call.get("call_id") else 0 : index + 1]
            return

    def _mcp_returned(self, line: Payload, call: Payload, message: str) -> Iterator[Event]:
        server, _, tool = call["tool"].partition(".")
        if not message.startswith(results.MCP_NOT_CALLED):
            arguments, error = results.mcp_arguments(call), results.mcp_error(message)
            if run := payloads.mcp_run(server, tool, arguments, error):
                yield self._event(line, kind="after", run=run)

    def _event(self, line: Payload, **fields: Any) -> Event:
        return Event(
            session=self._session,
            folder=transcripts.project_folder(self._cwd, self._workspace),
            call_id=optional(line, "call_id"),
            time=transcripts.moment(line),
            unattended=self._unattended,
            **fields,
        )


def _answers(message: str, command: str) -> bool:
    """The header of a result quotes its command, or the first 80 characters of a long one."""
    start = command.partition("\n")[0][:80]
    return bool(start) and message.startswith(results.SHELL_HEADERS) and start in message[:300]


def tool_uses(text: str) -> list[Payload]:
    """The calls in a message, in any of gptme's three formats, as its hooks would give them."""
    return [*_native(text)] or [*_elements(text)] or [*_blocks(text)]


def _native(text: str) -> Iterator[Payload]:
    parts = _CALL.split(text)
    for tool, call_id, rest in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        with suppress(ValueError, RecursionError):
            arguments, _ = json.JSONDecoder(strict=False).raw_decode(rest)
            yield {"tool": tool, "call_id": call_id, "kwargs": arguments}


def _elements(text: str) -> Iterator[Payload]:
    # Not an XML parser: models leave `&&` and `<` unescaped, and gptme accepts that.
    for block in text.split("<tool-use>")[1:]:
        if opened := _ELEMENT.match(block):
            content = unescape(block[opened.end() :].partition(f"</{opened[1]}>")[0])
            yield {"tool": opened[1], "args": (opened[2] or "").split(), "content": content}


def _blocks(text: str) -> Iterator[Payload]:
    """Fenced blocks. As in gptme, one may hold others that are fenced alike, as a heredoc does."""
    depth, fence, label, body = 0, "", [""], list[str]()
    for line in text.split("\n"):
        found = _FENCE.fullmatch(line.rstrip())
        if found and not depth:
            depth, fence, label, body = 1, found[1], found[2].split() or [""], []
            continue
        if found and found[1] == fence:
            depth += 1 if found[2] else -1
            if not depth:
                yield {"tool": label[0], "args": label[1:], "content": "\n".join(body)}
        body.append(line)
