"""Calls of tools that are not a shell, kept as names and shapes and never as values.

A run of such a tool has the tool's name as `Run.tool`, and its call shape as `Run.command`.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from urllib.parse import quote, quote_plus

import attrs

from failmem._text.untrusted import cut_middle

MAX_ARGUMENTS = 40
MAX_VALUES = 5000
MAX_ERROR = 16_000
_MAX_NAME = 100
_MAX_DEPTH = 8
_PROBE = 12  # so many characters of a value's start or end show that an error quotes it cut short
_SEQUENCES = (list, tuple, set, frozenset)


@attrs.frozen
class CallShape:
    """A tool's name, and the shape of each argument by its name."""

    name: str
    arguments: Mapping[str, str]

    def __str__(self) -> str:
        listed = ", ".join(f"{name}: {shape}" for name, shape in sorted(self.arguments.items()))
        return f"{self.name}({listed})"


def call_shape(name: str, arguments: Mapping[str, object]) -> str:
    """A call without its values, such as `search(limit: int, query: str, tags: list[str])`.

    A mapping is just `dict`, since its keys can be data.
    """
    names = sorted(arguments, key=str)[:MAX_ARGUMENTS]
    return str(CallShape(_name(name), {_name(key): _shape(arguments[key]) for key in names}))


def parse_shape(command: str) -> CallShape | None:
    """The inverse of `call_shape`, or None for any other text."""
    name, bracket, rest = command.partition("(")
    if not (bracket and rest.endswith(")") and name == _name(name)):
        return None
    pairs = [part.partition(": ") for part in rest[:-1].split(", ")] if rest != ")" else []
    if not all(key == _name(key) and shape and " " not in shape for key, _, shape in pairs):
        return None
    return CallShape(name, {key: shape for key, _, shape in pairs})


def without_values(error: str, arguments: Mapping[str, object]) -> str:
    """`error` with `<name>` wherever it quotes the value of the argument `name`.

    A value is found in any letter case, escaped, URL-encoded, line by line, or cut short. The text
    is cut to MAX_ERROR characters, and withheld if there are over MAX_VALUES values to look for.
    """
    values = ((name, text) for name, value in arguments.items() for text in _texts(value))
    wanted = list(islice(values, MAX_VALUES + 1))
    if len(wanted) > MAX_VALUES:
        return "Error: its text is withheld, as the call has too many values to take out of it"
    error = cut_middle(error, MAX_ERROR)
    if "input_value=" in error:  # pydantic's excerpts start and end anywhere
        error = re.sub(r"input_value=.{0,200}?, input_type=", "input_type=", error)
    folded = _fold(error)
    forms = {_fold(form): name for name, text in wanted for form in _spellings(text)}
    spans = [(*span, name) for form, name in forms.items() for span in _spans(folded, form)]
    parts, done = [], 0
    for start, end, name in sorted(spans, key=lambda span: (span[0], -span[1])):
        start += error[start] == " "
        if start >= done:
            parts += [error[done:start], f"<{_name(name)}>"]
        done = max(done, end)
    return "".join(parts) + error[done:]


def _name(name: object) -> str:
    text = str(name)[:_MAX_NAME]
    return text if text.isidentifier() else re.sub(r"[^\w.$/-]", "_", text) or "_"


def _shape(value: object, nested: bool = False) -> str:
    if value is None:
        return "null"
    if isinstance(value, str):
        # How a date is spelt is the one common mistake that a type does not show.
        dated = value[4:5] == "-" and re.fullmatch(r"\d{4}-\d\d-\d\d(T\d\d:[\d:.+Z-]+)?", value)
        return "str" if not dated else "iso-datetime" if dated[1] else "iso-date"
    if isinstance(value, Mapping):
        return "dict"
    if isinstance(value, _SEQUENCES):
        shapes = () if nested else {_shape(item, nested=True) for item in islice(value, 100)}
        return f"list[{'|'.join(sorted(shapes))}]" if shapes else "list"
    return _name(type(value).__name__)


def _texts(value: object, depth: int = 0) -> Iterator[str]:
    """All that an error might quote of a value."""
    if value is None or isinstance(value, bool):
        return
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    if isinstance(value, str):
        yield value
        if "\n" in value:
            lines = (line.strip() for line in value[:MAX_ERROR].splitlines())
            yield from (line for line in lines if len(line) > 3)
    elif depth < _MAX_DEPTH and isinstance(value, (Mapping, *_SEQUENCES)):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _texts(item, depth + 1)
    else:
        yield str(value)
        if depth == 0:  # a dataclass or a model holds values of its own
            yield from _texts(getattr(value, "__dict__", None), _MAX_DEPTH - 2)


def _spellings(text: str) -> set[str]:
    text = cut_middle(text, MAX_ERROR).strip().encode(errors="replace").decode()
    escaped = (repr(text), json.dumps(text), json.dumps(text, ensure_ascii=False))
    encoded = (quote(text), quote(text, safe=""), quote_plus(text))
    return {text, *(form[1:-1] for form in escaped), *encoded} - {""}


def _fold(text: str) -> str:
    return text.replace("İ", "i").lower()  # the one letter whose lower case is longer


def _spans(text: str, value: str) -> Iterator[tuple[int, int]]:
    if len(value) > _PROBE:
        yield from _runs(text, value)
        if value[-_PROBE:] in text:
            size = len(text)
            yield from ((size - end, size - start) for start, end in _runs(text[::-1], value[::-1]))
        return
    for start, end in _runs(text, value):
        # A short value inside a longer word is chance: the 4 of 404, the "in" of "invalid".
        inside = text[start - 1 : start].isalnum() and value[0].isalnum()
        if not (inside or (text[end : end + 1].isalnum() and value[-1].isalnum())):
            yield start, end


def _runs(text: str, value: str) -> Iterator[tuple[int, int]]:
    """Where `text` holds the start of `value`, and how far the two agree."""
    end = 0
    while (start := text.find(value[:_PROBE], end)) >= 0:
        end = start
        while end < len(text) and text[end] == value[end - start : end - start + 1]:
            end += 1
        yield start, end
