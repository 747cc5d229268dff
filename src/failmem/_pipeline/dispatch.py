"""The one way from an event to advice, for every runtime, framework and transcript.

A run or an edit is stored first, so that nothing slow stands between it and the disk. Then the
index catches up, the plugins observe the event, and the advice is chosen.
"""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import attrs

from failmem._model.hints import Advice, Origin, Situation
from failmem._model.records import Record, stable_id
from failmem._model.runtime import Event
from failmem._model.workspace import Destination
from failmem._pipeline import runs
from failmem._pipeline.selection import advise
from failmem._state.files import open_private
from failmem._state.tables import is_known
from failmem._state.workspace import LocalWorkspace
from failmem._text.redaction import NAME_LIMIT, clean, identifier
from failmem._text.untrusted import cut_middle, one_line

#: How many other sessions' journals a session's start looks at. Their own hooks index them as a
#: rule; this finds what a killed hook or another install left.
SWEEP_STEP = 8
#: A last event further ahead than this had the wrong time, and is not followed.
_SET_BACK_SECONDS = 86_400
#: So many characters of an output are read once a hook's deadline has passed.
_LAST_OUTPUT_LIMIT = 10_000
#: The events that failmem learns from, and so must not lose.
_LEARNED = ("after", "edited")
_DESTINATIONS: dict[str, Destination] = {"failure": "log"}


def dispatch(
    workspace: LocalWorkspace, runtime: str, event: Event, *, live: bool = True, **options: Any
) -> Advice:
    """Handle an adapter's event, or with `live` false a transcript's. See `Handling`."""
    options.setdefault("origin", "hook" if live else "transcript")
    return Handling(workspace, runtime, event, **options).advice()


@attrs.define
class Handling:
    """One event on its way through the pipeline."""

    workspace: LocalWorkspace
    runtime: str | None
    event: Event
    #: An event of a transcript is only learned from, and raises on a fault.
    origin: Origin = "hook"
    category: str | None = None
    #: In a transcript without call ids: how often the session ran this command before.
    occurrence: int = 0
    #: In a runtime, only a denial reaches the model before its command has run.
    only_deny: bool = True
    #: Whether to clean up afterwards, as a session's start always does.
    tidies: bool = False
    #: How many bytes of advice the runtime would still pass on, if it has a limit.
    room: int | None = None
    #: Whether the event's record was stored just now.
    was_new: bool = attrs.field(default=False, init=False)
    _record: Record | None = attrs.field(default=None, init=False)
    _observed: bool = attrs.field(default=False, init=False)

    @property
    def _live(self) -> bool:
        return self.origin != "transcript"

    def advice(self) -> Advice:
        try:
            with self.workspace.held(agent_waits=self._live):
                return self._handle() if self._records() else self._without_recording()
        except Exception as error:
            if not self._live:
                raise
            self.workspace.report(f"session {self.event.kind}", error)
            return Advice()

    def leave_for_later(self) -> None:
        """Keep a run or an edit that there was no time for, so that the next event picks it up.

        This is for a process that is about to end. It takes no lock and asks no classifier.
        """
        event, workspace = self.event, self.workspace
        if self._observed or event.kind not in _LEARNED or not self._records():
            return
        if (record := self._record) is None:
            if event.run:
                run = attrs.evolve(
                    event.run, output=cut_middle(event.run.output, _LAST_OUTPUT_LIMIT)
                )
                self.event = attrs.evolve(event, run=run)
            workspace.plugins.stop_asking("failmem_classify")
            if (situation := self._situation(workspace.now())) is None:
                return
            type, data = self._content(situation)
            data.pop("read_with", None)  # So it is classified when it is read.
            record = workspace.record(type, data, id=self._call_id(), situation=situation)
        workspace.ledger.leave(record, _DESTINATIONS.get(record.type, "journal"))

    def _records(self) -> bool:
        settings = self.workspace.settings
        # `learn` is asked for by the user, whose own switch is for what happens unasked.
        return not (settings["disable"] if self._live else settings.halted)

    def _without_recording(self) -> Advice:
        """Guard mode goes on unless the user switched failmem off, since a project may not."""
        workspace, advice = self.workspace, Advice()
        if not self._live or workspace.settings.switched_off:
            return advice
        if self.event.kind == "before" and (situation := self._situation(self._time())):
            workspace.ledger.catch_up(situation.session)
            advice = advise(workspace, situation, only_deny=True)
        problem = workspace.settings.unreadable
        if problem and self.event.kind in ("start", "prompt", "after") and self._is_first_notice():
            return Advice(notice=f"failmem records nothing until you mend {problem}")
        return advice

    def _is_first_notice(self) -> bool:
        try:
            mark = self.workspace.home.noticed(self.event.session)
            os.close(open_private(mark, os.O_WRONLY | os.O_CREAT | os.O_EXCL))
        except OSError as error:
            return not isinstance(error, FileExistsError) and self.event.kind == "start"
        return True

    def _handle(self) -> Advice:
        workspace, kind = self.workspace, self.event.kind
        session, urgent = identifier(self.event.session), kind in _LEARNED
        if not self._live and (not urgent or self._is_known()):
            return Advice()
        if not urgent:
            workspace.ledger.catch_up(session, sweep=SWEEP_STEP * (kind in ("start", "resume")))
        situation = self._situation(self._time())
        if situation and (urgent or kind == "start"):
            situation = self._store(situation)
        if situation is None:
            self._observed = True
            return Advice()
        if urgent:
            workspace.ledger.catch_up(session)
        if kind == "end":
            self._summarise()
        if urgent and workspace.ledger.blocked:
            with suppress(OSError):  # Plugins would not find it in the index, so they see it later.
                self.leave_for_later()
        elif kind not in ("before", "said"):
            workspace.plugins.notify("failmem_observe", workspace=workspace, situation=situation)
        self._observed = True
        advice = Advice()
        if self._live and kind != "end":
            only_deny = self.only_deny and kind == "before"
            advice = advise(workspace, situation, only_deny=only_deny, room=self.room)
        if self.tidies or situation.event == "start":
            self._tidy()
        return advice

    def _situation(self, time: float) -> Situation | None:
        """The event as plugins may see it. None for a run of failmem itself."""
        event, workspace = self.event, self.workspace
        run, diagnosis = event.run, None
        if run is None and event.kind in ("before", "after"):
            raise ValueError(f"an event of the kind {event.kind!r} needs a run")
        if run and event.kind != "said" and runs.is_failmem(run):
            return None
        if run and event.kind == "after":
            run, diagnosis = runs.diagnose(workspace.plugins, run, workspace.project)
        elif run:
            run = runs.prepare(workspace.plugins, run, workspace.project)
        return Situation(
            event="start" if event.kind == "resume" else event.kind,
            time=time,
            session=identifier(event.session),
            agent=identifier(event.agent) if event.agent else None,
            runtime=self.runtime,
            category=category_of(workspace, self.category) if self._live else None,
            prompt=clean(event.prompt) if event.kind in ("prompt", "said") else None,
            run=run,
            diagnosis=diagnosis,
            files=runs.paths(event.files, workspace.project, event.folder),
            live=self._live,
            origin=self.origin,
            unattended=event.unattended,
        )

    def _time(self) -> float:
        """The event's time. If the clock was set back, the session's events keep their order."""
        workspace = self.workspace
        if self.event.time is not None and self.event.kind in _LEARNED:
            return workspace.moment(float(self.event.time))
        now = float(workspace.now())
        query = "SELECT max(time) FROM records WHERE session = ? AND time BETWEEN ? AND ?"
        with suppress(sqlite3.Error):
            span = (identifier(self.event.session), now, now + _SET_BACK_SECONDS)
            now = float(workspace.db.execute(query, span).fetchone()[0] or now)
        return workspace.moment(now)

    def _content(self, situation: Situation) -> tuple[str, dict[str, Any]]:
        """The type and data of the event's record."""
        type, data = "start", dict[str, Any]()
        if situation.run and situation.diagnosis:
            type = "failure" if situation.diagnosis.failed else "success"
            data = runs.run_data(
                situation.run,
                situation.diagnosis,
                self.workspace.project,
                self.workspace.plugins.reading_id,
            )
            if type == "failure" and self.event.call_id:
                data["call_id"] = identifier(self.event.call_id)
        elif situation.event == "edited":
            type, data = "edit", {"files": list(situation.files)}
        return type, data | ({"category": situation.category} if situation.category else {})

    def _store(self, situation: Situation) -> Situation | None:
        """Gives None if the event has been stored before."""
        workspace, (type, data) = self.workspace, self._content(situation)
        for id in self._ids(situation):
            self._record = workspace.record(type, data, id=id, situation=situation)
            try:
                if workspace.append([self._record], to=_DESTINATIONS.get(type, "journal")):
                    self.was_new = True
                    return attrs.evolve(situation, record=self._record)
            except OSError as error:
                if not self._live:
                    raise
                workspace.report("store", error)
                return situation  # On a full disk, what is known can still be said.
        return None

    def _id(self, kind: str, key: str) -> str:
        return stable_id(kind, self.runtime or "", identifier(self.event.session), key)

    def _call_id(self) -> str | None:
        kind = "edit" if self.event.kind == "edited" else "run"
        return self._id(kind, self.event.call_id) if self.event.call_id else None

    def _is_known(self) -> bool:
        """Asking this first spares classifying a transcript again."""
        return bool((id := self._call_id()) and is_known(self.workspace.db, id))

    def _ids(self, situation: Situation) -> Iterator[str | None]:
        """The ids to try for the event's record. None stands for a random one.

        Without a call id, a runtime's run is numbered among those with its command, so that its
        transcript will give it the same id.
        """
        if self.event.call_id or self.origin == "library" or situation.event == "start":
            yield self._call_id() if situation.event != "start" else None
            return
        run, workspace = situation.run, self.workspace
        subject = run.command if run else "\n".join(["edit", *sorted(situation.files)])
        if self.event.run and "[REDACTED" in subject:  # Its id must not depend on its output.
            subject = runs.prepare(workspace.plugins, self.event.run, None).command
        stem = self._id("command", subject)[:15]
        if not self._live:
            yield f"{stem}{self.occurrence:05x}"
            return
        workspace.ledger.catch_up(situation.session, sources=False)
        last = None
        with suppress(sqlite3.Error):
            query = "SELECT max(id) FROM records WHERE id BETWEEN ? AND ?"
            (last,) = workspace.db.execute(query, (stem, stem + "g")).fetchone()
        if not workspace.ledger.current:  # Without a whole index, any number may be taken.
            yield None
            return
        first = int(last[15:], 16) + 1 if last else 0
        yield from (f"{stem}{number:05x}" for number in range(first, first + 1000))

    def _summarise(self) -> None:
        from failmem._state.summaries import open_records, summarise

        records = open_records(self.workspace, identifier(self.event.session))
        if summary := summarise(self.workspace, records):
            self.workspace.append([summary])

    def _tidy(self) -> None:
        from failmem._state.retention import tidy

        try:
            tidy(self.workspace, identifier(self.event.session))
        except TimeoutError:
            pass  # Someone else has the files, and the next start tries again.
        except (OSError, sqlite3.Error) as error:
            self.workspace.report("clean-up", error)


def category_of(workspace: LocalWorkspace, given: str | None) -> str | None:
    category = (given or "").strip() or workspace.settings["category"]
    return one_line(clean(category), NAME_LIMIT).lower() if category else None
