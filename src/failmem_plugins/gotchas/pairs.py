"""A step that failed beside one that worked, and how alike their words are."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from typing import TYPE_CHECKING, NamedTuple

from failmem._text.untrusted import word_set
from failmem_plugins.gotchas.blame import Blame
from failmem_plugins.gotchas.edits import Edit
from failmem_plugins.gotchas.lines import (
    Line,
)

if TYPE_CHECKING:
    from failmem.kit import Step

_MAX_WORDS = 80


LAUNCHERS = word_set("npx bunx pnpx uvx xcrun -m run exec x dlx tool pnpm yarn bun uv")


class Found(NamedTuple):
    edit: Edit
    #: False for what may be chance. Such a fix is offered only once it has been seen twice.
    sure: bool = True


class Failed(NamedTuple):
    """A failure, and what happened between it and the run in hand."""

    line: Line
    blame: Blame
    output: str
    #: The cause may have passed by itself, or is not known.
    doubtful: bool = False
    #: Whether something else was changed meanwhile, which may be what helped. It reads records.
    changed: Callable[[], bool] = lambda: False


class Pair(NamedTuple):
    """The step that failed and one that worked, each with its words as typed."""

    failed: Failed
    old_step: Step
    old: list[str]
    line: Line
    new_step: Step
    new: list[str]


def paired(failed: Failed, old_step: Step, line: Line, step: Step) -> Pair:
    old = [failed.line.typed(word) for word in (*old_step.prefix, *old_step.words)]
    new = [line.typed(word) for word in (*step.prefix, *step.words)]
    return Pair(failed, old_step, old[:_MAX_WORDS], line, step, new[:_MAX_WORDS])


def is_same_tool(old: str, new: str) -> bool:
    """As `python3`, `.venv/bin/python` and a slip of the keys are to `python`."""
    old, new = (posixpath.basename(name).rstrip("0123456789.") for name in (old, new))
    return bool(old) and (old == new or new in (f"g{old}", f"{old}w") or is_slip(old, new))


def is_slip(old: str, new: str) -> bool:
    return sorted(old) == sorted(new) or SequenceMatcher(None, old, new).ratio() >= 0.8


def leaf(path: str) -> str:
    return posixpath.basename(path.strip("'\"").rstrip("/"))


def share(words: Sequence[str], others: Sequence[str]) -> float:
    """How many of `words` are in `others`, as a share. Of none, all are."""
    return sum(word in others for word in words) / len(words) if words else 1.0
