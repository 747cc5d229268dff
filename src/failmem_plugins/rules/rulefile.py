"""Reading a file of rules: a YAML list, or JSON lines."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import attrs

from failmem import FailmemError, redact
from failmem.kit import one_line, yaml_nodes
from failmem_plugins.rules.model import ALWAYS, LIMITS, Rule

FILE_LIMIT = 1024 * 1024
ENTRIES_LIMIT = 5000


@attrs.frozen
class RuleFile:
    rules: list[Rule]
    #: Entries that are no rule, each as `line 3: the cause`.
    problems: list[str]
    blank: int


def read(path: Path) -> RuleFile:
    """Raises FailmemError if none of it can be read."""
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(FILE_LIMIT + 1)
        if len(text) > FILE_LIMIT:
            raise ValueError(f"it is over the limit of {FILE_LIMIT >> 20} MiB")
        if "\0" in text:
            raise ValueError("not UTF-8 text; save it as UTF-8")
        is_yaml = path.suffix.lower() in (".yaml", ".yml")
        return _collect(_yaml_entries(text)) if is_yaml else from_json_lines(text)
    except ValueError as error:
        raise FailmemError(f"{path}: {error}") from error


def from_json_lines(text: str) -> RuleFile:
    with suppress(ValueError, RecursionError):
        whole = json.loads(text)  # a list, or one rule over several lines
        entries = enumerate(whole if isinstance(whole, list) else [whole], 1)
        return _collect((f"entry {number}", entry) for number, entry in entries)
    lines = enumerate(text.split("\n"), 1)
    return _collect((f"line {number}", _json(line)) for number, line in lines if line.strip())


def _json(line: str) -> Any:
    try:
        return json.loads(line.lstrip("\ufeff"))
    except (ValueError, RecursionError) as error:
        return ValueError(f"not JSON: {getattr(error, 'msg', error)}")


def _yaml_entries(text: str) -> Iterator[tuple[str, Any]]:
    """Values as they were typed, since loading would make `no` False and `0755` 493."""
    for document in yaml_nodes(text):
        if document.items is None and document.text != "":
            raise ValueError("expected a list, with each rule starting `- key:`")
        for node in document.items or ():
            # A value that is no text stands as an empty list, which `_text` refuses by name.
            fields = [
                (k.text, [] if v.text is None else v.text) for k, v in node.pairs or () if k.text
            ]
            entry: Any = dict(fields) if node.pairs is not None or node.text == "" else None
            if len(dict(fields)) < len(fields):
                entry = ValueError("a field is given twice; is a `-` missing?")
            yield f"line {node.line}", entry


def _collect(entries: Iterable[tuple[str, Any]]) -> RuleFile:
    rules: dict[str, Rule] = {}
    problems, blank = list[str](), 0
    for number, (where, entry) in enumerate(entries):
        if number == ENTRIES_LIMIT:
            problems.insert(0, f"{where}: this and the rest are past the limit of {number:,} rules")
            break
        try:
            rule = _rule(entry)
        except ValueError as error:
            problems.append(f"{where}: {error}")
            continue
        if rule.key and rule.prevention:
            rules.setdefault(rule.id, rule)
        else:
            blank += 1
    return RuleFile(list(rules.values()), problems, blank)


def _rule(entry: Any) -> Rule:
    if isinstance(entry, ValueError):
        raise entry
    if not isinstance(entry, dict):
        raise ValueError("expected a rule, with `key` and `prevention`")
    fields = {name.strip().lower(): value for name, value in entry.items()}
    strange = sorted(fields.keys() - {*LIMITS, "severity"})
    # A misspelt `key` would otherwise make a rule for every task.
    for name in ("key", "prevention") if strange else ():
        if name not in fields:
            raise ValueError(f"it has `{one_line(strange[0], 40)}` but no `{name}`")
    key = _text(fields, "key") if "key" in fields else ALWAYS
    if key not in ("", ALWAYS) and str(fields["key"]).endswith(" "):
        key += " "
    family = _text(fields, "family") or "manual"
    return Rule(key, _text(fields, "prevention"), family, _severity(fields.get("severity")))


def _text(fields: dict[str, Any], name: str) -> str:
    if isinstance(value := fields.get(name), list | dict):
        raise ValueError(f"`{name}` must be one text")
    if len(text := "" if value is None else str(value)) > LIMITS[name]:
        raise ValueError(f"`{name}` is over the limit of {LIMITS[name]:,} characters")
    if "\ufffd" in text:
        raise ValueError("not UTF-8 text; save it as UTF-8")
    return one_line(redact(text))


def _severity(value: Any) -> int:
    try:
        return 90 if value in (None, "") else max(0, min(100, round(float(value))))
    except (ValueError, TypeError, OverflowError):
        raise ValueError("`severity` must be a number from 0 to 100") from None
