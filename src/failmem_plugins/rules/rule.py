"""A rule: one line of advice, and the key that says which tasks it is for."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from failmem.kit import stable_id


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
