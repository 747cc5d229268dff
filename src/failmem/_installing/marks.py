"""Telling failmem's own entries from all else in a runtime's settings."""

from __future__ import annotations

from collections.abc import Mapping

HOOK_MARK = " -m failmem hook "


def hook_commands(value: object) -> list[str]:
    """The commands of failmem's hooks, at any depth of a piece of settings."""
    if isinstance(value, str):
        return [value] if HOOK_MARK in value else []
    parts = (
        value.values() if isinstance(value, Mapping) else value if isinstance(value, list) else ()
    )
    return [command for part in parts for command in hook_commands(part)]


def is_ours(item: object) -> bool:
    """Whether an item of a list holds failmem's hook or server."""
    return bool(hook_commands(item)) or "'-m', 'failmem', 'mcp'" in repr(item)
