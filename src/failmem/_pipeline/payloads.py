"""From the payload of a runtime's hook to its answer, in a new process or a long-lived one."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import attrs

from failmem._model.hints import Advice
from failmem._model.runtime import Event, Runtime
from failmem._model.workspace import Project
from failmem._pipeline.dispatch import Handling
from failmem._pipeline.unheard import Unheard
from failmem._state.files import open_private
from failmem._state.home import Home
from failmem._state.plugins import Plugins, find_runtime
from failmem._state.project import identify
from failmem._state.workspace import LocalWorkspace
from failmem._text.untrusted import cut_middle

#: For catching up, counted from the payload's arrival. The rest of a hook's time is for matching.
_STEP_SECONDS = 1.0
#: Claude Code may stop the hook of a session's end after 1.5 s.
_END_SECONDS = 0.6
_OPEN_PROJECTS = 16
#: In characters, from both ends. More could not be read in time on a busy machine.
_OUTPUT_LIMIT = 100_000


class Receiver:
    """Sends each event to the project of its own folder, or all of them to the `only` workspace."""

    def __init__(
        self,
        home: Home,
        plugins: Plugins,
        clock: Callable[[], float] = time.time,
        only: LocalWorkspace | None = None,
        unheard: Unheard | None = None,
    ) -> None:
        self._home, self._plugins, self._clock, self._only = home, plugins, clock, only
        self._unheard = unheard
        self._runtimes: dict[str, Runtime] = {}
        self._open: dict[Project, LocalWorkspace] = {}
        self._handlings: list[Handling] = []
        self._answer_so_far: Mapping[str, Any] | None = None

    def answer(
        self, name: str, payload: Mapping[str, Any], arrived: float, category: str | None = None
    ) -> Mapping[str, Any] | None:
        """`arrived` is a time of `time.monotonic`."""
        if name not in self._runtimes:
            self._runtimes[name] = find_runtime(self._plugins, name)
        runtime, said = self._runtimes[name], []
        self._handlings, self._answer_so_far = [], None
        self._handlings = handlings = [
            Handling(
                self._only or self._workspace(event.folder),
                name,
                _shortened(event),
                category=category,
            )
            for event in runtime.events(payload)
        ]
        room, answer = runtime.advice_limit, None
        for handling in handlings:
            event, workspace = handling.event, handling.workspace
            until = arrived + (_END_SECONDS if event.kind == "end" else _STEP_SECONDS)
            if self._unheard:
                workspace.step_seconds = _STEP_SECONDS
                self._fill_in(self._unheard, runtime, handling)
            if not self._only:
                workspace.step_seconds = max(0.1, until - time.monotonic())
            handling.room = room
            said.append(advice := handling.advice())
            if workspace.settings.switched_off:
                return None
            if advice or advice.notice:
                room = room and max(1, room - len(f"{advice.text}\n\n".encode()))
                self._answer_so_far = answer = _answer(runtime, payload, _combined(said))
        self._handlings, self._answer_so_far = [], None
        with suppress(OSError):
            os.close(open_private(self._home.fired(name), os.O_WRONLY | os.O_CREAT))
            os.utime(self._home.fired(name))
        return answer

    def leave_for_later(self) -> Mapping[str, Any] | None:
        """Keep what is unfinished of the payload in hand, when its time has run out.

        Gives the answer to its events that were finished, whose advice counts as shown.
        """
        for handling in self._handlings:
            with suppress(Exception):
                handling.leave_for_later()
        return self._answer_so_far

    def _fill_in(self, unheard: Unheard, runtime: Runtime, live: Handling) -> None:
        workspace_of = cache(self._workspace)

        def learn(event: Event) -> bool:
            past = Handling(workspace_of(event.folder), runtime.name, event, origin="transcript")
            past.advice()
            return past.was_new

        try:
            with live.workspace.held(agent_waits=True):
                unheard.before(live.event, runtime, learn, live.workspace.settings["disable"])
        except Exception as error:
            live.workspace.report(f"hook {runtime.name}", error)

    def _workspace(self, folder: str) -> LocalWorkspace:
        # Asked each time, since a folder can become a repository or get another remote.
        project = identify(self._home, folder, self._clock)
        if (workspace := self._open.get(project)) is None:
            if len(self._open) >= _OPEN_PROJECTS:
                self.close()
            workspace = LocalWorkspace(self._home, self._plugins, project, self._clock)
            self._open[project] = workspace
        return workspace

    def close(self) -> None:
        workspaces, self._open = self._open, {}
        for workspace in list(workspaces.values()):
            workspace.close()


def guarding(workspace: LocalWorkspace) -> bool:
    """Whether the user has switched guard mode on. Only then is a hook before commands of use."""
    return bool(workspace.settings["guard"] or workspace.settings["guard_curated"])


def _shortened(event: Event) -> Event:
    if event.run is None or len(event.run.output) <= _OUTPUT_LIMIT:
        return event
    output = cut_middle(event.run.output, _OUTPUT_LIMIT)
    return attrs.evolve(event, run=attrs.evolve(event.run, output=output))


def _answer(
    runtime: Runtime, payload: Mapping[str, Any], advice: Advice
) -> Mapping[str, Any] | None:
    answer = runtime.answer(payload, advice) if advice else None
    return runtime.with_notice(payload, answer, advice.notice) if advice.notice else answer


def _combined(said: Sequence[Advice]) -> Advice:
    """The advice of several events that share one answer."""
    return Advice(
        text="\n\n".join(advice.text for advice in said if advice),
        hints=tuple(hint for advice in said for hint in advice.hints),
        skipped=tuple(skip for advice in said for skip in advice.skipped),
        deny=any(advice.deny for advice in said),
        notice="\n".join(advice.notice for advice in said if advice.notice),
    )
