"""Finding the secrets in a text.

A hook is a new process for every event, so a pattern is compiled only once a literal shows that it
could match. Every repeat is bounded or consumes what it scans, which keeps the cost linear. Each
finder gets the text, and the same in lower case.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate

from failmem._text.secrets import commands, names, shapes
from failmem._text.secrets.values import Span

#: Where a secret starts and ends, and its kind.
Secret = tuple[int, int, str]
#: Gives the operands of a command line that the tools' data calls secret.
Operands = Callable[[str], Iterable[Span]]

MARKER = r"\[REDACTED(?::[a-z-]+:\d+)?\]"
_FINDERS: dict[str, Callable[[str, str], Iterator[Span]]] = {
    "private-key": shapes.private_keys,
    "url-credential": shapes.url_credentials,
    "basic-credential": commands.basic_credentials,
    "auth-header": shapes.auth_headers,
    "provider-token": shapes.provider_tokens,
    "jwt": shapes.jwts,
    "cookie": shapes.cookies,
    "assignment": names.named_values,
    "password": commands.passwords,
    "high-entropy": shapes.high_entropy,
}
#: How a POSIX shell, PowerShell and cmd continue a line.
_CONTINUATIONS = ("\\\n", "\\\r\n", " `\n", " ^\n")
_RANKS = {kind: rank for rank, kind in enumerate([*_FINDERS, "repeated"])}


def find(text: str, operands: Operands | None = None, *, is_command: bool = False) -> list[Secret]:
    """The secrets in `text`, and in the command lines that it quotes. They may overlap."""
    if "[REDACTED" in text:
        text = re.sub(MARKER, lambda marker: "\0" * len(marker[0]), text)
    if "\n" in text:  # A continued line is read as one, with every character in its place.
        for sign in _CONTINUATIONS:
            text = text.replace(sign, " " * len(sign))
    if "${" in text:  # The default in `${NAME-text}` is read as that in `${NAME:text}`.
        text = re.sub(r"(?<=\$\{)([A-Z_\d]++)[-=]", r"\1:", text)
    found, lines = _by_finders(text), list(commands.argument_lists(text))
    found += _percent_encoded(text) if "%3" in text else ()
    for offset, line in lines:
        found += [(offset + start, offset + end, kind) for start, end, kind in _by_finders(line)]
    if operands:
        for offset, line in [*lines, *([(0, text)] if is_command else commands.echoed_lines(text))]:
            for start, end in (commands.without_quotes(line, span) for span in operands(line)):
                if commands.is_value(line[start:end]):
                    found.append((offset + start, offset + end, "password"))
    return found


def _by_finders(text: str) -> list[Secret]:
    lower = text.encode("ascii", "replace").lower().decode()  # `str.lower` can change the length.
    return [(*span, kind) for kind, finder in _FINDERS.items() for span in finder(text, lower)]


def _percent_encoded(text: str) -> Iterator[Secret]:
    """The secrets that show once `%3D` and the like are decoded, at their places in `text`."""
    pieces = re.split(r"%([2-7][\dA-Fa-f])", text)
    pieces[1::2] = (chr(int(code, 16)) for code in pieces[1::2])
    escapes = list(accumulate(map(len, pieces)))[:-1:2]
    for start, end, kind in _by_finders("".join(pieces)):
        yield start + 2 * bisect_left(escapes, start), end + 2 * bisect_left(escapes, end), kind


def merged(secrets: Iterable[Secret]) -> list[Secret]:
    """In order. Those that overlap become one, of the kind that is listed first."""
    result: list[Secret] = []
    for start, end, kind in sorted(secrets):
        if result and start < result[-1][1]:
            start, other_end, other = result.pop()
            end, kind = max(end, other_end), min(kind, other, key=_RANKS.__getitem__)
        result.append((start, end, kind))
    return result
