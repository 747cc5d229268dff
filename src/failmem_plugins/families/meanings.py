"""Which families a line speaks of."""

from __future__ import annotations

import re
from functools import cache

from failmem_plugins.families.phrases import Found, Phrases
from failmem_plugins.families.signs import STATUSES
from failmem_plugins.families.table import FAMILIES

ORDER = {family.name: place for place, family in enumerate(FAMILIES)}

_STATUS = (
    r"(?:\bhttp(?:/[\d.]+| error| status| response)?|\bstatus(?:[ _]?code)?|\berror(?: code)?"
    r"|\bcode|\breturned|\bresponded with|\bresponse|httperror|\breceived)"
    r"[\"']?[:= ]+[\"'(]?e?([45]\d\d)\b"
    r"|\b([45]\d\d):? (?:client error|server error|not found|forbidden|bad request|conflict)"
)


def signs_in(lower: str) -> list[Found]:
    """The built-in signs in a line, best first."""
    found = list(_signs().search(lower))
    if status := http_status(lower):
        found.append(Found(STATUSES[status], status))
    return sorted(found, key=lambda one: (ORDER[one.label], not one.subject))


def http_status(lower: str) -> str | None:
    if not any(status in lower for status in STATUSES):
        return None
    statuses = (match[1] or match[2] for match in re.finditer(_STATUS, lower))
    return next((status for status in statuses if status in STATUSES), None)


@cache
def _signs() -> Phrases:
    return Phrases((family.name, pattern) for family in FAMILIES for pattern in family.patterns)
