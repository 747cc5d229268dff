"""A fix as a small edit, and how it is carried over to another command."""

from __future__ import annotations

import posixpath
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

from failmem_plugins.gotchas.blame import letters
from failmem_plugins.gotchas.hitting import blamed_words
from failmem_plugins.gotchas.lines import flag_name, is_flag, own_folder

if TYPE_CHECKING:
    from failmem.kit import Step, Word
    from failmem_plugins.gotchas.blame import Blame
    from failmem_plugins.gotchas.lines import Line

Splice = tuple[int, int, str]
#: As an edit's folder: that from which a doubled path starts.
BACK = ".."


class Edit(NamedTuple):
    """The words `old` become `new`, both as typed. With no `old`, `new` is added at the end."""

    old: tuple[str, ...] = ()
    new: tuple[str, ...] = ()
    #: A step to take first, such as `source .venv/bin/activate`.
    first: str = ""
    #: The folder to run it in, relative to the project or absolute.
    folder: str = ""
    #: Put the blamed word in quotes.
    quote: bool = False
    #: If set, the only flags with which it is known to work.
    only_with: tuple[str, ...] | None = None

    def to_data(self) -> dict[str, Any]:
        fields = self._asdict().items()
        return {
            name: list(v) if isinstance(v, tuple) else v
            for name, v in fields
            if v != self._field_defaults[name]
        }

    @classmethod
    def from_data(cls, data: object) -> Edit | None:
        """None for anything but an edit, as a synced record may hold."""
        if not isinstance(data, Mapping):
            return None
        old, new = data.get("old", []), data.get("new", [])
        first, folder = data.get("first", ""), data.get("folder", "")
        flags = data.get("only_with", [])
        if not (isinstance(old, list) and isinstance(new, list) and isinstance(flags, list)):
            return None
        if not all(isinstance(text, str) for text in (*old, *new, *flags, first, folder)):
            return None
        edit = cls(tuple(old), tuple(new), first, folder, data.get("quote") is True)
        if not any(edit):
            return None
        return edit._replace(only_with=tuple(flags)) if "only_with" in data else edit

    @property
    def added(self) -> list[str]:
        return [word for word in self.new if word not in self.old]


def apply(edit: Edit, blame: Blame, line: Line, steps: Sequence[Step]) -> str | None:
    """The line with each of `steps` put right, or None if the edit does not fit them all."""
    import shlex

    splices: list[Splice] = []
    if edit.folder == BACK:
        edit = edit._replace(folder=start_of(blame))
    for step in steps:
        if edit.quote:
            splices += [(w.start, w.end, shlex.quote(w.text)) for w in blamed_words(blame, step)]
        elif edit.old or edit.new:
            if (splice := _splice(edit, line, step)) is None:
                return None
            splices.append(splice)
    if edit.folder or edit.first:
        if (opening := _opening(edit, line, steps[0])) is None:
            return None
        splices.append(opening)
    text = line.text
    for start, end, new in sorted(set(splices), reverse=True):
        text = text[:start] + new + text[end:]
    return text if text != line.text else None


def start_of(blame: Blame) -> str:
    return (blame.folder or "").removesuffix(blame.word).rstrip("/") or "."


def _splice(edit: Edit, line: Line, step: Step) -> Splice | None:
    words = (*step.prefix, *step.words)
    if not edit.old:
        return words[-1].end, words[-1].end, " " + " ".join(edit.new)
    typed, size = tuple(map(line.typed, words)), len(edit.old)
    if not edit.new and size == 1 and edit.old[0] in typed[: len(step.prefix)]:
        return words[typed.index(edit.old[0])].start, step.words[0].start, ""  # with its arguments
    for at in range(len(words) - size + 1):
        if typed[at : at + size] == edit.old:
            present = {*typed[:at], *typed[at + size :]}
            new = [word for word in edit.new if not (is_flag(word) and word in present)]
            start = words[at].start if new or not at else words[at - 1].end
            follows = not new and not at and size < len(words)
            return start, words[size].start if follows else words[at + size - 1].end, " ".join(new)
    return _renamed_flag(edit, line, words) or _replaced_letter(edit, step)


def _replaced_letter(edit: Edit, step: Step) -> Splice | None:
    new = "".join(edit.new)
    if len(edit.old) == 1 and (not new or (len(new) == 2 and is_flag(new))):
        for word in step.words:
            if edit.old[0] in letters(step, word.text):
                return word.start, word.end, word.text.replace(edit.old[0][1], new[1:])
    return None


def _renamed_flag(edit: Edit, line: Line, words: Sequence[Word]) -> Splice | None:
    if len(edit.old) == len(edit.new) == 1 and is_flag(edit.old[0]) and "=" not in edit.new[0]:
        for word in words:
            if flag_name(line.typed(word)) == edit.old[0]:
                return word.start, word.start + len(edit.old[0]), edit.new[0]
    return None


def _opening(edit: Edit, line: Line, step: Step) -> Splice | None:
    """What goes before the line's first step, or takes the place of its `cd`."""
    import shlex

    if not edit.folder:
        return 0, 0, f"{edit.first} && "
    if own_folder(step):
        return None
    moves = [command for command in line.commands if command.program in ("cd", "pushd")]
    if edit.folder.startswith(("/", "~")) or line.cwd.startswith("/"):
        inside = not edit.folder.startswith(("/", "~"))
        if inside and not line.root:
            return None
        way = posixpath.normpath(f"{line.root}/{edit.folder}") if inside else edit.folder
    else:
        way = posixpath.relpath(f"/{edit.folder}", f"/{line.cwd}")
    way = way if way.startswith("~") else shlex.quote(way)
    if (
        step.program == "cd"
        and edit.folder.rpartition("/")[2] != step.argv[-1].rstrip("/").rpartition("/")[2]
    ):
        return (0, 0, f"cd {way} && ") if step == line.commands[0] else None
    if not moves:
        return 0, 0, f"cd {way} && "
    if moves == [line.commands[0]] and len(moves[0].words) == 2:
        return moves[0].words[1].start, moves[0].words[1].end, way
    return None


def is_applied(edit: Edit, line: Line, step: Step) -> bool:
    """Whether a step that has the blamed part has this fix too."""
    present = {_stem(line.typed(word)) for word in (*step.prefix, *step.words)}
    present |= {_stem(line.typed(w)) for c in line.earlier(step) for w in (*c.prefix, *c.words)}
    values = {word for before, word in pairwise(edit.added) if before[:2] == "--"}
    wanted = [*(w for w in edit.added if is_flag(w) or w not in values), *edit.first.split()[1:]]
    keeps = set(edit.old) <= set(edit.new)
    if edit.folder:
        return step.program != "cd" and line.locate(step) == edit.folder
    return keeps and bool(wanted) and all(_stem(word) in present for word in wanted)


def _stem(word: str) -> str:
    """A flag or variable with another value is still there."""
    return word.partition("=")[0]
