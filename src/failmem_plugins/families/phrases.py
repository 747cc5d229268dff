"""Searching a line for any of hundreds of patterns, while compiling next to none.

A pattern is filed under the words that every match must hold. It is compiled only for a line that
has them all, and never if it is plain text.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

_LETTERS = b"abcdefghijklmnopqrstuvwxyz0123456789_"
_TO_WORDS = bytes(byte if byte in _LETTERS else 32 for byte in range(256))
_TO_KEYS = bytes(byte if byte in _LETTERS + b"\0\n" else 32 for byte in range(256))
_SYNTAX = frozenset("\\.^$*+?{}[]()|")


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
        self._needs = needed_words([pattern for _, pattern in self._entries])
        self._filed: dict[bytes, list[int]] = {}
        for number, needs in enumerate(self._needs):
            self._filed.setdefault(max(needs, key=len), []).append(number)

    def search(self, line: str) -> Iterator[Found]:
        """What matches, in the order of the patterns."""
        words = set(_spaced(line).split())
        for number in sorted(n for word in words & self._filed.keys() for n in self._filed[word]):
            if not words.issuperset(self._needs[number]):
                continue
            label, pattern = self._entries[number]
            if is_plain(pattern):
                if pattern in line and b" %s " % _spaced(pattern).strip() in b" %s " % _spaced(
                    line
                ):
                    yield Found(label, pattern)
            elif match := _compiled(pattern).search(line):
                named = (f"{name} {text}" for name, text in match.groupdict().items() if text)
                yield Found(label, match[0], " ".join(named))

    def first(self, line: str) -> Found | None:
        return next(self.search(line), None)


def is_plain(pattern: str) -> bool:
    return _SYNTAX.isdisjoint(pattern)


def needed_words(patterns: list[str]) -> list[list[bytes]]:
    """For each pattern, the whole words outside its groups and classes."""
    # A NUL stands for what may be letters, and so spoils the word that it touches.
    text = re.sub(r"\\[^wSdD]", " ", "\n".join(patterns))
    text = re.sub(r"\\.|\[[^]\n]+\]|\w[?*+]|\.", "\0", text)
    changed = 1
    while changed:
        text, changed = re.subn(r"\([^()\n]*\)|\{[\d,]+\}", " ", text)
    lines = text.encode().translate(_TO_KEYS).split(b"\n")
    return [[word for word in line.split() if 0 not in word] for line in lines]


def _spaced(text: str) -> bytes:
    return text.encode("ascii", "replace").translate(_TO_WORDS)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    edge = r"(?:(?<!\w)|(?!\w))"
    return re.compile(f"{edge}(?:{pattern}){edge}", re.ASCII)
