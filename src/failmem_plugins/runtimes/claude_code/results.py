"""What the result of one of Claude Code's tools means. No field holds the exit code."""

from __future__ import annotations

import os
import re

import attrs

from failmem_plugins.runtimes.payloads import OUTPUT_TAIL, Payload, optional, tail

READ_TOOLS = ("Read",)
EDIT_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_INTERRUPTED = "[Request interrupted by user"
_NOT_RUN = ("PreToolUse:", "Permission to use", "The user doesn't want")
_CODES = ("exit_code", "exitCode", "returncode", "return_code", "code", "status")
_ERROR_FLAGS = ("is_error", "isError", "error_occurred")


@attrs.frozen
class Notification:
    """The end of a background command, which Claude Code reports as a prompt."""

    call_id: str
    exit_code: int
    output_file: str | None

    def output(self) -> str:
        return tail(self.output_file, OUTPUT_TAIL).decode(errors="replace")


def failed(error: str) -> tuple[int, str] | None:
    """Exit code and output, or None for a denial or an interrupt, which are errors too."""
    head, _, output = error.partition("\n")
    code = head.removeprefix("Exit code ")
    if code == head or not code.isdecimal() or _INTERRUPTED in output[:100]:
        return None
    return int(code), output


def hook_failed(error: str) -> tuple[int, str] | None:
    """The same for a hook's error, which is a failure even where it states no exit code."""
    error = error.removeprefix("Error:").lstrip()
    if error.startswith(_NOT_RUN) or _INTERRUPTED in error[:120]:
        return None
    return failed(error) or (1, error)


def hook_finished(response: object) -> tuple[int, str] | None:
    """A hook's result, also in the shapes of failure that gotcha-memory's hook took."""
    if isinstance(response, str):
        return hook_failed(response) if response.startswith("Error: Exit code ") else (0, response)
    fields: Payload = response if isinstance(response, dict) else {}
    if (result := finished(fields)) is None:
        return None
    # A number from 200 to 399 is the success of a web request.
    codes = [c for c in map(fields.get, _CODES) if type(c) is int and c and not 200 <= c < 400]
    error = (optional(fields, "error") or "").strip()
    if codes or error or any(fields.get(flag) is True for flag in _ERROR_FLAGS):
        return codes[0] if codes else 1, "\n".join(filter(None, (result[1], error)))
    return result


def finished(response: Payload) -> tuple[int, str] | None:
    """The same for a call that is not marked as an error. None while the command goes on."""
    if response.get("backgroundTaskId") or response.get("interrupted"):
        return None
    output = "\n".join(filter(None, (optional(response, "stdout"), optional(response, "stderr"))))
    if ending := tail(optional(response, "persistedOutputPath"), OUTPUT_TAIL):
        output += "\n" + ending.decode(errors="replace")  # `stdout` is only the beginning
    # grep, diff and test exit 1 to say no, and so does `failing | grep x`.
    return int(bool(response.get("returnCodeInterpretation"))), output


def is_notification(prompt: str) -> bool:
    return prompt.lstrip().startswith("<task-notification>")


def notifications(prompt: str) -> list[Notification]:
    """The commands whose end a prompt reports. Stopped ones, and agents, are left out."""
    found = []
    for block in prompt.split("<task-notification>")[1:]:
        tags = dict(re.findall(r"(?m)^<([\w-]+)>(.*)</\1>$", block))
        code = re.search(r"exit code (\d+)\)?$", tags.get("summary", ""))
        if code and "tool-use-id" in tags and tags.get("status") in ("failed", "completed"):
            found.append(Notification(tags["tool-use-id"], int(code[1]), tags.get("output-file")))
    return found


def file_of(arguments: Payload) -> str | None:
    return optional(arguments, "file_path") or optional(arguments, "notebook_path")


def folder_before(command: str, folder_after: str) -> str:
    """Where a command that began with `cd SUBFOLDER` started, given where it ended."""
    moved = re.match(r"""\s*cd\s+(?:"([^"]+)"|'([^']+)'|([^\s;&|]+))""", command)
    if not moved:
        return folder_after
    return folder_after.removesuffix(os.sep + os.path.normpath(moved[moved.lastindex or 0]))
