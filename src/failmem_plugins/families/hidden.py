"""Finding a failure that the exit status does not show, and passing over one merely printed."""

from __future__ import annotations

from collections.abc import Sequence

from failmem.shell import Command
from failmem_plugins.families import programs
from failmem_plugins.families.reading import Line, sign

_SHELLS = ("bash", "sh", "zsh", "dash", "ksh", "(eval)")
_STATED = (
    "error",
    "fatal",
    "npm err",
    "err_",
    "panic:",
    "make: ***",
    "[error]",
    "conflict (",
    "e: ",
)


def evidence(
    lines: Sequence[Line], commands: Sequence[Command], text: str, *, sure: bool
) -> list[Line]:
    """The lines to look for a cause in, or none if nothing shows that a command failed.

    `sure` says that the exit status is known, so that the commands which gave it did not fail.
    """
    lines = [line for line in lines if line.text not in text]
    cleared = programs.deciders(commands) if sure else []
    if any(command.before == "||" for command in cleared):
        cleared = cleared[:1]
    suspects = [command for command in commands if command not in cleared and not command.tested]
    doers = [c for c in suspects if not (programs.is_quiet(c) or programs.passes_on(c))]
    mixed = any(programs.shows_old_text(command, commands) for command in commands)
    if doers and not mixed and _shows_failure(lines):
        return lines
    return own_complaints(lines, suspects, text, strict=mixed or not doers)


def own_complaints(
    lines: Sequence[Line], commands: Sequence[Command], text: str, *, strict: bool = True
) -> list[Line]:
    """The lines in which one of these commands, or their shell, says that it failed."""
    names = {command.program for command in commands}
    names.update(word.text for command in commands for word in command.prefix)
    found = []
    for line in lines:
        speaker, colon, rest = line.text.partition(":")
        speaker = speaker.rpartition("/")[2].removeprefix("-")
        if not colon or line.kind == "aside":
            continue
        if speaker in _SHELLS:
            parts = [part.strip(" `'\"") for part in rest.split(": ")]
            is_own = not strict or any(len(p) > 1 and not p.isdigit() and p in text for p in parts)
        elif speaker == "fatal":
            is_own = "git" in names and len(lines) <= 8
        else:
            is_own = speaker in names and rest.startswith(" ")
        if is_own and next(sign(line), None):
            found.append(line)
    # A short output that is nothing but an error is the command's own, whatever it was to print.
    if not found and 0 < len(lines) <= 3 and not any(map(programs.reads_files, commands)):
        found = [line for line in lines[:1] if line.kind == "error" and next(sign(line), None)]
    return found if commands else []


def _shows_failure(lines: Sequence[Line]) -> bool:
    kinds = {line.kind for line in lines}
    if kinds & {"red", "test"}:
        return True
    if "green" in kinds:
        return False
    for place, line in enumerate(lines):
        is_late = place >= len(lines) - 8
        if line.kind == "diagnostic" and ("error" in line.lower or ".go:" in line.lower):
            return True
        if line.kind == "echo" and not line.lower.startswith(("exit", "(no", "found 0", "0 ")):
            return True
        if line.kind in ("exception", "assertion") and is_late and "rror" in line.lower:
            return True
        stated = line.lower.startswith(_STATED) or (place == 0 and line.kind in ("error", "plain"))
        if stated and (is_late or place < 3) and next(sign(line), None):
            return True
    return False
