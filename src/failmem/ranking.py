"""Stemmed, field-weighted BM25 over postings in the index.

A score means the same for one document as for thousands: `RELEVANT` and above is worth showing.
"""

from __future__ import annotations

import json
import math
import re
from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from sqlite3 import Connection

RELEVANT = 1.0

_STOP_WORDS = frozenset("""
a about above after again all also am an and any are as at be because been before being below
between both but by can could d did do does doing don down during each few for from further had has
have having he her here hers him his how i if in into is it its just ll m me might more most must my
no nor not now of off on once only or other our out over own please re s same she should so some
such t than that the their them then there these they this those through to too under until up us ve
very was we were what when where which while who whom why will with would you your
""".split())  # noqa: SIM905  # fmt: skip


class Field(NamedTuple):
    """A part of a document. Use `weight` 3 for a title, and 1 or less for running text."""

    text: str
    weight: float = 1.0


class Match(NamedTuple):
    key: str
    score: float
    #: The stems that the document shares with the query, the most telling first.
    terms: tuple[str, ...]


def terms(text: str) -> list[str]:
    """The stems of the words that carry meaning."""
    from Stemmer import Stemmer

    words = [word for word in re.findall(r"[^\W_]+", text.lower()) if word not in _STOP_WORDS]
    return list(Stemmer("english", 0).stemWords(words))


def tables(name: str) -> str:
    """The SQL for `failmem_tables` that the collections called `name` need."""
    return f"""
        CREATE TABLE {name}_postings (scope, term, impact, key,
            PRIMARY KEY (scope, term, impact DESC, key)) WITHOUT ROWID;
        CREATE TABLE {name}_documents (scope, key, impacts, PRIMARY KEY (scope, key));
        CREATE TABLE {name}_terms (scope, term, documents, PRIMARY KEY (scope, term)) WITHOUT ROWID;
    """


class Collection:
    """Documents ranked against each other. Change it inside a transaction."""

    def __init__(self, db: Connection, name: str, scope: str | int = 0) -> None:
        self._db, self._name, self._scope = db, name, scope

    def add(self, key: str, fields: Iterable[Field]) -> None:
        """Add a document, in place of any with that key."""
        self.remove(key)
        counts: dict[str, float] = {}
        for text, weight in fields:
            for term, count in Counter(terms(text)).items():
                counts[term] = counts.get(term, 0) + count * weight
        impacts = {term: round(count / (count + 2), 3) for term, count in counts.items()}
        self._db.execute(
            f"INSERT INTO {self._name}_documents VALUES (?, ?, ?)",
            (self._scope, key, json.dumps(impacts)),
        )
        self._db.executemany(
            f"INSERT INTO {self._name}_postings VALUES (?, ?, ?, ?)",
            [(self._scope, term, impact, key) for term, impact in impacts.items()],
        )
        self._count(impacts, 1)

    def remove(self, key: str) -> None:
        where = f"FROM {self._name}_documents WHERE scope = ? AND key = ?"
        if row := self._db.execute(f"SELECT impacts {where}", (self._scope, key)).fetchone():
            impacts = json.loads(row[0])
            self._db.execute(f"DELETE {where}", (self._scope, key))
            self._db.executemany(
                f"DELETE FROM {self._name}_postings"
                " WHERE scope = ? AND term = ? AND impact = ? AND key = ?",
                [(self._scope, term, impact, key) for term, impact in impacts.items()],
            )
            self._count(impacts, -1)

    def _count(self, stems: Iterable[str], change: int) -> None:
        rows = [(self._scope, term) for term in ("", *stems)]  # "" counts the documents
        self._db.executemany(
            f"INSERT INTO {self._name}_terms VALUES (?, ?, {change})"
            f" ON CONFLICT DO UPDATE SET documents = documents + {change}",
            rows,
        )
        if change < 0:
            self._db.executemany(
                f"DELETE FROM {self._name}_terms WHERE scope = ? AND term = ? AND documents = 0",
                rows,
            )

    def search(self, text: str, limit: int = 5) -> list[Match]:
        """The best documents, best first. Those under `RELEVANT` are near misses."""
        query = sorted(set(terms(text)))
        counts = dict(
            self._db.execute(
                f"SELECT term, documents FROM {self._name}_terms"
                " WHERE scope = ? AND term IN (SELECT value FROM json_each(?))",
                (self._scope, json.dumps(["", *query])),
            ).fetchall()
        )
        size = counts.pop("", 0) + 20
        shares: dict[str, dict[str, float]] = {}
        for term, count in counts.items():
            rarity = math.log(size / count) / math.log(size)
            for key, impact in self._db.execute(
                f"SELECT key, impact FROM {self._name}_postings WHERE scope = ? AND term = ?"
                " ORDER BY impact DESC, key LIMIT 32",
                (self._scope, term),
            ):
                shares.setdefault(key, {})[term] = rarity * impact
        needed = 0.75 * max(1, len(query) / 4) ** 0.4
        matches = [
            Match(key, sum(s.values()) / needed, tuple(sorted(s, key=s.__getitem__, reverse=True)))
            for key, s in shares.items()
        ]
        return sorted(matches, key=lambda match: (-match.score, match.key))[:limit]
