"""One project's records in PostgreSQL.

A sequence would number rows in an order in which they need not commit, and a reader could pass a
row that appears later. So each project has a counter row. A write takes its numbers from it, and
holds its lock until it commits. Each write is a single message, so no client can hang inside one.
"""

from __future__ import annotations

import json
import re
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from failmem import Batch, FailmemError, Record
from failmem.kit import stable_id, tombstone
from failmem_plugins.sync.peer import LINE_LIMIT, erased_by

if TYPE_CHECKING:
    from psycopg import Connection

#: Entry N takes the schema from version N to N + 1. Released entries never change.
MIGRATIONS = (
    """
    CREATE TABLE failmem_projects (project text PRIMARY KEY, head bigint NOT NULL);
    CREATE TABLE failmem_records (
        project text COLLATE "C",
        position bigint,
        key text COLLATE "C" NOT NULL,  -- a digest of the id, which may be any text
        added timestamptz NOT NULL DEFAULT now(),
        line text,  -- NULL once erased
        PRIMARY KEY (project, position),
        UNIQUE (project, key)
    )
    """,
)
_WRITE = """
    WITH counter AS (
        INSERT INTO failmem_projects AS known VALUES (%(project)s, %(count)s)
        ON CONFLICT (project) DO UPDATE SET head = known.head + excluded.head
        RETURNING head - %(count)s AS base
    )
    INSERT INTO failmem_records (project, position, key, line)
    SELECT %(project)s, base + number, key, line
    FROM counter, json_each_text(%(lines)s::json) WITH ORDINALITY new(key, line, number)
    ON CONFLICT (project, key) DO UPDATE SET line = NULL WHERE excluded.line IS NULL
    RETURNING key, line IS NOT NULL
"""
_READ = """
    SELECT position || ':' || extract(epoch FROM added), line FROM failmem_records
    WHERE project = %s AND position >= %s ORDER BY position LIMIT %s
"""
#: Under a stricter default, a write that has waited for the counter row would fail.
_ISOLATION = "SET TRANSACTION ISOLATION LEVEL READ COMMITTED;"
_BATCH_ROWS = 1000
_MIGRATION_LOCK = 0x6661696C6D656D  # "failmem"
_DEFAULTS = {
    "fallback_application_name": "failmem",
    "connect_timeout": 10,
    "keepalives_idle": 10,
    "tcp_user_timeout": 30_000,
}
_MALFORMED = (
    "sync.url is not of the form postgresql://<user>:<password>@<host>:<port>/<database>"
    " (in a password, write @ as %40, / as %2F, % as %25 and a space as %20)"
)


class PostgresStore:
    """It connects on first use, and again after an error. No message of its holds the password."""

    def __init__(self, url: str, project: str) -> None:
        self._url = url
        self._project = project
        self._connection: Connection[Any] | None = None

    @property
    def name(self) -> str:
        with suppress(FailmemError):
            where = _parameters(self._url)
            port = f":{where['port']}" if "port" in where else ""
            return f"postgresql://{where.get('host', '')}{port}/{where.get('dbname', '')}"
        return "postgresql"

    def append(self, records: Sequence[Record]) -> Sequence[Record]:
        keyed = {_key(record.id): record for record in records}
        lines: dict[str, str | None] = {key: record.to_json() for key, record in keyed.items()}
        if any(len((line or "").encode()) >= LINE_LIMIT for line in lines.values()):
            raise ValueError(f"a record is over the limit of {LINE_LIMIT >> 20} MiB")
        lines |= {_key(id): None for record in records for id in erased_by(record)}
        if not lines:
            return []
        rows = {"lines": json.dumps(lines, ensure_ascii=False), "count": len(lines)}
        written = dict(self._run(_WRITE, {"project": self._project, **rows}))
        return [record for key, record in keyed.items() if written.get(key)]

    def read(self, cursor: str | None) -> Batch:
        # A cursor names a row and when it was added, which no backup or new database fakes.
        position = re.match(r"\d{1,18}", cursor or "")
        rows = self._run(_READ, (self._project, int(position[0]) if position else 0, _BATCH_ROWS))
        if cursor is not None and (not rows or rows[0][0] != cursor):
            first = self.read(None)
            return Batch(records=first.records, cursor=first.cursor, more=first.more, restart=True)
        lines = [line for mark, line in rows if mark != cursor and line is not None]
        records = []
        for line in lines:
            with suppress(ValueError):
                records.append(Record.from_json(line))
        return Batch(
            records=records,
            cursor=rows[-1][0] if rows else None,
            more=len(rows) == _BATCH_ROWS,
            skipped=len(lines) - len(records),
        )

    def erase(self, ids: Collection[str]) -> None:
        if ids:
            self.append([tombstone(ids, time.time())])

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            connection.close()

    def _run(self, query: str, values: Any) -> list[Any]:
        parameters = _parameters(self._url)
        import psycopg

        try:
            if self._connection is None:
                # Nothing is prepared and no state is kept, so a pooler may stand in between.
                self._connection = psycopg.connect(
                    autocommit=True, prepare_threshold=None, **parameters
                )
                self._migrate(self._connection)
            # This cursor sends both statements in one message, and so in one transaction.
            cursor = psycopg.ClientCursor(self._connection).execute(_ISOLATION + query, values)
            cursor.nextset()
            return cursor.fetchall()
        except (psycopg.Error, UnicodeError, FailmemError) as error:
            self.close()
            cause = str(error).strip().partition("\n")[0]
            if password := parameters.get("password"):
                cause = cause.replace(password, "***")
            raise FailmemError(f"{self.name}: {cause}") from None

    def _migrate(self, connection: Connection[Any]) -> None:
        if _version(connection) == len(MIGRATIONS):
            return
        # One round trip, so that the lock is never held while the server waits for this client.
        steps = "".join(
            f"IF version < {to} THEN {step}; INSERT INTO failmem_schema VALUES ({to}); END IF;"
            for to, step in enumerate(MIGRATIONS, 1)
        )
        connection.execute(f"""{_ISOLATION}
            DO $$ DECLARE version integer; BEGIN
                PERFORM pg_advisory_xact_lock({_MIGRATION_LOCK});
                CREATE TABLE IF NOT EXISTS failmem_schema (version integer PRIMARY KEY);
                SELECT coalesce(max(known.version), 0) INTO version FROM failmem_schema known;
                {steps}
            END $$
        """)


def _version(connection: Connection[Any]) -> int:
    from psycopg.errors import UndefinedTable

    try:
        [(version,)] = connection.execute("SELECT coalesce(max(version), 0) FROM failmem_schema")
    except UndefinedTable:
        return 0
    if version > len(MIGRATIONS):
        raise FailmemError(f"its schema is version {version}, which needs a newer failmem")
    return int(version)


def _key(id: str) -> str:
    return stable_id(id, length=32)


def _parameters(url: str) -> dict[str, Any]:
    """A URL's parts. One that could be misread is refused, lest a password pass for a host."""
    try:
        from psycopg import ProgrammingError, pq
        from psycopg.conninfo import conninfo_to_dict
    except ImportError as error:
        missing = f"syncing with PostgreSQL needs failmem's `postgres` extra: {error}"
        raise FailmemError(missing) from None
    if found := re.fullmatch(r"(?i)postgres(?:ql)?(?:\+\w+)?://((?:[^@/]*@)?[^@]*)", url):
        with suppress(ProgrammingError, UnicodeError):
            given = conninfo_to_dict(f"postgresql://{found[1]}")
            if re.fullmatch(r"[\d,]*", str(given.get("port", ""))):
                return {**_DEFAULTS, **given, "client_encoding": "utf8"}
        known = {option.keyword.decode() for option in pq.Conninfo.get_defaults()}
        # Whatever follows a password may be a part of it.
        query = found[1].rpartition("@")[2].partition("?")[2].partition("password=")[0]
        for option in re.findall(r"(?:^|&)(\w{1,40})=", query):
            if option not in {*known, "ssl"}:
                raise FailmemError(f"sync.url has the option `{option}`, unknown to PostgreSQL")
    raise FailmemError(_MALFORMED)
