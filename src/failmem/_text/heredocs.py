"""Leaving out the bodies of heredocs, which are the contents of files, scripts and messages."""

from __future__ import annotations

import re
from collections.abc import Iterator

from failmem._model.records import stable_id

_MARKER = "[REDACTED:heredoc:"
# A shell's `<<END`, or the `@'` of PowerShell's here-string.
_OPENING = r"""(?<![<\d])<<(-?) ?([\\"']{0,8})([A-Za-z_][\w.-]{0,63}+)(?![(\[])|@(["'])(?=\n)"""
_INTERPRETER = r"(?<![\w.-])(?:python[\d.]*|py|node|bun|deno|tsx|ruby|uv run)(?![\w.-])[^>]*$"
_IMPORT = (
    r"(?m)^[ \t]*(?:import [\w., ]+|from [\w.]+ import [\w., *]+"
    r"""|(?:import|const|let|var) [\w{}, *]+(?:from |= ?require\()["'][\w@/.:-]+["']\)?;?"""
    r"""|require ["'][\w/.-]+["'])$"""
)
_IMPORTS_KEPT = 20
#: A shorter line of a body may stand in the output by chance.
_ECHO_MINIMUM = 8


def without_bodies(command: str, output: str = "") -> tuple[str, str]:
    """The command with a marker for each body, and the output without the lines that repeat one.

    A short digest tells two bodies apart. A script keeps its imports, since one may be to blame.
    """
    if "\n" not in command or not ("<<" in command or "@'\n" in command or '@"\n' in command):
        return command, output
    pieces, position, echoes = [], 0, set()
    for line, start, end in _bodies(command):
        body = command[start:end]
        if not body.strip() or body.startswith(_MARKER):
            continue
        is_script = re.search(_INTERPRETER, line.partition("<<")[0])
        imports = re.findall(_IMPORT, body)[:_IMPORTS_KEPT] if is_script else []
        marker = f"{_MARKER}{len(body)}] {stable_id(body, length=4)}"
        pieces += [command[position:start], "\n".join([marker, *imports])]
        position = end
        echoes |= set(map(str.strip, body.split("\n"))) - set(map(str.strip, imports))
    echoes = {line for line in echoes if len(line) >= _ECHO_MINIMUM}
    lines = (line for line in output.split("\n") if line.strip() not in echoes)
    return "".join(pieces) + command[position:], "\n".join(lines)


def _bodies(command: str) -> Iterator[tuple[str, int, int]]:
    """The line that opens each body, and where the body starts and ends.

    The shell's parser is not used, since it stops at a long line and at a script in a quoted word.
    """
    openings, position = re.compile(_OPENING), 0
    while (first := openings.search(command, position)) and (
        line_end := command.find("\n", first.end())
    ) >= 0:
        line_start, position = command.rfind("\n", 0, first.start()) + 1, line_end
        while command[position - 1] == "\\" and (later := command.find("\n", position + 1)) >= 0:
            line_end = position = later
        for opening in openings.finditer(command, first.start(), line_end + 1):
            tabs, quotes, word, here_string = opening.groups()
            if not (here_string or quotes or word.isupper() or f"\n{word}" in command[position:]):
                continue  # It is a shift, as in `1 << bits`.
            last = f"{here_string}@" if here_string else rf"{re.escape(word)}(?=$|[)\"'`])"
            indent = r"[ \t]*" if tabs else ""
            closing = re.compile(rf"(?m)\n{indent}{last}").search(command, position)
            end = closing.start() if closing else len(command)
            yield command[line_start:line_end], min(position + 1, end), end
            position = command.find("\n", closing.end()) if closing else -1
            if position < 0:
                return
