"""Finding a failure that the exit status does not show, and passing over one merely printed."""

from __future__ import annotations

from collections.abc import Sequence

from failmem.kit import Step
from failmem_plugins.families import programs
from failmem_plugins.families.meanings import sign_in
from failmem_plugins.families.reading import Line

_SHELLS = ("bash", "sh", "zsh", "dash", "ksh", "(eval)")
_STATED = ("error", "fatal", "npm err", "err_", "make: ***", "[error]", "conflict (", "e: ")


def suspects(commands: Sequence[Step], *, succeeded: bool) -> list[Step]:
    """The commands that may have failed unseen. If the line succeeded, its deciders did too."""
    cleared = programs.deciders(commands) if succeeded else []
    if any(command.before == "||" for command in cleared):
        cleared = cleared[:1]
    places = set(map(id, cleared))
    return [command for command in commands if id(command) not in places and not command.tested]


def unscripted(lines: Sequence[Line], commands: Sequence[Step]) -> list[Line]:
    """The lines, less those that the command line spells out for `echo` or a script to print."""
    texts = [" ".join(command.argv) for command in commands if not programs.passes_on(command)]
    texts += [r.target.text for command in commands for r in command.redirects]
    script = "\n".join(texts)
    return [line for line in lines if line.text not in script]


def shows_failure(lines: Sequence[Line]) -> bool:
    """Whether the output is that of a run which failed, and not of one that spoke of errors."""
    kinds = {line.kind for line in lines}
    if kinds & {"red", "test"}:
        return True
    last_green = max((at for at, line in enumerate(lines) if line.kind == "green"), default=-1)
    for place, line in enumerate(lines):
        if line.kind == "diagnostic" and ("error" in line.lower or line.subject.endswith(".go")):
            return True
        if line.kind == "tally" or (line.kind == "echo" and not line.lower.startswith("exit")):
            return True
        if place < last_green:  # tests that passed log errors too
            continue
        is_late = place >= len(lines) - 8
        if is_late and (line.kind == "exception" or "assertionerror" in line.lower.split(":")):
            return True
        is_first = place == 0 and line.kind in ("error", "plain") and len(lines) <= 8
        is_stated = line.lower.startswith(_STATED) and (is_late or place < 3)
        if (is_first or is_stated) and sign_in(line.lower):
            return True
    return False


def complaints(
    lines: Sequence[Line], commands: Sequence[Step], script: str, *, amid_old_text: bool
) -> list[Line]:
    """The lines in which one of these commands, or their shell, says that it failed."""
    names = {command.program for command in commands}
    names.update(word.text for command in commands for word in command.prefix)
    reads_files = any(map(programs.reads_files, commands))
    found = []
    for line in lines:
        speaker, colon, rest = line.text.partition(":")
        speaker = speaker.rpartition("/")[2].removeprefix("-")
        if not colon or line.kind == "aside":
            continue
        # A log may hold such a line too, but it will not name a word of this command.
        words = (word.strip("`'\"‘’:").rpartition("/")[2] for word in rest.split())
        is_named = any(word[1:] and word in script and not word.isalpha() for word in words)
        if speaker in _SHELLS:
            is_named = is_named or not names.isdisjoint(rest.replace(":", " ").split())
            is_own = is_named or not amid_old_text
        elif speaker == "fatal":
            is_own = "git" in names and len(lines) <= 8 and (is_named or not reads_files)
        else:
            is_own = speaker in names and rest.startswith(" ")
        if is_own and sign_in(line.lower):
            found.append(line)
    if found or not (commands and lines and lines[0].lower.startswith("error: ")):
        return found
    # An error at the very start is the command's own if it quotes it, or cannot be a file's text.
    quotes = any(f"'{word}'" in lines[0].text for one in commands for word in one.argv[1:])
    is_alone = len(lines) <= 3 and not (reads_files or any(one.kind == "green" for one in lines))
    return [lines[0]] if (quotes or is_alone) and sign_in(lines[0].lower) else []
