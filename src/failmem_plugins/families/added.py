"""The rows that other plugins add to the table. Their patterns are searched under a time limit."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress

from failmem import Family
from failmem._text.patterns import compiled
from failmem.kit import PatternError, Searcher
from failmem_plugins.families.causes import Cause
from failmem_plugins.families.phrases import is_plain
from failmem_plugins.families.reading import Line

_STALLING = ("a" * 40 + "!", "a " * 40 + "!", "1" * 40 + "!")


def added_cause(lines: Sequence[Line], added: Sequence[Family]) -> Cause | None:
    """The first line that the first pattern matches. One that cannot be searched is passed over."""
    searcher = Searcher()
    for name, pattern in _patterns(added):
        with suppress(PatternError):
            for line in lines:
                if is_plain(pattern):
                    if pattern.lower() in line.text.lower():
                        return Cause(name, line)
                elif (match := searcher.search(pattern, line.text, ignore_case=True)) and match[0]:
                    return Cause(name, line, " ".join(filter(None, match.groupdict().values())))
    return None


def faults(added: Sequence[Family]) -> Iterator[tuple[str, str]]:
    """Each family that has a pattern which is passed over, and why."""
    for family in added:
        for pattern in _listed(family):
            try:
                if not isinstance(pattern, str) or compiled(pattern).search(""):
                    raise PatternError("it must be a text that does not match an empty line")
                for text in _STALLING:
                    Searcher().search(pattern, text, ignore_case=True)
            except PatternError as error:
                yield family.name, f"the pattern {pattern!r:.80} cannot be used: {error}"


def _patterns(added: Sequence[Family]) -> Iterator[tuple[str, str]]:
    for family in added:
        yield from ((family.name, one) for one in _listed(family) if one and isinstance(one, str))


def _listed(family: Family) -> Sequence[str]:
    return [family.patterns] if isinstance(family.patterns, str) else family.patterns
