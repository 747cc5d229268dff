"""Choosing the line that states the cause, among all that sound like one."""

from __future__ import annotations

from collections.abc import Container, Sequence
from typing import NamedTuple

from failmem.kit import Step
from failmem_plugins.families.meanings import ORDER, is_settings, is_vague, sign_in
from failmem_plugins.families.reading import Line, narrowed

# What a test may run into through no fault of the code under test.
_OUTSIDE_TESTS = ("dependency", "config", "transient", "resource", "fatal", "lock", "ratelimit")
# The message of one of these quotes the program's own text or data.
_MISTAKES = ("syntaxerror", "nameerror", "valueerror", "attributeerror", "keyerror", "typeerror")
_SLIPS = (
    *("indexerror", "referenceerror", "rangeerror", "zerodivisionerror", "indentationerror"),
    *("unboundlocalerror", "notimplementederror", "nullpointerexception", "doesnotexist"),
)
_RAISED = ("error: ", "Error: ", "E ", "Cannot find ")
_SCRIPTS = (".sh", ".zsh", ".bash")
# How far a reading is believed: a sign in an error, a fault in code, a sign in any line or an echo.
_STATED, _WORK, _MENTIONED, _ECHOED = 4, 3, 2, 1


class Cause(NamedTuple):
    family: str
    line: Line | None = None
    #: What tells this failure from others of its family, where its line tells too much or little.
    subject: str = ""
    #: The vague sign or the exception's name that it rests on, which other words may overturn.
    vague: str = ""


def find_cause(lines: Sequence[Line], output: str, commands: Sequence[Step]) -> Cause:
    """The best-founded cause. Its family is `unknown` where no line shows one."""
    if any(line.kind in ("test", "red") for line in lines):
        return _of_tests(lines, output)
    ranked = []
    for place, line in enumerate(lines):
        if reading := _reading(line, output):
            standing, cause = reading
            # Of exceptions the last is the one that ended the program, and of errors the first.
            turn = place if line.kind == "exception" else -place
            # A missing file is often a symptom too: of a program, or of a server's socket.
            is_firm = cause.family != "path" and not (cause.vague and standing != _WORK)
            rank = standing, is_firm, -ORDER[cause.family], bool(cause.subject), turn
            ranked.append((rank, cause))
    if not ranked:
        from failmem_plugins.families.guessing import guessed

        return guessed(lines, output, commands)
    causes = [cause for _, cause in sorted(ranked, key=lambda one: one[0], reverse=True)]
    if _may_be_overturned(causes[0], lines):
        from failmem_plugins.families.guessing import reconsidered

        causes[0] = reconsidered(causes[0], lines, commands)
    subjects = (cause.subject for cause in causes if cause.family == causes[0].family)
    return causes[0]._replace(subject=next(filter(None, subjects), ""))


def _may_be_overturned(cause: Cause, lines: Sequence[Line]) -> bool:
    """Whether anything follows the vague words that it rests on."""
    if not (cause.vague and cause.line):
        return False
    is_last = cause.line == next((one for one in lines[::-1] if one.kind != "echo"), None)
    return cause.family == "code" or not (is_last and cause.line.lower.endswith(cause.vague))


def _reading(line: Line, output: str) -> tuple[int, Cause] | None:
    if line.kind in ("aside", "green", "test", "red", "help"):
        return None
    if line.kind in ("assertion", "tally"):
        return _WORK if line.kind == "assertion" else _MENTIONED, Cause("code", line)
    if line.kind == "exception" and (family := _by_traceback(line, output)):
        return _STATED, Cause(family, line)
    if not (sign := sign_in(line.lower, _possible(line))):
        if line.kind not in ("exception", "diagnostic"):
            return None
        family = "config" if is_settings(line.subject) else "code"
        return _WORK, Cause(family, line, vague=_foreign_name(line))
    standing = {"plain": _MENTIONED, "echo": _ECHOED}.get(line.kind, _STATED)
    if "retrying" in line.lower:  # what a tool gave up on explains the error that it ends with
        standing = _STATED
    cause = Cause(sign.label, narrowed(line, sign.text), sign.subject, sign.text * is_vague(sign))
    return _WORK if sign.label == "code" else standing, cause


def _foreign_name(line: Line) -> str:
    """The name of an exception, unless it is one that only mistakes in code raise."""
    name = line.lower.removeprefix("e ").lstrip().partition(": ")[0]
    return name if line.kind == "exception" and not name.endswith(_SLIPS + _MISTAKES) else ""


def _possible(line: Line) -> Container[str]:
    """The families that a line can speak of. A compiler's words are mostly about the code."""
    if line.kind == "diagnostic" and not line.subject.endswith(_SCRIPTS):
        # Terraform points at a resource for what its provider ran into, too.
        return ORDER.keys() - {"usage"} if line.subject.endswith(".tf") else ("dependency",)
    if line.kind == "exception" and line.lower.removeprefix("e").lstrip().startswith(_MISTAKES):
        return ORDER.keys() - {"usage", "state"}
    return ORDER


def _by_traceback(line: Line, output: str) -> str | None:
    """The family of a Python exception that only the place where it arose gives away."""
    if "keyerror: " in line.lower and ("<frozen os>" in output or "KeyError(key) from" in output):
        return "config"
    if "filenotfounderror: " in line.lower and "_execute_child" in output:
        return "dependency"
    if "cannot import name" in line.lower and "(/" in line.lower:
        installed = ("site-packages", "dist-packages", "/lib/python")
        return None if any(folder in line.lower for folder in installed) else "code"
    return None


def _of_tests(lines: Sequence[Line], output: str) -> Cause:
    """Tests ran and some failed. What they raised before any assertion counts, and no log does."""
    for line in lines:
        if line.kind == "assertion":
            break
        said = line
        if line.kind == "test" and "::" in line.subject:  # pytest gives the exception after it
            raised = line.lower.partition(" - ")[2]
            if raised.startswith(("assert", "failed:")):
                break
            said = Line(line.text, raised, "exception")
        elif line.kind == "error" and not line.text.startswith(_RAISED):
            continue
        is_worded = ":" in said.lower or said.kind == "error"  # and not a panic's bare message
        reading = _reading(said, output) if said.kind != "plain" and is_worded else None
        is_slow = "time" in said.lower or "deadline" in said.lower  # a test that hangs is work
        if reading and reading[1].family in _OUTSIDE_TESTS and not is_slow:
            return reading[1]._replace(line=line)
    kinds = ("assertion", "exception", "diagnostic", "test", "red")
    key = min((line for line in lines if line.kind in kinds), key=lambda one: kinds.index(one.kind))
    names = (one.subject for one in lines if one.kind == "test" and one.subject.startswith("test"))
    return Cause("code", key, min(names, default=""))
