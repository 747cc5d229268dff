"""Appends whole tables to TOML and cuts them out again, and leaves every other byte alone."""

from __future__ import annotations

import json
import re
import tomllib
from collections.abc import Iterator, Mapping
from typing import Any

from failmem._installing.hooklines import is_ours
from failmem._model.runtime import Entry


def parse(text: str) -> Any:
    return tomllib.loads(text.removeprefix("\ufeff"))


def _key(key: str) -> str:
    return key if re.fullmatch(r"[\w-]+", key, re.ASCII) else _value(key)


def _value(value: object) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_key(k)} = {_value(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_value, value)) + "]"
    return json.dumps(value, ensure_ascii=False)  # which spells plain values as TOML does


def add(text: str, entry: Entry, empties: dict[str, str]) -> str:
    name = ".".join(map(_key, entry.keys))
    header = f"[[{name}]]" if entry.listed else f"[{name}]"
    lines = ["", header, *(f"{_key(key)} = {_value(v)}" for key, v in entry.value.items()), ""]
    added = text + ("\r\n" if "\r\n" in text else "\n").join(lines)
    try:
        parse(added)
    except tomllib.TOMLDecodeError:
        raise ValueError(f"{header} cannot be added, as part of it is written inline") from None
    return added


def _tables(text: str) -> Iterator[tuple[int, int]]:
    """The span of each table, less the comments and blank lines at its end."""
    starts = [0]
    for line in re.finditer(r"(?m)^[ \t]*\[", text):
        try:
            parse(text[starts[-1] : line.start()])
        except tomllib.TOMLDecodeError:
            continue  # the line is inside a string or an array
        starts.append(line.start())
    for start, end in zip(starts[1:], [*starts[2:], len(text)], strict=False):
        lines = text[start:end].splitlines(keepends=True)
        while lines[-1].lstrip()[:1] in ("", "#"):
            end -= len(lines.pop())
        yield start, end


def remove(text: str, entry: Entry, empties: dict[str, str]) -> str:
    """Take out failmem's table at the keys of `entry`, and any that a runtime put under it."""
    for start, end in reversed(list(_tables(text))):
        if _holds_ours(text[start:end], entry):
            before, after = text[:start], text[end:]
            shorter = re.sub(r"\r?\n\Z", "", before)
            joins_lines = shorter[-1:] not in ("", "\n") and after[:1] not in ("", "\r", "\n")
            text = (before if joins_lines else shorter) + after
    return text


def _holds_ours(table: str, entry: Entry) -> bool:
    named = parse(table.partition("\n")[0] + "\n")
    data = parse(table)
    for key in entry.keys:
        if not isinstance(named, dict) or key not in named:
            return False
        named, data = named[key], data[key]
    return is_ours(data) or not entry.listed
