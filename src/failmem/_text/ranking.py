"""Stemmed, field-weighted BM25 over postings in the index.

A score means about the same for one document as for thousands: `RELEVANT` and above is worth
showing. A search reads a bounded number of rows, however large the collection.
"""

from __future__ import annotations

import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import attrs

from failmem._text.untrusted import cut_middle, word_set

if TYPE_CHECKING:
    from sqlite3 import Connection

RELEVANT = 1.0
MAX_QUERY = 4000
MAX_FIELD = 20_000
#: A character of Chinese or Japanese, which put no spaces between words.
UNSPACED = "[\u3040-\u30ff\u3400-\u9fff]"

_K1, _B = 1.2, 0.75
_LONG_QUERY = 16  # terms; past this, the evidence needed grows in step with the query
_RUNNER_UP = 5  # the score at this rank is what documents get by chance
_LEAST_CHANCE = 0.4  # stands in for that score where there are too few documents to measure it
_ENOUGH = 60  # documents to tell which words are common
_UNSEEN = 20  # imagined further documents, so that a word can be rare among a handful
_POSTED, _PROBES, _POSTINGS, _CANDIDATES = 96, 24, 16, 12

_STOP_WORDS = word_set("""
a about above after again all also am an and any are as at be because been before being below
between both but by can could d did do does doing don down during each few for from further had has
have having he her here hers him his how i if in into is it its just ll m me might more most must my
no nor not now of off on once only or other our out over own please re s same she should so some
such t than that the their them then there these they this those through to too under until up us ve
very was we were what when where which while who whom why will with would you your
""")  # fmt: skip
# Stems that are rare in a small collection, though any talk about software is full of them.
_EVERYDAY = word_set("""
add alway anoth anyth back bad best better big call case chang check code come command creat current
data day default differ directori done end error everi exampl exist fail failur file find first fix
found full function get give go good got help instead keep know last let like line list littl
long look lot make mani may mayb messag method much name need never new next noth number old one
open output part pass path print problem put read realli result return right run say see set show
small someth src start still stop string sure take tell test thing think three time tri two type
updat use user valu want way well work write wrong yes yet
js json md py sh tmp ts txt
arg argument assert bool class const def dict elif els fals int len nil none null rais self str true
""")  # fmt: skip
# Stems of the trade. They can name a subject, but it takes many documents to show that they do.
_SHOP_TALK = word_set("""
agent api app bash branch bug build comment commit configur context debug diff document edit execut
featur git github grep import instal issu load local log ls main master merg modifi modul npm option
origin packag pr project pull push python remot repositori review script search server session shell
sourc task termin tool url version workflow
""")  # fmt: skip
#: What programmers write in more than one way.
_TWO_WORDS = {"pull request": "pr", "timed out": "timeout", "times out": "timeout"}
_SHORT = {
    "auth": "authentication",
    "config": "configuration",
    "configs": "configuration",
    "db": "database",
    "deps": "dependencies",
    "dir": "directory",
    "dirs": "directory",
    "docs": "documentation",
    "env": "environment",
    "folder": "directory",
    "folders": "directory",
    "gh": "github",
    "k8s": "kubernetes",
    "postgres": "postgresql",
    "prod": "production",
    "prs": "pr",
    "repo": "repository",
    "repos": "repository",
    "var": "variable",
    "vars": "variable",
}


@attrs.frozen
class Field:
    """A part of a document. Use `weight` 2 or 3 for what names its subject, under 1 for the rest.

    With `usual`, the number of terms that such a field tends to have, a longer one counts for less.
    """

    text: str
    weight: float = 1.0
    usual: int | None = None


@attrs.frozen
class Match:
    key: str
    score: float
    #: The stems that the document shares with the query, the most telling first.
    terms: tuple[str, ...]
    scope: int


@attrs.frozen
class Bar:
    """What makes a score of `RELEVANT`."""

    #: What a short query must share with a document. A word of its own gives almost 1.
    evidence: float = 0.8
    #: How much of the runner-up's score is taken off, as what documents get by chance.
    chance: float = 0.5
    #: What is asked on top in a small collection, where every word looks rare and no better
    #: document shows a match to be weak.
    doubt: float = 0.0
    #: The share of a small collection's imagined documents that have the words of the trade.
    familiar: float = 0.0
    #: What two words in a row add to what they tell apart.
    phrase: float = 1.0


def terms(text: str) -> list[str]:
    """The stems of the words that carry meaning. Chinese and Japanese give pairs of characters."""
    from Stemmer import Stemmer

    if not text.isascii():
        text = re.sub(UNSPACED + "+", _character_pairs, text)
    text = text.casefold()
    for phrase, word in _TWO_WORDS.items():
        text = text.replace(phrase, word)
    words = re.findall(r"[^\W_]+", text)
    kept = [_SHORT.get(word, word) for word in words if word not in _STOP_WORDS and len(word) <= 40]
    return list(Stemmer("english", 0).stemWords(kept))  # one stemmer cannot serve two threads


def is_everyday(word: str) -> bool:
    """Whether any talk about software is full of it."""
    return all(map(_is_familiar, terms(word)))


def _is_familiar(stem: str) -> bool:
    return stem in _EVERYDAY or stem in _SHOP_TALK


def _character_pairs(run: re.Match[str]) -> str:
    return f" {' '.join(map(''.join, pairwise(run[0]))) or run[0]} "


def _phrases(stems: list[str]) -> list[str]:
    return [f"{first} {second}" for first, second in pairwise(stems)]


def _impacts(fields: Iterable[Field]) -> dict[str, int]:
    """Each term's saturated frequency, in thousandths. It does not depend on other documents."""
    counts: dict[str, float] = {}
    for field in fields:
        text, weight, usual = field.text[:MAX_FIELD], field.weight, field.usual
        # No phrase spans two lines, and light fields have none.
        lines = [terms(line) for line in (text.splitlines() if weight >= 1 else [text]) if line]
        found = Counter(stem for line in lines for stem in line)
        each = weight / (1 - _B + _B * found.total() / usual) if usual else weight
        if weight >= 1:
            found.update(phrase for line in lines for phrase in _phrases(line))
        for term, count in found.items():
            counts[term] = counts.get(term, 0) + count * each
    return {term: round(1000 * count / (count + _K1)) for term, count in counts.items()}


def _worths(stems: list[str], counts: Mapping[str, int], size: int, bar: Bar) -> dict[str, float]:
    """How much it tells, from 0 to 1, to share each word, and each pair of words in a row."""
    scale, imagined = size + _UNSEEN, _UNSEEN * bar.familiar * _smallness(size)
    rarity = {
        word: math.sqrt(math.log(scale / (count + imagined * _is_familiar(word)), scale))
        for word, count in counts.items()
    }
    worths = {word: rarity[word] * _interest(word) for word in sorted(rarity)}
    for first, second in pairwise(stems):
        if first in rarity and second in rarity:
            pair = (1 + max(rarity[first], rarity[second])) / 4  # its words have counted already
            worths[f"{first} {second}"] = (
                bar.phrase * pair * max(_interest(first), _interest(second))
            )
    return {term: worth for term, worth in worths.items() if worth}


def _smallness(size: int) -> float:
    return max(0, 1 - size / _ENOUGH)


def _interest(word: str) -> float:
    return 0 if _is_debris(word) else 0.5 if word in _EVERYDAY or word.isdigit() else 1


def _is_debris(word: str) -> bool:
    """Such as a flag's letter or a line number. It can only tell something as part of a phrase."""
    return word.isascii() and len(word) <= 1 + word.isdigit()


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

    def __init__(self, db: Connection, name: str, scope: int = 0) -> None:
        self._db, self._name, self._scope = db, name, scope

    def add(self, key: str, fields: Iterable[Field]) -> None:
        """Add a document, in place of any with that key."""
        self.remove(key)
        impacts = _impacts(fields)
        # As lines and not JSON, so that a search finds one term without parsing the rest.
        listed = "".join(f"\n{term}\t{impact:04}" for term, impact in impacts.items())
        self._db.execute(
            f"INSERT INTO {self._name}_documents VALUES (?, ?, ?)", (self._scope, key, listed)
        )
        self._post(key, impacts, f"INSERT INTO {self._name}_postings VALUES (?, ?, ?, ?)", 1)

    def remove(self, key: str) -> None:
        if (listed := self._listed(key)) is None:
            return
        self._db.execute(
            f"DELETE FROM {self._name}_documents WHERE scope = ? AND key = ?", (self._scope, key)
        )
        impacts = {line[:-5]: int(line[-4:]) for line in listed.split("\n")[1:]}
        delete = f"DELETE FROM {self._name}_postings WHERE (scope, term, impact, key) = (?,?,?,?)"
        self._post(key, impacts, delete, -1)
        self._db.executemany(
            f"DELETE FROM {self._name}_terms WHERE scope = ? AND term = ? AND documents = 0",
            [(self._scope, term) for term in ("", *impacts) if " " not in term],
        )

    def clear(self) -> None:
        for table in ("postings", "documents", "terms"):
            self._db.execute(f"DELETE FROM {self._name}_{table} WHERE scope = ?", (self._scope,))

    def search(self, text: str, limit: int = 5) -> list[Match]:
        return search(self._db, self._name, [self._scope], text, limit, Bar())

    def _listed(self, key: str) -> str | None:
        row = self._db.execute(
            f"SELECT impacts FROM {self._name}_documents WHERE scope = ? AND key = ?",
            (self._scope, key),
        ).fetchone()
        return row[0] if row else None

    def _post(self, key: str, impacts: Mapping[str, int], statement: str, change: int) -> None:
        """Count its words, and list it under those that weigh most in it."""
        words = [term for term in impacts if " " not in term]
        chief = sorted(words, key=impacts.__getitem__, reverse=True)[:_POSTED]
        self._db.executemany(statement, [(self._scope, word, impacts[word], key) for word in chief])
        self._db.executemany(
            f"INSERT INTO {self._name}_terms VALUES (?, ?, {change})"
            f" ON CONFLICT (scope, term) DO UPDATE SET documents = documents + {change}",
            [(self._scope, word) for word in ("", *words)],  # "" counts the documents
        )


def search(
    db: Connection, name: str, scopes: Sequence[int], text: str, limit: int, bar: Bar
) -> list[Match]:
    """The best documents of some scopes, best first. Those under `RELEVANT` are near misses."""
    stems = terms(cut_middle(text, MAX_QUERY))
    asked = json.dumps(["", *set(stems)])
    query = (
        f"SELECT term, documents FROM json_each(?) CROSS JOIN {name}_terms"
        " WHERE scope = ? AND term = value"
    )
    known = {scope: dict(db.execute(query, (asked, scope)).fetchall()) for scope in scopes}
    counts: Counter[str] = Counter()
    for found_in_scope in known.values():
        counts.update(found_in_scope)
    size = counts.pop("", 0)
    worths = _worths(stems, counts, size, bar)
    found = [
        _match(scope, key, Collection(db, name, scope)._listed(key) or "", worths)
        for scope, key in _candidates(db, name, known, worths, limit)
    ]
    found.sort(key=lambda match: (-match.score, match.key))
    runner_up = found[_RUNNER_UP - 1].score if len(found) >= _RUNNER_UP else 0
    words = [stem for stem in stems if not _is_debris(stem)]
    length = max(len(set(words)), len(words) / 2)  # code and logs say few words many times
    stretch = math.cbrt(1 + (length / _LONG_QUERY) ** 3)
    chance = max(runner_up, _LEAST_CHANCE) * bar.chance + bar.doubt * _smallness(size) * stretch
    return [
        attrs.evolve(match, score=(match.score - chance) / (bar.evidence * stretch))
        for match in found[:limit]
        if match.score > chance
    ]


def _candidates(
    db: Connection,
    name: str,
    known: Mapping[int, Mapping[str, int]],
    worths: Mapping[str, float],
    limit: int,
) -> list[tuple[int, str]]:
    """The scopes and keys of the documents in which the most telling terms weigh most."""
    sums: dict[tuple[int, str], float] = {}
    best = (
        f"SELECT key, impact FROM {name}_postings WHERE scope = ? AND term = ?"
        f" ORDER BY impact DESC, key LIMIT {max(_POSTINGS, limit)}"
    )
    words = (term for term in worths if " " not in term)
    for term in sorted(words, key=worths.__getitem__, reverse=True)[:_PROBES]:
        for scope in (scope for scope in known if term in known[scope]):
            for key, impact in db.execute(best, (scope, term)).fetchall():
                sums[scope, key] = sums.get((scope, key), 0) + worths[term] * impact
    return sorted(sums, key=sums.__getitem__, reverse=True)[: max(_CANDIDATES, limit)]


def _match(scope: int, key: str, listed: str, worths: Mapping[str, float]) -> Match:
    shares = {}
    for term, worth in worths.items():
        if (at := listed.find(f"\n{term}\t")) >= 0:
            at += len(term) + 2
            shares[term] = worth * int(listed[at : at + 4]) / 1000
    telling = sorted(shares, key=shares.__getitem__, reverse=True)
    return Match(key, sum(shares.values()), tuple(t for t in telling if " " not in t), scope)
