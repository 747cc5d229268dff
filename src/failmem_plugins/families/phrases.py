"""Searching a line for any of hundreds of patterns, while compiling next to none.

A hook is a new process, so nothing is prepared ahead. A line's words lead to the patterns that
hold them. One of those is compiled only if the line has all its words, and never if it is plain.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

_LETTERS = b"abcdefghijklmnopqrstuvwxyz0123456789_\n\0"
_TO_WORDS = bytes(byte if byte in _LETTERS else 32 for byte in range(256))
_SYNTAX = frozenset("\\.^$*+?{}[]()|")
# Too many patterns hold these for them to lead anywhere.
_COMMON = frozenset([b"a", b"be", b"in", b"is", b"not", b"the", b"to"])


class Found(NamedTuple):
    label: str
    #: What matched.
    text: str
    #: What the pattern's named groups matched.
    subject: str = ""


class Phrases:
    """Labelled patterns for lower-case lines. Each matches whole words only."""

    def __init__(self, labelled: Iterable[tuple[str, str]]) -> None:
        self._entries = list(labelled)
        text = b" %s " % " \n ".join([pattern for _, pattern in self._entries]).encode()
        for escape in (b"\\b", b"\\s", b"\\W"):
            text = text.replace(escape, b"  ")
        self._text = text.translate(_TO_WORDS)
        self._words = set(self._text.split()) - _COMMON
        self._filed: dict[bytes, list[tuple[int, set[bytes]]]] = {}

    def search(self, line: str) -> Iterator[Found]:
        """What matches, in the order of the patterns."""
        spaced = _spaced(f" {line} ")
        words = set(spaced.split())
        filed = (entry for word in words & self._words for entry in self._under(word))
        for number in sorted(number for number, needs in filed if needs <= words):
            label, pattern = self._entries[number]
            if is_plain(pattern):
                if pattern in line and b" %s " % _spaced(pattern).strip() in spaced:
                    yield Found(label, pattern)
            elif _may_match(pattern, line) and (match := _compiled(pattern).search(line)):
                named = (f"{name} {text}" for name, text in match.groupdict().items() if text)
                yield Found(label, match[0], " ".join(named))

    def first(self, line: str) -> Found | None:
        return next(self.search(line), None)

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


def is_plain(pattern: str) -> bool:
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
        if all(map(is_plain, choices)) and not any(choice in line for choice in choices):
            return False
    return True


def _spaced(text: str) -> bytes:
    return text.encode("ascii", "replace").translate(_TO_WORDS)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    edge = r"(?:(?<!\w)|(?!\w))"
    return re.compile(f"{edge}(?:{pattern}){edge}", re.ASCII)
