"""Ranking documents by topic: stemmed, field-weighted BM25 over postings in the index.

A score means about the same for one document as for thousands: 1 and above is worth showing. A
search reads a bounded number of rows, however many documents there are.
"""

from __future__ import annotations

import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import pairwise

import attrs

from failmem._model.workspace import Workspace
from failmem._state.tables import scope_of
from failmem._text.untrusted import cut_middle, word_set

#: A part of a document and its weight, and perhaps the number of words that such a part usually
#: has, past which each word counts for less.
Field = tuple[str, float] | tuple[str, float, int]

_QUERY_LIMIT, _FIELD_LIMIT = 4000, 20_000  # characters
_K1, _B = 1.2, 0.75  # the usual constants of BM25
_LONG_QUERY = 16  # terms; past this, the evidence needed grows in step with the query
_RUNNER_UP = 5  # the score at this rank is what documents get by chance
_LEAST_CHANCE = 0.4  # stands in for that score where there are too few documents to measure it
_ENOUGH = 60  # documents to tell which words are common
_UNSEEN = 20  # imagined further documents, so that a word can be rare among a handful
_POSTED = 96  # words under which one document is listed
_PROBES = 24  # words of a query that are looked up
_POSTINGS = 16  # documents read for each of them
_CANDIDATES = 12  # documents that are scored in full

#: Characters of Chinese or Japanese, which put no spaces between words.
_UNSPACED = "[\u3040-\u30ff\u3400-\u9fff]+"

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
class Match:
    """A document that was found, and the `name` of the topics that hold it."""

    key: str
    score: float
    #: The stems that the document shares with the query, the most telling first.
    words: tuple[str, ...]
    name: str


@attrs.frozen
class _Bar:
    """What makes a score of 1."""

    #: What a short query must share with a document. A word of its own gives almost 1.
    evidence: float = 0.8
    #: How much of the runner-up's score is taken off, as what documents get by chance.
    chance: float = 0.5
    #: What is asked on top among few documents, where every word looks rare and no better
    #: document shows a match to be weak.
    doubt: float = 0.0
    #: The share of the imagined documents that have the words of the trade.
    familiar: float = 0.0
    #: What two words in a row add to what they tell apart.
    phrase: float = 1.0


_FOR_SENTENCES = _Bar()
_FOR_PAGES = _Bar(evidence=1.02, chance=0.8, doubt=0.5, familiar=0.5, phrase=0.9)


class Topics:
    """The documents under some names, ranked against each other.

    `add` and `remove` work on the first name, and belong inside a transaction.
    """

    def __init__(self, workspace: Workspace, *names: str) -> None:
        self._workspace = workspace
        self._names = {scope_of(name): name for name in names}

    @staticmethod
    def words(text: str, *, everyday: bool = True) -> list[str]:
        """The stems that are ranked. `everyday=False` leaves out those of all talk of software."""
        return [stem for stem in _stems(text) if everyday or not _is_familiar(stem)]

    def add(self, key: str, fields: Iterable[Field]) -> None:
        """Add a document, in place of any with that key.

        Give a weight of 2 or more to what names its subject, and under 1 to the rest.
        """
        self.remove(key)
        scope, impacts = next(iter(self._names)), _impacts(fields)
        # As lines and not JSON, so that a search finds one term without parsing the rest.
        listed = "".join(f"\n{term}\t{impact:04}" for term, impact in impacts.items())
        self._workspace.db.execute("INSERT INTO topics VALUES (?, ?, ?)", (scope, key, listed))
        self._post(scope, key, impacts, "INSERT INTO topic_postings VALUES (?, ?, ?, ?)", 1)

    def remove(self, key: str) -> None:
        db, scope = self._workspace.db, next(iter(self._names))
        if (listed := self._listed(scope, key)) is None:
            return
        db.execute("DELETE FROM topics WHERE scope = ? AND key = ?", (scope, key))
        impacts = {line[:-5]: int(line[-4:]) for line in listed.split("\n")[1:]}
        delete = "DELETE FROM topic_postings WHERE (scope, term, impact, key) = (?, ?, ?, ?)"
        self._post(scope, key, impacts, delete, -1)
        db.executemany(
            "DELETE FROM topic_terms WHERE scope = ? AND term = ? AND documents = 0",
            [(scope, term) for term in ("", *impacts) if " " not in term],
        )

    def search(
        self, text: str, limit: int = 5, *, pages: bool = False, ignore: str = ""
    ) -> list[Match]:
        """The best documents, best first. Those that score under 1 are near misses.

        Set `pages` if the documents are long, and so share more words with any text than a few
        sentences do. The words of `ignore` are no evidence.
        """
        bar, ignored = _FOR_PAGES if pages else _FOR_SENTENCES, set(_stems(ignore))
        asked = _stems(cut_middle(text, _QUERY_LIMIT))
        known = self._frequencies({"", *asked} - ignored)
        counts: Counter[str] = Counter()
        for frequencies in known.values():
            counts.update(frequencies)
        size = counts.pop("", 0)
        worths = _worths(asked, counts, size, bar)
        found = [self._match(*place, worths) for place in self._candidates(known, worths, limit)]
        found.sort(key=lambda match: (-match.score, match.key))
        runner_up = found[_RUNNER_UP - 1].score if len(found) >= _RUNNER_UP else 0
        words = [stem for stem in asked if not _is_debris(stem)]
        length = max(len(set(words)), len(words) / 2)  # code and logs say few words many times
        stretch = math.cbrt(1 + (length / _LONG_QUERY) ** 3)
        chance = max(runner_up, _LEAST_CHANCE) * bar.chance + bar.doubt * _smallness(size) * stretch
        return [
            attrs.evolve(match, score=(match.score - chance) / (bar.evidence * stretch))
            for match in found[:limit]
            if match.score > chance
        ]

    def _listed(self, scope: int, key: str) -> str | None:
        query = "SELECT impacts FROM topics WHERE scope = ? AND key = ?"
        row = self._workspace.db.execute(query, (scope, key)).fetchone()
        return row[0] if row else None

    def _post(
        self, scope: int, key: str, impacts: Mapping[str, int], statement: str, change: int
    ) -> None:
        """Count a document's words, and list it under those that weigh most in it."""
        db, words = self._workspace.db, [term for term in impacts if " " not in term]
        chief = sorted(words, key=impacts.__getitem__, reverse=True)[:_POSTED]
        db.executemany(statement, [(scope, word, impacts[word], key) for word in chief])
        db.executemany(
            f"INSERT INTO topic_terms VALUES (?, ?, {change})"
            f" ON CONFLICT (scope, term) DO UPDATE SET documents = documents + {change}",
            [(scope, word) for word in ("", *words)],  # "" counts the documents
        )

    def _frequencies(self, terms: Iterable[str]) -> dict[int, dict[str, int]]:
        """In each scope, how many documents have each of the terms."""
        db, listed = self._workspace.db, json.dumps([*terms])
        query = (
            "SELECT term, documents FROM json_each(?) CROSS JOIN topic_terms"
            " WHERE scope = ? AND term = value"
        )
        return {scope: dict(db.execute(query, (listed, scope)).fetchall()) for scope in self._names}

    def _candidates(
        self, known: Mapping[int, Mapping[str, int]], worths: Mapping[str, float], limit: int
    ) -> list[tuple[int, str]]:
        """The scopes and keys of the documents in which the most telling words weigh most."""
        db, sums = self._workspace.db, dict[tuple[int, str], float]()
        best = (
            "SELECT key, impact FROM topic_postings WHERE scope = ? AND term = ?"
            f" ORDER BY impact DESC, key LIMIT {max(_POSTINGS, limit)}"
        )
        words = (term for term in worths if " " not in term)
        for term in sorted(words, key=worths.__getitem__, reverse=True)[:_PROBES]:
            for scope in (scope for scope in known if term in known[scope]):
                for key, impact in db.execute(best, (scope, term)).fetchall():
                    sums[scope, key] = sums.get((scope, key), 0) + worths[term] * impact
        return sorted(sums, key=sums.__getitem__, reverse=True)[: max(_CANDIDATES, limit)]

    def _match(self, scope: int, key: str, worths: Mapping[str, float]) -> Match:
        listed, shares = self._listed(scope, key) or "", {}
        for term, worth in worths.items():
            if (at := listed.find(f"\n{term}\t")) >= 0:
                at += len(term) + 2
                shares[term] = worth * int(listed[at : at + 4]) / 1000
        telling = sorted(shares, key=shares.__getitem__, reverse=True)
        words = tuple(term for term in telling if " " not in term)
        return Match(key, sum(shares.values()), words, self._names[scope])


def _impacts(fields: Iterable[Field]) -> dict[str, int]:
    """Each term's saturated frequency, in thousandths. It does not depend on other documents.

    A term is a word, or two words in a row on one line of a field that weighs 1 or more.
    """
    counts: dict[str, float] = {}
    for field in fields:
        text, weight = field[0][:_FIELD_LIMIT], field[1]
        lines = [_stems(line) for line in (text.splitlines() if weight >= 1 else [text]) if line]
        found = Counter(stem for line in lines for stem in line)
        each = weight / (1 - _B + _B * found.total() / field[2]) if len(field) > 2 else weight
        if weight >= 1:
            found.update(" ".join(pair) for line in lines for pair in pairwise(line))
        for term, count in found.items():
            counts[term] = counts.get(term, 0) + count * each
    return {term: round(1000 * count / (count + _K1)) for term, count in counts.items()}


def _worths(asked: list[str], counts: Mapping[str, int], size: int, bar: _Bar) -> dict[str, float]:
    """How much it says, from 0 to 1, to share each word, and each pair of words in a row."""
    scale, imagined = size + _UNSEEN, _UNSEEN * bar.familiar * _smallness(size)
    rarity = {
        word: math.sqrt(math.log(scale / (count + imagined * _is_familiar(word)), scale))
        for word, count in counts.items()
    }
    worths = {word: rarity[word] * _interest(word) for word in sorted(rarity)}
    for first, second in pairwise(asked):
        if first in rarity and second in rarity:
            pair = (1 + max(rarity[first], rarity[second])) / 4  # its words have counted already
            worths[f"{first} {second}"] = (
                bar.phrase * pair * max(_interest(first), _interest(second))
            )
    return {term: worth for term, worth in worths.items() if worth}


def _smallness(size: int) -> float:
    return max(0, 1 - size / _ENOUGH)


def _stems(text: str) -> list[str]:
    """The stems of the words that carry meaning. Chinese and Japanese give pairs of characters."""
    from Stemmer import Stemmer  # slow to load, and most memories rank nothing

    if not text.isascii():
        text = re.sub(_UNSPACED, _character_pairs, text)
    text = text.casefold()
    for phrase, word in _TWO_WORDS.items():
        text = text.replace(phrase, word)
    words = re.findall(r"[^\W_]+", text)
    kept = [_SHORT.get(word, word) for word in words if word not in _STOP_WORDS and len(word) <= 40]
    return list(Stemmer("english", 0).stemWords(kept))  # one stemmer cannot serve two threads


def _character_pairs(run: re.Match[str]) -> str:
    return f" {' '.join(map(''.join, pairwise(run[0]))) or run[0]} "


def _is_familiar(stem: str) -> bool:
    """Whether any talk about software is full of it."""
    return stem in _EVERYDAY or stem in _SHOP_TALK


def _is_debris(stem: str) -> bool:
    """Whether it is like a flag's letter or a line number, which says nothing by itself."""
    return stem.isascii() and len(stem) <= 1 + stem.isdigit()


def _interest(stem: str) -> float:
    """How much a word can say about a subject, from 0 to 1, however rare it is."""
    return 0 if _is_debris(stem) else 0.5 if stem in _EVERYDAY or stem.isdigit() else 1
