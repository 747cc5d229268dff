"""Which families a line speaks of."""

from __future__ import annotations

import re
from collections.abc import Container
from functools import cache

from failmem_plugins.families.phrases import Found, Phrases
from failmem_plugins.families.signs import STATUSES, VAGUE
from failmem_plugins.families.table import FAMILIES

ORDER = {family.name: place for place, family in enumerate(FAMILIES)}

_SETTINGS = (
    *(".toml", ".yaml", ".yml", ".ini", ".cfg", ".conf", ".properties", ".env", ".mod", "rc"),
    *("package.json", "composer.json", "config.json", "pom.xml"),
)
_STATUS = (
    r"(?:\bhttp(?:/[\d.]+| error| status| response)?|\bstatus(?:[ _]?code)?|\berror(?: code)?"
    r"|\bcode|\breturned|\bresponded with|\bresponse|httperror|\boccurred|\bfailed|\breceived)"
    r"[\"']?[:= ]+[\"'(]?e?([45]\d\d)\b"
    r"|(?:\b(?=\d+:? [bcfns])|(?: -|:) (?=\d+$))([45]\d\d)"
    r"(?:$|:? (?:client error|server error|not found|forbidden|bad request|conflict))"
)


def sign_in(lower: str, among: Container[str] = ORDER) -> Found | None:
    """The first built-in sign in a line that is of one of these families. Vague ones come last."""
    found = None
    for sign in _signs().search(lower):
        if sign.label in among and not (found and (is_vague(sign) or sign.label == "path")):
            found = sign
            if not is_vague(sign):
                break
    status = http_status(lower)
    if not status or (family := STATUSES[status]) not in among:
        return found
    signs = filter(None, (found, Found(family, status)))
    return min(signs, key=lambda sign: (is_vague(sign) or sign.label == "path", ORDER[sign.label]))


def is_vague(sign: Found) -> bool:
    return sign.text.endswith(VAGUE)


def http_status(lower: str) -> str | None:
    if not any(status in lower for status in STATUSES):
        return None
    statuses = (match[1] or match[2] for match in re.finditer(_STATUS, lower))
    return next((status for status in statuses if status in STATUSES), None)


def is_settings(file: str) -> bool:
    return "." in file and file.endswith(_SETTINGS)


@cache
def _signs() -> Phrases:
    return Phrases((family.name, pattern) for family in FAMILIES for pattern in family.patterns)
