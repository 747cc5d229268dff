"""Reading output as lines, each with what it is and what it may mean."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from failmem.text import printable
from failmem_plugins.families.phrases import Found, Phrases
from failmem_plugins.families.shapes import SHAPES
from failmem_plugins.families.signs import STATUSES
from failmem_plugins.families.table import FAMILIES, entries

#: Of a longer line, both ends are read.
LINE_LIMIT = 600
#: Of more distinct lines, those at both ends are read, and as many between that sound an alarm.
LINES_LIMIT = 2_000

_QUOTED_SOURCE = ("|", ">", "$ ", "+", "✓", "✔", "√", "//", "-->", "^", "@@ ", "at async ")
_LOCATION = r"(?:\[error\] |e: |vet: )?(\S+?\.\w+|makefile)(?::\[?\d+|\(\d+,\d+\))(?:[:,]\d+\]?)?(?::| -|(?<=\])) "
_EXCEPTION = (
    r"(?:E +|Caused by: |Uncaught |Exception in thread \S+ |\[cause\]: )?"
    r"(?:[\w$]+\.)*(?:[A-Z]\w*(?:Error|Exception|Exist)|Exception)(?: \[\w+\])?(?::|$)"
)
_MARKS = ("error", "fatal", "err!", "err_", "panic:", "failed", "conflict (", "caused by")
_STATUS = (
    r"(?:\bhttp(?:/[\d.]+| error| status| response)?|\bstatus(?:[ _]?code)?|\berror(?: code)?"
    r"|\bcode|\breturned|\bresponded with|\bresponse|httperror|\breceived)[\"']?[:= ]+[\"'(]?e?([45]\d\d)\b"
    r"|\b([45]\d\d):? (?:client error|server error|not found|forbidden|bad request|conflict)"
)


class Line(NamedTuple):
    text: str
    lower: str
    #: A kind in `shapes`, or `exception`, `diagnostic`, `error` or `plain`.
    kind: str
    #: For a `test`, its name.
    subject: str = ""


def read(output: str) -> list[Line]:
    """The lines that are not blank, less repeats, quoted source code and captured logs."""
    texts = list(dict.fromkeys(_spoken(printable(output).split("\n"))))
    if len(texts) > LINES_LIMIT:
        half = LINES_LIMIT // 2
        middle = [text for text in texts[half:-half] if _sounds_alarm(text[0])]
        texts = texts[:half] + middle[:half] + middle[half:][-half:] + texts[-half:]
    return [_line(text, raised) for text, raised in texts]


def sign(line: Line) -> Iterator[Found]:
    """The built-in signs in a line, best first."""
    lower = line.lower
    found = list(_signs().search(lower))
    if status := http_status(lower):
        found.append(Found(STATUSES[status], status))
        found.sort(key=lambda one: ORDER[one.label])
    return iter(found)


def http_status(lower: str) -> str | None:
    if not any(status in lower for status in STATUSES):
        return None
    statuses = (match[1] or match[2] for match in re.finditer(_STATUS, lower))
    return next((status for status in statuses if status in STATUSES), None)


def located(lower: str) -> re.Match[str] | None:
    """The `file:line:column:` that a compiler or linter starts a line with."""
    return (
        re.match(_LOCATION, lower) if ":" in lower and "." in lower or "makefile" in lower else None
    )


ORDER = {family.name: place for place, family in enumerate(FAMILIES)}


def _spoken(lines: list[str]) -> Iterator[tuple[str, bool]]:
    """Each line that a program says for itself, and whether it ends a Python traceback."""
    in_traceback = in_capture = False
    for raw in lines:
        if len(raw) > LINE_LIMIT:
            raw = f"{raw[: LINE_LIMIT * 2 // 3]} … {raw[-LINE_LIMIT // 3 + 3 :]}"
        text = raw.strip().lstrip("│╷╵×╰─▶├ ")
        if not text or text == "[...]":
            continue
        if text.startswith(("---", "===", "___")) and text.endswith(("---", "===", "___")):
            in_capture = " Captured " in text or "warnings summary" in text
            if text[0] != "=":
                continue
        if text.endswith("Traceback (most recent call last):") or (
            text.startswith('File "') and raw[0] == " "
        ):
            in_traceback = True
        elif in_traceback and raw[0] == " ":
            continue
        elif not (in_capture or _is_source(text)):
            yield text, in_traceback
            in_traceback = False


def _is_source(text: str) -> bool:
    number, bar, _ = text.partition("|")
    return text.startswith(_QUOTED_SOURCE) or (bool(bar) and number.strip().isdigit())


def _sounds_alarm(text: str) -> bool:
    from failmem_plugins.families.table import is_alarming

    return is_alarming(text)


def _line(text: str, raised: bool) -> Line:
    lower = _folded(text)
    shape = _shapes().first(lower)
    if shape:
        return Line(text, lower, shape.label, shape.subject)
    if "warning: " in lower and not lower.startswith(("warning: retrying", "e ", "error")):
        return Line(text, lower, "aside")
    named = "Error" in text or "Exception" in text or "Exist" in text
    if (raised and text.partition(":")[0].replace(".", "").isidentifier()) or (
        named and re.match(_EXCEPTION, text)
    ):
        return Line(text, lower, "exception")
    if located(lower) or lower.startswith("error[") or _is_lint(text):
        return Line(text, lower, "diagnostic")
    head, colon, _ = text.partition(": ")
    speaks = bool(colon) and " " not in head and (head.islower() or head == "E")
    marked = speaks or any(mark in lower[:60] for mark in _MARKS)
    return Line(text, lower, "error" if marked else "plain")


def _is_lint(text: str) -> bool:
    """`F401 unused import`, or `12:5  error  no-undef`."""
    first, _, rest = text.partition(" ")
    if rest.lstrip().startswith("error ") and first.replace(":", "").isdigit() and ":" in first:
        return True
    letters = first.rstrip("0123456789")
    return (
        letters.isupper()
        and letters.isalpha()
        and len(letters) < 5
        and 3 <= len(first) - len(letters) <= 4
        and bool(rest)
    )


def _folded(text: str) -> str:
    """In lower case, with plain quotes and no accents."""
    if text.isascii():
        return text.lower()
    from unicodedata import combining, normalize

    plain = text.translate({0x2018: "'", 0x2019: "'", 0x201C: '"', 0x201D: '"'})
    return "".join(c for c in normalize("NFD", plain.lower()) if not combining(c))


@cache
def _signs() -> Phrases:
    return Phrases((family.name, pattern) for family in FAMILIES for pattern in family.patterns)


@cache
def _shapes() -> Phrases:
    return Phrases((kind, pattern) for kind, text in SHAPES.items() for pattern in entries(text))
