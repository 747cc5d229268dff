"""A gotcha as a lesson, which is in a teammate's briefing and fires on the gotcha's error."""

from __future__ import annotations

import re

import yaml

from failmem import Item, Workspace
from failmem.kit import defuse, one_line
from failmem_plugins.export.block import sentence, shareable

#: Of an error, so much is looked for. By itself, a shorter one would match unrelated output.
_ERROR_MINIMUM, _ERROR_LIMIT = 12, 160


def file_name(gotcha: Item) -> str:
    subject = gotcha.details.get("blamed") or gotcha.details.get("command") or ""
    words = re.findall("[a-z0-9]+", shareable(f"{subject} {gotcha.details.get('family')}").lower())
    return f"{'-'.join(words)[:60].strip('-')}-{gotcha.hint.id[:7]}.md"


def markdown(workspace: Workspace, gotcha: Item) -> str:
    title = defuse(one_line(shareable(gotcha.hint.title), 120))
    pattern = _pattern(workspace, gotcha)
    fields = {
        "description": title,
        "brief": True,
        "same_as": gotcha.hint.id,
        "match": {"patterns": [pattern] if pattern else [], "topic": False},
        "status": "active",
    }
    front = yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=1000)
    return f"---\n{front}---\n# {title}\n\n## Rule\n\n{sentence(gotcha.hint)}\n"


def _pattern(workspace: Workspace, gotcha: Item) -> str:
    """The error, after the command too unless the error names what is at fault."""
    error = _error(workspace, gotcha)
    if not error:
        return ""
    command = gotcha.details.get("command", "")
    ran = shareable(command).split()[:3]
    whole = gotcha.details.get("blamed", command) in (command, "")  # no part of it is to blame
    words = ran if whole else shareable(gotcha.blamed).split()
    names_it = not words or re.search(_literal(words[-1]), error)
    if names_it and len(error) >= _ERROR_MINIMUM:
        return _literal(error)
    return "(?s)" + r"[^\n]*?".join(map(_literal, words or ran)) + r".*?" + _literal(error)


def _error(workspace: Workspace, gotcha: Item) -> str:
    """The words that state the cause, which unlike their whole line are the same on any machine."""
    records = (workspace.get(id) for id in reversed(gotcha.records))
    failure = next((record for record in records if record and record.type == "failure"), None)
    phrase = failure and workspace.diagnosis(failure).facts.get("phrase")
    error = shareable(phrase or gotcha.details.get("key_line") or "")
    error = error.partition("[REDACTED")[0].strip("… ")
    return error if len(error) <= _ERROR_LIMIT else error[:_ERROR_LIMIT].rsplit(" ", 1)[0]


def _literal(text: str) -> str:
    """A pattern for a text as whole words, with any spacing, numbers and home folder."""
    pattern = r"\s+".join(map(re.escape, text.split())).replace(r"\~/", r"\S*/")
    pattern = re.sub(r"\b\d+\b", r"\\d+", pattern)
    return (
        r"(?<![\w-])" * (text[:1].isalnum() or text[:1] == "-")
        + pattern
        + r"(?![\w-])" * text[-1:].isalnum()
    )
