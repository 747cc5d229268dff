"""What a lesson's Markdown says: its title, its rule, and what it is about."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import takewhile

from failmem.kit import one_line

#: The parts of a lesson that are ranked, each with its weight and perhaps its usual length.
Topic = list[tuple[str, float] | tuple[str, float, int]]

_RULE_LIMIT, _LINE_LIMIT = 600, 2000

_SHELL, _SOURCE = -1, -2
_AT_A_TERMINAL = {"", "bash", "console", "sh", "shell", "text", "txt", "zsh"}
_FENCE = re.compile(r" {0,3}(`{3,}+(?!.*`)|~{3,})")
_HEADING = re.compile(r"(#{1,6})[ \t]+\S")
_WHEN = re.compile(r"rule|context|detect|when|symptom|trigger|problem|signal|purpose", re.I)
_ASIDE = re.compile(r"related|origin|reference|see also|source|changelog|history", re.I)


def _lines(body: str) -> Iterator[tuple[str, int]]:
    """Each line, with its level: a heading's, `_SHELL` or `_SOURCE` between fences, or else 0."""
    fence, fenced = "", 0
    for line in body.split("\n"):
        level = 0
        if mark := _FENCE.match(line):
            if not fence:
                fenced = _SHELL if line[mark.end() :].strip().lower() in _AT_A_TERMINAL else _SOURCE
            fence = mark[1] if not fence else "" if mark[1].startswith(fence) else fence
        elif fence:
            level = fenced
        elif heading := _HEADING.match(line):
            level = len(heading[1])
        yield line, level


def titled(body: str) -> tuple[str, str]:
    """The first `# ` heading, and the body, less that heading if it opens with it."""
    for number, (line, level) in enumerate(_lines(body)):
        if level == 1:
            return line[1:].strip(), body if number else body[len(line) :].strip()
    return "", body


def _sections(body: str) -> list[tuple[str, str]]:
    """Each `##` heading and its text. The first has no heading."""
    found: list[tuple[str, list[str]]] = [("", [])]
    for line, level in _lines(body):
        if level == 2:
            found.append((line[2:].strip(), []))
        else:
            found[-1][1].append(line)
    return [(heading, "\n".join(lines).strip()) for heading, lines in found]


def rule(body: str, summary: str) -> tuple[str, str]:
    """A lesson in short: its Rule, its summary or how it opens. Then that as one line."""
    parts = _sections(body)
    stated = [text for heading, text in parts if heading.lower().rstrip(":") in ("rule", "rules")]
    opening = [text.partition("\n\n")[0] for _, text in parts]
    text = next(filter(None, [*stated, summary.strip(), *opening]), "")
    prose = takewhile(lambda line: not _FENCE.match(line), text.split("\n"))
    paragraphs = "\n".join(line for line in prose if not _HEADING.match(line)).strip().split("\n\n")
    # One that ends in a colon says nothing without the list that follows it.
    line = " ".join(paragraphs[: 2 if paragraphs[0].rstrip("*").endswith(":") else 1])
    if len(text) > _RULE_LIMIT:
        text = text[:_RULE_LIMIT].rsplit(maxsplit=1)[0] + " …"
    return text + "\n```" if text.count("```") % 2 else text, one_line(line, _LINE_LIMIT)


def topic(title: str, summary: str, names: str, body: str) -> Topic:
    """What says when it applies counts most. Commands weigh 1, so that their phrases count."""
    parts = [part for part in _sections(body) if not _ASIDE.match(part[0])]
    when = "\n".join(text for heading, text in parts if _WHEN.match(heading))
    rest = list(_lines("\n".join(text for heading, text in parts if not _WHEN.match(heading))))
    return [
        (title, 4),
        (summary, 3, 20),
        (names, 3, 20),
        (when, 4, 60),
        ("\n".join(line for line, level in rest if level == _SHELL), 1, 100),
        ("\n".join(line for line, level in rest if level >= 0), 0.9, 100),
        ("\n".join(line for line, level in rest if level == _SOURCE), 0.25, 100),
    ]
