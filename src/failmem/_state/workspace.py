"""A project's workspace: its settings, logs and index, held by one thread at a time."""

from __future__ import annotations

import math
import os
import sqlite3
import sys
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from functools import cache, cached_property, partial
from threading import RLock, local
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakSet

from failmem._model.errors import FailmemError
from failmem._model.hints import Hint, Item, Situation
from failmem._model.records import Record, Store, stable_id
from failmem._model.runs import Diagnosis
from failmem._model.tools import Tools
from failmem._model.workspace import Destination, Project, Setting, Workspace
from failmem._state import files, items, leaks, project, tables
from failmem._state.home import Home
from failmem._state.index import Index, is_damage
from failmem._state.ledger import Ledger
from failmem._state.plugins import Plugins
from failmem._state.settings import CORE_SETTINGS, PROJECT_FILE, Settings

if TYPE_CHECKING:
    from failmem._model.summaries import Summary

T = TypeVar("T")
_TICK = 1e-5
_THREAD_SECONDS = 60
_FORK_SECONDS = 5
_workspaces: WeakSet[LocalWorkspace] = WeakSet()
_forking = local()


@cache
def machine() -> str:
    """This machine, without giving away its name."""
    name = os.environ.get("COMPUTERNAME", "") if sys.platform == "win32" else os.uname().nodename
    return stable_id(name.partition(".")[0].lower(), length=12)


class LocalWorkspace(Workspace):
    """The workspace, with the members that only the core uses."""

    def __init__(
        self,
        home: Home,
        plugins: Plugins,
        project: Project,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.home = home
        self.plugins = plugins
        self.project = project
        self.now = clock
        self.data_folder = home.data
        self.machine = machine()
        self.platform = sys.platform
        #: How long one event may spend on catching up before it answers with what it has.
        self.step_seconds = 5.0
        self._deadline = math.inf
        self._lock = RLock()
        self._depth = 0
        self._opened = False
        self._alias = project.unsaved
        self._settings_version: object = None
        _workspaces.add(self)

    @cached_property
    def settings(self) -> Settings:
        declared = [*self.plugins.collect("failmem_settings", Setting)[::-1], *CORE_SETTINGS]
        return Settings(declared, self.home, self.project.root)

    @cached_property
    def tools(self) -> Tools:
        return self.plugins.tools.at(self.project.root)

    @cached_property
    def index(self) -> Index:
        theirs = self.plugins.answers("failmem_tables", str)
        version = stable_id(
            self.plugins.reading_id, tables.TABLES, *theirs, *self.plugins.loaded, length=8
        )
        path = self.home.indexes / f"{self.project.id}-{version}.sqlite3"
        schema = partial(tables.schema, self.plugins)
        return Index(path, schema, lambda error: self.report(f"index {path}", error))

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(self, self.home, self.plugins, self.index)

    @property
    def db(self) -> sqlite3.Connection:
        """The index. Outside a session's event, its first use catches it up with every store."""
        if not self._opened:
            self.refresh()
        return self.index.db

    def refresh(self) -> bool:
        with self.held():
            self.ledger.catch_up(sweep=math.inf)
            return self.ledger.current

    def stores(self, *, shared: bool = False) -> list[Store]:
        ledger = self.ledger
        return [ledger.file(self.home.user_log), *ledger.sources()] if shared else ledger.logs()

    def redacted(self, record: Record) -> Record:
        return leaks.redacted(record, self)

    @contextmanager
    def held(self, *, agent_waits: bool = False) -> Iterator[None]:
        """Hold this workspace for one thread, with settings and the index file as they now are."""
        lock, patience = self._lock, files.patience.seconds
        if not lock.acquire(timeout=_THREAD_SECONDS):
            raise FailmemError(f"another thread has held the memory for over {_THREAD_SECONDS} s")
        self._depth += 1
        try:
            if self._depth == 1:
                self._begin(agent_waits)
            yield
        except sqlite3.Error as error:
            if is_damage(error):
                self.index.discard()
            raise
        finally:
            self._depth -= 1
            if not self._depth:
                self._deadline, self.ledger.blocked = math.inf, False
                files.patience.seconds = patience
            lock.release()

    @contextmanager
    def waiting(self) -> Iterator[None]:
        with self._lock:
            depth, deadline, blocked = self._depth, self._deadline, self.ledger.blocked
            self._depth, self._deadline, self.ledger.blocked = 0, math.inf, False
            for _ in range(depth):
                self._lock.release()
        try:
            yield
        finally:
            with self._lock:
                for _ in range(depth):
                    self._lock.acquire()
                self._depth, self._deadline, self.ledger.blocked = depth, deadline, blocked

    def _begin(self, agent_waits: bool) -> None:
        self._opened = True
        self._deadline = time.monotonic() + self.step_seconds if agent_waits else math.inf
        self.index.notice_replacement()
        self.index.wait_at_most(self.step_seconds / 2 if agent_waits else 30)
        if agent_waits:
            files.patience.seconds = self.step_seconds / 4
        if self.project.until:  # The moment of parting must not move on with each process.
            with suppress(OSError):
                self.remember_project()
        root = self.project.root
        version = files.stamp(self.home.config), root and files.stamp(f"{root}/{PROJECT_FILE}")
        if version != self._settings_version:
            if self._settings_version is not None:
                vars(self).pop("settings", None)
            self._settings_version = version
            for problem in self.settings.problems:
                self.report("settings", problem)

    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def writing(self) -> AbstractContextManager[None]:
        self.db  # noqa: B018 - catch up first, outside the transaction
        return self.index.writing()

    def report(self, subject: str, error: BaseException | str) -> None:
        self.home.errors.report(subject, error)

    def record(
        self,
        type: str,
        data: Mapping[str, Any],
        *,
        id: str | None = None,
        time: float | None = None,
        situation: Situation | None = None,
    ) -> Record:
        if time is None:
            time = situation.time if situation else self.moment(self.now(), type)
        return Record(
            id=id or os.urandom(10).hex(),
            type=type,
            time=time,
            project=self.project.id,
            session=situation.session if situation else None,
            agent=situation.agent if situation else None,
            runtime=situation.runtime if situation else None,
            machine=self.machine,
            platform=self.platform,
            data=data,
        )

    def moment(self, time: float, type: str = "") -> float:
        """`time`, or just after what is stored at it, so that a coarse clock keeps the order."""
        query = (
            "SELECT max(time) FROM records WHERE type IN ('failure', 'success', 'edit', ?)"
            " AND time BETWEEN ? AND ?"
        )
        with suppress(sqlite3.Error):
            if self.db.execute(query, (type, time, time)).fetchone()[0] is not None:
                last: float = self.db.execute(query, (type, time, time + 0.5)).fetchone()[0]
                return round(last + _TICK, 6)
        return time

    def append(self, records: Sequence[Record], *, to: Destination = "log") -> list[Record]:
        if not self._opened:
            self.refresh()
        with self.held():
            if records:
                self.remember_project()
            return self.ledger.append(records, to)

    def remember_project(self) -> None:
        """Store what finds this project again after a move. Any append does it too."""
        if alias := self._alias:
            record = Record(
                id=stable_id(alias),
                type="alias",
                time=self.now(),
                project=self.project.id,
                data=alias,
            )
            with suppress(TimeoutError):  # The next append tries again.
                project.save_alias(self.home, record)
                self._alias = None

    @contextmanager
    def bulk(self) -> Iterator[None]:
        """Batch many appends. Other writers wait meanwhile, so keep it well under a second."""
        with self.held(), self.ledger.bulk():
            yield

    def records(
        self, *types: str, session: str | None = None, since: float | None = None
    ) -> Iterator[Record]:
        terms = [f"type IN ({','.join('?' * len(types))})"] if types else []
        values: list[object] = [*types]
        if session is not None:  # The plus makes SQLite use the session's index, not the type's.
            terms = [*(f"+{term}" for term in terms), "session = ?"]
            values.append(session)
        if since is not None:
            terms.append("time > ?")
            values.append(since)
        query = f"SELECT line FROM records WHERE {' AND '.join(terms) or 1} ORDER BY time, id"
        with closing(self.db.execute(query, values)) as rows:
            for (line,) in rows:
                yield Record.from_json(line)

    def get(self, id: str) -> Record | None:
        row = self.db.execute("SELECT line FROM records WHERE id = ?", (id,)).fetchone()
        return Record.from_json(row[0]) if row else None

    def erase(self, ids: Collection[str]) -> None:
        with self.held():
            self.ledger.catch_up(sweep=math.inf)
            self.ledger.erase(ids)
            self.ledger.catch_up()

    def diagnosis(self, failure: Record) -> Diagnosis:
        return self.plugins.diagnosis(failure)

    def was_erased(self, id: str) -> bool:
        return self.db.execute("SELECT 1 FROM erased WHERE id = ?", (id,)).fetchone() is not None

    def was_shown(self, id: str, situation: Situation, *, in_context: bool = False) -> bool:
        query = "SELECT agent, in_context FROM shown WHERE session = ? AND hint = ?"
        rows = self.db.execute(query, (situation.session, id)).fetchall()
        return (situation.agent or "", 1) in rows if in_context else bool(rows)

    def is_muted(self, hint: Hint) -> bool:
        return items.is_muted(self, hint)

    def summaries(self) -> list[Summary]:
        from failmem._state.summaries import summaries

        return summaries(self)

    def collect(self, hook: str, kind: type[T], **arguments: Any) -> list[T]:
        return self.plugins.collect(hook, kind, workspace=self, **arguments)

    def first(self, hook: str, kind: type[T], **arguments: Any) -> T | None:
        return self.plugins.first(hook, kind, workspace=self, **arguments)

    def items(self) -> list[Item]:
        self.refresh()
        with self.held():
            return items.presented(self, self.collect("failmem_items", Item))

    def find(self, prefix: str) -> Item:
        prefix = prefix.strip().lower()
        found = {item.hint.id.lower(): item for item in self.items()}
        ids = [prefix] if prefix in found else [id for id in found if id.startswith(prefix)]
        ids = ids or [id for id, item in found.items() if prefix in item.records]
        if not prefix or not ids:
            raise FailmemError(f"nothing here has the id {prefix!r}; see `failmem list`")
        if len(ids) > 1:
            raise FailmemError(f"the id {prefix!r} could be any of: {', '.join(ids[:5])}")
        return found[ids[0]]

    def at(self, folder: str | os.PathLike[str]) -> LocalWorkspace:
        return LocalWorkspace(
            self.home, self.plugins, project.identify(self.home, folder, self.now), self.now
        )

    def projects(self) -> Iterable[LocalWorkspace]:
        for known in project.known_projects(self.home):
            with closing(LocalWorkspace(self.home, self.plugins, known, self.now)) as workspace:
                yield workspace

    def close(self) -> None:
        """Let go of the index. It opens again if needed."""
        with self._lock:
            if "index" in vars(self):
                self.index.close()


def _before_fork() -> None:
    """Let other threads finish their events, so that the child inherits no half-done work."""
    _forking.held = [w for w in list(_workspaces) if w._lock.acquire(timeout=_FORK_SECONDS)]


def _after_fork() -> None:
    for workspace in vars(_forking).pop("held"):
        workspace._lock.release()


def _in_child() -> None:
    for workspace in set(_workspaces) - set(_forking.held):  # Its thread does not exist here.
        workspace._lock, workspace._depth = RLock(), 0
    _after_fork()


if sys.platform != "win32":
    os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_in_child)
