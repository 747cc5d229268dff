"""Running a shell line so that its output passes on as it comes, and a copy is kept."""

from __future__ import annotations

import os
import select
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from typing import IO, NamedTuple

from failmem.runs import OUTPUT_LIMIT

#: How long to wait for more output after the command ended: a background child can hold its pipe.
_DRAIN_SECONDS = 0.5
_POLL_SECONDS = 0.02


class Relayed(NamedTuple):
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
