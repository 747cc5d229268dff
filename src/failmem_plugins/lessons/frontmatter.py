"""Front matter as texts with their line numbers. Nothing is typed: `404` and `no` stay words."""

from __future__ import annotations

import json
import re
from typing import NamedTuple

import yaml

MAX_CHARACTERS = 32_000
MAX_ENTRIES = 1000

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_OPENING = re.compile(r"\s*^---[ \t]*\n", re.MULTILINE)
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*$\n?", re.MULTILINE)
# Cursor and Claude Code take these to the end of the line, where YAML would refuse `*` or `: `.
_FREE_TEXT = re.compile(
    r"^((?:globs|description|when_to_use|title|name|argument-hint):[ \t]+)([^\s\"'|>].*)",
    re.MULTILINE | re.IGNORECASE,
)
# YAML lets no plain text start with these, but wildcards, mentions and code do.
_BARE_ITEM = re.compile(r"^([ \t]*(?:-|keywords:)[ \t]+)([*@`%].*)", re.MULTILINE | re.IGNORECASE)
_KEYWORDS_IN_BRACKETS = re.compile(r"(?<=keywords:)[ \t]+\[[^\]]*\]", re.IGNORECASE)
_BARE_IN_BRACKETS = re.compile(r"""("[^"]*"|'[^']*')|(?<=[\[,])(\s*)([*@`%][^,\]\n]*)""")


class Unreadable(ValueError):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(cause)
        self.line = line


class Value(NamedTuple):
    text: str
    line: int
    #: It stands alone, and not in a list.
    alone: bool = False


class Document(NamedTuple):
    #: By dotted, lowercase name, such as `match.keywords`.
    values: dict[str, list[Value]]
    #: The line of each name.
    lines: dict[str, int]
    #: The names under which something stood that is neither text nor a list of texts.
    nested: set[str]
    body: str


def parse(text: str) -> Document:
    """Raises Unreadable. A file without front matter has no values."""
    if "\0" in text:
        raise Unreadable(1, "not UTF-8 text; save it as UTF-8")
    text = text.replace("\xa0", " ")  # as pasted from a web page
    start = len(text) - len(text.lstrip())
    if not (opening := _OPENING.match(text, start)):
        return Document({}, {}, set(), text.strip())
    first = text.count("\n", 0, opening.end()) + 1
    if not (closing := _CLOSING.search(text, opening.end())):
        raise Unreadable(first - 1, "the front matter has no closing `---`")
    document = Document({}, {}, set(), text[closing.end() :].strip())
    node = _compose(text[opening.end() : closing.start()], first)
    if isinstance(node, yaml.MappingNode):
        _flatten(node, "", first, document, set())
    elif node is not None:
        raise Unreadable(first, "the front matter must be lines of `name: value`")
    return document


def _compose(source: str, first: int) -> yaml.Node | None:
    if len(source) > MAX_CHARACTERS:
        raise Unreadable(first, f"the front matter is over {MAX_CHARACTERS:,} characters")
    # This bounds the depth too, which libyaml would follow until the process crashed.
    if len(re.findall(r"[\[{]|[-?:]\s", source)) > MAX_ENTRIES:
        raise Unreadable(first, f"the front matter has over {MAX_ENTRIES:,} entries")
    node: yaml.Node | None
    try:
        node = yaml.compose(source, _LOADER)
    except yaml.YAMLError:
        mended = _BARE_ITEM.sub(_quoted, _FREE_TEXT.sub(_quoted, source))
        mended = _KEYWORDS_IN_BRACKETS.sub(_quoted_in_brackets, mended)
        try:
            node = yaml.compose(mended, _LOADER)
        except yaml.YAMLError as error:
            raise _explained(error, mended, first) from error
    return node


def _quoted(line: re.Match[str]) -> str:
    return line[1] + json.dumps(line[2].strip(), ensure_ascii=False)


def _quoted_in_brackets(listed: re.Match[str]) -> str:
    return _BARE_IN_BRACKETS.sub(
        lambda item: item[1] or item[2] + json.dumps(item[3], ensure_ascii=False), listed[0]
    )


def _explained(error: yaml.YAMLError, source: str, first: int) -> Unreadable:
    lines = source.rstrip("\n").split("\n")
    if not isinstance(error, yaml.MarkedYAMLError) or not error.problem_mark:
        at = next((n for n, line in enumerate(lines) if not line.expandtabs().isprintable()), 0)
        return Unreadable(first + at, "not valid YAML: it holds a control character")
    # An unclosed quote or bracket is noticed further down than where it was opened.
    opened = re.search("flow|quoted|simple key", error.context or "") and error.context_mark
    at = min((opened or error.problem_mark).line, len(lines) - 1)
    cause = f"{error.context}, {error.problem}" if opened else str(error.problem)
    if re.match(r" *\t", lines[at]):
        cause = "a tab in the indentation; use spaces"
    elif "escape" in cause:
        cause = "a backslash in double quotes; put patterns in single quotes"
    elif "alias" in f"{error.context} {cause}" or "cannot start any token" in cause:
        cause = "text that starts with a sign, such as `*`, must be in quotes"
    return Unreadable(first + at, f"not valid YAML: {cause}")


def _flatten(
    mapping: yaml.MappingNode, prefix: str, first: int, into: Document, seen: set[int]
) -> None:
    seen.add(id(mapping))  # an alias can make a loop
    for key, node in mapping.value:
        if not isinstance(key, yaml.ScalarNode):
            continue
        name = prefix + re.sub(r"[\s-]+", "_", key.value.strip().lower())
        into.lines.setdefault(name, first + key.start_mark.line)
        values = into.values.setdefault(name, [])
        for item in node.value if isinstance(node, yaml.SequenceNode) else [node]:
            if not isinstance(item, yaml.ScalarNode):
                into.nested.add(name)
                if isinstance(item, yaml.MappingNode) and id(item) not in seen:
                    if name.count(".") >= 20:
                        raise Unreadable(into.lines[name], "the front matter is nested too deep")
                    _flatten(item, name + ".", first, into, seen)
            elif text := _text_of(item):
                values.append(Value(text, first + item.start_mark.line, item is node))


def _text_of(node: yaml.ScalarNode) -> str:
    text: str = node.value.strip()
    if node.tag.startswith("!"):  # to YAML, `!vendor/**` is a tag
        return f"{node.tag} {text}".strip()
    if not node.style and text[:1] + text[-1:] in ("“”", "‘’"):  # as an editor curls them
        return text[1:-1].strip()
    return "" if node.tag.endswith(":null") else text
