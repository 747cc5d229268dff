"""Finding a bug's signature in a file."""

from __future__ import annotations

import re

from failmem._text.patterns import TooSlow, required_literals
from failmem.kit import PatternError, Searcher

_LINES_LIMIT = 20
_SPECIAL = frozenset(".^$*+?{}[]\\|()")


def find(signature: str, text: str, searcher: Searcher) -> list[int]:
    """The numbers of the lines at which it stands, as plain text or as a regular expression.

    Raises TooSlow.
    """
    if not any(map(text.casefold().__contains__, clues(signature))):
        return []  # which spares a hook from loading `regex`
    patterns = [pattern for pattern in _patterns(signature) if _is_selective(pattern, searcher)]
    numbers: set[int] = set()
    for _ in range(_LINES_LIMIT):
        if (start := text.find(signature)) < 0:
            matches = (searcher.search(pattern, text) for pattern in patterns)
            if not (match := next((m for m in matches if m and m[0].strip()), None)):
                break
            start = match.end() - len(match[0].lstrip())
        numbers.add(text.count("\n", 0, start) + 1)
        # Empty the line and search again, as searching the rest alone would move what `^` means.
        text = text[: text.rfind("\n", 0, start) + 1] + "".join(text[start:].partition("\n")[1:])
    return sorted(numbers)


def clues(signature: str) -> list[str]:
    """Casefolded texts, of which a file with this signature holds one."""
    literals = (text for pattern in _patterns(signature) for text in required_literals(pattern))
    return sorted({text.casefold() for text in (signature, *literals)})


def _patterns(signature: str) -> list[str]:
    if "[REDACTED" in signature:  # any value may stand where the secret did
        parts = re.split(r"\[REDACTED[^\]]*\]", signature)
        return [r"\S+".join(p) for p in (map(re.escape, parts), parts) if any(parts)]
    return [] if _SPECIAL.isdisjoint(signature) else [signature]


def _is_selective(pattern: str, searcher: Searcher) -> bool:
    """False for code such as `a || b`, which compiles and then matches anything."""
    try:
        return searcher.search(pattern, "") is None
    except TooSlow:
        raise
    except PatternError:
        return False
