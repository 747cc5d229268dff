"""Where a value ends, and whether it looks like a secret or like a word, a path or a variable."""

from __future__ import annotations

import re
from functools import lru_cache

from failmem._text.untrusted import word_set

Span = tuple[int, int]

# `re.compile` has a cache too, but a slow one for text that is all secrets.
compiled = lru_cache(maxsize=None)(re.compile)

#: What programs and people write where a value could stand.
NO_VALUE = word_set(
    "true false none null nil undefined empty unset missing required optional invalid incorrect"
    " expired revoked denied failed error unknown string bytes boolean number hidden redacted"
    " masked filtered sensitive include omit same-origin inherit write read bearer basic prompt"
    " requires needs mismatch changed updated accepted rejected disabled enabled unchanged"
    " encrypted provided supplied present placeholder default varchar text integer object"
)
_QUOTED = r"""\\?"((?:[^"\\\n]|\\[^"\n]){0,4096}+)\\?"|'([^'\n]{0,4096}+)'|`([^`\s]{0,4096}+)`"""
# An unquoted value runs over `&;,` unless another field or command starts there.
_BARE = r"""["']?((?:[^\s"'`&;,\\\0]++|[&;,](?![\s&"'\\\0]|[\w.-]{1,40}+ ?[\w.-]{0,20}+=|$))*+)"""
# A variable, or a placeholder or mask.
_REFERENCE = (
    r"\$(?:[{(].*|[A-Z_\d]+|[a-z_]+|env:\w+)|%\w+%|%s|%\(.*|\{\{.*|\{[\w.]*\}?|<[\w .-]*>?"
    r"|[*xX.•…]+|\w{0,12}[_-]?(?:\*{3,}|\.\.\.)|(?i:your[_-][a-z_-]+)"
)

# A constant, a number or date, a file or host, a field with its value, a call, or a cipher.
_NAME_OR_NUMBER = (
    r"[A-Z]+(?:_[A-Z\d]+)+|v?[\d.:/T_-]+[a-zA-Z]{0,2}|[\w./@-]+\.[a-z]{2,5}(?::\d+)*"
    r"|[A-Za-z_-]+=[^=].*"
    r"|[a-z_.\d]+[(\[].*|(?i:sha|md|base|utf|aes|rsa|ed|scram-sha|pbkdf|argon|[hre]s)-?\d[\w-]{0,8}"
)


def value_at(text: str, position: int, limit: int | None = None) -> tuple[int, int, bool]:
    """Where the value starts and ends, and whether it is in quotes."""
    if text.startswith(('"', "'", "`", "\\"), position) and (
        match := compiled(_QUOTED).match(text, position)
    ):
        return *match.span(match.lastindex or 0), True
    end = len(text) if limit is None else position + limit
    match = compiled(_BARE).match(text, position, end)
    assert match
    value = match[1].partition("</")[0]
    return match.start(1), match.start(1) + len(value.rstrip(")]}") or value), False


def is_wordy(value: str) -> bool:
    """Whether it is mostly words, as a test's name or a path is, or words and a hash."""
    words = (
        r"[A-Z]?(?=[a-z]{0,3}[aeiouy])[a-z]{3,}|(?<![^\W_])(?:[A-Z]+|[a-z]+|\d+)(?![^\W_])|[_/.-]"
    )
    if "-" in value or "/" in value or "_" in value:
        value = re.sub(r"(?<![^\W_])[0-9a-f]{4,}+(?![^\W_])", "", value) or value
    return len(re.sub(words, "", value)) < 0.35 * len(value) and bool(re.search("[g-zG-Z]", value))


def is_mixed(value: str) -> bool:
    return not value.isalpha() and (not is_wordy(value) or bool(re.search(r"\d", value)))


def is_random(value: str) -> bool:
    return len(value) >= 12 and " " not in value and not value.isdigit() and not is_wordy(value)


def is_reference(value: str) -> bool:
    """Whether it stands for a secret: a variable, a placeholder, a mask or a file's path."""
    path = r"(?:~|\.{0,2}|\$\w+)/(?:[\w.-]+/)*[\w.-]*"
    if compiled(_REFERENCE).fullmatch(value):
        return True
    return "/" in value and bool(re.fullmatch(path, value)) and is_wordy(value)


def is_password_like(value: str) -> bool:
    """Whether it would pass for a password where only a loose hint points at it."""
    if len(value) < 6 or value[0] in "-(" or is_reference(value) or re.search(r"[\s\0]|://", value):
        return False
    if compiled(_NAME_OR_NUMBER).fullmatch(value):
        return False
    return bool(re.search(r"[\d!#%*+^@$&]", value)) or (len(value) >= 12 and not is_wordy(value))
