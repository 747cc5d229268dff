"""Sending a project's new records to the peer, and fetching the peer's.

A cursor moves only after its records are stored, and both sides drop ids that they know. So a sync
can be cut off anywhere, and no clock has a part in it.
"""

from __future__ import annotations

import logging
import math
import os
import time
from collections.abc import Collection, Sequence
from contextlib import closing, suppress
from functools import partial
from operator import methodcaller
from typing import TYPE_CHECKING

from failmem import Batch, FailmemError, Record, Store
from failmem._model.records import TOMBSTONE
from failmem._state.errorlog import describe
from failmem._state.ledger import read_all
from failmem_plugins.sync.peer import OutOfTime, Peer, Silence
from failmem_plugins.sync.progress import Progress
from failmem_plugins.sync.travel import PRIVATE, erased_by, kind_of, rests_on, travels

if TYPE_CHECKING:
    from failmem import Situation, Workspace

#: An event's time for long work ends well before its deadline, and a sync may use this much more.
_GRACE_SECONDS = 0.5
#: For so long after a sync, a subagent's start does without; after a silent server, any start.
_PAUSE_SECONDS = 60
#: Indexing a batch takes long enough to overrun a hook's deadline, so a session stores it in parts.
_HURRIED_RECORDS = 200
#: Erasing rewrites the log, which past this size does not fit into a session's event.
_HURRIED_ERASE_BYTES = 32 * 1024 * 1024

_log = logging.getLogger("failmem.sync")
_log.addHandler(logging.NullHandler())


def sync_session(workspace: Workspace, situation: Situation) -> None:
    """Sync for as long as an agent can wait. `doctor` shows a failure until a sync works."""
    seconds = min(workspace.settings["sync.seconds"], workspace.seconds_left() + _GRACE_SECONDS)
    exchange = Exchange(workspace)
    recent = 0 <= time.time() - exchange.progress.time < _PAUSE_SECONDS
    # An end always tries, as it may be this machine's last chance.
    paused = situation.event == "start" and recent and (situation.agent or exchange.progress.silent)
    if seconds > 0 and not paused:
        with suppress(FailmemError):
            exchange.run(seconds)


def _deliver(records: Sequence[Record], store: Store) -> int:
    """Gives how many were new. To a store, an appended tombstone may be just another record."""
    for ids in filter(None, map(erased_by, records)):
        store.erase(ids)
    return len(store.append([record for record in records if record.type != TOMBSTONE]))


class Exchange:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._shared = {kind for kind, setting in PRIVATE.items() if workspace.settings[setting]}
        self._answered = False
        self._deadline = math.inf
        self.progress = Progress(workspace)
        self.peer_name = ""
        self.sent = self.fetched = self.erased = self.skipped = 0

    def run(self, seconds: float = math.inf) -> None:
        """Raises FailmemError, unless all is exchanged or time runs out while records flow."""
        progress = self.progress
        progress.time, progress.error, progress.complete = time.time(), "", False
        progress.silent, self._deadline = False, time.monotonic() + seconds
        try:
            with closing(Peer(self._workspace, self._deadline)) as peer:
                self._exchange(peer)
            progress.complete = True
        except Exception as error:
            if not (isinstance(error, OutOfTime) and self._answered and seconds < math.inf):
                progress.error, progress.silent = describe(error), isinstance(error, Silence)
                _log.warning("%s", progress.error)
                raise FailmemError(progress.error) from None
        finally:
            progress.save()

    def _exchange(self, peer: Peer) -> None:
        self.peer_name = peer.call(lambda store: store.name)
        self._send(peer)  # first, as this machine may be about to go
        while True:
            batch: Batch = peer.call(methodcaller("read", self.progress.fetched))
            self._answered = True
            if batch.restart:  # the peer was restored or replaced, and may lack anything
                self.progress.sent.clear()
            self._take([record for record in batch.records if travels(record, self._shared)])
            self.skipped += batch.skipped
            sent = self.sent
            self._send(peer, but={record.id for record in batch.records}, fetched=batch.cursor)
            # The cursor must pass what was sent, or the loss of that would go unnoticed.
            if not batch.more and self.sent == sent:
                return

    def _send(self, peer: Peer, but: Collection[str] = (), fetched: str | None = None) -> None:
        """Send what is new here, then note both places at once."""
        ledger, progress = self._workspace.ledger, self.progress
        logs = ledger.logs()
        others = [ledger.file(self._workspace.home.user_log), *ledger.sources()]
        for store in logs + others if self._shared else logs:
            more = True
            while more:
                batch = store.read(progress.sent.get(store.name))
                if batch.restart and store in logs and fetched is None:
                    progress.fetched = None  # the log was replaced, and may lack what was fetched
                records = [
                    record
                    for record in batch.records
                    if record.id not in but and self._leaves(record, store, logs)
                ]
                if records:
                    self.sent += peer.call(partial(_deliver, records))
                    self._answered = True
                progress.sent[store.name], more = batch.cursor, batch.more
                progress.fetched = fetched or progress.fetched
        progress.save()

    def _leaves(self, record: Record, store: Store, logs: Sequence[Store]) -> bool:
        """Of stores that other projects and tools write too, only private kinds are sent."""
        project = self._workspace.project
        ours = store in logs or (
            kind_of(record) in self._shared
            and record.project in (project.id, *project.former)
            and self._workspace.get(record.id) is not None
        )
        return ours and travels(record, self._shared)

    def _take(self, records: Sequence[Record]) -> None:
        workspace = self._workspace
        if not records:
            return
        with workspace.held():
            workspace.ledger.catch_up()
            if not workspace.ledger.current:  # only a whole index can say what is here already
                raise OutOfTime("the index is still being built")
            named = {id for record in records for id in erased_by(record)}
            if present := [id for id in named if workspace.get(id)]:
                self._erase(named)
                self.erased += len(present)
            self._store([record for record in records if record.id not in named])

    def _store(self, records: Sequence[Record]) -> None:
        workspace = self._workspace
        step = _HURRIED_RECORDS if workspace.agent_waits else len(records) + 1
        for start in range(0, len(records), step):
            if start and time.monotonic() > self._deadline:
                raise OutOfTime("there was no time left")
            # The index's write lock keeps two processes from both appending one record.
            with workspace.bulk():
                self.fetched += len(workspace.append(records[start : start + step]))

    def _erase(self, ids: Collection[str]) -> None:
        workspace = self._workspace
        size = sum(map(os.path.getsize, filter(os.path.exists, workspace.ledger.log_paths)))
        if workspace.agent_waits and size > _HURRIED_ERASE_BYTES:
            raise FailmemError("a log this large is too slow to erase from in a session")
        # What was derived here from those records is unknown to the machine that erased them.
        own = read_all(workspace.ledger.file(workspace.home.user_log))
        workspace.erase({*ids, *(record.id for record in own if rests_on(record, ids))})
        if not workspace.ledger.current:
            raise OutOfTime("the index is still being built")
