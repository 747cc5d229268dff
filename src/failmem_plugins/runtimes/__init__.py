"""Adapters for Claude Code, Codex, Gemini CLI and gptme."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from failmem import hookimpl

if TYPE_CHECKING:
    from failmem import Check, Runtime, Workspace


@hookimpl
def failmem_runtimes() -> Iterable[Runtime]:
    from failmem_plugins.runtimes.adapter import Adapter

    return [Adapter(name) for name in ("claude-code", "codex", "gemini", "gptme")]


@hookimpl
def failmem_checks(workspace: Workspace) -> Iterable[Check]:
    from failmem_plugins.runtimes.claude_code import marketplace

    return marketplace.checks(workspace)
