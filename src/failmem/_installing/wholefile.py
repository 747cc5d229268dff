"""A file that is all failmem's, such as a runtime's plugin. It counts as one entry."""

from __future__ import annotations

from typing import Any

from failmem._model.runtime import Entry

#: The first line of such a file says this, so that one of the user's own is never touched.
_MARK = "`failmem install"


def parse(text: str) -> Any:
    return {"failmem": {"text": text}} if _MARK in text.partition("\n")[0] else {}


def add(text: str, entry: Entry, empties: dict[str, str]) -> str:
    if text.strip():
        raise ValueError(
            "it has the name of failmem's file, but `failmem install` did not write it"
        )
    return str(entry.value["text"])


def remove(text: str, entry: Entry, empties: dict[str, str]) -> str:
    return ""
