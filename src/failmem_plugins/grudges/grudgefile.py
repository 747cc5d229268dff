"""The text of a grudge's file, as crucible reads and writes it."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from failmem_plugins.grudges.model import Grudge, listed
from failmem_plugins.grudges.paths import tidy

_REPRO, _WHY = "## Repro", "## Why this kept happening"


def split(text: str) -> tuple[dict[str, str], str]:
    """A file's header, which is not YAML, and its body. Raises ValueError if it has none."""
    lines = text.lstrip().split("\n")
    fences = [number for number, line in enumerate(lines) if line.rstrip() == "---"]
    if len(fences) < 2 or fences[0]:
        raise ValueError("it does not start with a header between two lines of ---")
    pairs = (line.partition(":") for line in lines[1 : fences[1]])
    header = {key.strip().lower(): value.strip() for key, colon, value in pairs if colon}
    return header, "\n".join(lines[fences[1] + 1 :])


def parse(header: Mapping[str, str], body: str, name: str) -> Grudge:
    def text(*keys: str) -> str:
        return next(filter(None, map(header.get, keys)), "")

    def decoded(key: str, kind: type) -> Any:
        with suppress(ValueError, RecursionError):
            if isinstance(value := json.loads(text(key)), kind):
                return value
        return text(key) if kind is str and text(key) != "null" else kind()

    root = text("repo_root")
    entries = decoded("files_touched", list) or _typed_list(text("files_touched"))
    files = (tidy(path, root) for path in listed(entries, str))
    repro, why = _sections(body)
    data = {
        "symptom": text("symptom", "approach"),
        "files": list(files),
        "root_cause": text("root_cause", "reason_failed"),
        "signature": decoded("anti_pattern_signature", str),
        "commit": text("fixed_in_commit"),
        "date": _tidy_date(text("date_fixed", "date")),
        "repro": repro,
        "why": why,
        "earlier": decoded("earlier_fixes", list),
        "kind": decoded("kind", str) or "bug",
        "name": name,
    }
    return Grudge.of(data).cleaned()


def _tidy_date(date: str) -> str:
    date = date.strip("\"' ")
    if numbers := re.fullmatch(r"(\d{4})\D(\d\d?)\D(\d\d?)", date):
        return "{}-{:0>2}-{:0>2}".format(*numbers.groups())
    return date


def moment(date: str) -> float | None:
    """The time of an ISO date or timestamp, in UTC unless it has a zone."""
    with suppress(ValueError, OverflowError):
        found = datetime.fromisoformat(date)
        return found.replace(tzinfo=found.tzinfo or UTC).timestamp()
    return None


def _typed_list(text: str) -> list[str]:
    """A list as people type it: `[a, 'b',]`."""
    if text[:1] + text[-1:] != "[]":
        return []
    parts = [part.strip().strip("\"'") for part in text[1:-1].split(",")]
    return [] if any(mark in part for part in parts for mark in "\"'") else parts


def _sections(body: str) -> Iterable[str]:
    flags, body = re.IGNORECASE | re.MULTILINE, body.replace("\xa0", " ")
    repro, *why = re.split(rf"^(?:{_WHY}|## Why it failed)[ \t]*$", body, maxsplit=1, flags=flags)
    repro = re.sub(rf"\A(?:{_REPRO}|## Approach tried)", "", repro.strip(), flags=flags)
    return repro, "".join(why)


def write(grudge: Grudge, repo: str, root: str, more: Mapping[str, str]) -> str:
    """The text of a file. Older readers pass over the keys in `more`."""
    header = {
        "schema": "1",
        "hash": grudge.hash(root),
        "repo": repo,
        "repo_root": root,
        "fixed_in_commit": grudge.commit,
        "symptom": grudge.symptom,
        "root_cause": grudge.root_cause,
        "files_touched": json.dumps(grudge.files),
        "anti_pattern_signature": json.dumps(grudge.signature),
        "date_fixed": grudge.date,
        **more,
    }
    if grudge.earlier:
        header["earlier_fixes"] = json.dumps(grudge.earlier)
    lines = "".join(f"{key}: {' '.join(value.splitlines())}\n" for key, value in header.items())
    return f"---\n{lines}---\n{_REPRO}\n{grudge.repro}\n\n{_WHY}\n{grudge.why}\n"
