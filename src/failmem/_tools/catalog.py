"""Checking what a tool says, and filing it by program."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any

import attrs

from failmem._model.tools import Tool
from failmem._text.patterns import PatternError, Searcher, required_literals
from failmem._tools.notation import pattern

_ERROR_KEYS = ("pattern", "family", "example", "kind", "flag", "nature", "advice")


#: By program and then by field, rows of a step's pattern, its tool's name and its value.
Steps = dict[str, dict[str, list[list[Any]]]]
#: Each error, after the texts of which any line that matches it holds one.
Errors = list[tuple[list[str], dict[str, str]]]
#: Some tools, in a form that JSON can hold.
Index = tuple[Steps, Errors]


def index_of(tools: Iterable[Tool], *, built_in: bool = False) -> Index:
    steps: Steps = {}
    errors: Errors = []
    for tool in tools:
        for field, text, value in _entries(tool):
            for program in pattern(text).programs:
                steps.setdefault(program, {}).setdefault(field, []).append([text, tool.name, value])
        for error in tool.errors:
            kept = {key: text for key, text in error.items() if key != "example"}
            kept |= {"built_in": "yes"} if built_in else {}
            literals = [text.lower() for text in required_literals(error["pattern"])]
            errors.append((literals, {**kept, "tool": tool.name}))
    return steps, errors


def _entries(tool: Tool) -> Iterator[tuple[str, str, Any]]:
    """Each step that a tool lists, after its field and before what the field says of it."""
    for text, meanings in tool.exits.items():
        yield "exits", text, {str(status): family for status, family in meanings.items()}
    yield from (("guarded", text, passed) for text, passed in tool.guarded.items())
    for kind, texts in tool.remedies.items():
        yield from (("remedies", text, kind) for text in texts)
    for number, group in enumerate(tool.equivalents):
        yield from (("equivalents", text, number) for text in group)
    for field in attrs.fields_dict(Tool).keys() - {"name", *_SHAPES}:
        yield from ((field, text, None) for text in getattr(tool, field))


def tool_from(name: str, document: object) -> Tool:
    """The tool in a file's YAML. Raises ValueError if it is unsound."""
    if not isinstance(document, dict | None):
        raise ValueError("it must be a mapping, with keys such as `errors` and `looks`")
    fields = {
        str(key).lower(): value for key, value in (document or {}).items() if value is not None
    }
    if unknown := sorted(fields.keys() - attrs.fields_dict(Tool).keys()):
        known = ", ".join(list(attrs.fields_dict(Tool))[1:])
        raise ValueError(f"unknown key `{unknown[0]}`; the keys are {known}")
    return checked(Tool(**{"name": name, **fields}))


def checked(tool: Tool) -> Tool:
    """The tool, with a list wherever it has one lone step. Raises ValueError if it is unsound."""
    fields = {}
    for field in list(attrs.fields_dict(Tool))[1:]:
        try:
            fields[field] = _SHAPES.get(field, _steps)(getattr(tool, field))
        except ValueError as error:
            raise ValueError(f"`{field}`: {error}") from None
    return Tool(name=str(tool.name), **fields)


def pattern_faults(tool: Tool) -> Iterator[str]:
    """What is wrong with a tool's regular expressions, each tried on its example."""
    for error in tool.errors:
        search = partial(Searcher().search, error["pattern"], ignore_case=True)
        try:
            if search(""):
                raise PatternError("it matches an empty line")
            if not any(search(line.strip()) for line in error["example"].splitlines()):
                raise PatternError("it matches no line of its example")
            search("a" * 40 + "!")  # on which a pattern that backtracks without end stalls
        except PatternError as fault:
            yield f"the pattern `{error['pattern']:.80}` cannot be used: {fault}"


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _steps(value: Any) -> list[str]:
    for text in _listed(value):
        if not isinstance(text, str) or not text.strip():
            raise ValueError(f"{text!r:.60} is not a step; write it as a text, in quotes")
    return _listed(value)


def _mapping(value: Any) -> Mapping[Any, Any]:
    if not isinstance(value, Mapping):
        raise ValueError(f"{value!r:.60} is not a mapping")
    return value


def _error(value: Any) -> dict[str, str]:
    error = {str(key).lower(): text for key, text in _mapping(value).items() if text is not None}
    for key in dict.fromkeys([*error, *_ERROR_KEYS[:3]]):
        if key not in _ERROR_KEYS:
            raise ValueError(f"unknown key `{key}`; the keys are {', '.join(_ERROR_KEYS)}")
        if not isinstance(error.get(key), str) or not error[key].strip():
            raise ValueError(f"{value!r:.60} needs a text for `{key}`")
    names = {
        key: text.lower() for key, text in error.items() if key in ("family", "kind", "nature")
    }
    return {**error, **names, "pattern": error["pattern"].strip("\n")}


def _exits(value: Any) -> dict[str, dict[str, str]]:
    exits = {}
    for step, meanings in _mapping(value).items():
        for status, family in _mapping(meanings).items():
            if not (str(status).isdigit() or status == "any") or not isinstance(family, str):
                raise ValueError(f"`{status}: {family}` is not an exit status and a family")
        exits[_steps(step)[0]] = {str(status): name.lower() for status, name in meanings.items()}
    return exits


def _groups(value: Any) -> list[list[str]]:
    groups = [_steps(group) for group in _listed(value)]
    if any(len(group) < 2 for group in groups):
        raise ValueError("each entry must be a list of two or more steps")
    return groups


#: How each field is read that is not a list of steps.
_SHAPES: dict[str, Any] = {
    "errors": lambda value: [_error(error) for error in _listed(value)],
    "exits": _exits,
    "guarded": lambda value: {_steps(step)[0]: str(mark) for step, mark in _mapping(value).items()},
    "equivalents": _groups,
    "remedies": lambda value: {kind: _steps(steps) for kind, steps in _mapping(value).items()},
}
