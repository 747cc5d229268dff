"""A rule, and how its key is found in a task."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from failmem.kit import stable_id

if TYPE_CHECKING:
    from failmem import Situation, Workspace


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
        return stable_id("rule", self.key.strip(), self.prevention, length=12)


ALWAYS = "*"
#: Letters and digits of the scripts that put spaces between words.
_LETTER = "0-9a-zà-öø-\u052f"
#: A key's last word matches longer words too, as `migrat` does, unless it is this short.
_SHORT = 3
_ASCII_GAPS = {code: " " for code in range(128) if not chr(code).isalnum()}


def may_match(workspace: Workspace, situation: Situation) -> bool:
    """False if the index has no key that could be in the event's texts."""
    run = situation.run
    texts = (situation.prompt, run.description, run.command) if run else (situation.prompt,)
    wanted = json.dumps([*anchors(folded(" ".join(filter(None, texts))))])
    query = "SELECT 1 FROM json_each(?) CROSS JOIN rules WHERE anchor = value"
    return bool(workspace.db.execute(query, [wanted]).fetchone())


def anchor(key: str) -> str:
    """What a key is indexed under, which is among the `anchors` of any task that holds it."""
    return ALWAYS if key == ALWAYS else "".join(_words(folded(key))[:1])[:_SHORT]


def is_in(key: str, task: str) -> bool:
    """Whether the key starts at the start of a word of `task`, which must be `folded`."""
    last = "".join(_words(folded(key))[-1:])
    return holds(task, folded(key), whole=key.endswith(" ") or len(last) <= _SHORT)


def folded(text: str) -> str:
    if not text.isascii():
        from unicodedata import normalize

        text = normalize("NFKC", text)
    return " ".join(text.casefold().split())


def anchors(task: str) -> set[str]:
    return {"", *(word[:_SHORT] for word in _words(task))}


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
