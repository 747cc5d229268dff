"""Reading output as lines, each with the kind of line that it is."""

from __future__ import annotations

import re
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from failmem._text.untrusted import QUOTE_LIMIT
from failmem.kit import printable
from failmem_plugins.families.meanings import sign_in
from failmem_plugins.families.phrases import Found, Phrases
from failmem_plugins.families.shapes import SHAPES
from failmem_plugins.families.table import entries, is_alarming

#: Of a longer line, both ends are read.
LINE_LIMIT = 600
#: Of more distinct lines, half as many are read at each end, and as many alarming ones between.
LINES_LIMIT = 1_000

_FRAMES = "│╷╵×╰─▶├━✖✘❌ \t"
_RULES = ("---", "===", "___")
_QUOTED_SOURCE = ("|", "$ ", "+ ", "++", "✓", "✔", "√", "//", "^", "@@ ", "at async ", ">")
_PLACE = (
    r"(?:\[error\] |e: |vet: |error: |cmake error at )?(?:file://|[a-z]:)?([^\s:]+?\.[a-z]\w*|makefile)"
    r"(?::\[?\d+(?:[:,]\d+\]?)?|\(\d+,\d+\))(?:: | - |(?<=\]) | (?=lint/|\()|$"
    r"|(?<=\d) (?=error|fatal|[a-z]+\d+/))"
)
_POINTER = r"(?:--> |╭─\[|,-\[)([^\s:]+):\d|on (\S+) line \d+(?:, in |:$)"
_EXCEPTION = (
    r"(?:E +|Caused by: |Uncaught |Exception in thread \S+ |\[cause\]: |\[error\] \S+: )?"
    r"(?:[\w$]+(?:\.|::))*(?:[A-Z]\w*(?:Error|Exception|Exist)|Exception)(?: \[\w+\])?(?::|$)"
)
# Ruby and Perl say in the message where it was raised.
_RAISED_AT = r"\S+\.rb:\d+:in .* \([\w:]+\)$|.* at \S+\.p[lm] line \d+\.$"
# Named like exceptions, but they are how a tool states any error.
_REPORTS = ("CommandError: ", "CondaError: ", "GraphQL: ")
_PHP = ("php fatal error: ", "php parse error: ", "fatal error: uncaught ")
# A build system reports its own troubles at a line of these.
_BUILD_FILES = (".targets", ".props", "proj")
_HEADINGS = ("error", "caused by", "went wrong")
_MARKS = ("error", "fatal", "err!", "err_", "failed", "conflict (", "caused by")


class Line(NamedTuple):
    text: str
    #: In lower case, with plain quotes and no accents.
    lower: str
    #: A kind in `shapes`, or `exception`, `diagnostic`, `error` or `plain`.
    kind: str
    #: The name of a `test`, or the file of a `diagnostic`.
    subject: str = ""
    #: The next line in lower case, if this one only announces an error.
    detail: str = ""


class _Said(NamedTuple):
    text: str
    #: It ends a traceback or follows a panic.
    raised: bool = False
    #: The file that the next line points to.
    file: str = ""
    #: The line before it is an error's heading.
    headed: bool = False


def read(output: str) -> list[Line]:
    """The lines that are not blank, less repeats, quoted source code and captured logs."""
    lines = printable(output).split("\n")
    if len(lines) > 3:
        from failmem_plugins.families.labels import unlabelled

        lines = unlabelled(lines)
    said = list(dict.fromkeys(_spoken(lines)))
    if len(said) > LINES_LIMIT:
        half = LINES_LIMIT // 2
        middle = _most_alarming(said[half:-half])
        said = said[:half] + middle[:half] + middle[half:][-half:] + said[-half:]
    found = [_line(one) for one in said]
    return [*(_detailed(line, after) for line, after in pairwise(found)), *found[-1:]]


def message(line: Line) -> str:
    """The line in lower case, less the `file:line:column:` that it starts with."""
    place = re.match(_PLACE, line.lower) if line.kind == "diagnostic" else None
    return line.lower[place.end() :] if place else line.lower


def narrowed(line: Line, sign: str) -> Line:
    """A long line from the clause before its sign on, so that a short quotation shows the cause."""
    at = line.lower.find(sign)
    if len(line.text) < LINE_LIMIT // 2 or at < QUOTE_LIMIT or len(line.lower) != len(line.text):
        return line
    clause = line.text[at - QUOTE_LIMIT // 2 : at]
    clause = clause.rpartition("...")[2] if "..." in clause else clause.partition(" ")[2]
    start = at - len(clause.lstrip())
    return line._replace(text=line.text[start:], lower=line.lower[start:])


def is_placed(line: Line) -> bool:
    return bool(re.match(_PLACE, line.lower))


def _detailed(line: Line, after: Line) -> Line:
    is_title = line.subject.endswith(".tf") or (line.kind == "error" and line.text[-1] == ":")
    # A list of files, such as those that block a merge, differs each time and the lesson does not.
    return line._replace(detail=after.lower) if is_title and " " in after.text else line


def _spoken(lines: list[str]) -> list[_Said]:
    """The lines that programs say for themselves."""
    said: list[_Said] = []
    raising = in_traceback = in_capture = in_reasons = False
    for raw in lines:
        text = raw.lstrip(_FRAMES).strip()
        if len(text) > LINE_LIMIT:
            text = f"{text[: LINE_LIMIT * 2 // 3]} … {text[-LINE_LIMIT // 3 + 3 :]}"
        if not text or text in ("[...]", "[ERROR]", "npm error"):
            continue
        if text.startswith("* "):
            in_reasons = text.startswith("* What went wrong:")
        elif in_reasons and text.startswith("> "):  # Gradle's chain of causes, and no quotation
            said.append(_Said(text[2:], headed=True))
            continue
        if text.startswith(_RULES) and text.endswith(_RULES):
            in_capture = " Captured " in text or "warnings summary" in text
            if text[0] != "=" and not text.endswith(" stdout ----"):
                continue
        if text.startswith(("-->", "╭─", ",-", "on ")) and (place := re.match(_POINTER, text)):
            if said:
                said[-1] = said[-1]._replace(file=place[1] or place[2])
        elif said and said[-1].file and text.partition(": ")[0].isdigit():
            continue  # the line that is pointed to
        elif text.endswith("(most recent call last):") or text.startswith('File "'):
            raising = in_traceback = True
        elif text.startswith("thread '") and " panicked at " in text and text[-1] == ":":
            raising = True
        elif not (in_capture or (in_traceback and raw[0] == " ") or _is_source(text)):
            is_name = text.partition(":")[0].replace(".", "").isidentifier()
            raised = raising and (is_name or not in_traceback)
            said.append(_Said(text, raised, headed=bool(said) and _is_heading(said[-1].text)))
            raising = in_traceback = False
    return said


def _is_heading(text: str) -> bool:
    """Whether it announces an error that the next line states."""
    if text.endswith("failed to run"):
        return True
    return text[-1] == ":" and any(word in text.lower() for word in _HEADINGS)


def _is_source(text: str) -> bool:
    """Whether it is a line of code that a compiler or test runner quotes."""
    if text[0].isdigit():
        return text.lstrip("0123456789 ").startswith(("|", "│"))
    return text.startswith(_QUOTED_SOURCE)


def _most_alarming(said: list[_Said]) -> list[_Said]:
    """Those that sound an alarm, and one of each run that differs only in its numbers."""
    digits = dict.fromkeys(range(48, 58))
    alike = {one.text.translate(digits): one for one in said if is_alarming(one.text)}
    return list(alike.values())


def _line(said: _Said) -> Line:
    text, lower = said.text, _folded(said.text)
    if (shape := _shapes().first(lower)) and not _states_more(shape, lower):
        return Line(text, lower, shape.label, shape.subject)
    if "warning: " in lower and not lower.startswith(("warning: retrying", "e ", "error")):
        return Line(text, lower, "aside")
    if text.startswith(_REPORTS):
        return Line(text, lower, "error")
    named = "Error" in text or "Exception" in text or "Exist" in text
    if (
        said.raised
        or lower.startswith(("panic: ", *_PHP))
        or (named and re.match(_EXCEPTION, text))
    ):
        return Line(text, lower, "exception")
    if (
        (".rb:" in text or ".p" in text)
        and (" line " in text or ":in " in text)
        and re.match(_RAISED_AT, text)
    ):
        return Line(text, lower, "exception")
    may_be_placed = ":" in lower and ("." in lower or "makefile" in lower)
    if place := re.match(_PLACE, lower) if may_be_placed else None:
        if place[1].endswith(_BUILD_FILES):
            return Line(text, lower, "error")
        return Line(text, lower, "diagnostic", place[1])
    if said.file or lower.startswith(("error[", "e: file:")) or _is_lint(text):
        return Line(text, lower, "diagnostic", said.file.lower())
    speaker, colon, _ = text.partition(": ")
    speaks = bool(colon) and " " not in speaker and (speaker.islower() or speaker == "E")
    marked = said.headed or speaks or any(mark in lower[:60] for mark in _MARKS)
    return Line(text, lower, "error" if marked else "plain")


def _states_more(shape: Found, lower: str) -> bool:
    """Whether a line gives a cause before it points to the help."""
    return shape.label == "help" and bool(sign_in(lower.partition(shape.text)[0].rstrip()))


def _is_lint(text: str) -> bool:
    """Whether it is like `12:5  error  'x' is not defined`."""
    place, _, rest = text.partition(" ")
    return place.count(":") == 1 and place[0].isdigit() and rest.lstrip().startswith("error ")


def _folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    from unicodedata import combining, normalize

    plain = text.translate({0x2018: "'", 0x2019: "'", 0x201C: '"', 0x201D: '"', 0x2009: " "})
    return "".join(letter for letter in normalize("NFD", plain.lower()) if not combining(letter))


@cache
def _shapes() -> Phrases:
    return Phrases((kind, pattern) for kind, text in SHAPES.items() for pattern in entries(text))
