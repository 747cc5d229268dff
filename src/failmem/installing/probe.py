"""Tries an installed hook as its runtime would, in a memory that is thrown away."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from failmem.cli.terminal import ago
from failmem.home import Home
from failmem.model import Run
from failmem.presenting import Check
from failmem.runtime import Event, Runtime
from failmem.text import one_line
from failmem.workspace import Workspace

TIMEOUT_SECONDS = 10
_FAILURE = Run("pyton probe.py", exit_code=127, output="bash: line 1: pyton: command not found")
_FIX = Run("python3 probe.py", exit_code=0)


def probe(
    runtime: Runtime, command: str, remedy: str, env: Mapping[str, str] | None = None
) -> Iterator[Check]:
    """Send a failure and its fix, and expect the next session to be told of that fix."""
    with tempfile.TemporaryDirectory(prefix="failmem-doctor-") as folder:
        scratch = Path(folder)
        (project := scratch / "project").mkdir()
        payloads = _payloads(runtime, str(project), scratch)
        if not payloads:
            message = "its adapter gives no example payloads, so the hook was not tried"
            yield Check(subject=runtime.name, status="note", message=message)
            return
        # Without the user's FAILMEM_ variables, nothing is synced or written to their memory.
        outer = {k: v for k, v in os.environ.items() if not k.startswith(("FAILMEM_", "CLAUDE_PRO"))}
        home = Home(scratch / "home")
        cause = _try(command, payloads, project, {**outer, **(env or {})}, home)
    if cause:
        message = f"the hook did not answer a test event: {cause}"
        yield Check(subject=runtime.name, status="fault", message=message, remedy=remedy)
    else:
        yield Check(subject=runtime.name, message="the hook learned a test fix and gave it back")


def _payloads(runtime: Runtime, project: str, scratch: Path) -> list[Mapping[str, Any] | None]:
    def after(session: str, run: Run) -> Mapping[str, Any] | None:
        return runtime.example(Event(kind="after", session=session, folder=project, run=run), scratch)

    start = runtime.example(Event(kind="start", session="two", folder=project), scratch)
    payloads = [after("one", _FAILURE), after("one", _FIX), start or after("two", _FAILURE)]
    return payloads if all(payloads) else []


def _try(
    command: str, payloads: list[Any], project: Path, env: dict[str, str], home: Home
) -> str | None:
    """Why the hook does not work, or None."""
    for payload in payloads:
        try:
            done = subprocess.run(
                command,
                shell=True,
                cwd=project,
                env=env | {"FAILMEM_HOME": str(home.data)},
                input=json.dumps(payload),
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=TIMEOUT_SECONDS,
            )
        except subprocess.TimeoutExpired:
            return f"it ran for over {TIMEOUT_SECONDS} s"
    if not done.returncode and "python3" in done.stdout:
        return None
    logged = [f"{error.subject}: {error.message}" for error in home.errors.recent(3600)]
    said = done.stderr.strip().splitlines() or logged
    return one_line(said[-1], 300) if said else f"it exited {done.returncode} and said nothing"


def last_fired(workspace: Workspace, runtime: str) -> Check:
    try:
        moment = workspace.home.fired(runtime).stat().st_mtime
    except OSError:
        remedy = "start a new session; one that was open at install may not have the hook"
        return Check(subject=runtime, status="note", message="it has never fired", remedy=remedy)
    return Check(subject=runtime, message=f"last fired {ago(moment, workspace.now())}")
