"""A whole store in SQLite, written with public names alone, and the suite that it passes."""

import sqlite3
import time
import uuid
from contextlib import closing, contextmanager

import pytest

from failmem import Batch, Record
from failmem.testing import StoreSuite


class SqliteStore:
    def __init__(self, path):
        self.name = str(path)

    @contextmanager
    def _open(self):
        with closing(sqlite3.connect(self.name, timeout=60)) as db, db:
            db.execute("CREATE TABLE IF NOT EXISTS records (id TEXT UNIQUE, line TEXT)")
            yield db

    def append(self, records):
        insert = "INSERT OR IGNORE INTO records VALUES (?, ?)"
        with self._open() as db:
            return [r for r in records if db.execute(insert, (r.id, r.to_json())).rowcount]

    def read(self, cursor):
        restart = cursor is not None and not cursor.isdigit()
        after = 0 if restart else int(cursor or 0)
        with self._open() as db:
            query = "SELECT rowid, line FROM records WHERE rowid > ? ORDER BY rowid LIMIT 1000"
            rows = db.execute(query, (after,)).fetchall()
        records = [Record.from_json(line) for _, line in rows if line]
        cursor = str(rows[-1][0] if rows else after)
        return Batch(records=records, cursor=cursor, more=len(rows) == 1000, restart=restart)

    def erase(self, ids):
        blank = (
            "INSERT INTO records VALUES (?, NULL)"
            " ON CONFLICT DO UPDATE SET line = NULL WHERE line NOTNULL"
        )
        with self._open() as db:
            if new := [id for id in ids if db.execute(blank, (id,)).rowcount]:
                stone = Record(
                    id=uuid.uuid4().hex, type="tombstone", time=time.time(), data={"ids": new}
                )
                db.execute("INSERT INTO records VALUES (?, ?)", (stone.id, stone.to_json()))


class TestSqlite(StoreSuite):
    @pytest.fixture
    def open_store(self, tmp_path):
        return lambda: SqliteStore(tmp_path / "store.sqlite3")
