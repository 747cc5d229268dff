"""Making untrusted text safe to keep and to show."""

import re

QUOTE_LIMIT = 160
DOCUMENT_START = "<!-- failmem -->"
DOCUMENT_END = "<!-- /failmem -->"
HEADING_MARK = "⚠️ "
BULLET = "  • "

_ESCAPE = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~])?"
_BIDI = [*range(0x202A, 0x202F), *range(0x2066, 0x206A)]
#: Unicode's tags spell out text that a model reads and a person does not see.
_TAGS = range(0xE0000, 0xE0080)
_UNPRINTABLE = dict.fromkeys([*range(9), 11, 12, *range(14, 32), *range(127, 160), *_BIDI, *_TAGS])
_INJECTED = [
    (DOCUMENT_START, DOCUMENT_END),
    ("<hook_context>", "</hook_context>"),
    ("<system-reminder>", "</system-reminder>"),
]


def printable(text: str) -> str:
    """`text` without terminal escapes, control characters or hidden text, with plain newlines."""
    if text.replace("\n", "").isprintable():
        return text
    if "\x1b" in text:
        text = re.sub(_ESCAPE, "", text)
    text = text.replace("\r\n", "\n").replace("\r", "\n").translate(_UNPRINTABLE)
    return text.encode(errors="replace").decode()


def one_line(text: str, limit: int | None = None) -> str:
    line = " ".join(printable(text).split())
    return line if limit is None or len(line) <= limit else line[: limit - 1] + "…"


def defuse(text: str) -> str:
    """Break what could be read as a tag or comment, as runtimes wrap our text in tags."""
    if "<" not in text:
        return text
    return re.sub(r"<(?=/[A-Za-z]|[!|]|[A-Za-z][\w:-]*(?:>| +[\w-]+=))", "‹", text)


def quote(output: str, limit: int = QUOTE_LIMIT) -> str:
    """Tool output as a hint may show it: one line in double quotes that it cannot close."""
    line = defuse(one_line(output, limit)).replace('"', "'")
    if "‹" in line:  # so that a placeholder such as <name> keeps a matching pair
        line = re.sub(r"(‹\w[\w-]*)>", r"\1›", line)
    return f'"{line}"'


def code(command: str, limit: int = QUOTE_LIMIT) -> str:
    """A command as one line of Markdown code that it cannot close."""
    line = defuse(one_line(command, limit))
    if "`" not in line:
        return f"`{line}`"
    fence = "`" * (max(map(len, re.findall("`+", line))) + 1)
    return f"{fence} {line} {fence}"


def cut_middle(text: str, limit: int) -> str:
    """At most about `limit` characters, from both ends, where the cause of a failure stands."""
    if len(text) <= limit:
        return text
    return f"{text[: limit // 3]}\n[...]\n{text[-(limit - limit // 3) :]}"


def without_injected(text: str) -> str:
    """`text` less what failmem or a runtime put in, which must not be learned or matched."""
    for start, end in _INJECTED:
        if start in text:
            head, *blocks = text.split(start)
            text = head + "".join(block.split(end, 1)[-1] for block in blocks)
    if HEADING_MARK in text:
        text = re.sub(rf"{HEADING_MARK}[^\n⚠]*(?:\r?\n{BULLET}[^\n]*)+\n?", "", text)
    return text


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())
