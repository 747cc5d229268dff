"""Finding which of many phrases, patterns and globs a text could match, without trying each.

A trigger is filed under a few characters that every match must contain. A text looks up the runs
of characters that it has, so it never meets the thousands of triggers that cannot match.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from functools import cache
from unicodedata import normalize

from failmem._model.workspace import Workspace
from failmem._state.tables import scope_of
from failmem._text.patterns import Searcher, glob_choices

#: The name of the triggers that hold it, its key, its kind and its value.
Filed = tuple[str, str, str, str]

_RUN = 4  # characters
#: By how rare a character is in commands and prose. Any other is rarer still.
_RARITY = {letter: rank - 23 for rank, letter in enumerate("etaoinsrlcdpmu/.-hgfb_")}


class Triggers:
    """The triggers under some names. It is true if there are any.

    A trigger is a kind and a value. The kind `pattern` is a regular expression, and `glob` covers
    files. Any other kind is a phrase, in which `*` is a wildcard. `add` and `remove` work on the
    first name, and belong inside a transaction.
    """

    def __init__(self, workspace: Workspace, *names: str) -> None:
        self._workspace = workspace
        self._names = {scope_of(name): name for name in names}

    def __bool__(self) -> bool:
        return bool(self._scopes(globs=False) or self._scopes(globs=True))

    def add(self, key: str, triggers: Iterable[tuple[str, str]]) -> None:
        """File the triggers of a key, in place of any that it had."""
        self.remove(key)
        scope = next(iter(self._names))
        self._workspace.db.executemany(
            "INSERT OR IGNORE INTO triggers VALUES (?, ?, ?, ?, ?, ?, ?)",
            [
                (scope, kind == "glob", _rarest_run(literal), literal, key, kind, value)
                for kind, value in triggers
                for literal in map(_squeezed, _literals(kind, value))
            ],
        )

    def remove(self, key: str) -> None:
        self._workspace.db.execute(
            "DELETE FROM triggers INDEXED BY triggers_by_key WHERE scope = ? AND key = ?",
            (next(iter(self._names)), key),
        )

    def find(self, text: str) -> list[Filed]:
        """The phrases and patterns that may be in a text, as (name, key, kind, value).

        None is missed, whatever its letter case, spacing or Unicode form. The caller decides what
        a real match is, such as one of whole words.
        """
        return self._look_up(text, globs=False)

    def covering(self, paths: Iterable[str]) -> list[Filed]:
        """The globs that cover one of some paths, as (name, key, kind, value).

        It does not go through `paths` if there is no glob.
        """
        if not self._scopes(globs=True) or not (files := list(paths)):
            return []
        covers = cache(lambda glob: any(Searcher.covers(glob, file) for file in files))
        return [filed for filed in self._look_up("".join(files), globs=True) if covers(filed[3])]

    def _scopes(self, *, globs: bool) -> list[int]:
        db, query = self._workspace.db, "SELECT 1 FROM triggers WHERE scope = ? AND is_glob = ?"
        return [s for s in self._names if db.execute(f"{query} LIMIT 1", (s, globs)).fetchone()]

    def _look_up(self, text: str, *, globs: bool) -> list[Filed]:
        if not (scopes := self._scopes(globs=globs)):
            return []
        db, text = self._workspace.db, _squeezed(text)
        runs = json.dumps(["", *{text[at : at + _RUN] for at in range(len(text) - _RUN + 1)}])
        query = (
            "SELECT t.key, kind, t.value FROM json_each(?) AS runs CROSS JOIN triggers AS t"
            " WHERE scope = ? AND is_glob = ? AND run = runs.value AND instr(?, literal)"
        )
        return [
            (self._names[scope], key, kind, value)
            for scope in scopes
            for key, kind, value in sorted(set(db.execute(query, (runs, scope, globs, text))))
        ]


def _squeezed(text: str) -> str:
    """A text without letter case, spaces or Unicode's several ways to write one thing."""
    if not text.isascii():
        text = normalize("NFKD", text.encode(errors="replace").decode()).replace("’", "'")
    return "".join(text.casefold().replace("\0", "").split())


def _literals(kind: str, value: str) -> list[str]:
    """Texts of which every match holds one."""
    if kind == "pattern":
        return Searcher.literals(value)
    if kind == "glob":
        return [max(re.split(r"\[.*\]|[*?/]", glob), key=len) for glob in glob_choices(value)]
    return [max(value.split("*"), key=len)]


def _rarest_run(literal: str) -> str:
    """Where a literal is filed. One that is too short goes under "", which every text looks up."""
    ranks = [_RARITY.get(letter, 0) for letter in literal]
    sums = [sum(ranks[at : at + _RUN]) for at in range(len(literal) - _RUN + 1)]
    return literal[sums.index(max(sums)) :][:_RUN] if sums else ""
