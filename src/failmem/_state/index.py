"""The disposable SQLite file in which records are kept for quick look-up."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from failmem._state.files import LOCK_FILE, locked, open_private

_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_BUSY = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)


def _code(error: sqlite3.Error) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def is_damage(error: sqlite3.Error) -> bool:
    return _code(error) in _DAMAGE


def is_busy(error: sqlite3.Error) -> bool:
    return _code(error) in _BUSY


def _connect(path: Path | str, wait: float) -> sqlite3.Connection:
    return sqlite3.connect(
        path, timeout=wait, isolation_level=None, check_same_thread=False, uri=True
    )


class Index:
    """One connection, opened late, and again if its file was deleted or the process forked."""

    def __init__(
        self, path: Path, schema: Callable[[], str], report: Callable[[Exception], None]
    ) -> None:
        self.path = path
        self._schema = schema
        self._report = report
        self._connection: sqlite3.Connection | None = None
        self._opened: tuple[int, int] | None = None
        self._wait = 30.0

    @property
    def db(self) -> sqlite3.Connection:
        if self._connection is None:
            self._connection = self._open()
            self._opened = self._identity()
        return self._connection

    def wait_at_most(self, seconds: float) -> None:
        """Set how long to wait for another writer."""
        if seconds != self._wait and self._connection:
            self._connection.execute(f"PRAGMA busy_timeout = {int(seconds * 1000)}")
        self._wait = seconds

    def failed(self, error: sqlite3.Error) -> None:
        """Log an error, and see to it that the next statement does not meet it again."""
        self._report(error)
        if is_damage(error):
            self.discard()
        elif is_busy(error):
            self.wait_at_most(0)

    def notice_replacement(self) -> None:
        if self._connection and self._opened != self._identity():
            self.close()

    def _identity(self) -> tuple[int, int]:
        try:
            return os.getpid(), os.stat(self.path).st_ino
        except OSError:
            return os.getpid(), 0

    def _open(self) -> sqlite3.Connection:
        for last_try in (False, True):
            try:
                return self._open_file()
            except (OSError, sqlite3.Error) as error:
                if isinstance(error, sqlite3.Error) and is_busy(error):
                    raise
                self._report(error)
                if last_try or not (isinstance(error, sqlite3.Error) and is_damage(error)):
                    break
                self.discard()
        # On a read-only or full disk, what is already stored can still be read.
        memory = _connect(":memory:", 0)
        with suppress(sqlite3.Error), closing(_connect(f"{self.path.as_uri()}?mode=ro", 0)) as file:
            if file.execute("SELECT 1 FROM sqlite_master LIMIT 1").fetchone():
                _copy(file, memory)
                return memory
        memory.executescript(self._schema())
        return memory

    def _open_file(self) -> sqlite3.Connection:
        # In a sandbox this fails now, where SQLite would open the file and fail at the first write.
        os.close(open_private(self.path.with_name(LOCK_FILE), os.O_RDWR | os.O_CREAT))
        if not self.path.exists():
            self._create()
        connection = _connect(self.path, self._wait)
        try:
            connection.execute("PRAGMA synchronous = NORMAL")
            connection.execute("PRAGMA cache_size = -8192")  # KiB, taken only as pages are read
            connection.execute("PRAGMA journal_size_limit = 4194304")
            if not connection.execute("SELECT 1 FROM sqlite_master LIMIT 1").fetchone():
                connection.execute("PRAGMA journal_mode = WAL")
                _overwrite(connection, self._schema())
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    def _create(self) -> None:
        """Make the file whole under a lock, so that racing hooks never see half of it."""
        with locked(self.path.parent):
            if self.path.exists():
                return
            draft = self.path.with_suffix(".draft")
            remove(draft)
            remove(self.path)  # a log left from a deleted index would corrupt the new one
            os.close(open_private(draft, os.O_CREAT | os.O_WRONLY))
            with closing(_connect(draft, 0)) as connection:
                connection.execute("PRAGMA synchronous = OFF")
                connection.executescript(f"BEGIN;{self._schema()};COMMIT;PRAGMA journal_mode = WAL")
            draft.replace(self.path)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A write transaction, which may be nested."""
        db = self.db
        nested = db.in_transaction
        db.execute("SAVEPOINT step" if nested else "BEGIN IMMEDIATE")
        try:
            yield
            db.execute("RELEASE step" if nested else "COMMIT")
        except BaseException:
            if db.in_transaction and nested:
                db.execute("ROLLBACK TO step")
                db.execute("RELEASE step")
            elif db.in_transaction:
                db.execute("ROLLBACK")
            raise

    def empty(self) -> None:
        _overwrite(self.db, self._schema())

    def discard(self) -> None:
        self.close()
        with suppress(OSError):
            remove(self.path)

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            connection.close()


def remove(path: Path) -> None:
    for suffix in ("-wal", "-shm", ""):
        Path(f"{path}{suffix}").unlink(missing_ok=True)


def _overwrite(connection: sqlite3.Connection, schema: str) -> None:
    """Empty a database in place: quick at any size, and safe while others have it open."""
    with closing(_connect(":memory:", 0)) as blank:
        blank.executescript(schema)
        _copy(blank, connection)


def _copy(source: sqlite3.Connection, target: sqlite3.Connection) -> None:
    def give_up_if_busy(status: int, remaining: int, total: int) -> None:
        if status in _BUSY:  # Else `backup` would try for ever.
            error = sqlite3.OperationalError("database is locked")
            error.sqlite_errorcode = status
            raise error

    source.backup(target, progress=give_up_if_busy)


def scrub(path: Path) -> None:
    """Leave nothing of an index's rows on disk, in its write-ahead log either."""
    try:
        with closing(_connect(path, 10)) as connection:
            tables = "SELECT sql FROM sqlite_master WHERE name NOT LIKE 'sqlite_%' AND sql NOTNULL"
            _overwrite(connection, ";".join(sql for (sql,) in connection.execute(tables)))
            blocked, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            if not blocked:
                return
    except sqlite3.Error:
        pass  # damaged, or held by someone: it goes the other way
    remove(path)
