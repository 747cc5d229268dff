"""A project's stores, and keeping the index up with them. Append first, index second."""

from __future__ import annotations

import os
import sqlite3
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import cast

import attrs

from failmem._model.errors import FailmemError
from failmem._model.records import TOMBSTONE, Batch, Record, Store
from failmem._model.workspace import Destination, StoreRequest, Workspace
from failmem._state import tables, waiting
from failmem._state.files import patience
from failmem._state.home import Home
from failmem._state.index import Index, is_busy, is_damage, scrub
from failmem._state.plugins import Plugins

#: Of the projects that put the same in the user log, an index hears so many.
_ECHOES = 8


class _Restart(Exception):
    """A store no longer continues from its cursor."""


class _Filtered:
    """A store of which only some records are read."""

    def __init__(
        self, store: Store, name: str, keep: Callable[[Sequence[Record]], list[Record]]
    ) -> None:
        self._store, self.name, self._keep = store, name, keep
        self.append, self.erase = store.append, store.erase

    def read(self, cursor: str | None) -> Batch:
        batch = self._store.read(cursor)
        return attrs.evolve(batch, records=self._keep(batch.records)) if batch.records else batch


def _until(time: float, records: Sequence[Record]) -> list[Record]:
    return [record for record in records if record.time <= time or record.type == TOMBSTONE]


def _without_echoes(heard: set[str | None], records: Sequence[Record]) -> list[Record]:
    """Leave out what many projects say alike, or each index would grow with their number.

    A project in `heard` is never left out, since it may be taking back what it said.
    """
    said, kept = Counter[str](), []
    for record in records:
        words = repr((record.type, {**record.data, "records": None}))
        said[words] += 1
        if said[words] <= _ECHOES or record.project in heard:
            heard.add(record.project)
            kept.append(record)
    return kept


class Ledger:
    """Writes a project's records to their files, and reads what is new there into the index."""

    def __init__(self, workspace: Workspace, home: Home, plugins: Plugins, index: Index) -> None:
        self._workspace, self._home, self._plugins, self._index = workspace, home, plugins, index
        self._ids = (workspace.project.id, *workspace.project.former)
        self._held: dict[Path, list[Record]] | None = None
        self._sources: list[Store] | None = None
        self._picked_up: list[Record] = []
        self.file = lru_cache(maxsize=256)(self._file)
        self.journal_paths = lru_cache(maxsize=256)(self._journal_paths)
        self.log_paths = [*map(self._home.log, self._ids)]
        #: False while the index may lack records that are stored.
        self.current = False
        #: Set when the index cannot be written, so that one event does not wait for it twice.
        self.blocked = False

    def _file(self, path: Path) -> Store:
        request = StoreRequest(role="file", workspace=self._workspace, path=path)
        if (store := self._plugins.first("failmem_store", object, request=request)) is None:
            raise FailmemError("no plugin gives a store; is `jsonl` in plugins.disable?")
        for old, until in self._workspace.project.until.items():
            if path.is_relative_to(self._home.projects / old):
                # A former project goes on without this one. A later time needs a new cursor.
                whole = cast(Store, store)
                return _Filtered(whole, f"{whole.name} until {until}", partial(_until, until))
        return cast(Store, store)

    def _journal_paths(self, session: str) -> list[Path]:
        return [self._home.journal(project, session) for project in self._ids]

    def logs(self) -> list[Store]:
        """The project's log, then those of its former ids."""
        return [*map(self.file, self.log_paths)]

    def sources(self) -> list[Store]:
        """Other tools' stores."""
        if self._sources is None:
            request = StoreRequest(role="source", workspace=self._workspace)
            found = self._plugins.answers("failmem_store", object, request=request)
            self._sources = cast(list[Store], list(found))
        return self._sources

    def _journals(self) -> list[str]:
        folders = filter(os.path.isdir, map(self._home.journals, self._ids))
        found = []
        for prefix in (os.path.join(folder, "") for folder in folders):
            found += [prefix + name for name in os.listdir(prefix) if name.endswith(".jsonl")]
        return sorted(found)

    def append(self, records: Sequence[Record], to: Destination) -> list[Record]:
        """Store the records that are not known yet, index them, and give them back."""
        groups: dict[Path, list[Record]] = {}
        for record in records:
            if not self._knows(record, to):
                groups.setdefault(self._path(record, to), []).append(record)
        written: list[Record] = []
        for path, group in groups.items():
            if self._held is not None:
                self._held.setdefault(path, []).extend(group)
                tables.index_records(self._workspace, self._plugins, group, journal=to == "journal")
            else:
                group = self._store(path, group, to)
            written += group
        return written

    def _store(self, path: Path, records: list[Record], to: Destination) -> list[Record]:
        store: Store | None = self.file(path)
        try:
            records = self._write(path, records)
        except TimeoutError:
            if not self._workspace.agent_waits:
                raise
            store = None
            for record in records:
                self.leave(record, to)
        if records:
            self._index_written(store, records, journal=to == "journal")
        return records

    def _write(self, path: Path, records: list[Record]) -> list[Record]:
        try:
            return list(self.file(path).append(records))
        except TimeoutError:
            patience.seconds = 0  # Once is enough for one event or command.
            raise

    def leave(self, record: Record, to: Destination) -> None:
        """Keep a record without taking a lock, for the next event to store."""
        waiting.leave(self._home.waiting(self._ids[0]), record, to)

    def _path(self, record: Record, to: Destination) -> Path:
        if to == "journal":
            return self.journal_paths(record.session or "")[0]
        return self._home.user_log if to == "user" else self.log_paths[0]

    def _knows(self, record: Record, to: Destination) -> bool:
        with self._tolerating():
            db = self._workspace.db
            if to == "journal" and record.time <= tables.closed_until(db, record.session):
                return True
            return tables.is_known(db, record.id)
        return False

    def _index_written(
        self, store: Store | None, records: Sequence[Record], *, journal: bool
    ) -> None:
        if self.blocked:
            return
        with self._tolerating():
            if not (store and self._follow(store, journal=journal)):
                # They are indexed ahead of their store, whose turn will pass over them.
                with self._workspace.writing():
                    tables.index_records(self._workspace, self._plugins, records, journal=journal)

    @contextmanager
    def _tolerating(self) -> Iterator[None]:
        """Let trouble with the index cost no record: the next event catches up."""
        try:
            yield
        except _Restart:
            self.current = False
        except sqlite3.Error as error:
            if self._held is not None:
                raise
            self.current, self.blocked = False, not is_damage(error)
            self._index.failed(error)

    @contextmanager
    def bulk(self) -> Iterator[None]:
        """One transaction and one write to each file, for many appends."""
        self.catch_up(sources=False)  # or one that starts again would do so for every batch
        with self._workspace.writing():
            held = self._held = {}
            try:
                yield
            finally:
                self._held = None
                for path, records in held.items():
                    # A store may keep its last append for a reader, which only a log soon has.
                    (self.file if path in self.log_paths else self._file)(path).append(records)

    def catch_up(
        self, session: str | None = None, *, sweep: float = 0, sources: bool = True
    ) -> None:
        """Index what is new in the logs, sources, a session's journal and `sweep` others."""
        if self._held is not None or self.blocked:
            return
        self._sources = None  # another tool's store can appear at any time
        for last_try in (False, False, True):
            try:
                self._pick_up()
                self.current = self._follow_all(session, sweep, sources)
                while self._picked_up:
                    waiting.observe_again(self._workspace, self._plugins, self._picked_up.pop(0))
                return
            except _Restart:
                self.current = False
                if not last_try and not self._workspace.db.in_transaction:
                    with self._tolerating():
                        self._index.empty()
            except sqlite3.Error as error:
                self.current = False
                self._index.failed(error)
                if last_try or not is_damage(error):
                    self.blocked = True
                    if not self._workspace.agent_waits and not is_busy(error):
                        raise
                    return

    def _pick_up(self) -> None:
        """Store the records that earlier events left. Until that works, they are only indexed."""
        workspace = self._workspace
        for folder in map(self._home.waiting, self._ids):
            for file, record, to in waiting.waiting(folder):
                stored = False
                with suppress(OSError):
                    self._write(self._path(record, to), [record])
                    file.unlink(missing_ok=True)
                    stored = True
                with workspace.writing():
                    tables.index_records(
                        workspace, self._plugins, [record], journal=to == "journal"
                    )
                if stored and not workspace.was_erased(record.id):
                    self._picked_up.append(record)
                if workspace.out_of_time():
                    return

    def _follow_all(self, session: str | None, sweep: float, sources: bool) -> bool:
        journals = self.journal_paths(session) if session is not None else ()
        done = [self._follow(self.file(path), journal=True) for path in journals]
        # The logs come before other tools' stores, since they hold the tombstones.
        others = self.sources() if sources else ()
        user_log = self.file(self._home.user_log)
        shared = _Filtered(user_log, user_log.name, partial(_without_echoes, {*self._ids}))
        for store in (*self.logs(), shared, *others):
            done.append(self._follow(store, journal=False))
        if sources:
            self._plugins.notify("failmem_refresh", workspace=self._workspace)
        return self._sweep(sweep) and all(done)

    def _follow(self, store: Store, *, journal: bool) -> bool:
        """Index a store from its cursor. False if time ran out first."""
        workspace = self._workspace
        while True:
            cursor = self._cursor(store)
            try:
                batch = store.read(cursor)
            except Exception as error:
                if isinstance(error, sqlite3.Error):
                    raise
                workspace.report(f"store {store.name}", error)
                if not workspace.agent_waits:
                    raise
                return True
            if batch.restart and cursor is not None:
                if self._cursor(store) != cursor:
                    continue  # another process has started again already
                raise _Restart
            if batch.cursor == cursor and not batch.records:
                return True
            with workspace.writing():
                if (indexed := self._cursor(store)) == cursor:
                    skipped = batch.skipped + tables.index_records(
                        workspace, self._plugins, batch.records, journal=journal
                    )
                    workspace.db.execute(
                        "INSERT INTO cursors VALUES (?, ?, ?)"
                        " ON CONFLICT DO UPDATE"
                        " SET cursor = excluded.cursor, skipped = skipped + excluded.skipped",
                        (cursor_key(store), batch.cursor, skipped),
                    )
            if indexed == cursor and not batch.more:
                return True
            if workspace.out_of_time():
                return False

    def _cursor(self, store: Store) -> str | None:
        query = "SELECT cursor FROM cursors WHERE store = ?"
        row = self._workspace.db.execute(query, (cursor_key(store),)).fetchone()
        return row[0] if row else None

    def _sweep(self, count: float) -> bool:
        """Go on round the journals. A new index goes round once as fast as time allows."""
        workspace = self._workspace
        progress = dict(workspace.db.execute("SELECT name, value FROM progress"))
        built = bool(progress.get("built"))
        if built and not count:
            return True
        paths, last = self._journals(), os.fsdecode(progress.get("swept", ""))
        turn = [path for path in paths if path > last]
        if built:
            turn = (turn + paths[: len(paths) - len(turn)])[: int(min(count, len(paths)))]
        finished = True
        for path in turn:
            if not self._follow(self.file(Path(path)), journal=True) or workspace.out_of_time():
                finished = False
                break
            last = path
        after = {"swept": os.fsencode(last), "built": built or finished}
        if after != progress:
            with workspace.writing():
                # An index that was emptied meanwhile has to go round from the start.
                if dict(workspace.db.execute("SELECT name, value FROM progress")) == progress:
                    workspace.db.executemany("REPLACE INTO progress VALUES (?, ?)", after.items())
        return built or finished

    def skipped(self) -> dict[str, int]:
        """How many entries of each store are not records."""
        return dict(self._workspace.db.execute("SELECT store, skipped FROM cursors WHERE skipped"))

    def erase(self, ids: Collection[str]) -> None:
        """Remove records from every store and index, for good."""
        workspace, ids = self._workspace, frozenset(ids)
        if not ids:
            return
        found = [record for record in map(workspace.get, ids) if record]
        sessions = {record.session or "" for record in found}
        paths = [path for s in sessions for path in self.journal_paths(s) if path.exists()]
        stores = [*self.logs(), *map(self.file, paths), *self.sources()]
        user_log = self.file(self._home.user_log)
        everywhere = any(record.id in ids for record in read_all(user_log))
        arguments = {"workspace": workspace, "ids": ids}
        for one in self._plugins.implementations("failmem_erase"):
            one.function(
                *map(arguments.get, one.argnames)
            )  # not isolated: the user must hear of it
        for store in [*stores, user_log] if everywhere else stores:
            store.erase(ids)
        # Plugins' tables may hold any part of a record, so each index starts again.
        for project in ["*"] if everywhere else self._ids:
            for path in self._home.indexes.glob(f"{project}-*.sqlite3"):
                scrub(path)
        self._index.notice_replacement()
        self.current = False


def cursor_key(store: Store) -> str:
    """A store's name may be a path that is not UTF-8, which SQLite refuses."""
    return store.name.encode(errors="backslashreplace").decode()


def read_all(store: Store) -> Iterator[Record]:
    batch = store.read(None)
    yield from batch.records
    while batch.more:
        batch = store.read(batch.cursor)
        yield from batch.records
