"""The library's way to report a session's events, and to get advice on them."""

from __future__ import annotations

import os
from typing import Any

from failmem._model.hints import Advice
from failmem._model.runs import Run
from failmem._model.runtime import Event
from failmem._pipeline.dispatch import Handling
from failmem._pipeline.runs import Paths
from failmem._state.workspace import LocalWorkspace
from failmem._text.redaction import identifier


class Session:
    """One agent's view of one session; get it from `Memory.session`.

    No call raises for a fault inside failmem: that is logged, and the advice is silent.
    """

    def __init__(
        self,
        workspace: LocalWorkspace,
        id: str,
        *,
        category: str | None = None,
        runtime: str | None = None,
        agent: str | None = None,
    ) -> None:
        self.id = identifier(id)
        self._workspace = workspace
        self._category = category
        self._runtime = runtime
        self._agent = agent
        self._is_new = True

    def start(self) -> Advice:
        """Open a new context, and give its briefing."""
        return self._send("start")

    def prompt(self, text: str) -> Advice:
        """Report what the user asked for."""
        return self._send("prompt", prompt=text)

    def before(
        self,
        command: str,
        *,
        cwd: str | os.PathLike[str] | None = None,
        tool: str = "shell",
        description: str | None = None,
        shell: str = "",
    ) -> Advice:
        """Ask about a command that is about to run. Learning does not depend on it."""
        folder = os.fspath(cwd) if cwd else None
        run = Run(command, cwd=folder, tool=tool, description=description, shell=shell)
        return self._send("before", run=run)

    def after(
        self,
        command: str,
        *,
        exit_code: int | None = None,
        output: str = "",
        cwd: str | os.PathLike[str] | None = None,
        tool: str = "shell",
        description: str | None = None,
        call_id: str | None = None,
        at: float | None = None,
        shell: str = "",
    ) -> Advice:
        """Report a finished command. A `call_id` counts once; `at` is in seconds of the epoch.

        `shell` is `powershell` or `cmd` for a command that was not typed in a POSIX shell.
        """
        run = Run(
            command,
            exit_code=exit_code,
            output=output or "",
            cwd=os.fspath(cwd) if cwd else None,
            tool=tool,
            description=description,
            shell=shell,
        )
        return self._send("after", run=run, call_id=call_id, time=at)

    def read(self, files: Paths) -> Advice:
        """Report files that were read. A relative path starts at the project's root."""
        return self._send("read", files=files)

    def edited(self, files: Paths) -> Advice:
        """Report files that were changed."""
        return self._send("edited", files=files)

    def end(self) -> Advice:
        """Put the session's counts in the log, to be shared. It may go on afterwards."""
        return self._send("end")

    def _send(self, kind: Any, *, only_deny: bool = False, **fields: Any) -> Advice:
        # A caller need never call `start`, so the first call of any kind cleans up too.
        tidies, self._is_new = self._is_new, False
        return Handling(
            self._workspace,
            self._runtime,
            Event(kind=kind, session=self.id, folder="", agent=self._agent, **fields),
            origin="library",
            category=self._category,
            only_deny=only_deny,
            tidies=tidies,
        ).advice()
