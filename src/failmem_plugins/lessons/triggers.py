"""Keywords, patterns, tools and globs: how they are looked up, and whether they match.

Each is filed under a few characters of a text that every match must contain. An event looks up the
runs of characters that it has, so it never meets the thousands of triggers that cannot match.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from failmem._text import patterns
from failmem._text.ranking import UNSPACED

if TYPE_CHECKING:
    from failmem_plugins.lessons.model import Trigger

_ANCHOR = 4
#: By how rare it is in commands and prose. Any other character is rarer still.
_RARITY = {letter: rank - 24 for rank, letter in enumerate(" etaoinsrlcdpmu/.-hgfb_")}
_TOOLS = {
    **dict.fromkeys(["bash", "run_shell_command", "exec_command"], "shell"),
    **dict.fromkeys(["write", "multiedit", "patch", "save", "append", "morph"], "edit"),
    **dict.fromkeys(["apply_patch", "replace", "write_file"], "edit"),
    "read_file": "read",
}


def folded(text: str) -> str:
    """Without letter case or layout. In Chinese and Japanese, each character is a word."""
    if not text.isascii():
        from unicodedata import normalize

        text = re.sub(UNSPACED, r" \g<0> ", normalize("NFC", text).replace("’", "'"))
    return " ".join(text.casefold().split())


def tool_name(name: str) -> str:
    """One name for what each runtime calls by its own."""
    return _TOOLS.get(name.lower(), name.lower())


def anchors(text: str) -> list[str]:
    """All under which a trigger that matches the `folded` text can be filed."""
    return ["", *{text[at : at + _ANCHOR] for at in range(len(text) - _ANCHOR + 1)}]


def filed(trigger: Trigger) -> Iterator[tuple[str, str, str]]:
    """What it senses, its anchor, and its literal; once for each way in which it can match."""
    kind, value, _ = trigger
    if kind in ("tool", "always"):
        yield "tool", tool_name(value), ""
        return
    if kind == "pattern":
        literals = patterns.required_literals(value)
    elif kind == "glob":
        globs = _choices(value)
        literals = [max(re.split(r"\[.*\]|[*?/]", glob), key=len) for glob in globs]
    else:
        literals = [max(value.split("*"), key=len)]
    for literal in map(folded, literals):
        yield "file" if kind == "glob" else "text", _rarest(literal), literal


def _rarest(literal: str) -> str:
    ranks = [_RARITY.get(letter, 0) for letter in literal]
    sums = [sum(ranks[at : at + _ANCHOR]) for at in range(len(literal) - _ANCHOR + 1)]
    return literal[sums.index(max(sums)) :][:_ANCHOR] if sums else ""


def fires(
    kind: str, value: str, texts: Sequence[str], plain: str, searcher: patterns.Searcher
) -> bool:
    """For a keyword, skill or pattern. `plain` is the texts, `folded`. Raises PatternError."""
    if kind == "pattern":
        return any(searcher.search(value, text, ignore_case=True, lines=True) for text in texts)
    return has_keyword(value, plain, searcher)


def has_keyword(keyword: str, text: str, searcher: patterns.Searcher) -> bool:
    """Whether the `folded` text has it as whole words, with `*` for any letters of one word."""
    keyword = folded(keyword)
    # `error:` may run on into a word, but `git add .` is not `git add .gitignore`.
    closed = _is_word(keyword[-1]) or keyword[-2:-1] == " "
    # An option's hyphens are part of it: `--force` is not `--force-with-lease`.
    before = "-" if keyword[0] == "-" else ""
    after = "-" if keyword.rpartition(" ")[2][0] == "-" else ""
    opened = keyword[0] in "*-" or _is_word(keyword[0])
    if "*" in keyword:
        if not all(part in text for part in keyword.split("*")):
            return False
        inner = r"\w*".join(map(re.escape, re.split(r"\*+", keyword)))
        start = rf"(?<![\w{before}])" if opened else ""
        end = rf"(?![\w{after}])" if closed else ""
        pattern = start + inner + end
        if keyword.count("*") == 1:  # too simple to be slow, so it can do without `regex`
            return re.search(pattern, text) is not None
        return searcher.search(pattern, text) is not None
    at = -1
    while (at := text.find(keyword, at + 1)) >= 0:
        joined = opened and _is_word(text[at - 1 : at] if at else "", before)
        past = at + len(keyword)
        if not joined and not (closed and _is_word(text[past : past + 1], after)):
            return True
    return False


def _is_word(character: str, also: str = "") -> bool:
    return character.isalnum() or character in ("_", also or "_")


def _choices(glob: str) -> list[str]:
    return [re.sub(r"^\./", "/", choice) for choice in patterns.expand_braces(glob)]


def covers(glob: str, path: str) -> bool:
    """As in `.gitignore`: without a `/` it matches at any depth, and a folder covers its files."""
    for choice in _choices(glob):
        rooted = "/" in choice.rstrip("/")
        choice = choice.strip("/")
        if patterns.glob_matches(f"{choice}/**" if rooted else f"**/{choice}/**", path):
            return True
    return False
