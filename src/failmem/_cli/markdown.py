"""Gotchas as Markdown that a team can commit: a lesson, or a block of an instruction file."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import yaml

from failmem._cli.instructions import BLOCK_END, BLOCK_START
from failmem._cli.items import detail, fix_of, safe, statement
from failmem._text.untrusted import QUOTE_LIMIT, defuse, one_line

if TYPE_CHECKING:
    from failmem._model.hints import Item

_INTRODUCTION = [
    "## Known gotchas",
    "",
    "<!-- `failmem export --agents-md` rewrites this block. Make your own changes outside it. -->",
    "",
]
#: In a committed lesson, an error shorter than this would match unrelated output.
_ERROR_MINIMUM = 12


def sentence(gotcha: Item) -> str:
    """What the agent is told, as one line that opens no tag and closes no block."""
    return defuse(_shareable(statement(gotcha)))


def _shareable(text: str) -> str:
    """One redacted line that does not name the user's home folder."""
    home = re.escape(str(Path.home()))
    return re.sub(rf"(?<![\w/]){home}(?=/)", "~", one_line(safe(text)))


def lesson_name(gotcha: Item) -> str:
    words = re.findall("[a-z0-9]+", safe(f"{_trigger(gotcha)} {detail(gotcha, 'family')}").lower())
    return f"{'-'.join(words)[:60].strip('-')}-{gotcha.hint.id[:7]}.md"


def lesson(gotcha: Item) -> str:
    """A lesson that fires on the gotcha's error, and on its command if there is a better one."""
    title = defuse(one_line(_shareable(gotcha.hint.title), 120))
    error = _shareable(detail(gotcha, "key_line") or "")[:QUOTE_LIMIT]
    trigger = _trigger(gotcha)
    patterns = []
    if len(error) >= _ERROR_MINIMUM:
        patterns.append(re.sub(r"\d+", r"\\d+", _literal(error)))
    if trigger and (fix_of(gotcha) or not patterns):
        patterns.append(rf"(?m)(?:^|[;&|(]\s*){_literal(trigger)}(?![\w./-])")
    fields = {"description": title, "match": {"patterns": patterns}, "status": "active"}
    front = yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=1000)
    return f"---\n{front}---\n# {title}\n\n## Rule\n\n{sentence(gotcha)}\n"


def _trigger(gotcha: Item) -> str:
    return _shareable(detail(gotcha, "blamed") or detail(gotcha, "command") or "")


def _literal(text: str) -> str:
    return r"\s+".join(map(re.escape, text.split())).replace(r"\~/", r"\S*/")


def block(gotchas: Iterable[Item]) -> list[str]:
    """The lines between the marks. They hold no count or date, so they change only with a fact."""
    bullets = sorted({f"- {sentence(gotcha)}" for gotcha in gotchas})
    return [*_INTRODUCTION, *bullets] if bullets else []


def has_block(document: str) -> bool:
    return bool(_marks(document.splitlines())[0])


def with_block(document: str, inside: list[str]) -> str:
    """`document` with `inside` between its marks, which are added at the end if it has none.

    Raises ValueError if the marks do not make one pair.
    """
    lines = document.splitlines(keepends=True)
    ending = re.search(r"\r\n?|\n", document)
    newline = ending[0] if ending else "\n"
    body = "".join(line + newline for line in inside)
    marks, open_fence = _marks(lines)
    if [mark for _, mark in marks] == [BLOCK_START, BLOCK_END]:
        return "".join([*lines[: marks[0][0] + 1], body, *lines[marks[1][0] :]])
    if marks:
        places = ", ".join(str(index + 1) for index, _ in marks[:6])
        wanted = f"one {BLOCK_START} and then one {BLOCK_END}"
        raise ValueError(f"failmem's marks, at line {places}, are not {wanted}")
    if not inside:
        return document
    if open_fence is not None:
        raise ValueError(f"the code block that opens at line {open_fence + 1} is never closed")
    gap = ""
    if document.strip("\ufeff"):
        gap = newline * (not lines[-1].endswith(("\r", "\n"))) + newline * bool(lines[-1].strip())
    return f"{document}{gap}{BLOCK_START}{newline}{body}{BLOCK_END}{newline}"


def _marks(lines: list[str]) -> tuple[list[tuple[int, str]], int | None]:
    """The marks outside code blocks, and the index of a code block that is left open."""
    marks, fence, opened = [], "", None
    for index, line in enumerate(lines):
        text = line.strip().lstrip("\ufeff")
        if opened is not None:
            if text.startswith(fence) and not text.strip(fence[0]):
                opened = None
        elif found := re.fullmatch(r"(?:[-*+] +|\d+[.)] +)?(?:(`{3,})[^`]*|(~{3,}).*)", text):
            fence, opened = found[1] or found[2], index
        elif found := re.fullmatch(r"<!--\s*failmem:\s*(start|end)\s*-->", text.lower()):
            marks.append((index, BLOCK_START if found[1] == "start" else BLOCK_END))
    return marks, opened
