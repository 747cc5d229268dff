"""One project's memory, as plugins and commands see it."""

from __future__ import annotations

import math
import os
import sqlite3
import sys
import time
from _thread import RLock
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Any

from failmem._model.errors import FailmemError
from failmem._model.records import Record, digest
from failmem._model.workspace import Project, Setting
from failmem._state import files, project, tables
from failmem._state.home import Home
from failmem._state.index import Index, is_busy, is_damage
from failmem._state.ledger import Ledger, Place
from failmem._state.plugins import Plugins
from failmem._state.settings import CORE_SETTINGS, PROJECT_FILE, Settings
from failmem._version import __version__

if TYPE_CHECKING:
    from failmem._model.hints import Item, Situation
    from failmem._model.runs import Diagnosis

_TICK = 1e-5


@cache
def machine() -> str:
    """This machine, without giving away its name."""
    name = os.environ.get("COMPUTERNAME", "") if sys.platform == "win32" else os.uname().nodename
    return digest(name.partition(".")[0].lower(), length=12)


class Workspace:
    """A project's records, index and settings. failmem makes it; plugins are handed it.

    Only the members that docs/plugins/hooks.md lists are public.
    """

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
        self.ledger = Ledger(self)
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

    @cached_property
    def settings(self) -> Settings:
        declared = [*self.plugins.collect("failmem_settings", Setting)[::-1], *CORE_SETTINGS]
        return Settings(declared, self.home, self.project.root)

    @cached_property
    def index(self) -> Index:
        theirs = self.plugins.answers("failmem_tables", str)
        version = digest(__version__, tables.TABLES, *theirs, *self.plugins.loaded, length=8)
        path = self.home.indexes / f"{self.project.id}-{version}.sqlite3"
        schema = partial(tables.schema, self.plugins)
        return Index(path, schema, lambda error: self.report(f"index {path}", error))

    @property
    def db(self) -> sqlite3.Connection:
        """The index. Outside a session's event, its first use catches it up with every store."""
        if not self._opened:
            self.refresh()
        return self.index.db

    def refresh(self) -> None:
        """Catch up with all that other processes have written."""
        with self.held():
            self.ledger.catch_up(sweep=math.inf)

    @contextmanager
    def held(self, *, hurried: bool = False) -> Iterator[None]:
        """Hold this workspace for one thread, with settings and the index file as they now are."""
        with self._lock:
            self._depth += 1
            try:
                if self._depth == 1:
                    self._begin(hurried)
                yield
            except sqlite3.Error as error:
                if is_damage(error):
                    self.index.discard()
                raise
            finally:
                self._depth -= 1
                if not self._depth:
                    self._deadline, self.ledger.blocked = math.inf, False

    @contextmanager
    def released(self) -> Iterator[None]:
        """Let other threads in while this one waits on the network. Not inside a transaction."""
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

    def _begin(self, hurried: bool) -> None:
        self._opened = True
        self._deadline = time.monotonic() + self.step_seconds if hurried else math.inf
        self.index.notice_replacement()
        self.index.wait_at_most(self.step_seconds / 2 if hurried else 30)
        root = self.project.root
        version = files.stamp(self.home.config), root and files.stamp(f"{root}/{PROJECT_FILE}")
        if version != self._settings_version:
            if self._settings_version is not None:
                vars(self).pop("settings", None)
            self._settings_version = version
            for problem in self.settings.problems:
                self.report("settings", problem)

    @property
    def hurried(self) -> bool:
        """True while an agent waits for the answer."""
        return self._deadline < math.inf

    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def out_of_time(self) -> bool:
        """True when long work should stop, and go on at the next event."""
        return time.monotonic() > self._deadline

    def writing(self) -> AbstractContextManager[None]:
        """A write transaction on the index, for tables that are filled from files."""
        self.db  # noqa: B018 - catch up first, outside the transaction
        return self.index.writing()

    def report(self, subject: str, error: BaseException | str) -> None:
        """Log a fault where `doctor` will find it."""
        self.home.errors.report(subject, error)

    def index_failed(self, error: sqlite3.Error) -> None:
        self.report(f"index {self.index.path}", error)
        if is_damage(error):
            self.index.discard()
        elif is_busy(error):
            self.index.wait_at_most(0)

    def record(
        self,
        type: str,
        data: Mapping[str, Any],
        *,
        id: str | None = None,
        time: float | None = None,
        situation: Situation | None = None,
    ) -> Record:
        """A record of this project, not yet stored. Redact `data` first.

        It takes its session, agent, runtime and time from `situation`. An `id` that is derived
        from what it records makes storing it twice harmless.
        """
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

    def append(self, records: Sequence[Record], *, to: Place = "log") -> list[Record]:
        """Store and index records, and give back those that were new.

        The `log` is the project's, a `journal` is that of the record's session, and the `user`
        log is read by every project.
        """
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
                id=digest(alias), type="alias", time=self.now(), project=self.project.id, data=alias
            )
            project.save_alias(self.home, record)
            self._alias = None

    @contextmanager
    def bulk(self) -> Iterator[None]:
        """Batch many appends. Other writers wait meanwhile, so keep it well under a second."""
        with self.held(), self.ledger.bulk():
            yield

    def records(self, *types: str, session: str | None = None) -> Iterator[Record]:
        """The records of some types, or of all, oldest first."""
        terms = [f"type IN ({','.join('?' * len(types))})"] if types else []
        if session is not None:  # the plus makes SQLite use the session's index, not the type's
            terms = [*(f"+{term}" for term in terms), "session = ?"]
        query = f"SELECT line FROM records WHERE {' AND '.join(terms) or 1} ORDER BY time, id"
        values = types if session is None else (*types, session)
        with closing(self.db.execute(query, values)) as rows:
            for (line,) in rows:
                yield Record.from_json(line)

    def get(self, id: str) -> Record | None:
        row = self.db.execute("SELECT line FROM records WHERE id = ?", (id,)).fetchone()
        return Record.from_json(row[0]) if row else None

    def erase(self, ids: Collection[str]) -> None:
        """Remove records from every store and index. They do not come back."""
        with self.held():
            self.ledger.catch_up(sweep=math.inf)
            self.ledger.erase(ids)
            self.ledger.catch_up()

    def diagnosis(self, failure: Record) -> Diagnosis:
        """What a `failure` record means, read again if another release classified it."""
        from failmem._pipeline.runs import diagnosis_of

        return diagnosis_of(self.plugins, failure)

    def items(self) -> list[Item]:
        """All that the plugins hold."""
        from failmem._model.hints import Item

        self.refresh()
        with self.held():
            return self.plugins.collect("failmem_items", Item, workspace=self)

    def find(self, prefix: str) -> Item:
        """The item whose id is, or alone starts with, `prefix`, or that has that record."""
        prefix = prefix.strip().lower()
        found = {item.hint.id.lower(): item for item in self.items()}
        ids = [prefix] if prefix in found else [id for id in found if id.startswith(prefix)]
        ids = ids or [id for id, item in found.items() if prefix in item.records]
        if not prefix or not ids:
            raise FailmemError(f"nothing here has the id {prefix!r}; see `failmem list`")
        if len(ids) > 1:
            raise FailmemError(f"the id {prefix!r} could be any of: {', '.join(ids[:5])}")
        return found[ids[0]]

    def at(self, folder: str | os.PathLike[str]) -> Workspace:
        """The workspace of the project that `folder` is in."""
        return Workspace(self.home, self.plugins, project.identify(self.home, folder), self.now)

    def projects(self) -> Iterable[Workspace]:
        """A workspace for every project in this home. Each is closed when the next is asked for."""
        for known in project.known_projects(self.home):
            with closing(Workspace(self.home, self.plugins, known, self.now)) as workspace:
                yield workspace

    def close(self) -> None:
        """Let go of the index. It opens again if needed."""
        with self._lock:
            if "index" in vars(self):
                self.index.close()
