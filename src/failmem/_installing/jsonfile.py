"""Edits JSON as text, so that removing what was added gives back the same bytes.

Comments, a BOM and line endings stay as they are.
"""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import Any

import attrs

from failmem._installing.hooklines import is_ours
from failmem._model.runtime import Entry

Keys = Sequence[str | int]
#: The text of each container that was there and empty when it was filled, by its keys as JSON.
Empties = dict[str, str]

_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*+")|//[^\r\n]*|/\*.*?\*/|\A\ufeff', re.DOTALL)
_BETWEEN = re.compile(r"[\s,:]*")
_decode = json.JSONDecoder().raw_decode


@attrs.frozen
class _Node:
    key: str | int
    start: int  # of the key, in an object
    value: int
    end: int


def _bare(text: str) -> str:
    """The same text at the same offsets, with spaces for comments."""
    return _STRING_OR_COMMENT.sub(lambda found: found[1] or re.sub(r".", " ", found[0]), text)


def parse(text: str) -> Any:
    bare = _bare(text)
    return json.loads(bare) if bare.strip() else {}


def _skip(bare: str, at: int) -> int:
    between = _BETWEEN.match(bare, at)
    return between.end() if between else at


def _children(bare: str, parent: _Node) -> list[_Node]:
    children: list[_Node] = []
    at = _skip(bare, parent.value + 1)
    while at < parent.end - 1:
        key, after = _decode(bare, at) if bare[parent.value] == "{" else (len(children), at)
        value = _skip(bare, after)
        children.append(_Node(key, at, value, _decode(bare, value)[1]))
        at = _skip(bare, children[-1].end)
    return children


def _walk(bare: str, keys: Keys) -> list[_Node]:
    """The root, and the node of each key as far as they exist."""
    start = _skip(bare, 0)
    nodes = [_Node("", start, start, len(bare.rstrip()))]
    for key in keys:
        named = [child for child in _children(bare, nodes[-1]) if child.key == key]
        if not named:
            break
        nodes.append(named[-1])
    return nodes


def add(text: str, entry: Entry, empties: Empties) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    if fresh := not _bare(text).strip():
        text += f"{newline if text else ''}{{}}{newline}"
    bare = _bare(text)
    nodes = _walk(bare, entry.keys)
    parent, depth = nodes[-1], len(nodes) - 1
    value: object = [entry.value] if entry.listed and depth < len(entry.keys) else entry.value
    for key in reversed(entry.keys[depth + 1 :]):
        value = {key: value}
    indented = re.search(r"\n([ \t]+)\S", bare)
    step = indented[1] if indented else "  "
    member = json.dumps(value, indent=step, ensure_ascii=False)
    if depth < len(entry.keys):
        member = f"{json.dumps(entry.keys[depth], ensure_ascii=False)}: {member}"
    member = f"\n{member}".replace("\n", newline + step * len(nodes))

    at = len(text[: parent.end - 1].rstrip())  # behind any comment
    if siblings := _children(bare, parent):
        last = siblings[-1].end
        return f"{text[:last]},{text[last:at]}{member}{text[at:]}"
    if at > parent.value + 1:
        return text[:at] + member + text[at:]
    if not fresh:
        empties[json.dumps(entry.keys[:depth])] = text[parent.value : parent.end]
    return text[:at] + member + newline + step * depth + text[parent.end - 1 :]


def remove(text: str, entry: Entry, empties: Empties) -> str:
    """Take out what failmem has at the keys of `entry`, and the containers made for it."""
    while keys := _first_of_ours(parse(text), entry):
        text = _cut(text, keys, empties)
    return text


def _first_of_ours(data: Any, entry: Entry) -> Keys | None:
    for key in entry.keys:
        if key not in data:
            return None
        data = data[key]
    if not entry.listed:
        return entry.keys
    for index, item in enumerate(data):
        if is_ours(item):
            # The user may have put a handler of their own into our group.
            for name, inner in item.items() if isinstance(item, dict) else ():
                ours = [is_ours(part) for part in inner] if isinstance(inner, list) else []
                if any(ours) and not all(ours):
                    return (*entry.keys, index, name, ours.index(True))
            return (*entry.keys, index)
    return None


def _cut(text: str, keys: Keys, empties: Empties) -> str:
    bare = _bare(text)
    *_, parent, node = _walk(bare, keys)
    siblings = _children(bare, parent)
    start = len(text[: node.start].rstrip())
    if node != siblings[-1]:
        comma = bare.index(",", node.end)
        return text[:start] + text[node.end : comma].strip(" ") + text[comma + 1 :]
    # Where a line comment stands before the node, its newline must not go with it.
    if text[start - 1] != bare[start - 1] and "\n" not in text[node.end : parent.end]:
        start = node.start if "//" in text[text.rfind("\n", 0, start) + 1 : start] else start
    if len(siblings) > 1:
        comma = bare.rindex(",", 0, node.start)
        return text[:comma] + text[comma + 1 : start] + text[node.end :]
    if start > parent.value + 1 or text[node.end : parent.end - 1].strip():
        return text[:start] + text[node.end :]  # it still holds a comment
    if (empty := empties.pop(json.dumps(keys[:-1]), None)) is not None:
        return text[: parent.value] + empty + text[parent.end :]
    if len(keys) > 1:
        return _cut(text, keys[:-1], empties)
    return re.sub(r"\r?\n\Z", "", text[: parent.value]) + text[parent.end :].lstrip()
