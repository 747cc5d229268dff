"""Finding a bug's signature in a file, and taking one from the commit that fixed it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from pathlib import Path

from failmem import redact
from failmem.kit import PatternError, Searcher, ask_git

_LINES_LIMIT = 20
_SPECIAL = frozenset(".^$*+?{}[]\\|()")

#: A proposed signature has this many characters, since a shorter line stands anywhere.
_PROPOSAL_LENGTHS = range(8, 301)
_CANDIDATES_LIMIT = 200
#: Lines that say nothing about a bug, and files in which none lives.
_COMMENT_OR_IMPORT = r"#(?!define)|//|/\*|\* |<!--|-- |(?:import|from|use|using) "
_NOT_THE_CODE = (
    r"(?i)(?:^|[/_.-])(?:tests?|specs?|snapshots?|docs?|lock|changelog)(?:[/_.-]|$)|\.(?:md|rst)$"
)


def find(signature: str, text: str, searcher: Searcher) -> list[int]:
    """The numbers of the lines at which it stands, as plain text or as a regular expression.

    Raises TimeoutError.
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
    literals = (text for pattern in _patterns(signature) for text in Searcher.literals(pattern))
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
    except TimeoutError:
        raise
    except PatternError:
        return False


def proposed(root: Path, commit: str, files: Sequence[str]) -> str:
    """A line that the commit took out of the files and that they no longer have, or nothing.

    It is the one most like a line that came in, since a fix usually mends the faulty line.
    """
    code = [file for file in files if not re.search(_NOT_THE_CODE, file)] or files
    show = ("show", "--format=", "--no-show-signature", "--first-parent", "-m", "--no-color")
    plain = ("--no-ext-diff", "--no-textconv", "--unified=0", "--diff-filter=M")
    diff = ask_git(root, *show, *plain, commit, "--", *code) or ""
    hunks = re.findall(r"(?m)^@@ .*\n((?:[-+\\].*\n?)*)", diff)
    fixed = ask_git(root, "grep", "-Ih", "--no-color", "--no-line-number", "", commit, "--", *files)
    ranked: list[tuple[float, int, str]] = []
    for lines in (hunk.split("\n") for hunk in hunks):
        added = [line[1:].strip() for line in lines if line.startswith("+")][:20]
        for line in (line[1:].strip() for line in lines if line.startswith("-")):
            if len(ranked) < _CANDIDATES_LIMIT and _could_be_faulty(line, fixed or ""):
                likeness = (SequenceMatcher(None, line, new[:300]).ratio() for new in added)
                ranked.append((max(likeness, default=0), len(line), line))
    # A signature is also tried as a regular expression, where half of a line with `|` would do.
    best = max(ranked, default=(0, 0, ""))[2]
    return re.escape(best) if "|" in best else best


def _could_be_faulty(line: str, fixed: str) -> bool:
    usable = len(line) in _PROPOSAL_LENGTHS and re.search(r"\w\w", line) and redact(line) == line
    return bool(usable) and not re.match(_COMMENT_OR_IMPORT, line) and line not in fixed
