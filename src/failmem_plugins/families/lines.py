"""Reading output as lines, each with the kind of line that it is."""

from __future__ import annotations

import re
from collections import Counter
from functools import cache
from itertools import pairwise
from unicodedata import normalize

import attrs

from failmem.kit import printable
from failmem_plugins.families.phrases import PLAIN_QUOTES, Phrases, SignFinder
from failmem_plugins.families.signs import SHAPES
from failmem_plugins.families.table import entries, is_alarming

#: Of a longer line, both ends are read.
LINE_LIMIT = 600
#: Of more distinct lines, half as many are read at each end, and as many alarming ones between.
LINES_LIMIT = 1_000

_FRAMES = "│╷╵×╰─▶├━✖✘❌ \t"
_RULES = ("---", "===", "___")
_QUOTED_SOURCE = ("|", "$ ", "+ ", "++", "✓", "✔", "√", "//", "^", "@@ ", "at async ", ">")
# PowerShell names an error in these lines, in English whatever its language.
_ERROR_RECORD = ("+ CategoryInfo", "+ FullyQualifiedErrorId")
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


_SETTINGS = (
    *(".toml", ".yaml", ".yml", ".ini", ".cfg", ".conf", ".properties", ".env", ".mod", "rc"),
    *("package.json", "composer.json", "config.json", "pom.xml"),
)
# What task runners put before each line: Turborepo;
# pnpm and Bun; mise and concurrently; Compose; BuildKit.
_LABEL = (
    r"[@\w][\w@/.-]*(?::[a-z][\w-]*)+: ?|[@\w][\w@/.-]* [a-z][\w:-]*: |\[[a-z][\w:-]*\] "
    r"|[a-z][\w.-]* +\| |(#\d+) [\d.]+ "
)
_NOT_TASKS = ("error", "warn", "fatal", "info", "debug", "failed", "note", "found")
#: A label stands on at least so many lines.
_REPEATS = 3


@attrs.frozen
class OutputLine:
    text: str
    #: In lower case, with plain quotes and no accents. Each character keeps its place.
    lower: str
    #: A kind in `SHAPES`, or `exception`, `diagnostic`, `error` or `plain`.
    kind: str
    #: The name of a `test`, or the file of a `diagnostic`.
    subject: str = ""
    #: The next line in lower case, if this one only announces an error.
    detail: str = ""


@attrs.frozen
class _Said:
    text: str
    #: It ends a traceback or follows a panic.
    raised: bool = False
    #: The file that the next line points to.
    file: str = ""
    #: The line before it is an error's heading.
    headed: bool = False


def read(output: str, signs: SignFinder) -> list[OutputLine]:
    """The lines that are not blank, less repeats, quoted source code and captured logs."""
    lines = _unlabelled(printable(output).split("\n"))
    said = list(dict.fromkeys(_spoken(lines)))
    if len(said) > LINES_LIMIT:
        half = LINES_LIMIT // 2
        middle = _most_alarming(said[half:-half])
        said = said[:half] + middle[:half] + middle[half:][-half:] + said[-half:]
    found = [_line(one, signs) for one in said]
    return [*(_detailed(line, after) for line, after in pairwise(found)), *found[-1:]]


def message(line: OutputLine) -> str:
    """The line in lower case, less the `file:line:column:` that it starts with."""
    place = re.match(_PLACE, line.lower) if line.kind == "diagnostic" else None
    return line.lower[place.end() :] if place else line.lower


def is_settings(file: str) -> bool:
    return "." in file and file.endswith(_SETTINGS)


def is_placed(line: OutputLine) -> bool:
    return bool(re.match(_PLACE, line.lower))


def _detailed(line: OutputLine, after: OutputLine) -> OutputLine:
    is_title = line.subject.endswith(".tf") or (line.kind == "error" and line.text[-1] == ":")
    # A list of files, such as those that block a merge, differs each time and the lesson does not.
    return attrs.evolve(line, detail=after.lower) if is_title and " " in after.text else line


def _unlabelled(lines: list[str]) -> list[str]:
    """The lines without the labels that task runners put before their programs' output."""
    starts = Counter(line.partition(" ")[0] for line in lines if line[:1].strip())
    if max(starts.values(), default=0) < _REPEATS:
        return lines
    pattern = re.compile(_LABEL)
    labels = [pattern.match(line, 0, 120) for line in lines]
    counts = Counter(label[1] or label[0] for label in labels if label)
    tasks = {
        name
        for name, count in counts.items()
        if count >= _REPEATS and not any(word in name for word in _NOT_TASKS)
    }
    return [
        line[label.end() :] if label and (label[1] or label[0]) in tasks else line
        for line, label in zip(lines, labels, strict=True)
    ]


def _spoken(lines: list[str]) -> list[_Said]:
    """The lines that programs say for themselves."""
    said: list[_Said] = []
    raising = in_traceback = in_capture = in_reasons = in_gutter = False
    for raw in lines:
        text = raw.lstrip(_FRAMES).strip()
        if len(text) > LINE_LIMIT:
            text = f"{text[: LINE_LIMIT * 2 // 3]} … {text[-LINE_LIMIT // 3 + 3 :]}"
        if not text or text in ("[...]", "[ERROR]", "npm error"):
            continue
        # PowerShell 7 quotes the line at fault, and gives its message in the same gutter.
        in_gutter = text == "Line |" or (in_gutter and _is_source(text))
        if in_gutter:
            said += [_Said(text[2:], headed=True)] if text[0] == "|" and text.strip("|~ ") else []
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
                said[-1] = attrs.evolve(said[-1], file=place[1] or place[2])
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
    return text.startswith(_QUOTED_SOURCE) and not text.startswith(_ERROR_RECORD)


def _most_alarming(said: list[_Said]) -> list[_Said]:
    """Those that sound an alarm, and one of each run that differs only in its numbers."""
    digits = dict.fromkeys(range(48, 58))
    alike = {one.text.translate(digits): one for one in said if is_alarming(one.text)}
    return list(alike.values())


def _line(said: _Said, signs: SignFinder) -> OutputLine:
    text, lower = said.text, _lowered(said.text)
    for kind, (start, _), groups in _shapes().search(lower):
        # A line may give a cause before it points to the help.
        if kind == "help" and signs.first(text[:start].rstrip(), lower[:start].rstrip()):
            break
        subject = " ".join(f"{name} {lower[slice(*span)]}" for name, span in groups.items())
        return OutputLine(text, lower, kind, subject)
    if "warning: " in lower and not lower.startswith(("warning: retrying", "e ", "error")):
        return OutputLine(text, lower, "aside")
    if text.startswith(_REPORTS):
        return OutputLine(text, lower, "error")
    named = "Error" in text or "Exception" in text or "Exist" in text
    if (
        said.raised
        or lower.startswith(("panic: ", *_PHP))
        or (named and re.match(_EXCEPTION, text))
        or (text.startswith("E  ") and re.match(r"E +(\w+\.)+[A-Z]\w+: ", text))
    ):
        return OutputLine(text, lower, "exception")
    if (
        (".rb:" in text or ".p" in text)
        and (" line " in text or ":in " in text)
        and re.match(_RAISED_AT, text)
    ):
        return OutputLine(text, lower, "exception")
    may_be_placed = ":" in lower and ("." in lower or "makefile" in lower)
    if place := re.match(_PLACE, lower) if may_be_placed else None:
        if place[1].endswith(_BUILD_FILES):
            return OutputLine(text, lower, "error")
        return OutputLine(text, lower, "diagnostic", place[1])
    if said.file or lower.startswith(("error[", "e: file:")) or _is_lint(text):
        return OutputLine(text, lower, "diagnostic", said.file.lower())
    speaker, colon, _ = text.partition(": ")
    speaker = speaker.removesuffix(" ")  # French has a space before a colon
    speaks = bool(colon) and " " not in speaker and (speaker.islower() or speaker == "E")
    marked = said.headed or speaks or any(mark in lower[:60] for mark in _MARKS)
    return OutputLine(text, lower, "error" if marked else "plain")


def _is_lint(text: str) -> bool:
    """Whether it is like `12:5  error  'x' is not defined`."""
    place, _, rest = text.partition(" ")
    return place.count(":") == 1 and place[0].isdigit() and rest.lstrip().startswith("error ")


def _lowered(text: str) -> str:
    if text.isascii():
        return text.lower()
    return "".join(normalize("NFD", letter.lower())[0] for letter in text.translate(PLAIN_QUOTES))


@cache
def _shapes() -> Phrases[str]:
    return Phrases((kind, pattern) for kind, text in SHAPES.items() for pattern in entries(text))
