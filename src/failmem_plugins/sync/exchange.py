"""Sending a project's new records and erasures to the peer, and fetching the peer's.

A cursor moves only after its records are stored, and both sides drop ids that they know. So a sync
can be cut off anywhere, and no clock has a part in it.
"""

from __future__ import annotations

import logging
import math
import os
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from itertools import takewhile
from operator import methodcaller

from failmem import Batch, FailmemError, Record, Situation, Store, Workspace
from failmem.kit import clean, one_line
from failmem_plugins.sync.peer import LINE_LIMIT, OutOfTime, Peer, Progress, Silence, erased_by

#: Each kind that travels only by its own setting. Its types are `KIND` and `KIND.*`.
_PRIVATE = {"grudge": "sync.grudges", "incident": "sync.incidents"}
#: What journals hold, and what is about this machine's files.
_LOCAL = {"success", "edit", "start", "decision", "closed", "alias"}
#: An event's time for long work ends well before a hook's deadline, so a start may use this much
#: more. An end may not, as Claude Code stops that hook after 1.5 seconds.
_EXTRA_SECONDS = {"start": 0.5, "end": 0.0}
#: For so long after a sync, a subagent's start does without; after a silent server, any start.
_PAUSE_SECONDS = 60
#: Indexing a batch takes long enough to overrun a hook's deadline, so a session stores it in parts.
_RECORDS_AT_ONCE = 200
#: Erasing rewrites the log, which past this size does not fit into a session's event.
_ERASABLE_BYTES = 32 * 1024 * 1024

_log = logging.getLogger("failmem.sync")
_log.addHandler(logging.NullHandler())


def sync_session(workspace: Workspace, situation: Situation) -> None:
    """Sync for as long as an agent can wait. `doctor` shows a failure until a sync works."""
    left = workspace.seconds_left() + _EXTRA_SECONDS[situation.event]
    seconds = min(workspace.settings["sync.seconds"], left)
    exchange = Exchange(workspace)
    recent = 0 <= time.time() - exchange.progress.time < _PAUSE_SECONDS
    # An end always tries, as it may be this machine's last chance.
    paused = situation.event == "start" and recent and (situation.agent or exchange.progress.silent)
    if seconds > 0 and not paused:
        with suppress(FailmemError):
            exchange.run(seconds)


def why_not(workspace: Workspace) -> str | None:
    """Why a project's records stay on this machine, if they do."""
    if workspace.settings["disable"]:
        return "failmem is switched off for it"
    if not workspace.project.portable:
        return "it has no git remote, so no other machine could recognise it"
    return None


class Exchange:
    """One sync of one project. Every way of syncing goes through `run` or `send_erasures`."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._shared = [kind for kind, setting in _PRIVATE.items() if workspace.settings[setting]]
        self._answered = False
        self._deadline = math.inf
        self.progress = Progress(workspace, self._shared)
        self.peer_name = ""
        self.sent = self.fetched = self.erased = self.skipped = 0

    def run(self, seconds: float = math.inf) -> None:
        """Raises FailmemError, unless all is exchanged or time runs out while records flow."""
        if why_not(self._workspace):
            self.send_erasures(seconds)
        else:
            self.progress.complete = False
            self._attempt(self._exchange, seconds)

    def send_erasures(self, seconds: float) -> None:
        """Send nothing but erasures. Raises FailmemError as `run` does."""
        if self.unsent_erasures() and not self._workspace.settings["disable"]:
            self._attempt(self._send_erasures, seconds)

    def unsent_erasures(self) -> dict[str, list[Record]]:
        """For each id that the project has had, the tombstones that were not sent under it."""
        project = self._workspace.project
        # A log keeps the tombstones of what was erased here at its top.
        tops = (takewhile(erased_by, _records(log)) for log in self._workspace.stores())
        tombstones = {record.id: record for top in tops for record in top}
        unsent = {
            id: [tombstones[new] for new in tombstones.keys() - self.progress.erased.get(id, ())]
            for id in (project.id, *project.former)
        }
        return {id: records for id, records in unsent.items() if records}

    def _attempt(self, work: Callable[[], None], seconds: float) -> None:
        progress = self.progress
        progress.time, progress.error, progress.silent = time.time(), "", False
        self._deadline = time.monotonic() + seconds
        try:
            work()
        except Exception as error:
            if not (isinstance(error, OutOfTime) and self._answered and seconds < math.inf):
                kind = "" if isinstance(error, FailmemError) else f"{type(error).__name__}: "
                progress.error = one_line(clean(f"{kind}{error}"), 600)
                progress.silent = isinstance(error, Silence)
                _log.warning("%s", progress.error)
                raise FailmemError(progress.error) from None
        finally:
            progress.save()

    def _peer(self, project_id: str) -> closing[Peer]:
        return closing(Peer(self._workspace, project_id, self._deadline))

    def _exchange(self) -> None:
        project = self._workspace.project
        for former in () if self._workspace.agent_waits else project.former:
            self._fetch_erasures(former)
        self._send_erasures()
        with self._peer(project.id) as peer:
            self.peer_name = peer.call(lambda store: store.name)
            self._send(peer)  # This comes first, as the machine may be about to go.
            self._send_from_files(peer)
            self._fetch(peer)
        self._send_erasures()
        self.progress.complete = True

    def _send_erasures(self) -> None:
        portable = self._workspace.project.portable
        for id, tombstones in self.unsent_erasures().items():
            with self._peer(id) as peer:
                # A project that does not sync can still have records there from an older release.
                if portable or peer.call(methodcaller("read", None)).records:
                    peer.call(partial(_deliver, tombstones))
            self._answered = True
            self.progress.erased.setdefault(id, []).extend(record.id for record in tombstones)

    def _fetch_erasures(self, former: str) -> None:
        """Erase what a clone that still has an old id has erased. Nothing else comes from there."""
        cursors, more = self.progress.fetched_former, True
        with self._peer(former) as peer:
            while more:
                batch: Batch = peer.call(methodcaller("read", cursors.get(former)))
                named = (id for record in batch.records for id in erased_by(record))
                if present := set(filter(self._workspace.get, named)):
                    self._erase(present)
                cursors[former], more = batch.cursor, batch.more

    def _fetch(self, peer: Peer) -> None:
        while True:
            batch: Batch = peer.call(methodcaller("read", self.progress.fetched))
            self._answered = True
            if batch.restart:  # The peer was restored or replaced, and may lack anything.
                self.progress.sent.clear()
                self.progress.erased.clear()
                self.progress.from_files.clear()
                self._send_from_files(peer)
            self._take([record for record in batch.records if self._travels(record)])
            self.skipped += batch.skipped
            sent = self.sent
            self._send(peer, but={record.id for record in batch.records}, fetched=batch.cursor)
            # The cursor must pass what was sent, or the loss of that would go unnoticed.
            if not batch.more and self.sent == sent:
                return

    def _send(self, peer: Peer, but: Collection[str] = (), fetched: str | None = None) -> None:
        """Send what is new here, then note both places at once."""
        workspace, progress = self._workspace, self.progress
        logs = workspace.stores()
        for store in [*logs, *(workspace.stores(shared=True) if self._shared else ())]:
            more = True
            while more:
                batch = store.read(progress.sent.get(store.name))
                if batch.restart and store in logs and fetched is None:
                    progress.fetched = None  # The log was replaced, and may lack what was fetched.
                records = [
                    workspace.redacted(record)
                    for record in batch.records
                    if record.id not in but and self._travels(record)
                    if store in logs or self._is_own_private(record)
                ]
                if records:
                    self.sent += peer.call(partial(_deliver, records))
                    self._answered = True
                progress.sent[store.name], more = batch.cursor, batch.more
                progress.fetched = fetched or progress.fetched
                if more:
                    self._check_time()
        progress.save()

    def _send_from_files(self, peer: Peer) -> None:
        """Send the private records that stand in users' files, which only the index can list."""
        done = set(self.progress.from_files)
        found = self._workspace.records(*self._shared) if self._shared else ()
        new = [
            r for r in found if r.id not in done and self._is_own_private(r) and self._travels(r)
        ]
        if new:
            self.sent += peer.call(partial(_deliver, new))
            self.progress.from_files += [record.id for record in new]

    def _travels(self, record: Record) -> bool:
        if record.type in _LOCAL or record.data.get("tracked") or record.data.get("local"):
            return False
        if (kind := record.type.partition(".")[0]) in _PRIVATE and kind not in self._shared:
            return False
        try:  # A record that the other side cannot store would hold up all behind it.
            return record.v == 1 and len(record.to_json().encode()) < LINE_LIMIT
        except ValueError:
            return False

    def _is_own_private(self, record: Record) -> bool:
        """Of the stores that other projects and tools write too, only these records are sent."""
        project = self._workspace.project
        return (
            record.type.partition(".")[0] in self._shared
            and record.project in (project.id, *project.former)
            and self._workspace.get(record.id) is not None
        )

    def _take(self, records: Sequence[Record]) -> None:
        workspace = self._workspace
        if not records:
            return
        self._check_index()
        named = {id for record in records for id in erased_by(record)}
        if any(map(workspace.get, named)):
            self._erase(named)
        records = [record for record in records if record.id not in named]
        step = _RECORDS_AT_ONCE if workspace.agent_waits else len(records) + 1
        for start in range(0, len(records), step):
            if start:
                self._check_time()
            part = [*map(workspace.redacted, records[start : start + step])]
            # The index's write lock keeps two processes from both appending one record.
            with workspace.writing():
                self.fetched += len(workspace.append(part))

    def _erase(self, ids: Collection[str]) -> None:
        workspace = self._workspace
        self._check_time()
        paths = filter(os.path.isfile, (log.name for log in workspace.stores()))
        if workspace.agent_waits and sum(map(os.path.getsize, paths)) > _ERASABLE_BYTES:
            raise FailmemError("a log this large is too slow to erase from in a session")
        self.erased += len(list(filter(workspace.get, ids)))
        # What was derived here from those records is unknown to the machine that erased them.
        local = (record for store in workspace.stores(shared=True) for record in _records(store))
        workspace.erase({*ids, *(record.id for record in local if _rests_on(record, ids))})
        self._check_index()

    def _check_time(self) -> None:
        if time.monotonic() > self._deadline:
            raise OutOfTime("there was no time left")

    def _check_index(self) -> None:
        """Only a whole index can say what is here already."""
        if not self._workspace.refresh():
            raise OutOfTime("the index is still being built")


def _deliver(records: Sequence[Record], store: Store) -> int:
    """Gives how many were new. To a store, an appended tombstone may be just another record."""
    for ids in filter(None, map(erased_by, records)):
        store.erase(ids)
    return len(store.append([record for record in records if record.type != "tombstone"]))


def _records(store: Store) -> Iterator[Record]:
    batch = Batch(more=True)
    while batch.more:
        yield from (batch := store.read(batch.cursor)).records


def _rests_on(record: Record, ids: Collection[str]) -> bool:
    behind = record.data.get("records")
    return isinstance(behind, list) and any(isinstance(id, str) and id in ids for id in behind)
