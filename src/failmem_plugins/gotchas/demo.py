"""`failmem demo`: real commands fail in a temporary project, and the next session knows."""

from __future__ import annotations

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from failmem import Command, FailmemError, Memory
from failmem.kit.terminal import say

if TYPE_CHECKING:
    from argparse import Namespace

    from failmem import Advice, Session, Workspace

_FILES = {
    "api/check.py": "print('api: 3 checks passed')\n",
    "report.py": (
        "import argparse\n"
        "parser = argparse.ArgumentParser()\n"
        "parser.add_argument('--summary', action='store_true')\n"
        "parser.add_argument('month')\n"
        "print('report for', parser.parse_args().month)\n"
    ),
    "test_total.py": "assert 2 + 2 == 5, 'the total is wrong'\n",
}
_FIRST = (
    "python report.py --stat may",
    "python3 report.py --stat may",
    "python3 report.py --summary may",
    "python3 check.py",
    "cd api && python3 check.py",
    "python3 test_total.py",
    "python3 test_total.py",
)
_SECOND = ("python api/check.py", "python3 api/check.py")


def _run(arguments: Namespace, workspace: Workspace) -> int:
    if sys.platform == "win32":
        raise FailmemError("the demo needs a POSIX shell; run it under WSL")
    for name in ("GOTCHA_STORE_DIR", "OPERATOR_PROFILE"):  # or its failures are copied there
        os.environ.pop(name, None)
    with tempfile.TemporaryDirectory(prefix="failmem-demo-") as folder:
        project, tools = Path(folder).resolve() / "shop", Path(folder) / "bin"
        for name, text in _FILES.items():
            (project / name).parent.mkdir(parents=True, exist_ok=True)
            (project / name).write_text(text, encoding="utf-8")
        # All that is on the PATH, so that `python` is missing on every machine.
        tools.mkdir()
        launcher = f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -B "$@"\n'
        (tools / "python3").write_text(launcher, encoding="utf-8")
        (tools / "python3").chmod(0o700)
        with Memory(project, home=Path(folder) / "home") as memory:
            for title, commands in (("Session 1", _FIRST), ("Session 2, a new context", _SECOND)):
                say((title, "bold"))
                session = memory.session(title)
                _show(session.start())
                for command in commands:
                    _execute(session, command, project, tools)
                say()
    say("All of that ran in a temporary folder, which is gone. Next: `failmem install`.")
    return 0


def _execute(session: Session, command: str, project: Path, tools: Path) -> None:
    done = subprocess.run(
        command,
        shell=True,
        cwd=project,
        env={"PATH": str(tools)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )
    output = done.stdout.replace(sys.executable, "python3").replace(f"{project}/", "")
    say(("  $ ", "dim"), command)
    for line in output.splitlines()[-1:]:
        say((f"    {line}", "red" if done.returncode else "green"))
    _show(session.after(command, exit_code=done.returncode, output=output, cwd=project))


def _show(advice: Advice) -> None:
    for line in advice.text.splitlines():
        say((f"  {line}", "yellow"))


COMMAND = Command(
    name="demo", help="watch it learn, in a temporary project that touches nothing", run=_run
)
