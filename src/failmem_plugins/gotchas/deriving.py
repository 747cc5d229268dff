"""From a failed command and a later one that worked to the smallest edit between them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import TYPE_CHECKING

from failmem._text.untrusted import word_set
from failmem._text.wrappers import is_assignment
from failmem_plugins.gotchas import effects
from failmem_plugins.gotchas.blame import names
from failmem_plugins.gotchas.edits import BACK, Edit, start_of
from failmem_plugins.gotchas.hitting import has_part, hit_steps, surely_worked
from failmem_plugins.gotchas.lines import (
    PACKAGE,
    Line,
    essential,
    flag_name,
    is_flag,
)
from failmem_plugins.gotchas.pairs import (
    LAUNCHERS,
    Failed,
    Found,
    Pair,
    is_same_tool,
    leaf,
    paired,
)
from failmem_plugins.gotchas.replacing import (
    other_flag,
    other_operand,
    other_program,
    other_subcommand,
    quoting,
)

if TYPE_CHECKING:
    from failmem.kit import Step

_MAX_STEPS = 20


#: Flags with which a command leaves undone the very work that failed.
_DOES_LESS = word_set(
    "--collect-only --co --dry-run --list --no-run --lf --last-failed -run --grep -k"
)


#: Blames that are about where a command ran.
_PLACED = ("path", "folder")


def derive(failed: Failed, line: Line, steps: Sequence[Step] | None = None) -> Found | None:
    """The fix in `line`. `steps` are those of it that are known to have got past the error."""
    if steps is None:
        steps = [step for step in line.commands[:_MAX_STEPS] if surely_worked(line, step)]
    found = [
        found
        for old_step in hit_steps(failed.blame, failed.line)[:1]
        for step in steps
        if step.words and effects.asks_about_itself(step) <= effects.asks_about_itself(old_step)
        for found in _edits(paired(failed, old_step, line, step))
    ]
    return min(found, key=lambda found: not found.sure, default=None)


def _edits(pair: Pair) -> Iterator[Found]:
    kind = pair.failed.blame.kind
    if kind == "doubled":
        yield from _from_the_start(pair)
        return
    if kind == "glob":
        yield from quoting(pair)
    elif kind == "flag":
        yield from other_flag(pair)
    elif kind == "program":
        yield from other_program(pair)
    elif kind == "subcommand":
        yield from other_subcommand(pair)
    elif kind in ("path", "argument"):
        yield from other_operand(pair)
    if kind not in ("glob", "flag") and not (pair.failed.changed() and kind not in _PLACED):
        yield from _other_surroundings(pair)
    if kind == "module" and "-m" in pair.old and not pair.failed.changed():
        yield from other_subcommand(pair)


def _from_the_start(pair: Pair) -> Iterator[Found]:
    blame, step = pair.failed.blame, pair.new_step
    if has_part(blame, step) and pair.line.locate(step) == start_of(blame):
        yield Found(Edit(folder=BACK))


def _other_surroundings(pair: Pair) -> Iterator[Found]:
    """The same step in another folder, after another step, with a launcher, or with more flags."""
    failed, old, new = pair.failed, essential(pair.old), essential(pair.new)
    program = len(pair.old_step.prefix)
    if pair.old_step.program == "cd":
        yield from _other_destination(pair)
    if pair.old_step.program == "cd" or not old[program:]:
        return
    same = old == new or (
        failed.blame.kind not in ("step", "argument")
        and has_part(failed.blame, pair.new_step)
        and old[: program + 1] == new[: program + 1]
    )
    folder = pair.line.locate(pair.new_step)
    if same and folder and folder != failed.line.locate(pair.old_step):
        if PACKAGE in folder:  # which package is meant may differ from one time to the next
            chosen = (old[program], "--filter", folder.partition(PACKAGE)[2])
            yield Found(Edit(chosen[:1], chosen), sure=False)
        elif failed.blame.kind != "program" or failed.blame.folder:
            yield Found(Edit(folder=folder), sure=not failed.doubtful)
    elif same and (first := _preparation(pair)):
        yield Found(Edit(first=first), sure=not failed.doubtful)
    elif failed.blame.kind not in ("program", "subcommand") and not failed.changed():
        yield from _other_front(pair, old, new)
        yield from _more_flags(pair, old, new)


def _other_destination(pair: Pair) -> Iterator[Found]:
    if pair.new_step.program == "cd" and len(pair.new) == 2 and len(pair.old) == 2:
        folder = pair.line.locate(pair.new_step, pair.new_step.argv[1])
        meant = pair.failed.line.locate(pair.old_step, pair.old_step.argv[1])
        if folder and folder != meant and leaf(folder) == leaf(pair.old[1]):
            yield Found(Edit(folder=folder))


def _preparation(pair: Pair) -> str:
    for step in reversed(pair.line.earlier(pair.new_step)):
        text = " ".join(map(pair.line.typed, step.words))
        if effects.prepares(step) and text not in pair.failed.line.text:
            return text
    return ""


def _other_front(pair: Pair, old: list[str], new: list[str]) -> Iterator[Found]:
    at = len(pair.old_step.prefix)
    program, rest = old[at], old[at + 1 :]
    if len(new) <= len(rest) or new[len(new) - len(rest) :] != rest:
        return
    front = [word for word in new[: len(new) - len(rest)] if word not in old[:at]]
    if not front or front == [program] or not is_same_tool(program, front[-1]):
        return
    launcher = [word for word in front[:-1] if not is_assignment(word)]
    if len(front) <= 5 and (not launcher or not LAUNCHERS.isdisjoint(launcher)):
        asked = any(names(pair.failed.output, flag_name(word)) for word in front[:-1])
        yield Found(Edit((program,), tuple(front)), sure=asked or not pair.failed.doubtful)


def _more_flags(pair: Pair, old: list[str], new: list[str]) -> Iterator[Found]:
    changes = [op for op in SequenceMatcher(None, old, new).get_opcodes() if op[0] != "equal"]
    if len(changes) != 1 or changes[0][0] != "insert" or not changes[0][1]:
        return
    _, at, _, start, end = changes[0]
    added = new[start:end]
    # An operand of its own, such as a branch, would not be right another time.
    valued = all(is_flag(word) or is_flag(before) for before, word in pairwise(["", *added]))
    if valued and len(added) <= 4 and _DOES_LESS.isdisjoint(map(flag_name, added)):
        asked = any(names(pair.failed.output, flag_name(word)) for word in added if is_flag(word))
        anchor = (old[at - 1],) if at < len(old) else ()
        yield Found(Edit(anchor, (*anchor, *added)), sure=asked or not pair.failed.doubtful)
