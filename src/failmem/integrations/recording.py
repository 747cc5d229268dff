"""What every integration shares: it turns the calls of a framework's tools into events."""

from __future__ import annotations

import logging
import shlex
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from subprocess import TimeoutExpired
from typing import Any

import attrs

from failmem._model.hints import Advice
from failmem._model.runs import Run
from failmem._pipeline.memory import Memory
from failmem._pipeline.payloads import guarding
from failmem._pipeline.session import Session
from failmem._text.redaction import redact
from failmem._text.toolcalls import call_shape, without_values

Predicate = Callable[[Any], object]

_SHELL_NAMES = {"bash", "sh", "shell", "terminal", "run", "run_shell", "run_shell_command"} | {
    f"{verb}_command" for verb in ("run", "exec", "execute", "shell")
}
TIMED_OUT = 124  # as timeout(1) reports it


@contextmanager
def harmless(doing: str) -> Iterator[None]:
    """Log what goes wrong inside, so that the agent carries on."""
    try:
        yield
    except Exception as error:
        # No traceback: it would carry the error's text unredacted.
        logging.getLogger("failmem").warning("could not %s: %s", doing, redact(repr(error)))


@attrs.frozen
class Call:
    """A tool's call, and how it ended. `error` is an exception, or a framework's text for one."""

    tool: str
    arguments: Mapping[str, Any]
    result: object = None
    error: BaseException | str | None = None


def record(session: Session, call: Call, shell: str | None, failed: Predicate | None) -> Advice:
    """Report a finished call. `shell` names the argument that holds a command line."""
    error = call.error
    if error is None and failed is not None and failed(call.result):
        error = str(call.result)
    command = _command(call, shell)
    if command is not None:
        exit_code, output = _process_result(call, error)
        return session.after(command, exit_code=exit_code, output=output, cwd=_folder(call))
    return session.after(
        call_shape(call.tool, call.arguments),
        exit_code=int(error is not None),
        output="" if error is None else without_values(_describe(error), call.arguments),
        # To the pipeline, the tool "shell" is one whose command is a command line.
        tool="shell_tool" if call.tool == "shell" else call.tool,
    )


def _command_arguments(tool: str, shell: str | None) -> list[str]:
    """The arguments that may hold a command line. A tool that is no shell has none."""
    return [shell] if shell else ["command", "cmd"] if tool.lower() in _SHELL_NAMES else []


def _folder(call: Call) -> str | None:
    folder = call.arguments.get("cwd") or call.arguments.get("workdir")
    return str(folder) if folder else None


def _command(call: Call, shell: str | None) -> str | None:
    for command in map(call.arguments.get, _command_arguments(call.tool, shell)):
        if isinstance(command, str):
            return command
        if isinstance(command, list | tuple):
            return shlex.join(map(str, command))
    return None


def _process_result(call: Call, error: BaseException | str | None) -> tuple[int | None, str]:
    ended = call.result if call.error is None else call.error
    if hasattr(ended, "returncode") or isinstance(ended, TimeoutExpired):
        streams = (getattr(ended, name, None) or "" for name in ("stdout", "stderr"))
        texts = (s.decode(errors="replace") if isinstance(s, bytes) else str(s) for s in streams)
        exit_code = getattr(ended, "returncode", TIMED_OUT)
        return exit_code or int(error is not None), "\n".join(filter(None, texts))
    if error is not None:
        return 1, _describe(error)
    return None, "" if ended is None else str(ended)


def _describe(error: BaseException | str) -> str:
    if isinstance(error, str):
        return error
    if isinstance(error, BaseExceptionGroup):  # its own text only counts what it holds
        return "\n".join(map(_describe, error.exceptions))
    kind = type(error).__name__
    if type(error).__module__.startswith("pydantic") and hasattr(error, "errors"):
        # Its own text puts the argument and the fault on two lines, and a hint quotes one.
        faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
        return f"{kind}: {'; '.join(faults)}"
    return f"{kind}: {error}"


@attrs.frozen(kw_only=True)
class Recorder:
    """A framework's way into a memory. Its methods block, give text for the model, never raise."""

    memory: Memory
    runtime: str
    category: str | None
    shells: Mapping[str, str]
    failed: Predicate | None
    #: The session of calls that belong to no thread or run.
    spare_thread: str = attrs.field(factory=lambda: uuid.uuid4().hex)

    def begin(self, thread: str, prompt: str, agent: str | None = None) -> str:
        with harmless("brief the model"):
            session = self._session(thread, agent)
            advice = [session.start(), session.prompt(prompt) if prompt else Advice()]
            return joined(*map(_text, advice))
        return ""

    def guards(self, tool: str) -> bool:
        """Whether guard mode is on, and the tool is a shell."""
        is_shell = bool(_command_arguments(tool, self.shells.get(tool)))
        return is_shell and guarding(self.memory._workspace)

    def denial(self, thread: str, call: Call, agent: str | None = None) -> str:
        """Why guard mode stops a command that is about to run. It is empty if it may run."""
        with harmless(f"check a call of {call.tool}"):
            if self.guards(call.tool) and (command := _command(call, self.shells.get(call.tool))):
                run = Run(command, cwd=_folder(call))
                advice = self._session(thread, agent)._send("before", run=run, only_deny=True)
                return advice.text if advice.deny else ""
        return ""

    def called(self, thread: str, call: Call, agent: str | None = None) -> str:
        with harmless(f"record a call of {call.tool}"):
            shell = self.shells.get(call.tool)
            return _text(record(self._session(thread, agent), call, shell, self.failed))
        return ""

    def end(self, thread: str, agent: str | None = None) -> None:
        with harmless("end the session"):
            self._session(thread, agent).end()

    def _session(self, thread: str, agent: str | None) -> Session:
        return self.memory.session(
            thread, category=self.category, runtime=self.runtime, agent=agent
        )


class Integration:
    """The options that every framework's integration takes."""

    _runtime: str

    def __init__(
        self,
        memory: Memory,
        *,
        category: str | None = None,
        shells: Mapping[str, str] | None = None,
        failed: Predicate | None = None,
    ) -> None:
        """`shells` maps a shell tool's name to the argument that holds its command line.

        `failed` says whether what a tool returned is an error.
        """
        self._recorder = Recorder(
            memory=memory,
            runtime=self._runtime,
            category=category,
            shells=shells or {},
            failed=failed,
        )


def _text(advice: Advice) -> str:
    """The text for the model. A notice is for the user, so it goes to their log."""
    if advice.notice:
        logging.getLogger("failmem").warning("%s", advice.notice)
    return advice.text


def joined(*texts: str | None) -> str:
    return "\n\n".join(filter(None, texts))
