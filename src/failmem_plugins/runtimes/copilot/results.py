"""What a call of one of Copilot CLI's tools means. Its hooks give the exit code only as text."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from attrs import evolve

from failmem import Event, Run
from failmem_plugins.runtimes import payloads
from failmem_plugins.runtimes.payloads import Payload, optional, table, text

#: On Windows it is `powershell`.
SHELL_TOOL = payloads.USUAL_SHELL or "bash"
#: It gives the result of a command that went on in the background.
POLL_TOOL = f"read_{SHELL_TOOL}"
#: Each with its name in a failure, which is the same for all runtimes.
FILE_TOOLS = {"view": "Read", "edit": "Edit", "create": "Write"}
PATCH_TOOL = "apply_patch"
_ENDING = r"<(?:shellId: \S+ completed|exited) with exit code (-?\d+)>\s*"
_GOES_ON = r"<command (?:started in [a-z ]+ )?with shellId: ([^\s>]+)[^\n]*>\s*\Z"
_SAVED = r"Output too large to read at once [^\n]*? Saved to: ([^\n]*copilot-tool-output[\w.-]*)\n"


def home() -> Path:
    return Path(os.environ.get("COPILOT_HOME") or Path.home() / ".copilot").absolute()


def arguments_of(given: object) -> Payload:
    """A tool's arguments. Older releases give them as JSON, and a patch is plain text."""
    if isinstance(given, str):
        with suppress(ValueError, RecursionError):
            return arguments_of(json.loads(given)) if given.startswith("{") else {"input": given}
    return given if isinstance(given, dict) else {}


def planned(arguments: Payload, cwd: str) -> Run:
    """The command of a shell tool's call, without its result."""
    command, description = text(arguments, "command"), optional(arguments, "description")
    return Run(command, cwd=cwd, description=description, shell=payloads.USUAL_SHELL)


def logged_result(end: Payload) -> str:
    """A call's result in a transcript. Where a hook has added to it, the original is kept too."""
    result = table(end, "result")
    return optional(result, "detailedContent") or optional(result, "content") or ""


def background_shell(result: str) -> str | None:
    """The id of the shell in which a command goes on, if it has not ended."""
    found = re.search(_GOES_ON, result[-1000:])
    return found and found[1]


def events(
    call: Event, tool: str, arguments: Payload, result: str, error: str | None
) -> Iterator[Event]:
    """The events of a finished call. `call` has its session and working folder."""
    if tool == SHELL_TOOL:
        output, _, last = result.rpartition("\n")
        if ending := re.fullmatch(_ENDING, last):
            run = planned(arguments, call.folder)
            run = evolve(run, exit_code=int(ending[1]), output=_whole(output))
            yield evolve(call, kind="after", run=run)
    elif tool in FILE_TOOLS and (file := optional(arguments, "path")):
        yield payloads.file_event(call, FILE_TOOLS[tool], file, error)
    elif tool == PATCH_TOOL:
        files = payloads.absolute(
            call.folder, *payloads.patched_files(optional(arguments, "input") or "")
        )
        if files and not error:
            yield evolve(call, kind="edited", files=files)
    elif "-" in tool:
        server, _, name = tool.rpartition("-")
        cause = error and re.sub(r"^MCP server '[^']*': ", "", error)
        if mcp := payloads.mcp_run(server, name, arguments, cause):
            yield evolve(call, kind="after", run=mcp)


def _whole(output: str) -> str:
    """Of a long output the result has only the start. The rest is in a file until Copilot exits."""
    if not (saved := re.match(_SAVED, output)):
        return output
    preview = output.partition(" chars):\n")[2]
    return payloads.tail(saved[1], payloads.OUTPUT_TAIL).decode(errors="replace") or preview
