"""Redacting a run as a whole, and records that an older release redacted less well."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import attrs

from failmem._model.records import Record
from failmem._model.runs import Run, run_of
from failmem._model.tools import Tools
from failmem._model.workspace import Workspace
from failmem._text.heredocs import without_bodies
from failmem._text.redaction import redact_together
from failmem._text.secrets.values import is_password_like

#: In the data of a run that went through today's redaction. Raise it when that finds much more.
REDACTED = {"redaction": 2}
#: In the data of an older release's run, once a secret has been taken out of it.
_MENDED = "redacted_again"
#: The fields in which a record names those that it was drawn from.
_LINKS = ("failures", "records")
_RUNS = ("failure", "success")
#: These hold only ids, counts and names of files.
_TEXTLESS = ("tombstone", "summary", "decision", "start", "edit", "closed", "mute")


def redact_run(run: Run, tools: Tools, known: Iterable[str] = ()) -> Run:
    """The run without the secrets that any of its texts, the tools' data or `known` shows."""
    texts = [run.output, run.description or ""]
    operands = partial(tools.secrets, shell=run.shell)
    command, output, description = redact_together(run.command, texts, operands, known)
    return attrs.evolve(run, command=command, output=output, description=description or None)


def redacted(record: Record, workspace: Workspace) -> Record:
    """The record as this release would have stored it. It is the same object if nothing goes."""
    data = _without_secrets(record, workspace)
    if _is_old_run(record):
        data = data if data == record.data else {**data, **REDACTED, _MENDED: True}
        command, excerpt = without_bodies(data["command"], data.get("excerpt") or "")
        data = {**data, "command": command} | ({"excerpt": excerpt} if data.get("excerpt") else {})
    return record if data == record.data else attrs.evolve(record, data=data)


def holds_secret(record: Record, workspace: Workspace) -> bool:
    return _without_secrets(record, workspace) != record.data


def _is_old_run(record: Record) -> bool:
    if record.type not in _RUNS or record.data.items() >= REDACTED.items():
        return False
    run = run_of(record)
    texts = (record.data.get("command"), run.output, run.description or "")
    return all(isinstance(text, str) for text in texts)


def _without_secrets(record: Record, workspace: Workspace) -> Mapping[str, Any]:
    data: Mapping[str, Any] = record.data
    if not _is_old_run(record):
        if record.type in _RUNS or record.type in _TEXTLESS:
            return data
        # What was drawn from a run may have its secret as a lone word.
        links = (ids for name in _LINKS if isinstance(ids := data.get(name), list))
        sources = filter(None, (workspace.get(str(id)) for ids in links for id in ids[:5]))
        marked = " ".join(str(source.data) for source in sources if _MENDED in source.data)
        return dict(_in_texts(dict(data), workspace.tools, marked))
    names = [n for n in ("excerpt", "key_line", "description") if isinstance(data.get(n), str)]
    texts = [data["command"], *(data[name] for name in names)]
    operands = partial(workspace.tools.secrets, shell=run_of(record).shell)
    echoes = _like_removed(whole := "\n".join(texts), whole)
    texts = redact_together(texts[0], texts[1:], operands, echoes)
    return {**data, **dict(zip(["command", *names], texts, strict=True))}


def _like_removed(text: str, marked: str) -> list[str]:
    """The words that could be a secret whose marker is in `marked`. Only its length is known."""
    if "[REDACTED:" not in marked:
        return []
    lengths = set(re.findall(r"\[REDACTED:(?:assignment|password|repeated):(\d+)", marked))
    words = (word.rstrip(".") for word in re.findall(r"""[^\s"'`=:,;/()\[\]]+""", text))
    return [word for word in words if str(len(word)) in lengths and is_password_like(word)]


def _in_texts(value: Any, tools: Tools, marked: str) -> Any:
    """A plugin's data with its commands and sentences redacted. A lone word may be an id."""
    if isinstance(value, str):
        echoes = _like_removed(value, marked)
        is_read = echoes or " " in value
        return redact_together(value, [], tools.secrets, echoes)[0] if is_read else value
    if isinstance(value, dict):
        return {
            key: part if key in _LINKS else _in_texts(part, tools, marked)
            for key, part in value.items()
        }
    return [_in_texts(part, tools, marked) for part in value] if isinstance(value, list) else value
