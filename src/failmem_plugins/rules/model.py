"""A rule, and how its key is found in a task."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any
from unicodedata import normalize

import attrs

from failmem.kit import code, stable_id

ALWAYS = "*"
#: The most characters of each text.
LIMITS = {"key": 200, "prevention": 2000, "family": 200}
#: Letters and digits of the scripts that put spaces between words.
_LETTER = "0-9a-zà-öø-\u052f"
#: A key's last word matches longer words too, as `migrat` does, unless it is this short.
_SHORT = 3
_ASCII_GAPS = {point: " " for point in range(128) if not chr(point).isalnum()}


@attrs.frozen
class Rule:
    """One line of advice, and the key that says which tasks it is for."""

    #: A space at its end asks for a whole word.
    key: str
    prevention: str
    family: str = "manual"
    severity: int = 90
    #: The command that it must be heeded before.
    before: str = ""

    @classmethod
    def of(cls, data: Mapping[str, Any]) -> Rule:
        """From a record's data. Raises KeyError, TypeError or ValueError for a malformed one."""
        family, severity = str(data.get("family", "manual")), int(data.get("severity", 90))
        before = str(data.get("before", ""))
        return cls(str(data["key"]), str(data["prevention"]), family, severity, before)

    def to_data(self) -> dict[str, Any]:
        return attrs.asdict(self, filter=lambda _, value: value != "")

    @property
    def id(self) -> str:
        return stable_id("rule", self.key.strip(), self.text, length=12)

    @property
    def text(self) -> str:
        return f"Before {code(self.before, LIMITS['key'])}: " * bool(self.before) + self.prevention


def is_in(key: str, task: str) -> bool:
    """Whether the key starts at the start of a word of `task`, which must be `normalised`."""
    last = "".join(_words(normalised(key))[-1:])
    return holds(task, normalised(key), whole=key.endswith(" ") or len(last) <= _SHORT)


def normalised(text: str) -> str:
    if not text.isascii():
        text = normalize("NFKC", text)
    return " ".join(text.casefold().split())


def _words(text: str) -> list[str]:
    if text.isascii():  # as most are, which spares a hook from compiling a pattern
        return text.translate(_ASCII_GAPS).split()
    return re.findall(f"[{_LETTER}]+", text)


def holds(text: str, part: str, *, whole: bool) -> bool:
    """Whether `part` starts a word of `text`, and if `whole` ends one too. `--rm` is not `rm`."""
    opens, closes = bool(_words(part[:1])), whole and bool(_words(part[-1:]))
    start = text.find(part) if part else -1
    while start >= 0:
        before, end = text[max(0, start - 3) : start], start + len(part)
        inside = _words(before[-1:]) or before.endswith((" -", " --"))
        if not (opens and inside) and not (closes and _words(text[end : end + 1])):
            return True
        start = text.find(part, start + 1)
    return False
