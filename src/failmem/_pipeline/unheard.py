"""Calls that a fast install missed because its server was down, filled in from the transcript.

A session's start and end are command hooks, so they come whatever happens. A start notes where
the transcript is, in a folder for the session. The serving hook holds that folder's lock while it
lives. The session's end reads the transcript, and so does any start that finds the lock free.
"""

from __future__ import annotations

import json
import math
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from failmem._model.errors import FailmemError
from failmem._model.records import stable_id
from failmem._model.runtime import Event, Runtime
from failmem._state import files
from failmem._state.home import Home

#: How long one hook may read transcripts.
_SECONDS = 0.6
#: A session that has been silent for so long, without an end, is taken to be over.
_OVER_SECONDS = 7 * 86_400
#: A file of this name is as old as the last event for which failmem was switched off.
_SWITCHED_OFF = "switched-off"

#: Learns a transcript's event, and says whether it was new.
Learn = Callable[[Event], bool]


class Unheard:
    def __init__(self, home: Home, runtime: str, serving: bool = False) -> None:
        self._folder, self._serving = home.data / "unheard" / runtime, serving
        self._missed = self._folder / "missed"
        self._held: Path | None = None
        self._lock = ExitStack()

    def missed(self) -> int:
        """How many calls had to be filled in, until a session ends with none."""
        with suppress(OSError, ValueError):
            return int(self._missed.read_bytes())
        return 0

    def before(self, event: Event, runtime: Runtime, learn: Learn, switched_off: bool) -> None:
        """Do what is due ahead of an event."""
        session = self._folder / stable_id(event.session)
        if switched_off:
            with suppress(FileNotFoundError):
                (session / _SWITCHED_OFF).touch()
        elif self._serving:
            self._hold(session)
        elif event.kind == "end" and session.is_dir():
            missed, whole = _fill_in(session, runtime, learn, time.monotonic() + _SECONDS)
            files.write_file(self._missed, str(missed))
            if whole:
                _remove(session)
        elif event.kind in ("start", "resume"):
            if not event.agent:
                self._fill_in_others(runtime, learn)
            note = session / f"{stable_id(event.agent or '')}.json"
            if event.transcript and not note.exists():
                files.write_file(note, json.dumps({"path": event.transcript, "since": time.time()}))

    def _hold(self, session: Path) -> None:
        if session != self._held and session.is_dir():
            self._lock.close()
            with suppress(TimeoutError):  # A start is reading it, so the next event tries again.
                self._lock.enter_context(_locked_at_once(session))
                self._held = session

    def _fill_in_others(self, runtime: Runtime, learn: Learn) -> None:
        stop = time.monotonic() + _SECONDS
        for session in filter(Path.is_dir, self._folder.glob("*")):
            with suppress(TimeoutError), _locked_at_once(session):
                if missed := _fill_in(session, runtime, learn, stop)[0]:
                    files.write_file(self._missed, str(missed))
                if time.time() - session.stat().st_mtime > _OVER_SECONDS:
                    _remove(session)
            if time.monotonic() > stop:
                return


@contextmanager
def _locked_at_once(folder: Path) -> Iterator[None]:
    with ExitStack() as stack:
        patience, files.patience.seconds = files.patience.seconds, 0
        try:
            stack.enter_context(files.locked(folder))
        finally:
            files.patience.seconds = patience
        yield


def _fill_in(session: Path, runtime: Runtime, learn: Learn, stop: float) -> tuple[int, bool]:
    """Gives how many calls were new, and false if more may follow once there is time."""
    off = session / _SWITCHED_OFF
    missed, off_until = 0, off.stat().st_mtime if off.exists() else -math.inf
    for path in session.glob("*.json"):
        note = json.loads(path.read_bytes())
        if (stamp := files.stamp(note["path"])) == note.get("read", ""):
            continue
        since, before = max(note["since"], off_until), missed
        # Its last line may be half written, and `learn` reports any other damage.
        with suppress(FailmemError, FileNotFoundError):
            for event in runtime.history(Path(note["path"])):
                # Only an id shows that a call is known.
                if event.call_id and (event.time or 0) > since:
                    missed += learn(event)
                if time.monotonic() > stop:
                    if missed > before:
                        return missed, False
                    break  # It is too long ever to be read here.
        files.write_file(path, json.dumps(note | {"read": stamp}))
    return missed, True


def _remove(session: Path) -> None:
    with suppress(OSError):
        for path in session.iterdir():
            path.unlink()
        session.rmdir()
