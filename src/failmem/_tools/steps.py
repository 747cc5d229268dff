"""What the tools say of one step: its parts, what it launches, and its effect."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from failmem._model.steps import Step, Word
from failmem._model.tools import Effect
from failmem._text.shell import parse_shell
from failmem._text.wrappers import PREFIX_LIMIT, starting_at, without_wrappers
from failmem._tools import notation, scripts, words
from failmem._tools.catalog import Index
from failmem._tools.notation import ANY_PROGRAM, Parts, Pattern

#: Scripts are followed into the scripts that they call, this far.
SCRIPT_DEPTH = 3
#: From the mildest to the gravest.
_EFFECTS: tuple[Effect, ...] = ("looks", "checks", "prepares", "unknown", "changes")
_EFFECT_OF_FIELD: dict[str, Effect] = {
    "looks": "looks",
    "shows": "looks",
    "checks": "checks",
    "prepares": "prepares",
    "changes": "changes",
    "destroys": "changes",
    "bypasses": "changes",
}
_REWRITING = frozenset(["fix", "write", "accept", "bless", "update"])


class StepReader:
    """Of two tools that say as much about a step, the one in the earlier index is believed."""

    def __init__(self, indexes: Sequence[Index]) -> None:
        self.indexes = indexes
        # One command is asked about many times over.
        self.fitting = lru_cache(maxsize=4096)(self._fitting)
        self.launched = lru_cache(maxsize=256)(self._launched)
        self.rows = lru_cache(maxsize=4096)(self._rows)
        self.parts = lru_cache(maxsize=256)(self._parts)

    def _rows(self, field: str, program: str) -> list[Pattern]:
        """What a field says of a program, the most exact first."""
        filed = (
            steps.get(name, {}) for steps, _ in self.indexes for name in (program, ANY_PROGRAM)
        )
        rows = (notation.pattern(*row) for fields in filed for row in fields.get(field, ()))
        return sorted(rows, key=lambda row: -row.size)

    def _fitting(self, field: str, parts: Parts) -> list[Pattern]:
        return [row for row in self.rows(field, parts.program) if row.fits(parts)]

    def _parts(self, step: Step) -> Parts:
        program = notation.program_name(step.program)
        rows = (*self.rows("options", program), *self.rows("folders", program))
        valued = {flag for row in rows for flags in row.flags for flag in flags.split("|")}
        return notation.split(step, valued)

    def _launched(self, step: Step) -> Step:
        parts = self.parts(step)
        for row in self.fitting("launchers", parts) if len(step.prefix) < PREFIX_LIMIT else ():
            named = len(row.operands)
            inner = list(parts.operands[named:])
            given = [
                flag
                for flag, value in parts.flags
                if any(notation.is_given(one, flag, value) for one in row.flags)
            ]
            if given and given[0].text == "--":
                inner = [word for word in step.words if word.start > given[0].start]
            # In `python app.py -m x`, the flag is the script's and launches nothing.
            if inner and not (given and given[0].start > inner[0].start):
                return self._launched(
                    without_wrappers(starting_at(step, step.words.index(inner[0])))
                )
        return step

    def in_prose(self, text: str) -> Iterator[Step]:
        """For each word of a text, the step that would start there."""
        texts = [word.strip("\"'()").rstrip(".,;:!?") or word for word in text.split()[:200]]
        said = tuple(Word(word, at, at, word) for at, word in enumerate(texts))
        return (without_wrappers(Step(said[at : at + 8])) for at in range(len(said)))

    def is_listed(self, step: Step) -> bool:
        """Whether words in a sentence are a step that a tool lists, and not plain English."""
        parts = self.parts(step)
        if parts.program in words.ALSO_ENGLISH and not parts.flags:
            return False
        rows = [(field, row) for field in _EFFECT_OF_FIELD for row in self.fitting(field, parts)]
        # A program's name alone, as in "the git history", is not yet a command.
        spoken = _words(" ".join(word.text for word in parts.operands[:2]))
        has_verb = bool(spoken & (words.CHANGING | words.PUBLISHING | words.DESTROYING))
        return any(row.size or has_verb or field == "destroys" for field, row in rows)

    def own_folder(self, step: Step) -> str:
        parts = self.parts(step)
        for row in self.fitting("folders", parts):
            for flag, value in parts.flags:
                # After git's subcommand, `-C` means something else.
                is_late = parts.program == "git" and any(
                    operand.start < flag.start for operand in parts.operands
                )
                if flag.text == "--" or is_late:
                    break
                if flag.text.partition("=")[0] in row.flags[0].split("|"):
                    return value.text if value else flag.text.partition("=")[2]
        return ""

    def place_of(self, step: Step, folder: Path | None) -> Path | None:
        """The folder in which a step works, given the one in which its line starts."""
        return folder and folder / (step.cwd or "") / self.own_folder(step)

    def script(self, step: Step, folder: Path | None) -> str:
        """The body of the project's script that a step runs, if it can be read."""
        if not (step.words and (here := self.place_of(step, folder))):
            return ""
        parts = self.parts(step)
        names = [parts.program, *(word.text for word in parts.operands)]
        return scripts.body(here, step.words[0].text, names)

    def line_effect(
        self, line: str, folder: Path | None, shell: str = "", depth: int = 0
    ) -> Effect:
        script = parse_shell(line, shell)
        effects = [self.effect(step, folder, depth) for step in script.steps]
        return max([*effects, "looks" if script.sound else "unknown"], key=_EFFECTS.index)

    def effect(self, step: Step, folder: Path | None, depth: int = 0) -> Effect:
        if step.written:
            return "changes"
        if not step.words:
            return "looks"
        step = self.launched(step)
        parts = self.parts(step)
        if step.argv[1:] in (["-h"], ["-V"]) or {"--help", "--version"} & set(step.argv):
            return "looks"
        effect = self.listed_effect(parts) or _effect_by_name(step, parts)
        if effect == "checks" and any(_REWRITING & _words(flag.text) for flag, _ in parts.flags):
            effect = "prepares"
        if effect == "changes" or depth >= SCRIPT_DEPTH or not (body := self.script(step, folder)):
            return effect
        # A script's name says what it is for. Its body speaks where the name does not.
        inner = self.line_effect(body, self.place_of(step, folder), depth=depth + 1)
        return inner if effect == "unknown" and inner != "looks" else effect

    def listed_effect(self, parts: Parts) -> Effect | None:
        found = [
            (field in ("destroys", "bypasses"), row.size, _EFFECTS.index(effect))
            for field, effect in _EFFECT_OF_FIELD.items()
            for row in self.fitting(field, parts)[:1]
        ]
        return _EFFECTS[max(found)[2]] if found else None


def _effect_by_name(step: Step, parts: Parts) -> Effect:
    """What the verbs say in the name of a script, and in the subcommands after it."""
    names = [word.text for word in parts.operands[:3] if word.text not in words.RUNNING]
    own = step.program
    if parts.program in words.INTERPRETERS and names and " " not in names[0]:
        own = names.pop(0).rpartition("/")[2]
    names = [name for name in names if "/" not in name and " " not in name and "." not in name]
    first, second = _words(own).union(*map(_words, names[:1])), _words(" ".join(names[1:2]))
    if (first | second) & (words.DESTROYING | words.PUBLISHING) or first & words.CHANGING:
        return "changes"
    if first & words.PREPARING:
        return "prepares"
    if second & words.CHANGING:
        return "changes"
    if first & words.CHECKING:
        return "checks"
    return "looks" if (first | second) & words.LOOKING else "unknown"


def _words(name: str) -> set[str]:
    return set(words.words_in(name))
