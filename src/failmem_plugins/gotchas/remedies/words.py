"""Remedies that edit the step that failed: other words, added words, a variable, or quotes."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import takewhile

import attrs

from failmem import Episode, Remedy
from failmem.kit import code, parse_shell
from failmem_plugins.gotchas.steps import (
    ELIDED,
    INCIDENTAL,
    flag_name,
    is_assignment,
    is_flag,
    is_meant_as_text,
    is_near,
    is_same_program,
    leaf,
    letters,
    mentions,
    names_of,
)

_SMALL = 6
#: Facts whose value differs from one time to the next, so that a remedy has a slot for it.
SLOTS = ("branch", "path", "module")


def split(step: str) -> list[str]:
    """A step's words, as they are typed."""
    steps = parse_shell(step).steps[:1]
    return [step[word.start : word.end] for one in steps for word in (*one.prefix, *one.words)]


def bare(word: str) -> str:
    return word.replace('"', "").replace("'", "")


def _find(words: Sequence[str], wanted: Sequence[str]) -> int | None:
    words, wanted = list(map(bare, words)), list(map(bare, wanted))
    places = range(len(words) - len(wanted) + 1)
    return next((at for at in places if words[at : at + len(wanted)] == wanted), None)


@attrs.frozen
class Edit(Remedy):
    """What the built-in remedies are made of: words that are put in, and words of the step."""

    old: tuple[str, ...] = ()
    new: tuple[str, ...] = ()


class OtherWords(Edit):
    """The words `old` become `new`, which may be none."""

    @property
    def text(self) -> str:
        old, new = " ".join(self.old), " ".join(self.new)
        if not new:
            return f"leaving out {code(old)}"
        return f"{code(new)} in place of {code(old)}"

    def apply(self, step: str, folder: str | None) -> str | None:
        words = split(step)
        at, keeps = _find(words, self.old), _find(self.new, self.old) is not None
        if self.new and _find(words, self.new) is not None and (keeps or at is None):
            return step
        if at is None:
            return self._inside_a_word(words)
        end = at + len(self.old)
        wrappers = len(parse_shell(step).steps[0].prefix)
        if not self.new and at < wrappers:
            end = max(end, wrappers)  # a wrapper goes with its arguments
        others = {*words[:at], *words[end:]}
        new = [word for word in self.new if not (is_flag(word) and word in others)]
        return " ".join([*words[:at], *new, *words[end:]])

    def _inside_a_word(self, words: list[str]) -> str | None:
        """The flag may have a value after `=`, or be one letter of several."""
        old, new = self.old[0], "".join(self.new)
        for at, word in enumerate(words) if len(self.old) == 1 >= len(self.new) else ():
            if is_flag(old) and flag_name(word) == old and "=" not in new:
                words[at] = new and new + word.removeprefix(old)
            elif old in letters(word) and re.fullmatch(r"(-\w)?", new):
                words[at] = word.replace(old[1], new[1:])
            else:
                continue
            return " ".join(filter(None, words))
        return None


class AddedWords(Edit):
    """`new` goes after the word in `old`, or at the end."""

    @property
    def after(self) -> str:
        return "".join(self.old)

    @property
    def text(self) -> str:
        if is_flag(self.after) or (self.after and not is_flag(self.new[0])):
            return code(" ".join([self.after, *self.new]))
        return f"adding {code(' '.join(self.new))}"

    def apply(self, step: str, folder: str | None) -> str | None:
        words, first = split(step), flag_name(self.new[0])
        given = {part for word in words for part in (flag_name(bare(word)), *letters(word))}
        if bare(first) in given:  # a flag with another value is still there
            return step
        if self.after and self.after not in words:
            return None
        at = words.index(self.after) + 1 if self.after else len(words)
        return " ".join([*words[:at], *self.new, *words[at:]])


class Variable(Edit):
    """Variables are set for the step. Of one that holds an address or a secret, only the name."""

    @classmethod
    def of(cls, assignments: Sequence[str]) -> Variable:
        private = r"(?i)://|@|\[REDACTED|^\w*(url|uri|host|dsn|token|key|secret|password)s?="
        names = (f"{flag_name(a)}={ELIDED}" if re.search(private, a) else a for a in assignments)
        return cls(new=tuple(names))

    @property
    def text(self) -> str:
        return f"setting {code(' '.join(self.new).replace(f'={ELIDED}', ''))}"

    def apply(self, step: str, folder: str | None) -> str:
        given = {flag_name(word) for word in split(step) if is_assignment(word)}
        return " ".join([*(a for a in self.new if flag_name(a) not in given), step])


class Quotes(Edit):
    """Each word that the shell would expand, though it is meant as text, is put in quotes."""

    text = "putting it in quotes"

    def apply(self, step: str, folder: str | None) -> str:
        words = [word for one in parse_shell(step).steps[:1] for word in one.words]
        for word in filter(is_meant_as_text, reversed(words)):
            quoted = shlex.quote(word.text) if "'" in word.text else f"'{word.text}'"
            step = step[: word.start] + quoted + step[word.end :]
        return step


def edits(episode: Episode) -> Iterator[Remedy]:
    """The smallest edit of the failed step that the step which worked has in it."""
    old, new = split(episode.failed), split(episode.worked)
    if not (old and new):
        return
    had = set(map(bare, old))
    if variables := [word for word in _assignments(new) if bare(word) not in had]:
        yield Variable.of(variables)
    old, new = (_essential(words, episode.blamed) for words in (old, new))
    blamed = next((at for at, word in enumerate(old) if bare(word) == episode.blamed), None)
    if old and new:
        found = _front(old, new) or _inner(episode, old, new, blamed) or _same_operands(old, new)
        yield from filter(None, [found])


def _assignments(words: Sequence[str]) -> list[str]:
    return list(takewhile(is_assignment, words[words[0] == "env" :]))


def _essential(words: list[str], blamed: str) -> list[str]:
    variables = _assignments(words)
    rest = words[words.index(variables[-1]) + 1 :] if variables else words
    idle = INCIDENTAL - {"-v"}
    return [word for word in rest if flag_name(word) not in idle or is_near(word, blamed)]


def _same_operands(old: list[str], new: list[str]) -> Remedy | None:
    """Another program and flags, for the same operands or the same input."""
    one, other = ([words[0], *takewhile(is_flag, words[1:])] for words in (old, new))
    same = old[len(one) :] == new[len(other) :] and one[0] != other[0]
    return OtherWords(tuple(one), tuple(other)) if same and len(one + other) <= _SMALL else None


def _front(old: list[str], new: list[str]) -> Remedy | None:
    """Another spelling of the program, or a launcher before it."""
    for at, word in enumerate(new[:_SMALL]):
        same = at == 0 and bare(word) == bare(old[0])
        if is_same_program(old[0], word) and not same:
            kept = at > 0 and bare(new[0]) == bare(old[0])
            return None if kept else OtherWords((old[0],), tuple(new[: at + 1]))
    return None


def _inner(episode: Episode, old: list[str], new: list[str], blamed: int | None) -> Remedy | None:
    matcher = SequenceMatcher(None, list(map(bare, old)), list(map(bare, new)), autojunk=False)
    hunks = [hunk[1:] for hunk in matcher.get_opcodes() if hunk[0] != "equal"]
    at_blame = [h for h in hunks if blamed is not None and h[0] <= blamed < h[1]]
    added = [h for h in hunks if h[0] == h[1] and (is_flag(new[h[2]]) or h[0] - 1 == blamed)]
    for start, end, first, last in at_blame or (hunks if len(hunks) == 1 else added or hunks[:1]):
        gone, come = old[start:end], new[first:last]
        if not gone:
            return _added(episode, old, start, come)
        if at_blame and blamed and is_flag(episode.blamed):
            return _other_flag(old, new, blamed, gone, come)
        if at_blame and blamed and start and len(new) < len(old) and len(come) < len(gone):
            gone, come = [old[blamed]], []  # other operands may have gone with it
        if blamed == start == 0 and not come and parse_shell(episode.failed).steps[0].prefix:
            gone = gone[:1]  # a wrapper, whose arguments may differ next time
        if start and bare(old[0]) != bare(new[0]):
            return None
        if at_blame and blamed and len(gone) == len(come) > 1:  # its neighbours are other operands
            gone, come = [gone[blamed - start]], [come[blamed - start]]
        if not start and come and end < len(old) and (is_flag(gone[-1]) or blamed == end):
            gone, come = [*gone, old[end]], [*come, old[end]]  # `python3 -m` to `uv run`
        if len(gone) == len(come) == 1 and all(map(is_flag, gone + come)):
            gone, come = ([word] for word in _without_value(gone[0], come[0]))
        named = at_blame or not start or len(hunks) == 1
        example = start and episode.diagnosis.facts.get("kind") == "refusal"
        if named and not example and max(len(gone), len(come)) <= 3 and ELIDED not in gone + come:
            return OtherWords(tuple(gone), tuple(come))
    return None


def _added(episode: Episode, old: list[str], at: int, words: list[str]) -> Remedy | None:
    if len(words) > _SMALL or ELIDED in words:
        return None
    if not at:
        return OtherWords((old[0],), (*words, old[0]))
    facts = episode.diagnosis.facts
    slots = {facts[name]: f"{{{name}}}" for name in SLOTS if facts.get(name)}
    anchored = old[at - 1] in (*names_of(old), episode.blamed) and (at < len(old) or at < 4)
    if not anchored and not (is_flag(words[0]) or mentions(episode.output, bare(words[0]))):
        return None  # one more operand
    after = old[at - 1] if anchored and not (at == len(old) and is_flag(words[0])) else ""
    return AddedWords(tuple(after.split()), tuple(slots.get(bare(word), word) for word in words))


def _without_value(old: str, new: str) -> tuple[str, str]:
    """Two flags, less a value that both have, since that will differ next time."""
    same = old.partition("=")[1:] == new.partition("=")[1:]
    return (flag_name(old), flag_name(new)) if same else (old, new)


def _other_flag(
    old: list[str], new: list[str], at: int, gone: list[str], come: list[str]
) -> Remedy | None:
    flag, value = old[at], old[at + 1 : at + 2]
    flags = [word for word in new if is_flag(word) and word not in old]
    lost = [word for word in old if is_flag(word) and word != flag and word not in new]
    if leaf(old[0]) != leaf(new[0]) or len(flags) > 2 or len(lost) > len(flags):
        return None
    if not flags:
        valued = value and not come and gone[-1:] == value and old[-1:] != value
        return OtherWords((flag, *value * bool(valued or value in (["''"], ['""']))), ())
    short = len(come) == len(value) == 1 or (len(come) == 2 and len(come[1]) <= _SMALL)
    if gone == [flag, *value] and short and come[:1] == flags and old[-1:] != value:
        return OtherWords(tuple(gone), tuple(come))  # as `-c %s` to `-f %z`
    if len(flags) == 1:
        flag, flags[0] = _without_value(flag, flags[0])
    was, now = set(letters(flag)), set(letters(flags[0]))
    if len(flags) == 1 and was & now and len(was - now) == 1 >= len(now - was):
        return OtherWords(tuple(was - now), tuple(now - was))
    return OtherWords((flag,), tuple(flags))
