"""Keeping slow results between hook processes."""

from __future__ import annotations

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from failmem._model.errors import FailmemError
from failmem._model.records import stable_id
from failmem._state import files
from failmem._state.home import Home
from failmem._version import __version__

FILE_LIMIT = 1024 * 1024


def cached(home: Home, name: str, version: str, compute: Callable[[], Any]) -> Any:
    """What `compute` gives, as plain JSON, computed again only when `version` changes."""
    path = home.cache / "values" / f"{stable_id(__version__, name)}.json"
    with suppress(OSError, ValueError, TypeError):
        known, value = json.loads(path.read_bytes())
        if known == version:
            return value
    from failmem._text.redaction import redact

    text = json.dumps(compute(), default=str)
    if redact(text) == text:  # a secret stays in the user's own file
        with suppress(OSError):
            files.write_file(path, f"[{json.dumps(version)},{text}]")
    return json.loads(text)


def cached_parse(home: Home, path: Path, parse: Callable[[str], Any]) -> Any:
    """A user's file as `parse` reads it, or None if there is none.

    A ValueError from `parse` becomes a FailmemError that names the file.
    """
    if not (version := files.stamp(path)):
        return None

    def compute() -> dict[str, Any]:
        try:
            if not path.is_file() or path.stat().st_size > FILE_LIMIT:
                raise ValueError(f"not a file of at most {FILE_LIMIT:,} bytes")
            return {"value": parse(files.read_text(path))}
        except (ValueError, OSError) as error:
            return {"error": str(error)}

    result = cached(home, f"{parse.__module__}.{parse.__name__}:{path}", version, compute)
    if "error" in result:
        raise FailmemError(f"{path}: {result['error']}")
    return result["value"]
