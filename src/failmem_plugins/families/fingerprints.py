"""One short name for all repeats of a failure."""

from __future__ import annotations

import re

from failmem.records import digest
from failmem_plugins.families.causes import Cause
from failmem_plugins.families.meanings import http_status
from failmem_plugins.families.reading import message

# What differs between repeats, in the order in which it is taken out, each after a text that
# every match holds.
_INCIDENTAL = (
    (": ", r"^(?:e +|\S*sh: (?:line )?(?:\d+: )?|(?:zsh|\(eval\)):(?:\w+:)?\d+: )", ""),
    (": ", r"^(?:\S+ ){0,3}?(?:error|fatal|caused by|cause): +", ""),
    ("[redacted:", r"\[redacted:[^]]*\]", "0"),
    ("/", r"(?<![\w.:/-])(?:~|\.)?/(?:[^\s/'\"`:]+/)+(?=[\w.])|(?<![\w.])\./", ""),
    (":\\", r"\b[a-z]:\\(?:[^\s\\'\"`:]+\\)+", ""),
    ("", r"\b(?:tmp[\w.]{6,}|0x[0-9a-f]+|(?:[0-9a-f]{2}/)?(?=[a-f-]*\d)[0-9a-f-]{7,})\b", "0"),
    ("", r"(?<![a-z\d_])\d+(?:[.:,t-]\d+)*", "0"),
    ("", r"[^\w*?=-]+", " "),
)


def fingerprint(cause: Cause, command: str) -> str:
    """Made of the cause's subject, or else its line, or else the command."""
    line = cause.line
    if cause.subject:
        parts = [cause.subject]
    elif line and not (cause.family == "unknown" and line.kind in ("plain", "echo")):
        status = http_status(line.lower) or ""
        parts = [line.subject.rpartition("/")[2], _essence(message(line)), status]
        if status and "://" in command and "://" not in line.lower:
            parts.append(_host(command))
    else:
        parts = [_essence(line.lower) if line else "", *command.split()]
    return digest(cause.family, *parts, length=16)


def _essence(line: str) -> str:
    for needed, pattern, replacement in _INCIDENTAL:
        if needed in line:
            line = re.sub(pattern, replacement, line)
    return line.strip()


def _host(command: str) -> str:
    return re.split(r"[^\w.-]", command.partition("://")[2], maxsplit=1)[0]
