"""Redacting a run as a whole, and records that an older release redacted less well."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import attrs

from failmem._model.records import Record
from failmem._model.runs import Run, run_of
from failmem._model.tools import Tools
from failmem._text.heredocs import without_bodies
from failmem._text.redaction import redact_together

#: In the data of a run that went through today's redaction. Raise it when that finds much more.
REDACTED = {"redaction": 2}
_RUNS = ("failure", "success")
#: These hold only ids, counts and names of files.
_TEXTLESS = ("tombstone", "summary", "decision", "start", "edit", "closed", "mute")


def redact_run(run: Run, tools: Tools, known: Iterable[str] = ()) -> Run:
    """The run without the secrets that any of its texts, the tools' data or `known` shows."""
    texts = [run.output, run.description or ""]
    operands = partial(tools.secrets, shell=run.shell)
    command, output, description = redact_together(run.command, texts, operands, known)
    return attrs.evolve(run, command=command, output=output, description=description or None)


def redacted(record: Record, tools: Tools) -> Record:
    """The record as this release would have stored it. It is the same object if nothing goes."""
    data = _without_secrets(record, tools)
    if _is_old_run(record):
        command, excerpt = without_bodies(data["command"], data.get("excerpt") or "")
        data = {**data, "command": command} | ({"excerpt": excerpt} if data.get("excerpt") else {})
    return record if data == record.data else attrs.evolve(record, data=data)


def holds_secret(record: Record, tools: Tools) -> bool:
    return _without_secrets(record, tools) != record.data


def _is_old_run(record: Record) -> bool:
    if record.type not in _RUNS or record.data.items() >= REDACTED.items():
        return False
    run = run_of(record)
    texts = (record.data.get("command"), run.output, run.description or "")
    return all(isinstance(text, str) for text in texts)


def _without_secrets(record: Record, tools: Tools) -> Mapping[str, Any]:
    data: Mapping[str, Any] = record.data
    if not _is_old_run(record):
        is_clean = record.type in _RUNS or record.type in _TEXTLESS
        return data if is_clean else dict(_in_texts(dict(data), tools))
    names = [n for n in ("excerpt", "key_line", "description") if isinstance(data.get(n), str)]
    texts = redact_together(data["command"], [data[name] for name in names], tools.secrets)
    return {**data, **dict(zip(["command", *names], texts, strict=True))}


def _in_texts(value: Any, tools: Tools) -> Any:
    """A plugin's data with its commands and sentences redacted. A lone word may be an id."""
    if isinstance(value, str):
        return redact_together(value, [], tools.secrets)[0] if " " in value else value
    if isinstance(value, dict):
        return {key: _in_texts(part, tools) for key, part in value.items()}
    return [_in_texts(part, tools) for part in value] if isinstance(value, list) else value
