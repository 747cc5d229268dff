"""`failmem run -- COMMAND`: the memory for any shell or CI job."""

from __future__ import annotations

import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from argparse import REMAINDER, ArgumentParser, Namespace
from contextlib import suppress

from failmem.cli.relaying import relay
from failmem.errors import FailmemError
from failmem.presenting import Command
from failmem.project import current_folder
from failmem.session import Session
from failmem.workspace import Workspace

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


def run(arguments: Namespace, workspace: Workspace) -> int:
    words = arguments.words[1:] if arguments.words[:1] == ["--"] else arguments.words
    if not words:
        raise FailmemError("give a command, as in `failmem run -- make test`")
    line = words[0] if len(words) == 1 and not shutil.which(words[0]) else _join(words)
    name = os.environ.get("FAILMEM_SESSION") or time.strftime("shell-%Y-%m-%d")
    session = Session(workspace, name, runtime="shell")
    call = {"cwd": current_folder(), "description": arguments.description}

    known = session.before(line, **call)
    _tell(known.text)
    if known.deny:
        return DENIED
    returned, output, lost = relay(line)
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
