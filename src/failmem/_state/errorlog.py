"""Errors for users, and the log of those that failmem kept out of an agent's way."""

from __future__ import annotations

import json
import os
import time
from contextlib import suppress
from pathlib import Path

import attrs

from failmem._model.errors import FailmemError
from failmem._state.files import open_private
from failmem._text.untrusted import one_line

_ROTATE_AT = 256 * 1024
_QUIET_SECONDS = 60


@attrs.frozen
class LoggedError:
    time: float
    subject: str
    message: str


def describe(error: BaseException | str) -> str:
    """An error as one redacted line."""
    from failmem._text.redaction import redact

    if isinstance(error, OSError) and error.filename:
        message = f"{error.filename}: {error.strerror}"
    elif isinstance(error, FailmemError | str):
        message = str(error)
    else:
        message = f"{type(error).__name__}: {error}"
    return one_line(redact(message[:100_000]), 600)


class ErrorLog:
    """Two small files in rotation, which `doctor` reads. Writing to them never raises."""

    def __init__(self, path: Path) -> None:
        self.path = path
        #: The last error that the disk would not take.
        self.unwritten: str | None = None
        self._older = path.with_suffix(".old.jsonl")
        self.files = (self._older, path)
        self._reported: dict[tuple[str, str], float] = {}

    def report(self, subject: str, error: BaseException | str) -> None:
        import logging

        message, now = describe(error), time.time()
        self._reported = {k: at for k, at in self._reported.items() if now - at < _QUIET_SECONDS}
        if (subject, message) in self._reported:
            return
        self._reported[subject, message] = now
        logger = logging.getLogger("failmem")
        if not logger.handlers:
            logger.addHandler(logging.NullHandler())
        logger.warning("%s: %s", subject, message)
        line = json.dumps(attrs.asdict(LoggedError(now, subject, message)))
        try:
            with open(self.path, "ab", opener=open_private) as file:
                file.write(line.encode() + b"\n")
                size = file.tell()
            if size > _ROTATE_AT:
                os.replace(self.path, self._older)
        except OSError:
            self.unwritten = f"{subject}: {message}"

    def recent(self, seconds: float) -> list[LoggedError]:
        """The errors of the last `seconds`, oldest first."""
        found, since = [], time.time() - seconds
        for path in filter(os.path.exists, self.files):
            for line in path.read_bytes().splitlines():
                with suppress(ValueError, TypeError):
                    if (entry := LoggedError(**json.loads(line))).time >= since:
                        found.append(entry)
        return found

    def clear(self) -> None:
        for path in self.files:
            path.unlink(missing_ok=True)
