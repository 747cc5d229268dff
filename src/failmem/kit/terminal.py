"""Output for people. Text is never read as markup, and its terminal escapes are dropped."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Iterable, Sequence

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.segment import Segment, Segments
from rich.table import Table
from rich.text import Text

from failmem._text.untrusted import printable

__all__ = ["Cell", "ago", "paragraph", "plural", "print_json", "say", "table"]

#: Plain text, or text and its rich style, such as `("failed", "bold red")`.
Part = str | tuple[str, str]
Cell = Part | int | None | list[Part]

_SPANS = [("year", 365 * 86400), ("month", 30 * 86400), ("day", 86400), ("hour", 3600)]


def console(*, stderr: bool = False) -> Console:
    # rich alone would keep bold and dim under NO_COLOR.
    return Console(stderr=stderr, color_system=None if os.environ.get("NO_COLOR") else "auto")


def say(*parts: Part, stderr: bool = False) -> None:
    """Print one line, unbroken, so that a path or command in it can be copied."""
    console(stderr=stderr).print(_text(list(parts)), soft_wrap=True)


def paragraph(*parts: Part, indent: int = 0) -> None:
    """Print prose, wrapped to the terminal."""
    _print(Padding.indent(_text(list(parts)), indent))


def table(headers: Sequence[str], rows: Iterable[Sequence[Cell]], *, wrap: int = -1) -> None:
    """Print columns. The one at index `wrap` folds to fit, and numbers stand to the right.

    Headers that are all empty are left out.
    """
    body = list(rows)
    grid = Table(box=None, pad_edge=False, show_header=any(headers), header_style="bold")
    out = console()
    for index, header in enumerate(headers):
        numeric = any(isinstance(row[index], int) for row in body)
        fixed = index != wrap % len(headers)
        grid.add_column(
            _text(header),
            justify="right" if numeric else "left",
            no_wrap=fixed,
            overflow="ellipsis" if fixed else "fold",
            max_width=out.width * 2 // 5 if fixed else None,
        )
    for row in body:
        grid.add_row(*map(_text, row))
    _print(grid)


def fields(pairs: Iterable[tuple[str, Cell]]) -> None:
    """Print labelled values, leaving out the empty ones."""
    table(["", ""], [((label, "dim"), value) for label, value in pairs if value not in (None, "")])


def print_json(value: object) -> None:
    """Print JSON in ASCII, which holds no control character and suits any locale."""
    print(json.dumps(value, indent=2, default=str))


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def ago(moment: float | None, now: float) -> str:
    """Such as `3 days ago`. A moment in the future, after a clock jumped, is `just now`."""
    if moment is None:
        return ""
    for unit, seconds in _SPANS:
        if now - moment >= seconds:
            return f"{plural(int((now - moment) // seconds), unit)} ago"
    return f"{int(now - moment) // 60} min ago" if now - moment >= 60 else "just now"


def when(moment: float | None) -> str:
    """The local date and time, to the minute."""
    try:
        return "" if moment is None else time.strftime("%Y-%m-%d %H:%M", time.localtime(moment))
    except (OverflowError, OSError, ValueError):
        return "?"


def _text(cell: Cell) -> Text:
    if isinstance(cell, list):
        return Text.assemble(*map(_text, cell))
    if isinstance(cell, tuple):
        return Text.assemble((printable(cell[0]), cell[1]))
    return Text(f"{cell:,}" if isinstance(cell, int) else printable(cell or ""))


def _print(block: RenderableType) -> None:
    """Print without the spaces that rich pads lines with, which are noise in a pipe."""
    out = console()
    segments: list[Segment] = []
    for line in out.render_lines(block, pad=False):
        while line and not line[-1].text.strip():
            line.pop()
        if line:
            line[-1] = Segment(line[-1].text.rstrip(), line[-1].style)
        segments += [*line, Segment.line()]
    out.print(Segments(segments), end="")
