"""`failmem run -- COMMAND`: the memory for any shell or CI job."""

from __future__ import annotations

import os
import select
import shlex
import shutil
import signal
import subprocess
import sys
import threading
import time
from argparse import REMAINDER, ArgumentParser, Namespace
from contextlib import suppress
from typing import IO

import attrs

from failmem._model.commands import Command
from failmem._model.errors import FailmemError
from failmem._pipeline.runs import OUTPUT_LIMIT
from failmem._pipeline.session import Session
from failmem._state.project import current_folder
from failmem._state.workspace import LocalWorkspace

#: What a shell gives for a command that it found and would not run.
DENIED = 126
#: The command was interrupted, or its reader left. That says nothing about the command.
_CUT_SHORT = {
    128 + getattr(signal, name)
    for name in ("SIGHUP", "SIGINT", "SIGPIPE", "SIGTERM")
    if hasattr(signal, name)
}


def _configure(parser: ArgumentParser) -> None:
    parser.usage = "failmem run [-h] [--description TEXT] -- COMMAND [ARGUMENT ...]"
    parser.add_argument("--description", metavar="TEXT", help="what the command is for")
    parser.add_argument(
        "words", nargs=REMAINDER, metavar="COMMAND", help="words, or one quoted shell line"
    )


def run(arguments: Namespace, workspace: LocalWorkspace) -> int:
    words = arguments.words[1:] if arguments.words[:1] == ["--"] else arguments.words
    if not words:
        raise FailmemError("give a command, as in `failmem run -- make test`")
    line = words[0] if len(words) == 1 and not shutil.which(words[0]) else _join(words)
    name = os.environ.get("FAILMEM_SESSION") or time.strftime("shell-%Y-%m-%d")
    session = Session(workspace, name, runtime="shell")
    shell = "cmd" if sys.platform == "win32" else ""
    call = {"cwd": current_folder(), "description": arguments.description, "shell": shell}

    known = session.before(line, **call)
    _tell(known.text)
    if known.deny:
        return DENIED
    relayed = relay(line)
    returned, output, lost = relayed.returncode, relayed.output, relayed.lost
    if returned == -signal.SIGINT:  # a shell leaves its loop only if we die of it too
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.raise_signal(signal.SIGINT)
    status = 128 - returned if returned < 0 else returned
    if lost:
        _tell(f"failmem: the command's output could not be written: {lost.strerror}")
        return status or 1
    if status not in _CUT_SHORT:
        advice = session.after(line, exit_code=status, output=output, **call)
        if {hint.id for hint in advice.hints} - {hint.id for hint in known.hints}:
            _tell(advice.text)
    return status


def _join(words: list[str]) -> str:
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def _tell(text: str) -> None:
    if text:
        with suppress(OSError):
            print(text, file=sys.stderr, flush=True)


COMMANDS = [
    Command(
        name="run",
        help="run a command: say what is known of it, and learn from it",
        run=run,
        configure=_configure,
    )
]


#: How long to wait for more output after the command ended: a background child can hold its pipe.
_DRAIN_SECONDS = 0.5
_POLL_SECONDS = 0.02


@attrs.frozen
class Relayed:
    #: As `subprocess` gives it: negative for a signal.
    returncode: int
    output: str
    #: Why some output did not arrive, unless it is that the reader left.
    lost: OSError | None


class _Capture:
    """Both ends of what a command printed, in bounded memory."""

    def __init__(self) -> None:
        self._head, self._tail = bytearray(), bytearray()
        self._lock = threading.Lock()
        #: The descriptors whose reader is being waited for.
        self.writing: set[int] = set()
        self.lost: OSError | None = None

    def copy(self, pipe: IO[bytes], descriptor: int) -> None:
        with pipe:  # if we cannot write, closing the pipe tells the command so
            try:
                while chunk := pipe.read(65536):
                    self.writing.add(descriptor)
                    self._keep(chunk)
                    _write(descriptor, chunk)
                    self.writing.discard(descriptor)
            except BrokenPipeError:
                pass
            except OSError as error:
                self.lost = error

    def _keep(self, chunk: bytes) -> None:
        with self._lock:
            room = OUTPUT_LIMIT // 3 - len(self._head)
            self._head += chunk[:room]
            self._tail += chunk[room:]
            del self._tail[: -(OUTPUT_LIMIT // 2)]

    def text(self) -> str:
        with self._lock:
            return (self._head + self._tail).decode(errors="replace")


def _write(descriptor: int, chunk: bytes) -> None:
    while chunk:
        try:
            chunk = chunk[os.write(descriptor, chunk) :]
        except BlockingIOError:  # Node and ssh leave their pipes non-blocking
            select.select([], [descriptor], [])


def _one_destination() -> bool:
    with suppress(OSError):
        return sys.platform != "win32" and os.path.sameopenfile(1, 2)
    return False


def relay(line: str) -> Relayed:
    shell = None if sys.platform == "win32" else shutil.which("bash")
    child = subprocess.Popen(
        [shell, "-c", line] if shell else line,
        shell=not shell,
        stdout=subprocess.PIPE,
        # On a terminal or after `2>&1`, only a shared pipe keeps the lines in their order.
        stderr=subprocess.STDOUT if _one_destination() else subprocess.PIPE,
        bufsize=0,
        close_fds=False,  # such as make's job server, and `<(...)`
    )
    # The terminal sends Ctrl-C to the command too, which decides what it means.
    signal.signal(signal.SIGINT, lambda *_: None)
    signal.signal(signal.SIGTERM, lambda *_: child.terminate())
    capture = _Capture()
    threads = {
        descriptor: threading.Thread(target=capture.copy, args=(pipe, descriptor), daemon=True)
        for descriptor, pipe in ((1, child.stdout), (2, child.stderr))
        if pipe
    }
    for thread in threads.values():
        thread.start()
    returncode = child.wait()
    for descriptor, thread in threads.items():
        waited = 0.0
        while thread.is_alive() and waited < _DRAIN_SECONDS:
            thread.join(_POLL_SECONDS)
            waited += _POLL_SECONDS * (descriptor not in capture.writing)
    return Relayed(returncode, capture.text(), capture.lost)
