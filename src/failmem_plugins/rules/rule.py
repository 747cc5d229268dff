"""A rule, and when its key is in a task."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from failmem.records import digest

ALWAYS = "*"
#: Letters and digits of the scripts that put spaces between words.
_LETTER = "0-9a-zà-öø-\u052f"
#: A key's last word matches longer words too, as `migrat` does, unless it is this short.
_SHORT = 3


class Rule(NamedTuple):
    #: A space at its end asks for a whole word.
    key: str
    prevention: str
    family: str = "manual"
    severity: int = 90

    @classmethod
    def of(cls, data: Mapping[str, Any]) -> Rule:
        """From a record's data. Raises KeyError, TypeError or ValueError for a malformed one."""
        family, severity = str(data.get("family", "manual")), int(data.get("severity", 90))
        return cls(str(data["key"]), str(data["prevention"]), family, severity)

    @property
    def id(self) -> str:
        return digest("rule", self.key.strip(), self.prevention, length=12)

    @property
    def anchor(self) -> str:
        """What it is indexed under, which is among the `anchors` of any task that holds it."""
        words = _words(folded(self.key))
        return ALWAYS if self.key == ALWAYS else words[0][:_SHORT] if words else ""

    def is_in(self, task: str) -> bool:
        """Whether the key starts at the start of a word of `task`, which must be `folded`."""
        key = folded(self.key)
        last = "".join(_words(key)[-1:])
        return holds(task, key, whole=self.key.endswith(" ") or len(last) <= _SHORT)


def folded(text: str) -> str:
    if not text.isascii():
        from unicodedata import normalize

        text = normalize("NFKC", text)
    return " ".join(text.casefold().split())


def anchors(task: str) -> set[str]:
    return {"", *(word[:_SHORT] for word in _words(task))}


def _words(text: str) -> list[str]:
    return re.findall("[0-9a-z]+" if text.isascii() else f"[{_LETTER}]+", text)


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
