"""The one way that events go in and advice comes out, for every runtime and framework."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import attrs

from failmem._model.hints import Advice, Situation
from failmem._model.records import stable_id
from failmem._model.runs import Run
from failmem._pipeline import runs
from failmem._pipeline.runs import Paths
from failmem._pipeline.selection import advise
from failmem._state.tables import is_known
from failmem._text.redaction import NAME_LIMIT, clean, identifier
from failmem._text.untrusted import one_line

if TYPE_CHECKING:
    from failmem._model.runtime import Event
    from failmem._model.workspace import Destination
    from failmem._state.workspace import LocalWorkspace

#: How many other sessions' journals a session's start looks at. Their own hooks index them as a
#: rule; this finds what a killed hook or another install left.
SWEEP_STEP = 8
#: A last event further ahead than this had the wrong time, and is not followed.
_SET_BACK_SECONDS = 86_400

_Numbers = Callable[[str], Iterable[int]]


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
        self._agent = identifier(agent) if agent else None
        self._live = True
        #: In a runtime, only a denial reaches the model before its command has run.
        self._late = False
        #: A caller need never call `start`, so the first call of any kind cleans up too.
        self._tidied = False

    def start(self) -> Advice:
        """Open a new context, and give its briefing."""
        return self._handle("start", lambda now: self._store(now, "start", {}, "journal"))

    def prompt(self, text: str) -> Advice:
        return self._handle("prompt", lambda now: attrs.evolve(now, prompt=clean(text)))

    def before(
        self,
        command: str,
        *,
        cwd: str | os.PathLike[str] | None = None,
        tool: str = "shell",
        description: str | None = None,
    ) -> Advice:
        """Ask about a command that is about to run. Learning does not depend on it."""
        run = Run(command, cwd=os.fspath(cwd) if cwd else None, tool=tool, description=description)
        return self._before(run)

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
    ) -> Advice:
        """Report a finished command. A `call_id` counts once; `at` is in seconds of the epoch."""
        run = Run(
            command,
            exit_code=exit_code,
            output=output or "",
            cwd=os.fspath(cwd) if cwd else None,
            tool=tool,
            description=description,
        )
        return self._after(run, call_id, at)

    def read(self, files: Paths) -> Advice:
        """Report files that were read. A relative path starts at the project's root."""
        project = self._workspace.project
        return self._handle("read", lambda now: attrs.evolve(now, files=runs.paths(files, project)))

    def edited(self, files: Paths) -> Advice:
        """Report files that were changed."""
        return self._edited(files, None, None)

    def end(self) -> Advice:
        """Put the session's counts in the log, to be shared. It may go on afterwards."""

        def summarise(now: Situation) -> Situation:
            from failmem._state.summaries import open_records, summarise

            workspace = self._workspace
            if summary := summarise(workspace, open_records(workspace, self.id)):
                workspace.append([summary])
            return now

        return self._handle("end", summarise)

    def _said(self, text: str, run: Run | None) -> Advice:
        def prepare(now: Situation) -> Situation:
            tool = run and runs.prepare(run, self._workspace.project)
            return attrs.evolve(now, prompt=clean(text), run=tool)

        return self._handle("said", prepare)

    def _before(self, run: Run) -> Advice:
        def prepare(now: Situation) -> Situation | None:
            if runs.is_failmem(run):
                return None
            return attrs.evolve(now, run=runs.prepare(run, self._workspace.project))

        return self._handle("before", prepare)

    def _edited(
        self, files: Paths, call_id: str | None, at: float | None, numbers: _Numbers | None = None
    ) -> Advice:
        def store(now: Situation) -> Situation | None:
            now = attrs.evolve(now, files=runs.paths(files, self._workspace.project))
            subject = "\n".join(["edit", *sorted(now.files)])
            ids = [self._id("edit", call_id)] if call_id else self._numbered(subject, numbers)
            return self._store(now, "edit", {"files": list(now.files)}, "journal", ids)

        return self._handle("edited", store, at)

    def _after(
        self, raw: Run, call_id: str | None, at: float | None, numbers: _Numbers | None = None
    ) -> Advice:
        def store(now: Situation) -> Situation | None:
            if runs.is_failmem(raw):
                return None
            workspace = self._workspace
            if call_id and not self._live and is_known(workspace.db, self._id("run", call_id)):
                return None  # spares classifying a transcript again
            run, diagnosis = runs.diagnose(workspace.plugins, raw, workspace.project)
            now = attrs.evolve(now, run=run, diagnosis=diagnosis)
            data = runs.run_data(run, diagnosis, workspace.project)
            ids = [self._id("run", call_id)] if call_id else self._numbered(run.command, numbers)
            if diagnosis.failed:
                data |= {"call_id": identifier(call_id)} if call_id else {}
                return self._store(now, "failure", data, "log", ids)
            return self._store(now, "success", data, "journal", ids)

        return self._handle("after", store, at)

    def _id(self, kind: str, key: str | None) -> str:
        return stable_id(kind, self._runtime or "", self.id, key)

    def _numbered(self, subject: str, numbers: _Numbers | None) -> Iterable[str]:
        """Ids for an event without a call id, from its subject and its order."""
        stem = self._id("command", subject)[:15]
        return (f"{stem}{number:05x}" for number in numbers(stem)) if numbers else ()

    def _store(
        self,
        now: Situation,
        type: str,
        data: dict[str, Any],
        to: Destination,
        ids: Iterable[str] = (),
    ) -> Situation | None:
        """Store under the first of `ids` that is free, or a random one if there are none.

        Gives None if all are taken: the event has been seen before.
        """
        workspace = self._workspace
        if now.category:
            data["category"] = now.category
        ids = iter(ids)
        id = next(ids, None)
        while True:
            record = workspace.record(type, data, id=id, situation=now)
            try:
                if workspace.append([record], to=to):
                    return attrs.evolve(now, record=record)
            except OSError as error:
                if not self._live:
                    raise
                workspace.report("store", error)
                return now  # on a full disk, what is known can still be told
            if (id := next(ids, None)) is None:
                return None

    def _handle(
        self, event: Any, prepare: Callable[[Situation], Situation | None], at: float | None = None
    ) -> Advice:
        workspace = self._workspace
        try:
            with workspace.held(agent_waits=self._live):
                if workspace.settings["disable"] and self._live:
                    return Advice()
                return self._pass(event, prepare, at)
        except Exception as error:
            if not self._live:
                raise
            workspace.report(f"session {event}", error)
            return Advice()

    def _pass(
        self, event: Any, prepare: Callable[[Situation], Situation | None], at: float | None
    ) -> Advice:
        workspace = self._workspace
        opening = event == "start" and self._live
        # Another tool's hook may have just logged this very run, so its store is read afterwards.
        ran = event == "after"
        workspace.ledger.catch_up(self.id, sweep=SWEEP_STEP if opening else 0, sources=not ran)
        time = self._now() if at is None else float(at)
        situation = prepare(
            Situation(
                event=event,
                time=workspace.moment(time),
                session=self.id,
                agent=self._agent,
                runtime=self._runtime,
                category=category_of(workspace, self._category) if self._live else None,
                live=self._live,
            )
        )
        if situation is None:
            return Advice()
        if ran:
            workspace.ledger.catch_up_sources()
        if event not in ("before", "said"):
            workspace.plugins.notify("failmem_observe", workspace=workspace, situation=situation)
        answered = self._live and event != "end"
        only_deny = self._late and event == "before"
        advice = advise(workspace, situation, only_deny=only_deny) if answered else Advice()
        if opening or not self._tidied:
            from failmem._state.retention import tidy

            self._tidied = True
            try:
                tidy(workspace, self.id)
            except (OSError, sqlite3.Error) as error:
                workspace.report("clean-up", error)
        return advice

    def _now(self) -> float:
        """The clock, held at this session's last event if it was set back, to keep their order."""
        now = float(self._workspace.now())
        query = "SELECT max(time) FROM records WHERE session = ? AND time BETWEEN ? AND ?"
        with suppress(sqlite3.Error):
            found = self._workspace.db.execute(query, (self.id, now, now + _SET_BACK_SECONDS))
            return float(found.fetchone()[0] or now)
        return now


def category_of(workspace: LocalWorkspace, given: str | None) -> str | None:
    category = (given or "").strip() or workspace.settings["category"]
    return one_line(clean(category), NAME_LIMIT).lower() if category else None


def dispatch(
    workspace: LocalWorkspace, runtime: str, event: Event, *, live: bool = True, occurrence: int = 0
) -> Advice:
    """Send an adapter's event through a session.

    An event that is not `live` is only learned from, and raises on a fault. For one with no
    call id, `occurrence` is how often its session ran that command, or edited those files, before.
    """
    session = Session(workspace, event.session, runtime=runtime, agent=event.agent)
    session._live, session._late, session._tidied = live, True, True
    files = [os.path.join(event.folder, path) for path in event.files]

    def numbers(stem: str) -> Iterable[int]:
        return _free_numbers(workspace, stem) if live else [occurrence]

    if event.kind == "after" and event.run:
        return session._after(event.run, event.call_id, event.time, numbers)
    if event.kind == "edited":
        return session._edited(files, event.call_id, event.time, numbers)
    if not live:
        return Advice()
    match event.kind:
        case "start":
            return session.start()
        case "resume":
            return session._handle("start", lambda now: now)
        case "prompt":
            return session.prompt(event.prompt)
        case "said":
            return session._said(event.prompt, event.run)
        case "before" if event.run:
            return session._before(event.run)
        case "read":
            return session.read(files)
        case "end":
            return session.end()
    raise ValueError(f"not an event: {event.kind!r}")


def _free_numbers(workspace: LocalWorkspace, stem: str) -> Iterable[int]:
    """Numbers for a live event without a call id, so that its transcript will give it the same."""
    last = None
    with suppress(sqlite3.Error):
        query = "SELECT max(id) FROM records WHERE id BETWEEN ? AND ?"
        (last,) = workspace.db.execute(query, (stem, stem + "g")).fetchone()
    # Without a whole index a number may be taken, so the run gets a random id instead.
    if workspace.ledger.current:
        first = int(last[15:], 16) + 1 if last else 0
        yield from range(first, first + 1000)
