"""The library's front door."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, Literal, Self

import attrs

from failmem._model.hints import Advice, Situation
from failmem._model.runs import Diagnosis, Run
from failmem._model.workspace import Workspace
from failmem._pipeline import runs
from failmem._pipeline.dispatch import category_of
from failmem._pipeline.payloads import Receiver
from failmem._pipeline.runs import Paths, diagnose
from failmem._pipeline.selection import advise
from failmem._pipeline.session import Session
from failmem._state.home import Home
from failmem._state.plugins import Plugins, installation_stamp
from failmem._state.project import current_folder, identify, named
from failmem._state.workspace import LocalWorkspace
from failmem._text.redaction import clean


class Memory:
    """The memory of the project that a folder is in, or of a `name` where there is no repository.

    One serves many threads and sessions, and notices what other processes write. `plugins` are
    objects with hook implementations, asked before the installed ones.
    """

    def __init__(
        self,
        project: str | os.PathLike[str] | None = None,
        *,
        home: str | os.PathLike[str] | None = None,
        clock: Callable[[], float] = time.time,
        name: str | None = None,
        plugins: Sequence[object] = (),
    ) -> None:
        if project is not None and name is not None:
            raise ValueError("give a project's folder or a name, not both")
        place = Home(home)
        found = named(place, name) if name else identify(place, project or current_folder(), clock)
        self._workspace = LocalWorkspace(place, Plugins(place, plugins), found, clock)
        only = self._workspace if project or name else None
        self._receiver = Receiver(place, self._workspace.plugins, clock, only)

    @property
    def workspace(self) -> Workspace:
        """The records, index and settings, as plugins are handed them."""
        return self._workspace

    def session(
        self,
        id: str | None = None,
        *,
        category: str | None = None,
        runtime: str | None = None,
        agent: str | None = None,
    ) -> Session:
        """Begin or continue a session: `id`, else `FAILMEM_SESSION`, else a new one."""
        if id is None or id == "":
            id = os.environ.get("FAILMEM_SESSION") or os.urandom(8).hex()
        return Session(self._workspace, id, category=category, runtime=runtime, agent=agent)

    def recall(
        self,
        prompt: str | None = None,
        *,
        command: str | None = None,
        output: str | None = None,
        files: Paths = (),
        category: str | None = None,
    ) -> Advice:
        """What a new session would be told. `output` is that of a failure. Nothing is recorded."""
        try:
            return recall(self._workspace, prompt, command, output, files, category)
        except Exception as error:
            self._workspace.report("recall", error)
            return Advice()

    def brief(self, *, category: str | None = None, runtime: str | None = None) -> Advice:
        """What the next session would start with. Nothing is recorded."""
        try:
            return brief(self._workspace, category, runtime)
        except Exception as error:
            self._workspace.report("brief", error)
            return Advice()

    def answer(
        self, runtime: str, payload: Mapping[str, Any], *, category: str | None = None
    ) -> Mapping[str, Any] | None:
        """Do what `failmem hook RUNTIME` does with a payload, and give what it would print.

        A memory made with no project or name sends each event to the project of its own folder.
        It never raises: a fault is logged, and the answer is None.
        """
        try:
            return self._receiver.answer(runtime, payload, time.monotonic(), category)
        except Exception as error:
            self._workspace.report(f"hook {runtime[:40]}", error)
            return None

    def close(self) -> None:
        """Let go of open files. The memory can still be used."""
        self._workspace.close()
        self._receiver.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def recall(
    workspace: LocalWorkspace,
    prompt: str | None = None,
    command: str | None = None,
    output: str | None = None,
    files: Paths = (),
    category: str | None = None,
    runtime: str | None = None,
    event: Literal["recall", "start"] = "recall",
) -> Advice:
    with workspace.held():
        if workspace.settings["disable"]:
            return Advice()
        workspace.ledger.catch_up()
        situation = Situation(
            event=event,
            time=workspace.now(),
            runtime=runtime,
            category=category_of(workspace, category),
            prompt=clean(prompt) if prompt else None,
            files=runs.paths(files, workspace.project),
        )
        if output:
            failed = Run(command or "", exit_code=1, output=output)
            run, diagnosis = runs.diagnose(workspace.plugins, failed, workspace.project)
            situation = attrs.evolve(situation, run=run, diagnosis=diagnosis)
        elif command:
            situation = attrs.evolve(
                situation, run=runs.prepare(workspace.plugins, Run(command), workspace.project)
            )
        return advise(workspace, situation)


def brief(
    workspace: LocalWorkspace, category: str | None = None, runtime: str | None = None
) -> Advice:
    """A start without a session, so that no decision is logged."""
    return recall(workspace, category=category, runtime=runtime, event="start")


def classify(command: str, *, exit_code: int | None = None, output: str = "") -> Diagnosis:
    """Say whether a command failed, and why. `exit_code` is None where it is not known."""
    plugins = _plugins(installation_stamp(), os.environ.get("FAILMEM_HOME"))
    return diagnose(plugins, Run(command, exit_code=exit_code, output=output or ""), None)[1]


@lru_cache(maxsize=1)
def _plugins(installation: str, home: str | None) -> Plugins:
    return Plugins(Home(home))
