"""`failmem hook RUNTIME`: a payload on stdin, the answer on stdout, and exit 0 whatever happens.

With `--serve` it stays for the MCP server of a fast install, and answers each line with a line.
A process that is about to end leaves out the newline.
"""

from __future__ import annotations

import faulthandler
import gc
import json
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any, NoReturn

from failmem._model.errors import FailmemError
from failmem._pipeline.payloads import Receiver
from failmem._pipeline.unheard import Unheard
from failmem._state.errorlog import describe
from failmem._state.files import open_private, stamp
from failmem._state.home import Home
from failmem._state.plugins import Plugins, installation_stamp, running

DEADLINE_SECONDS = 2.0
PAYLOAD_LIMIT = 32 * 1024 * 1024
#: The exit code with which a serving hook leaves its last payload to a new process.
OUTDATED = 75


def main(arguments: Sequence[str]) -> NoReturn:
    started, name = time.monotonic(), arguments[0] if arguments else ""
    try:
        hook = _Hook(name, fast="--fast" in arguments)
        if "--serve" in arguments:
            hook.serve()
        elif answer := hook.answer(_whole_input, started):
            hook.write(f"{json.dumps(answer)}\n")
    except BaseException as error:
        _print_fault(error)
    # No waiting for a plugin's threads, and no time spent on tearing modules down.
    os._exit(0)


class _Hook:
    def __init__(self, name: str, fast: bool) -> None:
        self._stdout = os.dup(1)
        os.dup2(2, 1)  # A plugin that prints must not spoil the answer.
        self._name, self._home = name, Home()
        self._unheard = Unheard(self._home, name) if fast else None
        self._receiver: Receiver | None = None

    def write(self, text: str) -> None:
        with open(self._stdout, "wb", closefd=False) as stdout:
            stdout.write(text.encode())

    def answer(self, read: Callable[[], bytes], arrived: float) -> object:
        try:
            with self._deadline():
                payload = _parsed(read())
                if self._receiver is None:
                    plugins = Plugins(self._home, cache=True)
                    self._receiver = Receiver(self._home, plugins, unheard=self._unheard)
                answer = self._receiver.answer(self._name, payload, arrived)
        except BaseException as error:
            self._report(error)
            _print_fault(error)
            return None
        if self._home.errors.unwritten:
            _print_fault(self._home.errors.unwritten)
        return answer

    def serve(self) -> None:
        self._unheard = Unheard(self._home, self._name, serving=True)
        gc.freeze()
        gc.enable()
        loaded = self._version()
        for line in sys.stdin.buffer:
            if self._version() != loaded:
                os._exit(OUTDATED)
            self.write(f"{json.dumps(self.answer(line.strip, time.monotonic()))}\n")

    def _version(self) -> list[str]:
        """It changes with what a process reads only once: code, plugins and the user's tools."""
        tools = self._home.config.with_name("tools")
        return [installation_stamp(), *map(stamp, (self._home.config, *sorted(tools.glob("*"))))]

    def _report(self, error: BaseException | str) -> None:
        with suppress(Exception):
            self._home.errors.report(f"hook {self._name[:40]}", error)

    @contextmanager
    def _deadline(self) -> Iterator[None]:
        # The last resort, for C code that never looks at signals. It can only exit 1, which the
        # installed command turns into 0.
        with suppress(OSError):
            faulthandler.dump_traceback_later(DEADLINE_SECONDS + 1, file=self._stuck, exit=True)
        timer = threading.Timer(DEADLINE_SECONDS, self._give_up)
        if sys.platform == "win32":
            timer.start()
        else:  # A signal, since `re` never lets another thread run.
            signal.signal(signal.SIGALRM, self._give_up)
            signal.setitimer(signal.ITIMER_REAL, DEADLINE_SECONDS)
        try:
            yield
        finally:
            timer.cancel()
            if sys.platform != "win32":
                signal.setitimer(signal.ITIMER_REAL, 0)
            faulthandler.cancel_dump_traceback_later()

    @cached_property
    def _stuck(self) -> int:
        return open_private(self._home.stuck, os.O_WRONLY | os.O_CREAT | os.O_APPEND)

    def _give_up(self, *_: object) -> NoReturn:
        where = f" in plugin {running[-1]}" if running else ""
        with suppress(Exception):
            if self._receiver and (answer := self._receiver.leave_for_later()):
                self.write(json.dumps(answer))
        self._report(f"stopped after {DEADLINE_SECONDS:g} s{where}")
        os._exit(0)


def _print_fault(error: BaseException | str) -> None:
    with suppress(Exception):
        os.write(2, f"failmem: {describe(error)}\n".encode())


def _whole_input() -> bytes:
    raw = sys.stdin.buffer.read(PAYLOAD_LIMIT + 1)
    while len(raw) > PAYLOAD_LIMIT and sys.stdin.buffer.read(1 << 20):
        pass  # Else the runtime's write would fail.
    return raw


def _parsed(raw: bytes) -> dict[str, Any]:
    if len(raw) > PAYLOAD_LIMIT:
        raise FailmemError(f"the payload is over the limit of {PAYLOAD_LIMIT >> 20} MiB")
    try:
        payload = json.loads(raw.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError) as error:
        cause = f"is not JSON: {error}" if raw.strip() else "is empty"
        raise FailmemError(f"the payload {cause}") from error
    if not isinstance(payload, dict):
        raise FailmemError("the payload is not a JSON object")
    return payload
