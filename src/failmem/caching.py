"""Keeping slow results between hook processes."""

from __future__ import annotations

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from failmem import files
from failmem.errors import FailmemError
from failmem.home import Home
from failmem.records import digest
from failmem.version import __version__

FILE_LIMIT = 1024 * 1024


def cached(home: Home, name: str, version: str, compute: Callable[[], Any]) -> Any:
    """What `compute` gives, as plain JSON, computed again only when `version` changes."""
    path = home.cache / "values" / f"{digest(__version__, name)}.json"
    with suppress(OSError, ValueError, TypeError):
        known, value = json.loads(path.read_bytes())
        if known == version:
            return value
    from failmem.redaction import redact

    text = json.dumps(compute(), default=str)
    if redact(text) == text:  # a secret stays in the user's own file
        with suppress(OSError):
            files.replace(path, f"[{json.dumps(version)},{text}]")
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


def parse_yaml(text: str) -> Any:
    """YAML as plain JSON values. Raises a ValueError that names the line."""
    import yaml

    try:
        # Aliases can make a small file stand for gigabytes, or for a loop.
        size, chunks = 0, []
        for chunk in json.JSONEncoder(default=str).iterencode(yaml.safe_load(text)):
            chunks.append(chunk)
            if (size := size + len(chunk)) > 8 * len(text) + 65536:
                raise ValueError("its aliases expand too far")
        return json.loads("".join(chunks))
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise ValueError(f"{line}{error.problem}") from error
    except yaml.reader.ReaderError as error:
        raise ValueError("not UTF-8 text; save it as UTF-8") from error
    except (RecursionError, TypeError, LookupError, AttributeError) as error:  # as for `!!bool x`
        raise ValueError(f"not plain YAML: {error}") from error
