"""Whether a project defines a script or target now, which it lacked when a command failed."""

from __future__ import annotations

import json
import os
import re

_FILES = {"make": "Makefile", "just": "justfile"}
_FILES |= dict.fromkeys(("npm", "pnpm", "yarn", "bun"), "package.json")
_READ = 500_000


def is_defined(runner: str, name: str, folder: str) -> bool:
    if runner not in _FILES or not os.path.isfile(path := os.path.join(folder, _FILES[runner])):
        return False
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            text = file.read(_READ)
        if path.endswith(".json"):
            return name in json.loads(text)["scripts"]
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return False
    return re.search(rf"(?m)^{re.escape(name)} *:(?!=)", text) is not None
