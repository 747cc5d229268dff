"""What the result of one of Claude Code's tools means. No field holds the exit code.

Hooks and transcripts both give a result as the text that the model got, so it is read here once.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

import attrs

from failmem import Event, Run
from failmem_plugins.runtimes import payloads
from failmem_plugins.runtimes.payloads import OUTPUT_TAIL, Payload, Result, optional, table, tail

#: Each tool that runs commands, and its `Run.shell`.
SHELL_TOOLS = {"Bash": "", "PowerShell": "powershell"}
CHANGES_FOLDER = r"(?i:\b(?:cd|pushd|(?:set|push)-location)\s+(?:-path\s+)?)"
READ_TOOLS = ("Read",)
EDIT_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")

_BLOCKED = r"PreToolUse:\S+ hook error: (?:\[.*?\]: )?"
_INTERRUPTED = "[Request interrupted by user"
_INVALID = "<tool_use_error>"
#: How the usual results begin of a call that was denied or stopped.
_NOT_RUN = (
    *(_INTERRUPTED, _INVALID, "The user doesn't want", "Claude requested permissions"),
    *("Permission to use", "Permission for this", "This command requires approval"),
)
_TOO_LARGE = r"File content \(.{1,40}\) exceeds maximum allowed"
_UNREAD = ("File does not exist", "File content (", "EISDIR", "EACCES")
_TIMEOUT = r"(?m)^Command did not complete within its (.{1,20}?) timeout and was moved"
#: A last step that exits 1 to say no. Claude Code reports that as it does a success.
_ASKS = r"(?:^|[;&|\n])\s*(?:[ef]?grep|rg|test|\[)\s[^;&|\n]*\Z"
_CODES = ("exit_code", "exitCode", "returncode", "return_code", "code", "status")
_ERROR_FLAGS = ("is_error", "isError", "error_occurred")


@attrs.frozen
class Call:
    """One call of a tool, and the folder that it started in."""

    id: str | None
    tool: str
    arguments: Payload
    cwd: str

    @property
    def command(self) -> str:
        return optional(self.arguments, "command") or ""

    def run(self, exit_code: int | None = None, output: str = "") -> Run:
        return Run(
            self.command,
            exit_code=exit_code,
            output=output,
            cwd=self.cwd,
            description=optional(self.arguments, "description"),
            shell=SHELL_TOOLS[self.tool],
            unsandboxed=self.arguments.get("dangerouslyDisableSandbox") is True,
        )

    def ended(self, session: Event, result: Result | None) -> Iterator[Event]:
        """The event of a shell call that has a result."""
        if result and self.command:
            yield attrs.evolve(session, kind="after", run=self.run(*result), call_id=self.id)

    def timed_out(self, session: Event, limit: str, output: str) -> Iterator[Event]:
        """The command goes on in the background, so its real end keeps the call's id."""
        overrun = attrs.evolve(self, id=self.id and f"{self.id}:timeout")
        return overrun.ended(session, payloads.timed_out(limit, output))

    def events(self, session: Event, text: str, is_error: bool) -> Iterator[Event]:
        """What the call comes to, given the text of its result."""
        if is_error and (hook := re.match(_BLOCKED, text)):
            if result := payloads.blocked(text[hook.end() :]):
                yield from self._failed(session, result[1])
        elif self.tool in SHELL_TOOLS:
            yield from self._shell_events(session, text, is_error)
        elif not is_error:
            yield from self._worked(session)
        elif self.tool in READ_TOOLS:
            if re.match(_TOO_LARGE, text):  # A file that is missing is ordinary work.
                yield from self._failed(session, text.partition(". ")[0])
        elif self.tool in EDIT_TOOLS:
            if text.startswith(_INVALID) and "InputValidationError" not in text[:50]:
                # Only the first line, since the rest quotes the file.
                cause = text.removeprefix(_INVALID).partition("\n")[0]
                yield from self._failed(session, cause.removesuffix("</tool_use_error>"))
        elif not text.startswith(_NOT_RUN):
            yield from self._failed(session, text)

    def _shell_events(self, session: Event, text: str, is_error: bool) -> Iterator[Event]:
        if is_error:
            return self.ended(session, exited(text))
        if text.startswith("Command running in background"):
            return iter(())
        if "was moved to the background" in text and (timeout := re.search(_TIMEOUT, text)):
            return self.timed_out(session, timeout[1], text[: timeout.start()])
        output = _whole_output(text)
        unknown = not output and re.search(_ASKS, self.command[-1000:].rstrip())
        return self.ended(session, (None if unknown else 0, output))

    def _worked(self, session: Event) -> Iterator[Event]:
        if self.tool.startswith("mcp__"):
            if run := payloads.named_mcp_run(self.tool, self.arguments, None):
                yield attrs.evolve(session, kind="after", run=run, call_id=self.id)
        elif (file := self._file()) and self.tool in READ_TOOLS:
            yield attrs.evolve(session, kind="read", files=(file,), call_id=self.id)
        elif file and self.tool in EDIT_TOOLS:
            yield attrs.evolve(session, kind="edited", files=(file,), call_id=self.id)

    def _failed(self, session: Event, cause: str) -> Iterator[Event]:
        run = None
        if self.tool in SHELL_TOOLS:
            yield from self.ended(session, (1, cause))
        elif self.tool.startswith("mcp__"):
            run = payloads.named_mcp_run(self.tool, self.arguments, cause)
        elif file := self._file():
            run = payloads.failed_file_run(self.tool, file, session.folder, cause)
        if run:
            yield attrs.evolve(session, kind="after", run=run, call_id=self.id)

    def _file(self) -> str | None:
        file = optional(self.arguments, "file_path") or optional(self.arguments, "notebook_path")
        return file and payloads.absolute(self.cwd, file)[0]


def reads_as_error(tool: str, text: str) -> bool:
    """Whether a result is an error, where no flag says so."""
    if text.startswith((*_NOT_RUN, "PreToolUse:")):
        return True
    return bool(exited(text)) if tool in SHELL_TOOLS else text.startswith(_UNREAD)


def exited(error: str) -> Result | None:
    """Exit code and output, or None for a denial or an interrupt, which are errors too."""
    head, _, output = error.partition("\n")
    code = head.removeprefix("Exit code ")
    if code == head or not code.isdecimal() or _INTERRUPTED in output[:100]:
        return None
    return int(code), output


def _whole_output(text: str) -> str:
    """A long output is a preview and a file's path, and an empty one is a remark."""
    if text.startswith("<persisted-output>"):
        saved = re.search(r"saved to: (.+[/\\]tool-results[/\\][\w.-]+)\n", text[:5000])
        preview = text.partition("):\n")[2].removesuffix("...\n</persisted-output>")
        ending = tail(saved and saved[1], OUTPUT_TAIL).decode(errors="replace")
        return preview + ending
    return "" if re.fullmatch(r"\(\w+ completed with no output\)", text) else text


def of_failure_hook(error: str) -> Result | None:
    """The `error` of PostToolUseFailure, which is a failure even where it states no exit code."""
    error = error.removeprefix("Error:").lstrip()
    if error.startswith((*_NOT_RUN, "PreToolUse:")) or _INTERRUPTED in error[:120]:
        return None
    return exited(error) or (1, error)


def of_success_hook(response: object) -> Result | None:
    """The `tool_response` of PostToolUse, which is None while the command goes on.

    The shapes of failure that gotcha-memory's hook took are failures here too.
    """
    if isinstance(response, str):
        failed = response.startswith("Error: Exit code ")
        return of_failure_hook(response) if failed else (0, response)
    fields: Payload = response if isinstance(response, dict) else {}
    if fields.get("backgroundTaskId") or fields.get("interrupted"):
        return None
    # `stdout` holds only the beginning of a long output.
    ending = tail(optional(fields, "persistedOutputPath"), OUTPUT_TAIL).decode(errors="replace")
    error = (optional(fields, "error") or "").strip()
    parts = (optional(fields, "stdout"), optional(fields, "stderr"), ending, error)
    # A number from 200 to 399 is the success of a web request.
    codes = [c for c in map(fields.get, _CODES) if type(c) is int and c and not 200 <= c < 400]
    flagged = error or any(fields.get(flag) is True for flag in _ERROR_FLAGS)
    code = codes[0] if codes else int(bool(flagged or fields.get("returnCodeInterpretation")))
    return code, "\n".join(filter(None, parts))


def is_notification(prompt: str) -> bool:
    return prompt.lstrip().startswith("<task-notification>")


def notifications(prompt: str) -> Iterator[tuple[str, Result]]:
    """The id and result of each background command whose end a prompt reports."""
    for block in prompt.split("<task-notification>")[1:]:
        tags = dict(re.findall(r"(?m)^<([\w-]+)>(.*)</\1>$", block))
        code = re.search(r"exit code (\d+)\)?$", tags.get("summary", ""))
        if code and "tool-use-id" in tags and tags.get("status") in ("failed", "completed"):
            output = tail(tags.get("output-file"), OUTPUT_TAIL).decode(errors="replace")
            yield tags["tool-use-id"], (int(code[1]), output)


def blocks(line: Payload) -> list[Payload]:
    """The calls, results and texts in a line of a transcript."""
    return payloads.tables(table(line, "message").get("content"))


def folder_before(command: str, folder_after: str) -> str:
    """Where a command that began with `cd SUBFOLDER` started, given where it ended."""
    moved = re.match(rf"""\s*{CHANGES_FOLDER}(?:"([^"]+)"|'([^']+)'|([^\s;&|]+))""", command)
    if not moved:
        return folder_after
    return folder_after.removesuffix(os.sep + os.path.normpath(moved[moved.lastindex or 0]))
