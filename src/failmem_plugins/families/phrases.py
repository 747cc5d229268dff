"""Finding the signs of an error in a line, among hundreds of patterns.

A hook is a new process, so nothing is prepared ahead. A line's words lead to the built-in patterns
that hold them. One is compiled only if the line has all its words, and never if it is plain.
"""

from __future__ import annotations

import re
from collections.abc import Container, Iterable, Iterator, Mapping
from functools import cache
from typing import Any, Generic, TypeVar

import attrs

from failmem.kit import PatternError, Searcher
from failmem_plugins.families.signs import SIGNS, STATUSES, VAGUE
from failmem_plugins.families.table import ORDER, entries

Label = TypeVar("Label")
Span = tuple[int, int]

#: Each language's quotes, and the narrow spaces beside them, as one plain character.
PLAIN_QUOTES = str.maketrans("‘’‚“”„«»「」\u2009\u202f\xa0", "'''" + '"' * 7 + "   ")
_LETTERS = b"abcdefghijklmnopqrstuvwxyz0123456789_\n\0"
_TO_WORDS = bytes(byte if byte in _LETTERS else 32 for byte in range(256))
_SYNTAX = frozenset("\\.^$*+?{}[]()|")
# Too many patterns hold these for them to lead anywhere.
_COMMON = frozenset([b"a", b"be", b"in", b"is", b"not", b"the", b"to"])


_STATUS = (
    r"(?:\bhttp(?:/[\d.]+| error| status| response)?|\bstatus(?:[ _]?code)?|\berror(?: code)?"
    r"|\bcode|\breturned|\bresponded with|\bresponse|httperror|\boccurred|\bfailed|\breceived)"
    r"[\"']?[:= ]+[\"'(]?e?([45]\d\d)\b"
    r"|(?:\b(?=\d+:? [bcfns])|(?: -|:) (?=\d+$))([45]\d\d)"
    r"(?:$|:? (?:client error|server error|not found|forbidden|bad request|conflict))"
)


@attrs.frozen(eq=False)
class Sign:
    """The words in a line that tell its family."""

    family: str
    span: Span
    kind: str = ""
    #: Where each of the pattern's named groups matched.
    groups: Mapping[str, Span] = attrs.field(factory=dict)
    #: The entry of the tool file or added family whose pattern it is, if it is not built in.
    entry: Mapping[str, str] = attrs.field(factory=dict)
    #: It names a symptom that has many causes.
    vague: bool = False


class SignFinder:
    """Finds the built-in signs, and those of some tools' errors, in the lines of one output."""

    def __init__(self, errors: Iterable[Mapping[str, str]] = ()) -> None:
        self._errors = list(errors)
        self._searcher = Searcher()
        self._unusable: set[str] = set()

    def first(self, text: str, lower: str, among: Container[str] | None = None) -> Sign | None:
        """The most telling sign in a line, of any family but `benign` or of one of some.

        A sandbox's refusal explains whatever else is said. Then a tool knows its own words best.
        """
        signs = [*self.listed(text, self._errors), *_built_in(lower)]
        return min(
            (one for one in signs if one.family != "benign" and (not among or one.family in among)),
            key=lambda one: (
                one.kind != "sandbox",
                not one.entry,
                one.vague or one.family == "path",
                ORDER.get(one.family, -1),
            ),
            default=None,
        )

    def is_answer(self, text: str) -> bool:
        return any(sign.family == "benign" for sign in self.listed(text, self._errors))

    def listed(self, text: str, errors: Iterable[Mapping[str, str]]) -> Iterator[Sign]:
        text = text if text.isascii() else text.translate(PLAIN_QUOTES)
        for error in errors:
            pattern, family, kind = error["pattern"], error["family"], error.get("kind", "")
            match = self._search(pattern, text, timed="built_in" not in error)
            if match and match[0]:
                groups = {name: match.span(name) for name in match.groupdict() if match[name]}
                yield Sign(family, match.span(), kind, groups, error)

    def _search(self, pattern: str, text: str, *, timed: bool) -> Any:
        """Others' patterns are searched under a time limit. One that fails is passed over."""
        if not timed or _is_plain(pattern):
            return re.search(pattern, text, re.IGNORECASE)
        if pattern not in self._unusable:
            try:
                return self._searcher.search(pattern, text, ignore_case=True)
            except PatternError:
                self._unusable.add(pattern)
        return None


def _built_in(lower: str) -> Iterator[Sign]:
    for (family, kind), span, groups in built_in_phrases().search(lower):
        yield Sign(family, span, kind, groups, vague=lower[: span[1]].endswith(VAGUE))
    if status := http_status(lower):
        at = lower.find(status)
        yield Sign(STATUSES[status], (at, at + len(status)), vague=status in VAGUE)


@cache
def built_in_phrases() -> Phrases[tuple[str, str]]:
    return Phrases((label, pattern) for label, text in SIGNS.items() for pattern in entries(text))


def http_status(lower: str) -> str | None:
    if not any(status in lower for status in STATUSES):
        return None
    statuses = (match[1] or match[2] for match in re.finditer(_STATUS, lower))
    return next((status for status in statuses if status in STATUSES), None)


class Phrases(Generic[Label]):
    """Labelled patterns for lower-case lines. Each matches whole words only."""

    def __init__(self, labelled: Iterable[tuple[Label, str]]) -> None:
        self._entries = list(labelled)
        text = b" %s " % " \n ".join([pattern for _, pattern in self._entries]).encode()
        for escape in (b"\\b", b"\\s", b"\\W"):
            text = text.replace(escape, b"  ")
        self._text = text.translate(_TO_WORDS)
        self._words = set(self._text.split()) - _COMMON
        self._filed: dict[bytes, list[tuple[int, set[bytes]]]] = {}

    def search(self, line: str) -> Iterator[tuple[Label, Span, dict[str, Span]]]:
        """The label of each pattern that matches, in order, with its span and its groups'."""
        spaced = _spaced(f" {line} ")
        words = set(spaced.split())
        filed = (entry for word in words & self._words for entry in self._under(word))
        for number in sorted(number for number, needs in filed if needs <= words):
            label, pattern = self._entries[number]
            if _is_plain(pattern):
                if pattern in line and b" %s " % _spaced(pattern).strip() in spaced:
                    yield label, (line.find(pattern), line.find(pattern) + len(pattern)), {}
            elif _may_match(pattern, line) and (match := _compiled(pattern).search(line)):
                groups = {name: match.span(name) for name in match.groupdict() if match[name]}
                yield label, match.span(), groups

    def _under(self, word: bytes) -> list[tuple[int, set[bytes]]]:
        """The patterns whose longest word this is, each with all the words that it needs."""
        if word not in self._filed:
            numbers = set()
            number = 0
            for before in self._text.split(b" %s " % word)[:-1]:
                number += before.count(b"\n")
                numbers.add(number)
            needed = _needed_words([self._entries[number][1] for number in numbers])
            self._filed[word] = [
                (number, needs)
                for number, needs in zip(numbers, needed, strict=True)
                if word == max(sorted(needs - _COMMON), key=len)
            ]
        return self._filed[word]


def _is_plain(pattern: str) -> bool:
    return _SYNTAX.isdisjoint(pattern)


def _needed_words(patterns: list[str]) -> list[set[bytes]]:
    """For each pattern, the whole words outside its groups and classes."""
    # A NUL stands for what may be letters, and so spoils the word that it touches.
    text = re.sub(r"\\[^wSdD]", " ", "\n".join(patterns))
    text = re.sub(r"\\.|\[[^]\n]+\]|\w[?*+]|\.", "\0", text)
    groups = text.count("(")
    while groups:
        text, groups = re.subn(r"\([^()\n]*\)(?:\{[\d,]+\})?", " ", text)
    lines = _spaced(text).split(b"\n")
    return [{word for word in line.split() if 0 not in word} for line in lines]


def _may_match(pattern: str, line: str) -> bool:
    """False if a plain part of the pattern, or each choice of a plain group, is not in the line."""
    for part in pattern.split(" "):
        if part.startswith("^") and part[1:2].isalpha() and not line.startswith(part[1]):
            return False
        choices = part[1:-1].split("|") if part[:1] + part[-1:] == "()" else [part]
        if all(map(_is_plain, choices)) and not any(choice in line for choice in choices):
            return False
    return True


def _spaced(text: str) -> bytes:
    return text.encode("ascii", "replace").translate(_TO_WORDS)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    edge = r"(?:(?<!\w)|(?!\w))"
    return re.compile(f"{edge}(?:{pattern}){edge}", re.ASCII)
