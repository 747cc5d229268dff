"""Codex's rollout files.

Current releases log each finished call as an item. Earlier ones logged only what passed between
the model and its tools, so a call that no item reports is taken from there.
"""

from __future__ import annotations

import json
import os
import re
import shlex
import sys
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, cast
from urllib.parse import urlsplit
from urllib.request import url2pathname

import attrs

from failmem import Event, Run
from failmem_plugins.runtimes import payloads, transcripts
from failmem_plugins.runtimes.codex import results
from failmem_plugins.runtimes.payloads import Payload, block_text, optional, table

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_SHELL_TOOLS = ("exec_command", "shell_command", "shell")
_WANTED = re.compile(
    rb'"(?:item_completed|user_message|session_meta|turn_context|task_started|task_complete'
    rb'|turn_aborted|(?:function|custom_tool)_call(?:_output)?)"'
)
#: A line's two types stand within this many bytes of its start.
_HEAD = 256
_EXIT_CODE = re.compile(r"(?m)^(?:Exit code:|Process exited with code) (-?\d{1,10})$")
_RUNNING = re.compile(r"(?m)^Process running with session ID (\d{1,10})$")
_BLOCKED = "Command blocked by PreToolUse hook: "
#: The exit code of a command that Codex itself stopped, or never started. No hook sees those.
_STOPPED = -1
#: One that it stops between turns, as when it quits, may get the code of SIGKILL instead.
_KILLED = 137
_LATEST_BYTES = 1 << 19
_LATEST_RUNS = 5


def find() -> Iterable[Path]:
    home = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
    for folder in ("sessions", "archived_sessions"):
        yield from (home / folder).rglob("rollout-*.jsonl")
        yield from (home / folder).rglob("rollout-*.jsonl.zst")


def wrote(path: Path) -> bool:
    return any(line.get("type") == "session_meta" for line in transcripts.opening(path, _open))


def history(path: Path) -> Iterator[Event]:
    return transcripts.events(path, _wanted, _Reader().events, _open)


def latest_runs(path: Path) -> list[Event]:
    """The last few commands whose results are in a rollout that is still being written."""
    reader, lines = _Reader(), payloads.tail(str(path), _LATEST_BYTES).splitlines()
    header = islice(transcripts.opening(path), 1)
    parsed = chain(header, map(_decoded, filter(_wanted, lines)))
    runs = [event for line in parsed for event in reader.events(line) if event.run]
    return runs[-_LATEST_RUNS:]


def _open(path: Path) -> IO[bytes]:
    return cast("IO[bytes]", zstd.open(path) if path.suffix == ".zst" else path.open("rb"))


def _wanted(line: bytes) -> object:
    return _WANTED.search(line, 0, _HEAD)


class _Reader:
    def __init__(self) -> None:
        self._session = self._started_in = self._cwd = ""
        self._remote: str | None = None
        self._agent: str | None = None
        self._unattended = self._script_escalated = self._idle = False
        self._calls: dict[str, Payload] = {}
        #: The call that began each command that is still running, and its output so far.
        self._running: dict[str, tuple[Payload, str]] = {}

    def events(self, line: Payload) -> Iterator[Event]:
        payload = table(line, "payload")
        call_id = optional(payload, "call_id") or ""
        if line.get("type") == "session_meta" and not self._session:
            thread = optional(payload, "id")
            self._session = optional(payload, "session_id") or thread or ""
            self._agent = thread if thread != self._session else None
            self._started_in = self._cwd = optional(payload, "cwd") or ""
            self._remote = optional(table(payload, "git"), "repository_url")
            self._unattended = payload.get("source") == "exec"
        elif not (self._session and self._started_in):
            return
        elif line.get("type") == "turn_context":
            self._cwd = optional(payload, "cwd") or self._cwd
        elif payload.get("type") in ("task_started", "task_complete", "turn_aborted"):
            self._idle = payload["type"] != "task_started"
        elif item := results.completed_item(line):
            yield from self._completed(line, item)
        elif payload.get("type") == "user_message":
            yield from self._prompted(line, optional(payload, "message"))
        elif payload.get("name") == "exec":
            self._script_escalated = results.is_escalated(payload)
        elif payload.get("name") in (*_SHELL_TOOLS, "write_stdin", "apply_patch"):
            self._calls[call_id] = payload
        elif call := self._calls.pop(call_id, None):
            yield from self._returned(line, call, block_text(payload.get("output")))

    def _completed(self, line: Payload, item: Payload) -> Iterator[Event]:
        kind, call_id = item.get("type"), optional(item, "id")
        call = self._calls.pop(call_id or "", None) or self._stop_waiting_for(call_id)
        if kind == "UserMessage":
            yield from self._prompted(line, block_text(item.get("content")))
        if item.get("status") not in ("completed", "failed"):  # declined, or still running
            return
        if (code := results.exit_code(item)) == _STOPPED or (code == _KILLED and self._idle):
            return
        if kind == "CommandExecution" and item.get("source") != "user_shell":
            cwd = _folder(optional(item, "cwd") or self._cwd)
            output = optional(item, "aggregated_output") or ""
            if command := _command(item.get("command")):
                run = Run(command, exit_code=code, output=output, cwd=cwd)
                escalated = results.is_escalated(call) if call else self._script_escalated
                run = attrs.evolve(run, unsandboxed=escalated, shell=results.shell_of(item))
                yield self._event(line, call_id, cwd, kind="after", run=run)
        elif kind == "FileChange" and item["status"] == "completed":
            changes = table(item, "changes")
            moved = filter(None, (optional(table(changes, path), "move_path") for path in changes))
            files = payloads.absolute(self._cwd, *changes, *moved)
            yield self._event(line, None, self._cwd, kind="edited", files=files)
        elif called := results.mcp_run(item):
            yield self._event(line, call_id, self._cwd, kind="after", run=called)

    def _stop_waiting_for(self, call_id: str | None) -> Payload | None:
        for process, (call, _) in self._running.items():
            if call.get("call_id") == call_id:
                return self._running.pop(process)[0]
        return None

    def _prompted(self, line: Payload, said: str | None) -> Iterator[Event]:
        if said:
            yield self._event(line, None, self._cwd, kind="prompt", prompt=said)

    def _returned(self, line: Payload, call: Payload, answer: str) -> Iterator[Event]:
        earlier = ""
        if call.get("name") == "write_stdin":  # It gives more of a command that outlived its call.
            process = str(_decoded(call.get("arguments")).get("session_id"))
            call, earlier = self._running.pop(process, ({}, ""))
        header, _, output = answer.partition("\nOutput:\n")
        if call and (running := _RUNNING.search(header)):
            self._running[running[1]] = call, (earlier + output)[-payloads.OUTPUT_TAIL :]
        arguments, call_id = _decoded(call.get("arguments")), optional(call, "call_id")
        (cwd,) = payloads.absolute(self._cwd, optional(arguments, "workdir") or ".")
        patch = optional(call, "input") or optional(arguments, "input")
        command = patch or _command(arguments.get("cmd") or arguments.get("command"))
        if patch or command.startswith("apply_patch"):
            if "Success." in answer and (files := payloads.patched_files(command)):
                paths = payloads.absolute(cwd, *files)
                yield self._event(line, None, cwd, kind="edited", files=paths)
        elif command and (result := _shell_result(answer)):
            run = Run(command, exit_code=result[0], output=earlier + result[1], cwd=cwd)
            escalated, shell = results.is_escalated(call), results.shell_of(arguments)
            run = attrs.evolve(run, unsandboxed=escalated, shell=shell)
            yield self._event(line, call_id, cwd, kind="after", run=run)

    def _event(self, line: Payload, call_id: str | None, cwd: str, **fields: Any) -> Event:
        # A fork begins with a copy of another thread's lines, whose calls ran only once.
        origin = None if self._agent else optional(table(line, "payload"), "thread_id")
        return Event(
            session=origin or self._session,
            agent=self._agent,
            folder=transcripts.project_folder(cwd, self._started_in),
            remote=self._remote,
            call_id=call_id,
            time=transcripts.moment(line),
            unattended=self._unattended,
            **fields,
        )


def _command(command: object) -> str:
    """The text that the model gave, without the shell that Codex ran it in."""
    if not isinstance(command, list):
        return command if isinstance(command, str) else ""
    words = [str(word) for word in command]
    wrapped = len(words) > 2 and words[-2] in results.SHELL_OPTIONS
    return words[-1] if wrapped and re.search("sh|cmd", words[0]) else shlex.join(words)


def _folder(location: str) -> str:
    return url2pathname(urlsplit(location).path) if location.startswith("file:") else location


def _shell_result(answer: str) -> payloads.Result | None:
    """Exit code and output, or None for a command that was denied or goes on."""
    if answer.startswith(_BLOCKED):
        return payloads.blocked(answer.removeprefix(_BLOCKED).partition(". Command: ")[0])
    if answer.startswith("{"):
        fields = _decoded(answer)
        code = results.exit_code(table(fields, "metadata"))
        return None if code is None else (code, optional(fields, "output") or "")
    header, _, output = answer.partition("\nOutput:\n")
    found = _EXIT_CODE.search(header)
    return (int(found[1]), output) if found else None


def _decoded(text: Any) -> Payload:
    try:
        value = json.loads(text)
    except (TypeError, ValueError, RecursionError):
        return {}  # the model wrote it, and Codex refused the call
    return value if isinstance(value, dict) else {}
