"""What every integration shares: a tool's outcome becomes a `Session.after`."""

from __future__ import annotations

import logging
import shlex
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from subprocess import TimeoutExpired
from typing import TYPE_CHECKING, Any

import attrs

from failmem._model.hints import Advice
from failmem._text.redaction import redact
from failmem._text.toolcalls import call_shape, without_values

if TYPE_CHECKING:
    from failmem._pipeline.memory import Memory
    from failmem._pipeline.session import Session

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
class Outcome:
    """How a call ended. `error` is an exception, or the text that a framework made of one."""

    tool: str
    arguments: Mapping[str, Any]
    result: object = None
    error: BaseException | str | None = None


def record(
    session: Session, outcome: Outcome, shell: str | None, failed: Predicate | None
) -> Advice:
    """Tell the session of a call. `shell` names the argument that holds a command line."""
    error = outcome.error
    if error is None and failed is not None and failed(outcome.result):
        error = str(outcome.result)
    command = _command(outcome, shell)
    if command is not None:
        exit_code, output = _process_result(outcome, error)
        cwd = outcome.arguments.get("cwd") or outcome.arguments.get("workdir")
        return session.after(command, exit_code=exit_code, output=output, cwd=cwd and str(cwd))
    return session.after(
        call_shape(outcome.tool, outcome.arguments),
        exit_code=int(error is not None),
        output="" if error is None else without_values(_describe(error), outcome.arguments),
        # To the pipeline, the tool "shell" is one whose command is a command line.
        tool="shell_tool" if outcome.tool == "shell" else outcome.tool,
    )


def _command(outcome: Outcome, shell: str | None) -> str | None:
    names = [shell] if shell else ["command", "cmd"] if outcome.tool.lower() in _SHELL_NAMES else []
    for command in map(outcome.arguments.get, names):
        if isinstance(command, str):
            return command
        if isinstance(command, list | tuple):
            return shlex.join(map(str, command))
    return None


def _process_result(outcome: Outcome, error: BaseException | str | None) -> tuple[int | None, str]:
    ended = outcome.result if outcome.error is None else outcome.error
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
    shells: Mapping[str, str] | None
    failed: Predicate | None
    #: The session of calls that belong to no thread or run.
    spare_thread: str = attrs.field(factory=lambda: uuid.uuid4().hex)

    def begin(self, thread: str, prompt: str, agent: str | None = None) -> str:
        with harmless("brief the model"):
            session = self._session(thread, agent)
            advice = [session.start(), session.prompt(prompt) if prompt else Advice()]
            return joined(*(each.text for each in advice))
        return ""

    def called(self, thread: str, outcome: Outcome, agent: str | None = None) -> str:
        with harmless(f"record a call of {outcome.tool}"):
            shell = (self.shells or {}).get(outcome.tool)
            return record(self._session(thread, agent), outcome, shell, self.failed).text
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
            memory=memory, runtime=self._runtime, category=category, shells=shells, failed=failed
        )


def joined(*texts: str | None) -> str:
    return "\n\n".join(filter(None, texts))
