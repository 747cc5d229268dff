"""Finding a bug's signature in a file."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path

from failmem.patterns import PatternError, Searcher, TooSlow

SEARCH_LIMIT = 262_144
_LINES_LIMIT = 20
_SPECIAL = frozenset(".^$*+?{}[]\\|()")


def head(path: Path) -> str:
    """As much of a file as is searched, or nothing if it cannot be read."""
    with suppress(OSError):
        if os.path.isfile(path):
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                return file.read(SEARCH_LIMIT)
    return ""


def find(signature: str, text: str, searcher: Searcher) -> list[int]:
    """The numbers of the lines at which it stands, as plain text or as a regular expression.

    Raises TooSlow.
    """
    if _opening(signature) not in text:
        return []  # as most edits do, which spares the hook from loading `regex`
    patterns = _patterns(signature, searcher)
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


def _opening(signature: str) -> str:
    """Text that every match holds, in either reading. It may be empty."""
    if "|" in signature or "(?" in signature:
        return ""
    found = re.match(r"(?:\^|\\b|\\s[*+]?)*(\w+)(?![*?{])", signature)
    return found[1] if found else ""


def _patterns(signature: str, searcher: Searcher) -> list[str]:
    patterns = [] if _SPECIAL.isdisjoint(signature) else [signature]
    if "[REDACTED" in signature:  # any value may stand where the secret did
        parts = re.split(r"\[REDACTED[^\]]*\]", signature)
        patterns = [r"\S+".join(p) for p in (map(re.escape, parts), parts) if any(parts)]
    return [pattern for pattern in patterns if _is_selective(pattern, searcher)]


def _is_selective(pattern: str, searcher: Searcher) -> bool:
    """False for code such as `a || b`, which compiles and then matches anything."""
    try:
        return searcher.search(pattern, "") is None
    except TooSlow:
        raise
    except PatternError:
        return False
