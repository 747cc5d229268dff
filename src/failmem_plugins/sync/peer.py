"""The other side of a sync, which is never waited for past a deadline."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any, TypeVar, cast

from failmem import FailmemError, Store, StoreRequest

if TYPE_CHECKING:
    from failmem import Workspace

T = TypeVar("T")

ANSWER_SECONDS = 30.0
#: Bounds a process's connections, and the threads that a silent server can strand in it.
_connections = threading.Semaphore(8)


class OutOfTime(FailmemError):
    pass


class Silence(OutOfTime):
    pass


class Peer:
    """Calls a store in a thread that can be left behind, as a DNS look-up has no time limit."""

    def __init__(self, workspace: Workspace, deadline: float) -> None:
        url = workspace.settings["sync.url"]
        request = StoreRequest(role="peer", workspace=workspace, url=url)
        store = workspace.plugins.first("failmem_store", object, request=request)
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
            with self._workspace.released():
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
