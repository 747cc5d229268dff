"""One short name for all repeats of a failure."""

from __future__ import annotations

import re
from hashlib import sha256

from failmem_plugins.families.causes import Cause
from failmem_plugins.families.reading import http_status

# What differs between repeats, in the order in which it is taken out.
_INCIDENTAL = (
    (r"^(?:e\s+|\S*sh(?::\s?(?:line )?\d+)?: |\(eval\):(?:\w+:)?\d+: |(?:fatal|error): )+", ""),
    (r"\[redacted:[^]]*\]", "0"),
    (r"(?<![\w.:/-])(?:[a-z]:|~|\.)?[/\\](?:[^\s/\\'\"`:]+[/\\])+(?=[\w.])", ""),
    (r"\b(?:tmp[\w.]{6,}|0x[0-9a-f]+|(?=[a-f-]*\d)[0-9a-f][0-9a-f-]{6,})\b", "0"),
    (r"(?<![a-z\d_])\d+(?:[.:,t-]\d+)*", "0"),
    (r"[^\w*?\[=-]+", " "),
)


def fingerprint(cause: Cause, command: str) -> str:
    """Made of the cause's subject, or else its line, or else the command."""
    if cause.subject:
        text = cause.subject
    elif cause.line:
        text = f"{_essence(cause.line.lower)} {http_status(cause.line.lower) or ''}"
    else:
        text = " ".join(command.split())
    return sha256(f"{cause.family} {text}".encode(errors="replace")).hexdigest()[:16]


def _essence(line: str) -> str:
    for pattern, replacement in _INCIDENTAL:
        line = re.sub(pattern, replacement, line)
    return line.strip()
