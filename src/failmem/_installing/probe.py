"""Tries an installed hook as its runtime would, in a memory that is thrown away."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from failmem._installing.hooklines import hook_shell, shell_arguments
from failmem._model.commands import Check
from failmem._model.runs import Run
from failmem._model.runtime import Event, HookShell, Runtime
from failmem._state.errorlog import describe
from failmem._state.files import find_program
from failmem._state.home import Home

TIMEOUT_SECONDS = 10
#: By prefix. Any other variable could send the test's failure to a real store, or to a fleet.
_SYSTEM_VARIABLES = (
    *("PATH", "HOME", "USER", "LANG", "LC_", "TMP", "TEMP", "XDG_", "LD_", "DYLD_", "PYENV_"),
    *("SYSTEMROOT", "COMSPEC", "APPDATA", "LOCALAPPDATA", "WINDIR", "PROGRAMFILES"),
)
_FAILURE = Run("pyton probe.py", exit_code=127, output="bash: line 1: pyton: command not found")
_FIX = Run("python3 probe.py", exit_code=0)


def try_hook(
    runtime: Runtime,
    command: str | Sequence[str],
    remedy: str,
    env: Mapping[str, str] | None = None,
) -> Iterator[Check]:
    """Send a failure and its fix, and expect the next session to be told of that fix.

    `command` is a line for the runtime's shell or a list of arguments, and `env` adds to its
    environment.
    """
    with tempfile.TemporaryDirectory(prefix="failmem-doctor-") as folder:
        if not (payloads := _payloads(runtime, Path(folder))):
            message = "its adapter gives no example payloads, so the hook was not tried"
            yield Check(subject=runtime.name, status="note", message=message)
            return
        shell = hook_shell(runtime)
        runs = [_run(command, json.dumps(one), Path(folder), env, shell) for one in payloads]
        works = not runs[-1].returncode and "python3" in runs[-1].stdout
        cause = None if works else _cause(runs[-1], Path(folder))
    if cause:
        message = f"the hook did not answer a test event: {cause}"
        yield Check(subject=runtime.name, status="fault", message=message, remedy=remedy)
    else:
        yield Check(subject=runtime.name, message="the hook learned a test fix and gave it back")


def try_server(runtime: str, arguments: Sequence[str], remedy: str) -> Check:
    """A server that works ends without an error when its input does."""
    with tempfile.TemporaryDirectory(prefix="failmem-doctor-") as folder:
        done = _run(arguments, "", Path(folder))
        if done.returncode:
            message = f"the MCP server does not start: {_cause(done, Path(folder))}"
            return Check(subject=runtime, status="fault", message=message, remedy=remedy)
    return Check(subject=runtime, message="the MCP server starts")


def _payloads(runtime: Runtime, scratch: Path) -> list[Mapping[str, Any] | None]:
    def example(session: str, run: Run | None) -> Mapping[str, Any] | None:
        folder = str(scratch / "project")
        event = Event(kind="after" if run else "start", session=session, folder=folder, run=run)
        return runtime.example(event, scratch)

    payloads = [example("one", _FAILURE), example("one", _FIX)]
    payloads.append(example("two", None) or example("two", _FAILURE))
    return payloads if all(payloads) else []


def _run(
    command: str | Sequence[str],
    stdin: str,
    scratch: Path,
    env: Mapping[str, str] | None = None,
    shell: HookShell = "",
) -> subprocess.CompletedProcess[str]:
    (project := scratch / "project").mkdir(exist_ok=True)
    outer = {name: os.environ[name] for name in os.environ if name.startswith(_SYSTEM_VARIABLES)}
    places = {"FAILMEM_HOME": str(scratch / "home"), "CLAUDE_PROJECT_DIR": str(project)}
    try:
        if isinstance(command, str):
            command = shell_arguments(command, shell)
        elif not os.path.dirname(command[0]):
            command = [find_program(command[0]), *command[1:]]
        return subprocess.run(
            command,
            shell=isinstance(command, str),
            cwd=project,
            env={**outer, **(env or {}), **places},
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=TIMEOUT_SECONDS,
            # As runtimes do on Windows. PowerShell needs a console, and must not change the user's.
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(command, 1, "", f"it ran for over {TIMEOUT_SECONDS} s")
    except (OSError, ValueError) as error:
        return subprocess.CompletedProcess(command, 1, "", describe(error))


def _cause(done: subprocess.CompletedProcess[str], scratch: Path) -> str:
    logged = [f"{e.subject}: {e.message}" for e in Home(scratch / "home").errors.recent(3600)]
    said = done.stderr.strip().splitlines() or logged
    return describe(said[-1]) if said else f"it exited {done.returncode} and said nothing"
