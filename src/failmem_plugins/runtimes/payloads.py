"""What the runtimes' payloads and answers have in common."""

from __future__ import annotations

import json
import os
import re
import sys
import time
from collections.abc import Iterator, Mapping
from typing import Any

from attrs import evolve

from failmem import Advice, Event, FailmemError, Run
from failmem.kit import call_shape, without_injected, without_values

Payload = Mapping[str, Any]
#: A command's exit code, if it is known, and its output.
Result = tuple[int | None, str]

#: The code of the `timeout` command, for runtimes that end a command and report no code.
TIMED_OUT = 124
#: How much of the end of a transcript is searched for a call, in bytes.
TRANSCRIPT_TAIL = 4 << 20
#: The `Run.shell` of a runtime that does not say where it ran a command.
USUAL_SHELL = "powershell" if sys.platform == "win32" else ""
OUTPUT_TAIL = 30_000
#: Seconds to wait before each look for a line that the runtime has yet to write.
_PAUSES = (0, 0.01, 0.02, 0.04, 0.04, 0.1)


def text(payload: Payload, key: str) -> str:
    value = payload.get(key)
    if not isinstance(value, str):
        raise FailmemError(f"the payload has no text in {key!r}")
    return value


def optional(payload: Payload, key: str) -> str | None:
    value = payload.get(key)
    return value if isinstance(value, str) and value else None


def table(payload: Payload, key: str) -> Payload:
    value = payload.get(key)
    return value if isinstance(value, Mapping) else {}


def tables(value: object) -> list[Payload]:
    """The objects in what should be a list of them."""
    return [part for part in value if isinstance(part, dict)] if isinstance(value, list) else []


def _checkout_root(folder: str) -> str | None:
    while not os.path.exists(os.path.join(folder, ".git")):
        if folder == (parent := os.path.dirname(folder)):
            return None
        folder = parent
    return folder


def project_folder(cwd: str, started_in: str | None) -> str:
    """A project is a repository. Outside any, a `cd` does not take a session to another one."""
    return cwd if _checkout_root(cwd) else started_in or cwd


def failed_file_run(tool: str, file: str, folder: str, cause: str) -> Run:
    """A refused read or edit, such as `Edit src/cart.py`. `folder` is any of the project's."""
    inside = os.path.join(_checkout_root(folder) or folder, "")
    path = file[len(inside) :].replace(os.sep, "/") if file.startswith(inside) else file
    return Run(f"{tool} {path}", exit_code=1, output=cause, tool=tool)


def file_event(call: Event, tool: str, file: str, error: str | None) -> Event:
    """The end of a call of `Read`, `Edit` or `Write`. A relative path starts at `call.folder`."""
    (file,) = absolute(call.folder, file)
    if error:
        return evolve(call, kind="after", run=failed_file_run(tool, file, call.folder, error))
    return evolve(call, kind="read" if tool == "Read" else "edited", files=(file,))


def patched_files(patch: str) -> list[str]:
    """The paths in the input of `apply_patch`, as it spells them."""
    headers = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$"
    return [path.strip() for path in re.findall(headers, patch)]


def absolute(cwd: str, *paths: str) -> tuple[str, ...]:
    return tuple(os.path.normpath(os.path.join(cwd, os.path.expanduser(path))) for path in paths)


def tail(path: str | None, size: int) -> bytes:
    """The end of a file, or nothing: a runtime may name one that it has not written."""
    try:
        if not path or not os.path.isfile(path):
            return b""
        with open(path, "rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - size))
            return file.read(size)
    except OSError:
        return b""


def recent_lines(transcript: str | None, word: str) -> Iterator[Payload]:
    """The JSON lines near the end of a transcript that hold `word`, newest first."""
    for size in (TRANSCRIPT_TAIL >> 6, TRANSCRIPT_TAIL):  # the first is nearly always enough
        content = tail(transcript, size)
        end = len(content)
        while word and (found := content.rfind(word.encode(), 0, end)) >= 0:
            end = content.rfind(b"\n", 0, found) + 1
            try:
                line = json.loads(content[end:].partition(b"\n")[0])
            except ValueError:
                continue  # cut by the tail, or still being written
            if isinstance(line, dict):
                yield line
        if len(content) < size:
            return


def awaited_lines(transcript: str | None, word: str) -> Iterator[Payload]:
    """The same, looked for a few times, since a hook can run before its call is written."""
    for pause in _PAUSES if word and tail(transcript, 1) else ():
        time.sleep(pause)
        yield from recent_lines(transcript, word)


def blocked(reason: str) -> Result | None:
    """The result of a call that the user's own hook blocked. None if that was guard mode."""
    return (1, f"Blocked by hook: {reason.strip()}") if without_injected(reason) == reason else None


def timed_out(limit: str, output: str) -> Result:
    return TIMED_OUT, f"Command timed out after {limit}\n{output}".rstrip()


def block_text(content: object) -> str:
    """The text of a tool's result, which is a string or a list of blocks."""
    if isinstance(content, list):
        return "\n".join(optional(part, "text") or "" for part in content if isinstance(part, dict))
    return content if isinstance(content, str) else ""


def mcp_run(server: str, tool: str, arguments: Payload, error: str | None) -> Run | None:
    """A call of an MCP tool, under one name in every runtime and without its values.

    It is None for failmem's own tools, whose results are text that failmem gave.
    """
    if server in ("failmem", "plugin_failmem_failmem"):
        return None
    name = f"mcp__{server}__{tool}"
    output = "" if error is None else without_values(error, arguments)
    return Run(
        call_shape(name, arguments), exit_code=int(error is not None), output=output, tool=name
    )


def named_mcp_run(name: str, arguments: Payload, error: str | None) -> Run | None:
    """The same for a tool called `mcp__SERVER__TOOL`."""
    server, _, tool = name.removeprefix("mcp__").partition("__")
    return mcp_run(server, tool, arguments, error)


def session_event(payload: Payload, started_in: str | None, unattended: bool = False) -> Event:
    """The session that a hook's payload belongs to, as its `start` or `resume`."""
    return Event(
        kind="resume" if payload.get("source") == "resume" else "start",
        session=text(payload, "session_id"),
        folder=project_folder(text(payload, "cwd"), started_in),
        agent=optional(payload, "agent_id"),
        unattended=unattended,
    )


def context_answer(payload: Payload, advice: Advice) -> Payload | None:
    """The answer of Claude Code and Codex. It never says "allow", which skips the user's prompt."""
    event = payload["hook_event_name"]
    if event == "SessionEnd":
        return None
    said = {"additionalContext": advice.text}
    if advice.deny and event == "PreToolUse":
        said = {"permissionDecision": "deny", "permissionDecisionReason": advice.text}
    return {"hookSpecificOutput": {"hookEventName": event, **said}}


def with_system_message(answer: Payload | None, notice: str) -> Payload:
    """Claude Code, Codex and Gemini CLI show this field to the user, and not to the model."""
    return {**(answer or {}), "systemMessage": notice}


def common_fields(event: Event) -> dict[str, Any]:
    agent = {"agent_id": event.agent} if event.agent else {}
    cwd = event.run.cwd if event.run else None
    return {"session_id": event.session, "cwd": cwd or event.folder, **agent}


def example_id(event: Event) -> str:
    return event.call_id or f"call_{os.urandom(8).hex()}"


def session_example(event: Event, prompt_event: str) -> dict[str, Any] | None:
    """The payload for an event that is not about a tool."""
    start = "SubagentStart" if event.agent else "SessionStart"
    fields = {
        "start": {"hook_event_name": start, "source": "startup"},
        "resume": {"hook_event_name": "SessionStart", "source": "resume"},
        "prompt": {"hook_event_name": prompt_event, "prompt": event.prompt},
        "end": {"hook_event_name": "SessionEnd", "reason": "other"},
    }.get(event.kind)
    return common_fields(event) | fields if fields else None
