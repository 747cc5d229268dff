"""Users' regular expressions, searched under a time limit, and their file globs."""

from __future__ import annotations

import math
import re
import time
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import regex

MAX_LENGTH = 2000
MAX_REPEATS = 100_000
MAX_ALTERNATIVES = 64

# An escape with its argument, a plain escape, a set, a count, or one character.
_TOKEN = r"\\[xuUpPNgL\d][\w<>]*|\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\{[\d,]*\}|."


class PatternError(ValueError):
    """A pattern cannot be used. The message says why."""


class TooSlow(PatternError, TimeoutError):
    """A search ran out of time, so nobody knows whether it matches."""


@lru_cache(maxsize=4096)
def compiled(pattern: str, ignore_case: bool = False, lines: bool = False) -> regex.Pattern[str]:
    """Raises PatternError for a pattern that is invalid or past a limit."""
    import regex

    if len(pattern) > MAX_LENGTH:
        raise PatternError(f"longer than {MAX_LENGTH:,} characters")
    # Compiling has no time limit, and writes out each `{n}` in full, nested ones multiplied.
    counts = re.findall(r"\{\s*(\d+)[\d\s,]*\}", pattern)
    if math.prod(max(int(count), 1) for count in counts) > MAX_REPEATS and ")" in pattern:
        raise PatternError(f"its repeat counts multiply to over {MAX_REPEATS:,}")
    if sum(map(int, counts)) > MAX_REPEATS:
        raise PatternError(f"its repeat counts add up to over {MAX_REPEATS:,}")
    try:
        return regex.compile(pattern, regex.IGNORECASE * ignore_case | regex.MULTILINE * lines)
    except Exception as error:  # `regex` raises KeyError, RecursionError and more on odd input
        raise PatternError(f"not a regular expression: {error}") from error


class Searcher:
    """The searches of one event, which get `each` seconds apiece and `total` together."""

    def __init__(self, *, each: float = 0.1, total: float = 0.5) -> None:
        self._each = each
        self._left = total

    @property
    def spent(self) -> bool:
        return self._left <= 0

    def search(
        self, pattern: str, text: str, *, ignore_case: bool = False, lines: bool = False
    ) -> regex.Match[str] | None:
        """With `lines`, `^` and `$` match at every line.

        Raises PatternError for an unusable pattern. Past either limit, it is a TimeoutError too.
        """
        if self.spent:
            raise TooSlow("other patterns used up the time")
        limit = min(self._each, self._left)
        began = time.process_time()  # the clock of `regex`, which a busy machine does not run down
        try:
            return compiled(pattern, ignore_case, lines).search(text, timeout=limit)
        except (TimeoutError, MemoryError) as error:
            began = min(began, time.process_time() - limit)  # `regex` may stop a moment early.
            raise TooSlow(f"no answer within {limit:.2g} s") from error
        finally:
            self._left -= time.process_time() - began

    @staticmethod
    def literals(pattern: str) -> list[str]:
        """Texts of which every match holds one, but for letter case. An empty one says nothing."""
        return required_literals(pattern)

    @staticmethod
    def covers(glob: str, path: str) -> bool:
        """As in `.gitignore`: without a `/` it matches at any depth, and a folder covers its files.

        Raises PatternError if its braces give too many alternatives.
        """
        for choice in glob_choices(glob):
            rooted = "/" in choice.rstrip("/")
            choice = choice.strip("/")
            if _glob_matches(f"{choice}/**" if rooted else f"**/{choice}/**", path):
                return True
        return False


def required_literals(pattern: str) -> list[str]:
    """Texts of which every match holds one, but for letter case. An empty one says nothing.

    Looking for them first spares most searches, and the import of `regex`.
    """
    # Verbose mode, comments, repeated flags, nested sets and fuzzy counts change the meaning.
    if re.search(r"\(\?[\w-]*([xV#]|\)[*?{])|\[[^\]]*\[|\{[^}]*[^\d,}]|\(\*", pattern):
        return [""]
    branches, depth = [[""]], 0
    for token in re.findall(_TOKEN, pattern, re.DOTALL):
        runs = branches[-1]
        depth += (token == "(") - (token == ")")
        if token == "|" and not depth:
            branches.append([""])
        elif not depth and token.isascii() and re.fullmatch(r"\\\W|[^\\.^$*+?{}()\[\]]", token):
            runs[-1] += token[-1]
        else:
            if token[0] in "*?{":
                runs[-1] = runs[-1][:-1]
            runs.append("")
    return [max(runs, key=lambda run: len(run.strip())) for runs in branches]


def glob_choices(glob: str) -> list[str]:
    """A glob as those without braces that it stands for, with `/` in place of a leading `./`."""
    return [re.sub(r"^\./", "/", choice) for choice in _expand_braces(glob)]


def _expand_braces(glob: str) -> list[str]:
    """`*.{ts,tsx}` as `*.ts` and `*.tsx`. Raises PatternError if that gives too many."""
    done, waiting = [], [glob]
    while waiting:
        current = waiting.pop()
        if group := re.search(r"\{([^{},]*,[^{}]*)\}", current):
            head, tail = current[: group.start()], current[group.end() :]
            waiting += [head + choice + tail for choice in reversed(group[1].split(","))]
        else:
            done.append(current)
        if len(done) + len(waiting) > MAX_ALTERNATIVES:
            raise PatternError(f"its braces give over {MAX_ALTERNATIVES} alternatives")
    return done


def _glob_matches(glob: str, path: str) -> bool:
    """Match a whole `/`-separated path. `*` stays in one folder and `**` spans any number."""
    parts = path.split("/")
    reached = {0}
    for segment in glob.split("/"):
        if segment == "**":
            reached = set(range(min(reached), len(parts) + 1))
        else:
            reached = {
                at + 1
                for at in reached
                if at < len(parts) and (parts[at] == segment or fnmatchcase(parts[at], segment))
            }
        if not reached:
            return False
    return len(parts) in reached
