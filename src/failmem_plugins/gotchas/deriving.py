"""From a failed command and a later one that worked to the smallest edit between them."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from failmem.shell import is_assignment
from failmem_plugins.gotchas import effects
from failmem_plugins.gotchas.blame import Blame, letters, names
from failmem_plugins.gotchas.edits import BACK, Edit, start_of
from failmem_plugins.gotchas.hitting import blamed_words, has_part, hit_steps, surely_worked
from failmem_plugins.gotchas.lines import (
    INCIDENTAL,
    LOOKERS,
    SCAFFOLDING,
    Line,
    essential,
    flag_name,
    head,
    is_flag,
    is_interpreter,
    is_name,
    operands,
    starts_with,
    word_set,
)

if TYPE_CHECKING:
    from failmem.shell import Command

_MAX_WORDS = 80
_MAX_STEPS = 20
#: Flags with which a command leaves undone the very work that failed.
_DOES_LESS = word_set(
    "--collect-only --co --dry-run --list --no-run --lf --last-failed -run --grep -k"
)
_LAUNCHERS = word_set("npx bunx pnpx uvx xcrun -m run exec x dlx tool pnpm yarn bun uv")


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
    #: Something else was changed meanwhile, which may be what helped.
    changed: bool = False


class _Pair(NamedTuple):
    """The step that failed and one that worked, each with its words as typed."""

    failed: Failed
    old_step: Command
    old: list[str]
    line: Line
    new_step: Command
    new: list[str]


def derive(failed: Failed, line: Line, steps: Sequence[Command] | None = None) -> Found | None:
    """The fix in `line`. `steps` are those of it that are known to have got past the error."""
    if steps is None:
        steps = [step for step in line.commands[:_MAX_STEPS] if surely_worked(line, step)]
    found = [
        found
        for old_step in hit_steps(failed.blame, failed.line)[:1]
        for step in steps
        if step.words and effects.asks_about_itself(step) <= effects.asks_about_itself(old_step)
        for found in _edits(_pair(failed, old_step, line, step))
    ]
    return min(found, key=lambda found: not found.sure, default=None)


def _pair(failed: Failed, old_step: Command, line: Line, step: Command) -> _Pair:
    old = [failed.line.typed(word) for word in (*old_step.prefix, *old_step.words)]
    new = [line.typed(word) for word in (*step.prefix, *step.words)]
    return _Pair(failed, old_step, old[:_MAX_WORDS], line, step, new[:_MAX_WORDS])


def _edits(pair: _Pair) -> Iterator[Found]:
    kind = pair.failed.blame.kind
    if kind == "doubled":
        yield from _from_the_start(pair)
        return
    if kind == "glob":
        yield from _quoting(pair)
    elif kind == "flag":
        yield from _other_flag(pair)
    elif kind == "program":
        yield from _other_program(pair)
    elif kind == "subcommand":
        yield from _other_subcommand(pair)
    elif kind in ("path", "argument"):
        yield from _other_operand(pair)
    if kind not in ("glob", "flag") and not (pair.failed.changed and kind not in _PLACED):
        yield from _other_surroundings(pair)
    if kind == "module" and "-m" in pair.old and not pair.failed.changed:
        yield from _other_subcommand(pair)


#: Blames that are about where a command ran.
_PLACED = ("path", "folder")


def _from_the_start(pair: _Pair) -> Iterator[Found]:
    blame, step = pair.failed.blame, pair.new_step
    if has_part(blame, step) and pair.line.locate(step) == start_of(blame):
        yield Found(Edit(folder=BACK))


def _quoting(pair: _Pair) -> Iterator[Found]:
    sign, step = pair.failed.blame.word, pair.new_step
    quoted = any(sign in word.text and sign not in word.bare for word in step.words)
    if quoted and head(step) == head(pair.old_step) and not has_part(pair.failed.blame, step):
        yield Found(Edit(quote=True))


def _other_flag(pair: _Pair) -> Iterator[Found]:
    blame = pair.failed.blame
    if head(pair.new_step) != head(pair.old_step):
        return
    if has_part(blame, pair.new_step):
        return
    if (blame.word, "") in pairwise(pair.new_step.argv):
        yield Found(Edit((blame.word,), (blame.word, "''")))
        return
    flag = pair.failed.line.typed(blamed_words(blame, pair.old_step)[0])
    if flag not in pair.old:
        return
    old = _with_value(pair.old, pair.old.index(flag), pair.new)
    kept = [word for word in pair.old if word not in old]
    fresh = [at for at, word in enumerate(pair.new) if is_flag(word) and word not in pair.old]
    fresh = [at for at in fresh if flag_name(pair.new[at]) not in INCIDENTAL or len(fresh) == 1]
    new = [word for at in fresh for word in _with_value(pair.new, at, pair.old)]
    same = [word for word in pair.new if word not in new] == kept
    # A filter has its operand in the step before it.
    moved = "|" in (pair.old_step.before, pair.new_step.before) and all(
        word in pair.line.text for word in kept
    )
    if len(fresh) > 2 or not (same or (new and (moved or _share(kept, pair.new) >= 0.75))):
        return
    if (
        len(old) == len(new) == 1
        and "=" in old[0]
        and old[0].split("=")[1:] == new[0].split("=")[1:]
    ):
        old, new = [flag_name(old[0])], [flag_name(new[0])]
    elif len(old) == len(new) == 1 and blame.word in letters(pair.old_step, flag):
        added = [f"-{letter}" for letter in new[0][1:] if letter not in flag]
        if len(added) <= 1 and set(flag) - set(new[0]) == {blame.word[1]}:
            old, new = [blame.word], added
    yield Found(Edit(tuple(old), tuple(new)), sure=same or moved)


def _with_value(words: list[str], at: int, other: list[str]) -> list[str]:
    """The flag at `at`, with the word after it if the other command lacks that too."""
    value = words[at + 1 : at + 2]
    alone = "=" in words[at] or not value or is_flag(value[0]) or value[0] in other
    is_last_path = at + 2 == len(words) and re.search(r"[./]", "".join(value))
    return [words[at]] if alone or is_last_path else [words[at], *value]


def _other_program(pair: _Pair) -> Iterator[Found]:
    word = pair.failed.blame.word
    if word not in pair.old or has_part(pair.failed.blame, pair.new_step):
        return
    at, program = pair.old.index(word), pair.new_step.program
    rest, new = pair.old[at + 1 :], [w for w in pair.new if w not in pair.old[:at]]
    if at < len(pair.old_step.prefix):  # a wrapper, such as `timeout 5`
        inner = pair.old[len(pair.old_step.prefix) :]
        if pair.new == inner:
            yield Found(Edit((word,)))
        elif new[1:] == rest:
            yield Found(Edit((word,), (new[0],)))
        return
    if program in SCAFFOLDING or (program in LOOKERS and word not in LOOKERS):
        return
    for size in range(1, min(5, len(new) + 1)):
        front, tail = new[:size], new[size:]
        launched = size == 1 or not _LAUNCHERS.isdisjoint(front[:-1]) or is_assignment(front[0])
        launched |= size == 2 and front[0] == program and is_interpreter(pair.new_step)
        if (launched and _is_same_tool(word, front[-1])) or "-".join(front) == word:
            alike = _share(rest, tail) >= 0.5 or bool(rest and tail and rest[0] == tail[0])
            if effects.installed(new) is None or effects.installed(pair.old) is not None:
                yield Found(Edit((word,), tuple(front)), sure=alike or bool(rest and tail))
            return
    if rest and new[-len(rest) :] == rest and 0 < len(front := new[: -len(rest)]) <= 2:
        # Another program on the same files may be doing something else altogether.
        telling = is_name(rest[0]) or (word in LOOKERS and program in LOOKERS)
        if not pair.failed.changed and not effects.asks_about_itself(pair.old_step):
            edit = Edit((word,), tuple(front), only_with=tuple(filter(is_flag, rest)))
            yield Found(edit, sure=telling and program not in _FILE_TOOLS)


_FILE_TOOLS = word_set("git rm mv cp chmod touch mkdir")


def _is_same_tool(old: str, new: str) -> bool:
    """As `python3`, `.venv/bin/python` and a slip of the keys are to `python`."""
    old, new = (posixpath.basename(name).rstrip("0123456789.") for name in (old, new))
    return bool(old) and (old == new or new in (f"g{old}", f"{old}w") or _is_slip(old, new))


def _is_slip(old: str, new: str) -> bool:
    return sorted(old) == sorted(new) or SequenceMatcher(None, old, new).ratio() >= 0.8


def _other_subcommand(pair: _Pair) -> Iterator[Found]:
    blame = pair.failed.blame
    if blame.word not in pair.old or has_part(blame, pair.new_step):
        return
    if blame.folder and pair.line.locate(pair.new_step) != blame.folder:
        return
    at = pair.old.index(blame.word)
    start = len(pair.old_step.prefix)
    before, rest, new = (
        pair.old[start:at],
        pair.old[at + 1 :],
        pair.new[len(pair.new_step.prefix) :],
    )
    if new[0] == blame.word and (_share(rest, new[1:]) >= 0.5 or rest[:1] == new[1:2]):
        yield Found(Edit((*before, blame.word), (blame.word,)))  # its wrapper was in the way
        return
    if pair.new_step.program in LOOKERS | SCAFFOLDING or effects.installed(new) is not None:
        return
    for size in range(1, min(5, len(new) + 1)):
        front, tail = new[:size], new[size:]
        if not all(is_name(word) or word == "-m" for word in front) or _share(rest, tail) < 0.5:
            continue
        same_program = front[0] == before[0]
        if front[-1] == blame.word or (same_program and _is_akin(blame.word, front[-1])):
            yield Found(Edit((*before, blame.word), tuple(front)))
            return
    if new[: len(before)] == before and new[len(before) + 1 :] == rest and len(new) > len(before):
        offered = re.search(
            rf"(?is)(?:did you mean|similar).*{re.escape(new[len(before)])}", pair.failed.output
        )
        edit = Edit((*before, blame.word), tuple(new[: len(before) + 1]))
        if not pair.failed.changed:
            yield Found(edit, sure=bool(offered or operands(pair.old_step)[1:]))


def _is_akin(old: str, new: str) -> bool:
    shorter, longer = sorted((old, new), key=len)
    return (len(shorter) > 2 and shorter in longer) or _is_slip(old, new)


def _other_operand(pair: _Pair) -> Iterator[Found]:
    blame = pair.failed.blame
    if pair.old_step.program == "cd" or "*" in blame.word:
        return
    if not starts_with(pair.new_step, blame.head) or has_part(blame, pair.new_step):
        return
    if (words := blamed_words(blame, pair.old_step)) and words[0].text.startswith(blame.word):
        old = pair.failed.line.typed(words[0])
        for new in (word for word in pair.new if word not in pair.old and not is_flag(word)):
            moved = _leaf(old) == _leaf(new)
            same_rest = [new if word == old else word for word in pair.old] == pair.new
            if pair.line.locate(pair.new_step) != pair.failed.line.locate(pair.old_step):
                continue
            if moved or (same_rest and _is_respelt(_leaf(old), _leaf(new))):
                yield Found(Edit((old,), (new,)), sure=not pair.failed.doubtful)


def _leaf(path: str) -> str:
    return posixpath.basename(path.strip("'\"").rstrip("/"))


def _is_respelt(old: str, new: str) -> bool:
    """Another ending or spelling of one name. Another number makes it another thing."""
    if re.findall(r"\d+", old) != re.findall(r"\d+", new):
        return False
    stems = [re.sub(r"[^a-z\d]", "", name.lower().rsplit(".", 1)[0]) for name in (old, new)]
    return stems[0] == stems[1] or SequenceMatcher(None, stems[0], stems[1]).ratio() >= 0.85


def _other_surroundings(pair: _Pair) -> Iterator[Found]:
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
        if failed.blame.kind != "program" or failed.blame.folder:
            yield Found(Edit(folder=folder), sure=not failed.doubtful)
    elif same and (first := _preparation(pair)):
        yield Found(Edit(first=first), sure=not failed.doubtful)
    elif failed.blame.kind not in ("program", "subcommand") and not failed.changed:
        yield from _other_front(pair, old, new)
        yield from _more_flags(pair, old, new)


def _other_destination(pair: _Pair) -> Iterator[Found]:
    if pair.new_step.program == "cd" and len(pair.new) == 2 and len(pair.old) == 2:
        folder = pair.line.locate(pair.new_step, pair.new_step.argv[1])
        meant = pair.failed.line.locate(pair.old_step, pair.old_step.argv[1])
        if folder and folder != meant and _leaf(folder) == _leaf(pair.old[1]):
            yield Found(Edit(folder=folder))


def _preparation(pair: _Pair) -> str:
    for step in reversed(pair.line.earlier(pair.new_step)):
        text = " ".join(map(pair.line.typed, step.words))
        prepares = step.program in ("source", ".", "export", "unset") or head(step) in (
            ("nvm", "use"),
            ("conda", "activate"),
        )
        if prepares and text not in pair.failed.line.text:
            return text
    return ""


def _other_front(pair: _Pair, old: list[str], new: list[str]) -> Iterator[Found]:
    at = len(pair.old_step.prefix)
    program, rest = old[at], old[at + 1 :]
    if len(new) <= len(rest) or new[len(new) - len(rest) :] != rest:
        return
    front = [word for word in new[: len(new) - len(rest)] if word not in old[:at]]
    if not front or front == [program] or not _is_same_tool(program, front[-1]):
        return
    launcher = [word for word in front[:-1] if not is_assignment(word)]
    if len(front) <= 5 and (not launcher or not _LAUNCHERS.isdisjoint(launcher)):
        asked = any(names(pair.failed.output, flag_name(word)) for word in front[:-1])
        yield Found(Edit((program,), tuple(front)), sure=asked or not pair.failed.doubtful)


def _more_flags(pair: _Pair, old: list[str], new: list[str]) -> Iterator[Found]:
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


def _share(words: Sequence[str], others: Sequence[str]) -> float:
    """How many of `words` are in `others`, as a share. Of none, all are."""
    return sum(word in others for word in words) / len(words) if words else 1.0
