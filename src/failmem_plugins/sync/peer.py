"""The other side of a sync, which is never waited for past a deadline, and how far we have got."""

from __future__ import annotations

import copy
import json
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, TypeVar, cast

import attrs

from failmem import FailmemError, Record, Store, StoreRequest, Workspace
from failmem.kit import stable_id, write_file

T = TypeVar("T")

ANSWER_SECONDS = 30.0
LINE_LIMIT = 4 * 1024 * 1024
#: Bounds a process's connections, and the threads that a silent server can strand in it.
_connections = threading.Semaphore(8)


def erased_by(record: Record) -> list[str]:
    """The ids that a tombstone names. Any other record names none."""
    ids = record.data.get("ids") if record.type == "tombstone" else None
    return [id for id in ids if isinstance(id, str)] if isinstance(ids, list) else []


class OutOfTime(FailmemError):
    """The sync has to stop, and goes on next time."""


class Silence(OutOfTime):
    """The time was spent on waiting for the server."""


class Peer:
    """Calls a store in a thread that can be left behind, as a DNS look-up has no time limit."""

    def __init__(self, workspace: Workspace, project_id: str, deadline: float) -> None:
        # A store takes the project's id from the request's workspace.
        named = copy.copy(workspace)
        named.project = attrs.evolve(workspace.project, id=project_id)
        request = StoreRequest(role="peer", workspace=named, url=workspace.settings["sync.url"])
        store = workspace.first("failmem_store", object, request=request)
        if store is None:
            raise FailmemError("no plugin has a store for sync.url; use a postgresql:// URL")
        self._store = cast(Store, store)
        self._workspace = workspace
        self._deadline = deadline
        self._calls: SimpleQueue[Callable[[Store], Any] | None] = SimpleQueue()
        self._answers: SimpleQueue[tuple[Any, Exception | None]] = SimpleQueue()
        threading.Thread(target=self._serve, name="failmem-sync", daemon=True).start()

    def call(self, action: Callable[[Store], T]) -> T:
        """After an error, only `close` may be called."""
        wait = min(self._deadline - time.monotonic(), ANSWER_SECONDS)
        if wait <= 0:
            raise OutOfTime("there was no time left")
        self._calls.put(action)
        try:
            with self._workspace.waiting():
                answer, error = self._answers.get(timeout=wait)
        except Empty:
            raise Silence(f"the server did not answer within {wait:.1f} s") from None
        if error:
            raise error
        return cast(T, answer)

    def close(self) -> None:
        self._calls.put(None)

    def _serve(self) -> None:
        if not _connections.acquire(timeout=ANSWER_SECONDS):
            return
        try:
            while action := self._calls.get():
                try:
                    self._answers.put((action(self._store), None))
                except Exception as error:
                    self._answers.put((None, error))
            with suppress(Exception):
                getattr(self._store, "close", list)()
        finally:
            _connections.release()


class Progress:
    """How far a project has synced. If its file is lost, the next sync compares everything."""

    def __init__(self, workspace: Workspace, shared: Sequence[str]) -> None:
        # Another server, or another choice of kinds, starts from the beginning.
        terms = stable_id(workspace.settings["sync.url"], *shared)
        self._path = workspace.data_folder / "sync" / f"{workspace.project.id}-{terms}.json"
        self.start_again()
        #: When a sync last ran, why it failed, and whether it came to the end.
        self.time, self.error, self.complete = 0.0, "", False
        #: It failed by waiting for the server in vain.
        self.silent = False
        with suppress(OSError, ValueError, TypeError, KeyError):
            saved = json.loads(self._path.read_bytes())
            vars(self).update({name: saved[name] for name in self._fields()})

    def start_again(self) -> None:
        #: The cursor of each local store by its name, and that of the peer.
        self.sent: dict[str, str | None] = {}
        self.fetched: str | None = None
        #: The records that were sent out of users' files, which have no cursor.
        self.from_files: list[str] = []
        #: By each id of the project: the peer's cursor, and the tombstones that it was sent.
        self.fetched_former: dict[str, str | None] = {}
        self.erased: dict[str, list[str]] = {}

    def save(self) -> None:
        """Racing processes may overwrite each other: an older place only repeats some work."""
        write_file(self._path, json.dumps(self._fields()))

    def _fields(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_path"}
