"""Finding the cause where no line holds a clear sign: which lines to weigh, and what else tells."""

from __future__ import annotations

from collections.abc import Sequence

from failmem.kit import Step
from failmem_plugins.families import programs
from failmem_plugins.families.causes import Cause
from failmem_plugins.families.grammar import DECISIVE, ENOUGH, Vote, weigh
from failmem_plugins.families.reading import Line, is_placed

#: So many lines after an error may explain it or offer a remedy.
_SEQUEL = 3
_ADVICE = ("hint:", "help:", "tip:")


def guessed(lines: Sequence[Line], output: str, commands: Sequence[Step]) -> Cause:
    spoken = [line for line in lines if line.kind in ("error", "plain")]
    errors = [line for line in spoken if line.kind == "error"]
    stated = [line for line in errors if _is_stated(line)]
    helps = [place for place, line in enumerate(lines) if line.kind == "help"]
    if helps and helps[0] <= 3 and lines[helps[0]].lower.startswith(("usage", "did you")):
        return Cause("usage", (stated or [lines[0]])[0])
    # A program's last errors are its verdict, and a short output is all verdict.
    likely = stated[:4] or errors[-3:][::-1] or (spoken if len(spoken) <= 6 else spoken[-2:])
    # What a project's own script says in passing is not the wording of a tool.
    if any(map(programs.is_script, commands)):
        likely = stated[:4]
    elif any(line.kind == "echo" for line in lines):
        likely = stated[:4] or errors[-3:][::-1]
    presumed = None
    if helps and (stated or helps[0] <= 3):
        presumed = Vote("usage", DECISIVE, "offers help")
    elif _is_thrown_by_project(output):
        presumed = Vote("code", DECISIVE, "stack")
    if likely and (verdict := weigh(likely, _sequels(likely, lines), commands, presumed)):
        return verdict
    # A linter that has only warnings to show fails on them.
    if not errors and (warning := next(filter(is_placed, lines), None)):
        return Cause("code", warning)
    last = spoken[-1:] or [line for line in lines if line.kind == "echo"][:1]
    return Cause("unknown", next(iter(stated or errors[-1:] or last), None))


def reconsidered(cause: Cause, lines: Sequence[Line], commands: Sequence[Step]) -> Cause:
    """The cause, or another that the words of its line and the next speak for more strongly."""
    assert cause.line
    line, sequels = cause.line, _sequels([cause.line], lines)
    if cause.family == "code":
        # The language's own exceptions speak of the program's objects, and no exception speaks of
        # the command line.
        name = cause.vague.rpartition(" ")[2]
        is_library = ("." in name or "::" in name) and not name.startswith("java.")
        weight = ENOUGH if is_library else ENOUGH + 1
        unlikely = ["usage"] if is_library else ["usage", "state", "path", "lock"]
        if name in ("oserror", "ioerror"):
            weight, unlikely = ENOUGH, ["usage"]
    else:
        # Messages go from the symptom to its cause.
        after = line.lower.find(cause.vague) + len(cause.vague)
        line = line._replace(text=line.text[after:])
        weight, unlikely = ENOUGH, ["path", "usage"] if line.kind == "exception" else ["path"]
    verdict = weigh([line], sequels, (), Vote(cause.family, weight, "presumed"))
    if not verdict or verdict.family in (cause.family, *unlikely):
        return cause
    return Cause(verdict.family, cause.line)


def _is_stated(line: Line) -> bool:
    """Whether it calls itself an error, at its start or after a speaker or a step's number."""
    words = line.lower.split(maxsplit=2)[:2]
    return any(word.lstrip("[").startswith(("err", "fatal")) for word in words)


def _sequels(chosen: Sequence[Line], lines: Sequence[Line]) -> list[Line]:
    found: list[Line] = []
    for place, line in enumerate(lines):
        if line in chosen:
            found += filter(_may_explain, lines[place + 1 : place + 1 + _SEQUEL])
    return list(dict.fromkeys(found))


def _may_explain(line: Line) -> bool:
    return line.kind in ("error", "plain") or line.lower.startswith(_ADVICE)


def _is_thrown_by_project(output: str) -> bool:
    """Whether a JavaScript stack starts in the project's own files."""
    frame = output.partition("\n    at ")[2].partition("\n")[0]
    return "/" in frame and "node_modules" not in frame and "node:" not in frame
