"""One short name for all repeats of a failure."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise

from failmem.kit import stable_id
from failmem_plugins.families.causes import Cause
from failmem_plugins.families.meanings import http_status
from failmem_plugins.families.reading import message

_SHELL = r"\S*sh: (?:line )?(?:\d+: )?|(?:zsh|\(eval\)):(?:\w+:)?\d+: "
_MONTHS = "jan |feb |mar |apr |may |jun |jul |aug |sep |oct |nov |dec "
# What differs between repeats, in the order in which it is taken out. A pattern is compiled only
# for a line that holds one of the texts before it.
_INCIDENTAL = (
    ("sh:|(eval)|docker: ", rf"^(?:{_SHELL}|docker: )", ""),
    ("error:|fatal:|caused by:|cause:", r"^(?:\S+ ){0,3}?(?:error|fatal|caused by|cause): +", ""),
    ("[redacted:", r"\[redacted:[^]]*\]", "0"),
    ("request|trace", r"\b((?:request|trace)[ _-]?id\W{1,4})[\w+/=:-]+", r"\1"),
    ("?", r"(://[^\s?]+)\?[^\s'\"]*[^\s'\":]", r"\1"),
    ("::1", r"\[?::1\]?", "0"),
    ("/tmp/", r"(/tmp/[\w.]+[-.])[a-z\d]{6,10}(?![\w./-])", r"\1"),
    ("/", r"(?<![\w.:/-])(?:~|\.)?/(?:[^\s/'\"`:]+/)+(?=[\w.])|(?<![\w.])\./", ""),
    (":\\", r"\b[a-z]:\\(?:[^\\'\"`:]+\\)+", ""),
    # Kubernetes ends a pod's name with letters that are never vowels.
    ("pod", r"(?:-[b-df-hj-np-tv-z2-9]{8,10})?-[b-df-hj-np-tv-z2-9]{5}\b", ""),
)
# The same for a line with digits: dates, hashes and ids, then numbers with their units.
_NUMBERED = (
    (_MONTHS, r"\b(?:(?:mon|tue|wed|thu|fri|sat|sun),? )?[a-z]{3} +\d\d? (?=\d\d:\d\d:)", ""),
    (
        "",
        r"\b(?:tmp[\w.]{6,}|0x[0-9a-f]+|(?:[0-9a-f]{4,}:){2,}[0-9a-f]+"
        r"|(?:[0-9a-f]{2}/)?(?=[a-f-]*\d)[0-9a-f-]{7,})\b",
        "0",
    ),
    ("", r"(?<![a-z\d_])\d+(?:[.:,t+hm-]\d+)*(?:z\b| ?(?:[mnµ]?s|[mh]|[kmgt]i?b)\b)?", "0"),
)
#: A word so long that turns from letters to digits so often is an id.
_ID_LENGTH, _ID_TURNS = 12, 3


def fingerprint(cause: Cause, command: str) -> str:
    """Made of the cause's subject, or else its line, or else the command."""
    line = cause.line
    if cause.subject:
        parts = [cause.subject]
    elif line and not (cause.family == "unknown" and line.kind in ("plain", "echo")):
        status = http_status(line.lower) or ""
        parts = [line.subject.rpartition("/")[2], _essence(message(line)), status]
        if line.detail:
            parts.append(_essence(line.detail))
        if status and "://" in command and "://" not in line.lower:
            parts.append(_host(command))
    else:
        parts = [_essence(line.lower) if line else "", *command.split()]
    return stable_id(cause.family, *parts, length=16)


def _essence(line: str) -> str:
    line = _without(_INCIDENTAL, line.removeprefix("e ").lstrip())
    if "tmp" in line or any(digit in line for digit in "0123456789"):
        line = _without(_NUMBERED, line)
    words = "".join(letter if letter.isalnum() or letter in "_*?=-" else " " for letter in line)
    return " ".join("0" if _is_id(word) else word for word in words.split())


def _without(rules: Sequence[tuple[str, str, str]], line: str) -> str:
    for needed, pattern, replacement in rules:
        if any(text in line for text in needed.split("|")):
            line = re.sub(pattern, replacement, line)
    return line


def _is_id(word: str) -> bool:
    turns = sum(one.isalpha() and other.isdigit() for one, other in pairwise(word))
    return len(word) >= _ID_LENGTH and turns >= _ID_TURNS


def _host(command: str) -> str:
    return re.split(r"[^\w.-]", command.partition("://")[2], maxsplit=1)[0]
