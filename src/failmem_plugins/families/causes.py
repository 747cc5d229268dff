"""Choosing the line that states the cause, among all that sound like one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from failmem_plugins.families.phrases import Phrases
from failmem_plugins.families.reading import ORDER, Line, located, sign
from failmem_plugins.families.signs import HINTS
from failmem_plugins.families.table import entries

# What a test may run into through no fault of the code under test.
_OUTSIDE_TESTS = ("dependency", "config", "transient", "resource", "fatal", "lock", "ratelimit")
_SOURCE = ("code", "dependency")
_SETTINGS = (".toml", ".yaml", ".yml", ".json", ".ini", ".cfg", ".mod", ".conf", ".env")
_SCRIPTS = (".sh", ".zsh", ".bash")


class Cause(NamedTuple):
    family: str
    line: Line | None = None
    #: What tells this failure from others of its family, where the line would tell too much.
    subject: str = ""


def find_cause(lines: Sequence[Line], output: str) -> Cause:
    """The best-founded cause. Its family is `unknown` where no line shows one."""
    tests = [line for line in lines if line.kind == "test"]
    if tests or any(line.kind == "red" for line in lines):
        return _of_tests(lines, tests, output)
    ranked = [
        (standing, -ORDER[cause.family], place if line.kind == "exception" else -place, cause)
        for place, line in enumerate(lines)
        for standing, cause in _readings(line, output)
    ]
    if ranked:
        return max(ranked, key=lambda one: one[:3])[3]
    spoken = [line for line in lines if line.kind in ("error", "plain")]
    for line in reversed(spoken[:3] + spoken[3:][-5:]):
        bare = " ".join(
            word
            for word in line.lower.split()
            if word.strip(".,:;!()").isalpha() or word == "--help"
        )
        if hint := _hints().first(bare):
            return Cause(hint.label, line)
    errors = [line for line in spoken if line.kind == "error"]
    stated = [line for line in errors if line.lower.startswith(("error", "fatal"))]
    last = spoken[-1:] or [line for line in lines if line.kind == "echo"][:1]
    return Cause("unknown", next(iter(stated or errors[-1:] or last), None))


def _readings(line: Line, output: str) -> Iterator[tuple[int, Cause]]:
    """What a line may mean, with how far that is to be believed."""
    if line.kind in ("aside", "green", "test", "red"):
        return
    if line.kind == "assertion":
        yield 3, Cause("code", line)
        return
    if line.kind == "diagnostic":
        yield _of_diagnostic(line)
        return
    if found := next(sign(line), None):
        standing = {"plain": 2, "echo": 1}.get(line.kind, 4)
        yield (
            standing - (found.label == "code" and standing == 4),
            Cause(found.label, line, found.subject),
        )
    elif line.kind == "exception":
        yield (4, Cause("config", line)) if _is_unset(line, output) else (3, Cause("code", line))


def _of_diagnostic(line: Line) -> tuple[int, Cause]:
    """A compiler's words are about the code, so most signs in them do not count."""
    place = located(line.lower)
    file = place[1] if place else ""
    for found in sign(line):
        if found.label in _SOURCE or file.endswith(_SCRIPTS):
            return 4 - (found.label == "code"), Cause(found.label, line, found.subject)
    return 3, Cause("config" if file.endswith(_SETTINGS) else "code", line)


def _of_tests(lines: Sequence[Line], tests: Sequence[Line], output: str) -> Cause:
    """Tests ran and some failed. Only what they raised counts, and not what they logged."""
    asserted = [line for line in lines if line.kind == "assertion"]
    raised = [line for line in lines if line.kind in ("exception", "diagnostic", "error", "test")]
    if not asserted:
        for line in raised:
            said = (
                line if line.kind != "test" else line._replace(lower=line.lower.partition(" - ")[2])
            )
            for found in sign(said):
                if found.label in _OUTSIDE_TESTS and "time" not in found.pattern:
                    return Cause(found.label, line, found.subject)
            if _is_unset(line, output):
                return Cause("config", line)
    exceptions = [line for line in raised if line.kind in ("exception", "diagnostic")]
    red = [line for line in lines if line.kind == "red"]
    key = (asserted or exceptions or tests or red)[0]
    return Cause("code", key, min((test.subject for test in tests), default=""))


def _is_unset(line: Line, output: str) -> bool:
    """Whether it is the KeyError that `os.environ` raises."""
    return "keyerror: " in line.lower and "raise KeyError(key) from None" in output


@cache
def _hints() -> Phrases:
    return Phrases((name, pattern) for name, text in HINTS.items() for pattern in entries(text))
