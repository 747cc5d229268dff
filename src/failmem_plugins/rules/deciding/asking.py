"""Running a decider on one case."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from tempfile import TemporaryFile
from typing import IO, Any

from failmem._state.errorlog import describe
from failmem_plugins.rules.deciding.formats import Invalid, Json, decode

OUTPUT_LIMIT = 1024 * 1024


def ask(argv: Sequence[str], question: Json, state: str, timeout: float) -> Any:
    """The JSON that it prints. Raises Invalid for any way in which it fails."""
    # Files and not pipes, so that neither a flood nor a child that it leaves behind holds us up.
    with TemporaryFile() as request, TemporaryFile() as output, TemporaryFile() as errors:
        request.write(json.dumps({"question": question, "state": state}).encode())
        request.seek(0)
        try:
            process = subprocess.Popen(
                argv, stdin=request, stdout=output, stderr=errors, start_new_session=True
            )
        except (OSError, ValueError) as error:
            raise Invalid(f"the decider did not start: {describe(error)}") from error
        try:
            status = _wait(process, timeout, (output, errors))
        finally:
            _stop(process)
        if status:
            errors.seek(0)
            said = errors.read(OUTPUT_LIMIT).decode(errors="replace").strip().splitlines()[-1:]
            raise Invalid(": ".join([f"the decider exited with {status}", *said]))
        output.seek(0)
        return decode(output.read(OUTPUT_LIMIT + 1), OUTPUT_LIMIT)


def _wait(process: subprocess.Popen[bytes], timeout: float, outputs: Sequence[IO[bytes]]) -> int:
    deadline = time.monotonic() + timeout
    while (left := deadline - time.monotonic()) > 0:
        with suppress(subprocess.TimeoutExpired):
            return process.wait(min(left, 0.05))
        if any(os.fstat(file.fileno()).st_size > OUTPUT_LIMIT for file in outputs):
            raise Invalid(f"the decider printed over the limit of {OUTPUT_LIMIT >> 20} MiB")
    raise Invalid(f"the decider timed out after {timeout:g} s")


def _stop(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is None:
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
