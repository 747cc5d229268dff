"""`failmem run -- COMMAND`: the memory for any shell or CI job."""

from __future__ import annotations

import os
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

from failmem.errors import FailmemError
from failmem.presenting import Command
from failmem.runs import OUTPUT_LIMIT
from failmem.session import Session
from failmem.workspace import Workspace

#: What a shell gives for a command that it found and would not run.
DENIED = 126
#: How long to wait for more output after the command ended: a background child can hold its pipe.
_DRAIN_SECONDS = 0.5
_POLL_SECONDS = 0.02


def _configure(parser: ArgumentParser) -> None:
    parser.usage = "failmem run [-h] [--description TEXT] -- COMMAND [ARGUMENT ...]"
    parser.add_argument("--description", metavar="TEXT", help="what the command is for")
    parser.add_argument(
        "words", nargs=REMAINDER, metavar="COMMAND", help="words, or one quoted shell line"
    )


def run(arguments: Namespace, workspace: Workspace) -> int:
    words = arguments.words[1:] if arguments.words[:1] == ["--"] else arguments.words
    if not words:
        raise FailmemError("give a command, as in `failmem run -- make test`")
    line = words[0] if len(words) == 1 else _join(words)
    name = os.environ.get("FAILMEM_SESSION") or time.strftime("shell-%Y-%m-%d")
    session = Session(workspace, name, runtime="shell")
    call = {"cwd": os.getcwd(), "description": arguments.description}

    known = session.before(line, **call)
    _tell(known.text)
    if known.deny:
        return DENIED
    status, output = _execute(line)
    # An interrupted command says nothing about itself.
    if status not in (128 + signal.SIGINT, 128 + signal.SIGTERM):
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


class _Capture:
    """Both ends of what a command printed, in bounded memory."""

    def __init__(self) -> None:
        self._head, self._tail = bytearray(), bytearray()
        self._lock = threading.Lock()
        #: The descriptors whose reader is being waited for.
        self.writing: set[int] = set()

    def copy(self, pipe: IO[bytes], descriptor: int) -> None:
        # If our reader has gone, closing the pipe tells the command so.
        with suppress(OSError), pipe, open(descriptor, "wb", closefd=False) as out:
            while chunk := pipe.read(65536):
                self.writing.add(descriptor)
                self._keep(chunk)
                out.write(chunk)
                out.flush()
                self.writing.discard(descriptor)

    def _keep(self, chunk: bytes) -> None:
        with self._lock:
            room = OUTPUT_LIMIT // 3 - len(self._head)
            self._head += chunk[:room]
            self._tail += chunk[room:]
            del self._tail[: -(OUTPUT_LIMIT // 2)]

    def text(self) -> str:
        with self._lock:
            return (self._head + self._tail).decode(errors="replace")


def _execute(line: str) -> tuple[int, str]:
    """Run a shell line, passing its output on as it comes."""
    shell = None if sys.platform == "win32" else shutil.which("bash")
    child = subprocess.Popen(
        [shell, "-c", line] if shell else line,
        shell=not shell,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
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
    }
    for thread in threads.values():
        thread.start()
    status = child.wait()
    for descriptor, thread in threads.items():
        waited = 0.0
        while thread.is_alive() and waited < _DRAIN_SECONDS:
            thread.join(_POLL_SECONDS)
            waited += _POLL_SECONDS * (descriptor not in capture.writing)
    return 128 - status if status < 0 else status, capture.text()


COMMANDS = [
    Command(
        name="run",
        help="run a command: say what is known of it, and learn from it",
        run=run,
        configure=_configure,
    )
]
