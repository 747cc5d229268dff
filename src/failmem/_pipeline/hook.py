"""`failmem hook RUNTIME`: a payload on stdin, the answer on stdout, and exit 0 whatever happens."""

from __future__ import annotations

import faulthandler
import json
import os
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NoReturn

from failmem._model.errors import FailmemError
from failmem._pipeline.payloads import Receiver
from failmem._state.errorlog import describe
from failmem._state.files import open_private
from failmem._state.home import Home
from failmem._state.plugins import Plugins, running

DEADLINE_SECONDS = 2.0
PAYLOAD_LIMIT = 32 * 1024 * 1024
#: The receiver once it is made, so that the deadline loses none of its events.
_receivers: list[Receiver] = []


def main(arguments: Sequence[str]) -> NoReturn:
    started = time.monotonic()
    answer_to = os.dup(1)
    os.dup2(2, 1)  # a plugin that prints must not spoil the answer
    name = arguments[0] if arguments else ""
    home = None
    try:
        home = Home()
        _set_deadline(home, name)
        payload = _payload()
        _receivers.append(Receiver(home, Plugins(home, cache=True)))
        if answer := _receivers[0].answer(name, payload, started):
            with open(answer_to, "w", encoding="ascii") as stdout:
                stdout.write(json.dumps(answer) + "\n")
        if home.errors.unwritten:
            _report(None, name, home.errors.unwritten)
    except BaseException as error:
        _report(home, name, error)
    # No waiting for a plugin's threads, and no time spent on tearing modules down.
    os._exit(0)


def _report(home: Home | None, name: str, error: BaseException | str) -> None:
    with suppress(Exception):
        if home:
            home.errors.report(f"hook {name[:40]}", error)
    with suppress(Exception):
        os.write(2, f"failmem: {describe(error)}\n".encode())


def _set_deadline(home: Home, name: str) -> None:
    def give_up(*_: object) -> NoReturn:
        where = f" in plugin {running[-1]}" if running else ""
        for receiver in _receivers:
            receiver.leave_for_later()
        with suppress(Exception):
            home.errors.report(f"hook {name[:40]}", f"stopped after {DEADLINE_SECONDS:g} s{where}")
        os._exit(0)

    if sys.platform == "win32":
        import threading

        threading.Timer(DEADLINE_SECONDS, give_up).start()
    else:
        import signal

        # A signal, since `re` never lets another thread run.
        signal.signal(signal.SIGALRM, give_up)
        signal.setitimer(signal.ITIMER_REAL, DEADLINE_SECONDS)
    # The last resort, for C code that never looks at signals. It can only exit 1, which the
    # installed command turns into 0.
    with suppress(OSError):
        stuck = open_private(home.stuck, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        faulthandler.dump_traceback_later(DEADLINE_SECONDS + 1, file=stuck, exit=True)


def _payload() -> dict[str, Any]:
    raw = sys.stdin.buffer.read(PAYLOAD_LIMIT + 1)
    if len(raw) > PAYLOAD_LIMIT:
        while sys.stdin.buffer.read(1 << 20):  # else the runtime's write would fail
            pass
        raise FailmemError(f"the payload is over the limit of {PAYLOAD_LIMIT >> 20} MiB")
    try:
        payload = json.loads(raw.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError) as error:
        cause = f"is not JSON: {error}" if raw.strip() else "is empty"
        raise FailmemError(f"the payload {cause}") from error
    if not isinstance(payload, dict):
        raise FailmemError("the payload is not a JSON object")
    return payload
