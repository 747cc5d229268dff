"""Fixes that put other words in the place of the blamed part."""

from __future__ import annotations

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import pairwise
from typing import TYPE_CHECKING

from failmem._text.untrusted import word_set
from failmem._text.wrappers import is_assignment
from failmem_plugins.gotchas import effects
from failmem_plugins.gotchas.blame import letters
from failmem_plugins.gotchas.edits import Edit
from failmem_plugins.gotchas.hitting import blamed_words, has_part
from failmem_plugins.gotchas.lines import (
    INCIDENTAL,
    LOOKERS,
    SCAFFOLDING,
    essential,
    flag_name,
    head,
    is_flag,
    is_interpreter,
    is_name,
    operands,
    starts_with,
)
from failmem_plugins.gotchas.pairs import (
    LAUNCHERS,
    Found,
    Pair,
    is_same_tool,
    is_slip,
    leaf,
    share,
)

if TYPE_CHECKING:
    pass

_FILE_TOOLS = word_set("git rm mv cp chmod touch mkdir")


def quoting(pair: Pair) -> Iterator[Found]:
    sign, step = pair.failed.blame.word, pair.new_step
    quoted = any(sign in word.text and sign not in word.bare for word in step.words)
    if quoted and head(step) == head(pair.old_step) and not has_part(pair.failed.blame, step):
        yield Found(Edit(quote=True))


def other_flag(pair: Pair) -> Iterator[Found]:
    blame = pair.failed.blame
    if head(pair.new_step) != head(pair.old_step):
        yield from _other_make(pair)
        return
    if has_part(blame, pair.new_step):
        return
    if (blame.word, "") in pairwise(pair.new_step.argv):
        yield Found(Edit((blame.word,), (blame.word, "''")))
        return
    if blame.word.endswith("=") and (name := blame.word[:-1]) in pair.new:
        yield Found(Edit((name, "''"), (name,)))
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
    # A filter has its operand in the step before it. It may be the move that helped, though.
    moved = "|" in (pair.old_step.before, pair.new_step.before) and all(
        word in pair.line.text for word in kept
    )
    if len(fresh) > 2 or not (same or (new and (moved or share(kept, pair.new) >= 0.75))):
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
    yield Found(Edit(tuple(old), tuple(new)), sure=same)


def _other_make(pair: Pair) -> Iterator[Found]:
    """The same arguments for another make of the tool: `ggrep`, or `docker-compose`."""
    at = len(pair.old_step.prefix)
    old, (program, *rest) = pair.old[at:], pair.new[len(pair.new_step.prefix) :] or [""]
    if rest == old[1:] and program != old[0] and is_same_tool(old[0], program):
        yield Found(Edit((old[0],), (program,)))
    elif rest == old[2:] and program == "-".join(old[:2]):
        yield Found(Edit(tuple(old[:2]), (program,)))


def _with_value(words: list[str], at: int, other: list[str]) -> list[str]:
    """The flag at `at`, with the word after it if the other command lacks that too."""
    value = words[at + 1 : at + 2]
    alone = "=" in words[at] or not value or is_flag(value[0]) or value[0] in other
    is_last_path = at + 2 == len(words) and re.search(r"[./]", "".join(value))
    return [words[at]] if alone or is_last_path else [words[at], *value]


def other_program(pair: Pair) -> Iterator[Found]:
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
        launched = size == 1 or not LAUNCHERS.isdisjoint(front[:-1]) or is_assignment(front[0])
        launched |= size == 2 and front[0] == program and is_interpreter(pair.new_step)
        if (launched and is_same_tool(word, front[-1])) or "-".join(front) == word:
            alike = share(rest, tail) >= 0.5 or bool(rest and tail and rest[0] == tail[0])
            # What a tool of another name was told besides belongs to it: `shasum -a 256`.
            told = tail[: -len(rest)] if rest and tail[-len(rest) :] == rest else []
            if (
                told
                and is_flag(told[0])
                and leaf(word) not in front[-1]
                and "-".join(front) != word
            ):
                front = [*front, *essential(told)]
            if effects.installed(new) is None or effects.installed(pair.old) is not None:
                yield Found(Edit((word,), tuple(front)), sure=alike or bool(rest and tail))
            return
    if rest and new[-len(rest) :] == rest and 0 < len(front := new[: -len(rest)]) <= 2:
        # Another program on the same files may be doing something else altogether.
        telling = is_name(rest[0]) or (word in LOOKERS and program in LOOKERS)
        if not pair.failed.changed() and not effects.asks_about_itself(pair.old_step):
            edit = Edit((word,), tuple(front), only_with=tuple(filter(is_flag, rest)))
            yield Found(edit, sure=telling and program not in _FILE_TOOLS)


def other_subcommand(pair: Pair) -> Iterator[Found]:
    blame = pair.failed.blame
    if blame.word not in pair.old or has_part(blame, pair.new_step):
        return
    yield from _other_make(pair) if blame.kind == "subcommand" else ()
    if blame.folder and pair.line.locate(pair.new_step) != blame.folder:
        return
    at = pair.old.index(blame.word)
    start = len(pair.old_step.prefix)
    before, rest, new = (
        pair.old[start:at],
        pair.old[at + 1 :],
        pair.new[len(pair.new_step.prefix) :],
    )
    if new[0] == blame.word and (share(rest, new[1:]) >= 0.5 or rest[:1] == new[1:2]):
        yield Found(Edit((*before, blame.word), (blame.word,)))  # its wrapper was in the way
        return
    if pair.new_step.program in LOOKERS | SCAFFOLDING or effects.installed(new) is not None:
        return
    if new[: len(before)] == before and blame.word in new[len(before) + 1 :]:
        told = new[len(before) : new.index(blame.word, len(before) + 1)]
        if told[0].startswith("--") and len(told) <= 2 and not pair.failed.changed():
            yield Found(Edit((*before, blame.word), (*before, *told, blame.word)))
            return
    for size in range(1, min(5, len(new) + 1)):
        front, tail = new[:size], new[size:]
        if not all(is_name(word) or word == "-m" for word in front) or share(rest, tail) < 0.5:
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
        if not pair.failed.changed():
            yield Found(edit, sure=bool(offered or operands(pair.old_step)[1:]))


def _is_akin(old: str, new: str) -> bool:
    if new.removeprefix(f"{old}:") in ("fix", "write", "update", "watch", "e2e"):
        return False  # it does something else
    shorter, longer = sorted((old, new), key=len)
    return (len(shorter) > 2 and shorter in longer) or is_slip(old, new)


def other_operand(pair: Pair) -> Iterator[Found]:
    blame = pair.failed.blame
    if pair.old_step.program == "cd" or "*" in blame.word:
        return
    if not starts_with(pair.new_step, blame.head) or has_part(blame, pair.new_step):
        return
    if (words := blamed_words(blame, pair.old_step)) and words[0].text.startswith(blame.word):
        old = pair.failed.line.typed(words[0])
        for new in (word for word in pair.new if word not in pair.old and not is_flag(word)):
            moved = leaf(old) == leaf(new)
            same_rest = [new if word == old else word for word in pair.old] == pair.new
            if pair.line.locate(pair.new_step) != pair.failed.line.locate(pair.old_step):
                continue
            if moved or (same_rest and _is_respelt(leaf(old), leaf(new))):
                yield Found(Edit((old,), (new,)), sure=not pair.failed.doubtful)


def _is_respelt(old: str, new: str) -> bool:
    """Another ending or spelling of one name. Another number makes it another thing."""
    if re.findall(r"\d+", old) != re.findall(r"\d+", new):
        return False
    stems = [re.sub(r"[^a-z\d]", "", name.lower().rsplit(".", 1)[0]) for name in (old, new)]
    return stems[0] == stems[1] or SequenceMatcher(None, stems[0], stems[1]).ratio() >= 0.85
