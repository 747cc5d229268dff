"""Reading YAML and front matter that users wrote, within limits.

Every function raises a ValueError that starts with the line, as in `line 3: the cause`. PyYAML is
imported late, since it is slow to load and a hook needs it only after a file has changed.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

import attrs

_DEPTH_LIMIT, _TOO_DEEP = 20, "not plain YAML: it is nested too deep"
_NEEDS_QUOTES = 'text that starts with a sign must be in quotes; for example, write "*" in quotes'
_FRONT_MATTER_CHARACTERS, _FRONT_MATTER_ENTRIES = 32_000, 1000

_OPENING = r"(?m)\s*^---[ \t]*\n"
_CLOSING = r"(?m)^(?:---|\.\.\.)[ \t]*$\n?"
# Cursor and Claude Code take these to the end of the line, where YAML would refuse `*` or `: `.
_FREE_TEXT = (
    r"(?im)^((?:globs|description|when_to_use|title|name|argument-hint):[ \t]+)([^\s\"'|>].*)"
)
# YAML lets no plain text start with these, but wildcards, mentions and code do.
_BARE_ITEM = r"(?im)^([ \t]*(?:-|keywords:)[ \t]+)([*@`%].*)"
_KEYWORDS_IN_BRACKETS = r"(?i)(?<=keywords:)[ \t]+\[[^\]]*\]"
_BARE_IN_BRACKETS = r"""("[^"]*"|'[^']*')|(?<=[\[,])(\s*)([*@`%][^,\]\n]*)"""


@attrs.frozen
class Node:
    """A value as it was typed, so that `no` and `0755` stay text. One of the last three is set."""

    line: int
    #: Empty for a null.
    text: str | None = None
    items: list[Node] | None = None
    #: A mapping's keys and values in order, with any key that stands twice.
    pairs: list[tuple[Node, Node]] | None = None


def parse_yaml(text: str) -> Any:
    """One document as plain JSON values. A name that stands twice is an error."""
    import yaml

    for document in yaml_nodes(text):
        _refuse_repeats(document)
    try:
        return json.loads(json.dumps(yaml.load(text, _loader()), default=str))
    except yaml.YAMLError as error:
        raise _explained(error, text, 1) from error
    except (TypeError, LookupError, AttributeError) as error:  # as for `!!bool x`
        raise ValueError(f"not plain YAML: {error}") from error


def _loader() -> Any:
    import yaml

    return getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def _refuse_repeats(node: Node) -> None:
    names = set()
    for key, value in node.pairs or ():
        if key.text in names:  # its first value would be lost unseen
            raise ValueError(f"line {key.line}: {key.text} stands twice; make the two one")
        names.add(key.text)
        _refuse_repeats(value)


def yaml_nodes(text: str) -> list[Node]:
    """Each document as it was typed, with line numbers."""
    return _documents(text, 1)


def _documents(text: str, first: int) -> list[Node]:
    """Built from the parser's events, since libyaml would follow deep nesting until it crashed."""
    import yaml

    # Aliases can make a small file stand for gigabytes, so each counts at its anchor's size.
    anchors: dict[str, tuple[Node, int]] = {}
    unfinished: list[tuple[Any, list[Node], int]] = [(None, [], 0)]
    size = 0
    for event in _events(text, first):
        line, began = first + event.start_mark.line, size
        if isinstance(event, yaml.CollectionStartEvent):
            if len(unfinished) > _DEPTH_LIMIT:
                raise ValueError(f"line {line}: {_TOO_DEEP}")
            unfinished.append((event, [], size))
            continue
        if isinstance(event, yaml.CollectionEndEvent):
            event, parts, began = unfinished.pop()
            line, size = first + event.start_mark.line, size + 1
            if isinstance(event, yaml.SequenceStartEvent):
                node = Node(line, items=parts)
            else:
                node = Node(line, pairs=list(zip(parts[::2], parts[1::2], strict=True)))
        elif isinstance(event, yaml.ScalarEvent):
            node, size = Node(line, _scalar(event)), size + len(event.value) + 1
        elif isinstance(event, yaml.AliasEvent):
            if any(start and start.anchor == event.anchor for start, _, _ in unfinished):
                raise ValueError(f"line {line}: Circular alias: *{event.anchor} is inside itself")
            if event.anchor not in anchors:
                raise ValueError(f"line {line}: not valid YAML: {_NEEDS_QUOTES}")
            node, size = anchors[event.anchor][0], size + anchors[event.anchor][1]
        else:
            continue
        if size > 8 * len(text) + 65536:
            raise ValueError(f"line {line}: its aliases expand too far")
        if event.anchor:
            anchors[event.anchor] = node, size - began
        unfinished[-1][1].append(node)
    return unfinished[0][1]


def _events(text: str, first: int) -> Iterator[Any]:
    import yaml

    if "\0" in text:
        raise ValueError("line 1: not UTF-8 text; save it as UTF-8")
    try:
        yield from yaml.parse(text.encode(errors="replace").decode(), _loader())
    except yaml.YAMLError as error:
        raise _explained(error, text, first) from error


def _scalar(event: Any) -> str:
    text: str = event.value
    if event.style:
        return text
    if event.tag and event.tag.startswith("!"):  # to YAML, `!vendor/**` is a tag
        return f"{event.tag} {text}".strip()
    if text[:1] + text[-1:] in ("“”", "‘’"):  # as an editor curls quotes
        return text[1:-1]
    return "" if text in ("~", "null", "Null", "NULL") else text


def _explained(error: Any, text: str, first: int) -> ValueError:
    lines = text.rstrip("\n").split("\n")
    if not getattr(error, "problem_mark", None):
        at = next((n for n, line in enumerate(lines) if not line.expandtabs().isprintable()), 0)
        return ValueError(f"line {first + at}: not valid YAML: it holds a control character")
    # An unclosed quote or bracket is noticed further down than where it was opened.
    opened = re.search("flow|quoted|simple key", error.context or "") and error.context_mark
    at = min((opened or error.problem_mark).line, len(lines) - 1)
    cause = f"{error.context}, {error.problem}" if opened else str(error.problem)
    if re.match(r" *\t", lines[at]):
        cause = "a tab in the indentation; use spaces"
    elif "nesting depth" in cause:  # newer releases of libyaml have a limit of their own
        return ValueError(f"line {first + at}: {_TOO_DEEP}")
    elif "escape" in cause:
        cause = "a backslash in double quotes; put patterns in single quotes"
    elif "alias" in f"{error.context} {cause}" or "cannot start any token" in cause:
        cause = _NEEDS_QUOTES
    return ValueError(f"line {first + at}: not valid YAML: {cause}")


@attrs.frozen
class Page:
    """A Markdown file. Names are in lower case, with dots for nesting, as in `match.keywords`."""

    body: str
    #: What stands under each name. There are several where a name stands several times.
    values: dict[str, list[Node]] = attrs.field(factory=dict)
    #: The line on which each name first stands.
    lines: dict[str, int] = attrs.field(factory=dict)

    def texts(self, name: str) -> list[str]:
        """The text under a name, or those of its list."""
        nodes = (node for value in self.values.get(name, ()) for node in value.items or [value])
        return [text for node in nodes if (text := (node.text or "").strip())]

    def text(self, name: str) -> str:
        return " ".join(self.texts(name))


def front_matter(text: str) -> Page:
    """A Markdown file's front matter, as typed, and its body. It need not have front matter."""
    if "\0" in text:
        raise ValueError("line 1: not UTF-8 text; save it as UTF-8")
    text = text.replace("\xa0", " ")  # as pasted from a web page
    if not (opening := re.compile(_OPENING).match(text, len(text) - len(text.lstrip()))):
        return Page(text.strip())
    first = text.count("\n", 0, opening.end()) + 1
    if not (closing := re.compile(_CLOSING).search(text, opening.end())):
        raise ValueError(f"line {first - 1}: the front matter has no closing `---`")
    page = Page(text[closing.end() :].strip())
    for document in _forgiving(text[opening.end() : closing.start()], first):
        if document.pairs is None:
            raise ValueError(f"line {first}: the front matter must be lines of `name: value`")
        _flatten(document, "", page)
    return page


def _forgiving(source: str, first: int) -> list[Node]:
    """Front matter's documents, with the quotes that other tools let their users leave out."""
    subject = f"line {first}: the front matter"
    if len(source) > _FRONT_MATTER_CHARACTERS:
        raise ValueError(f"{subject} is over {_FRONT_MATTER_CHARACTERS:,} characters")
    if len(re.findall(r"[\[{]|[-?:]\s", source)) > _FRONT_MATTER_ENTRIES:
        raise ValueError(f"{subject} has over {_FRONT_MATTER_ENTRIES:,} entries")
    try:
        return _documents(source, first)
    except ValueError:
        mended = re.sub(_BARE_ITEM, _quoted, re.sub(_FREE_TEXT, _quoted, source))
        return _documents(re.sub(_KEYWORDS_IN_BRACKETS, _quoted_in_brackets, mended), first)


def _quoted(line: re.Match[str]) -> str:
    return line[1] + json.dumps(line[2].strip(), ensure_ascii=False)


def _quoted_in_brackets(listed: re.Match[str]) -> str:
    def quoted(item: re.Match[str]) -> str:
        return item[1] or item[2] + json.dumps(item[3], ensure_ascii=False)

    return re.sub(_BARE_IN_BRACKETS, quoted, listed[0])


def _flatten(mapping: Node, prefix: str, page: Page) -> None:
    for key, value in mapping.pairs or ():
        if key.text is not None:
            name = prefix + re.sub(r"[\s-]+", "_", key.text.strip().lower())
            page.lines.setdefault(name, key.line)
            page.values.setdefault(name, []).append(value)
            for node in value.items or [value]:
                _flatten(node, f"{name}.", page)
