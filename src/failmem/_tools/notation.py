"""The notation in which tools list steps, and matching a step against it.

`git reset --hard` fits a step of that program whose operands start with `reset` and which has
that flag anywhere. `a|b` is either word, `*` is any text, `...` is any number of operands, a final
`$` allows no further operand, and `NAME=value` before the program is a variable.
"""

from __future__ import annotations

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Any

import attrs

from failmem._model.steps import Step, Word
from failmem._text.wrappers import is_assignment

#: Stands for the program of a pattern that holds only variables.
ANY_PROGRAM = "*"


def is_flag(text: str) -> bool:
    return text.startswith("-") and text != "-" and " " not in text.partition("=")[0]


def program_name(text: str) -> str:
    """`python` for `/usr/bin/python3.12` and for `Python.exe`."""
    name = text.replace("\\", "/").rpartition("/")[2].lower()
    name = name.removesuffix(".exe").removesuffix(".cmd").removesuffix(".bat")
    return name.rstrip("0123456789.") or name


@attrs.frozen(eq=False)
class Parts:
    """A step's words by their role."""

    program: str
    operands: tuple[Word, ...]
    #: Each flag, and the word that is or may be its value.
    flags: tuple[tuple[Word, Word | None], ...]
    #: Each `NAME=value` that it sets or exports.
    variables: tuple[str, ...]


def split(step: Step, options: Container[str]) -> Parts:
    """`options` are the flags that take the next word as their value."""
    operands, flags, taken = [], [], False
    variables = [word.text for word in step.prefix if is_assignment(word.text)]
    rest = step.words[1:]
    for word, following in zip(rest, [*rest[1:], None], strict=False):
        if taken:
            taken = False
        elif is_flag(word.text):
            flags.append((word, None if "=" in word.text else following))
            taken = word.text in options
        elif step.program in ("export", "make") and is_assignment(word.text):
            variables.append(word.text)
        else:
            operands.append(word)
    program = program_name(step.words[0].text) if step.words else ""
    return Parts(program, tuple(operands), tuple(flags), tuple(variables))


@attrs.frozen(eq=False)
class Pattern:
    """One step that a tool lists, with the tool's name and what else it says of that step."""

    text: str
    tool: str
    value: Any
    programs: tuple[str, ...]
    operands: tuple[str, ...]
    flags: tuple[str, ...]
    variables: tuple[str, ...]

    @property
    def size(self) -> int:
        """How much it says. Of two patterns that fit, the larger is believed."""
        return len(self.operands) + len(self.flags) + len(self.variables)

    def fits(self, parts: Parts) -> bool:
        """The program is not compared, since patterns are filed under their programs."""
        if (self.variables and not parts.variables) or (self.flags and not parts.flags):
            return False
        return (
            _lead(self.operands, [word.text for word in parts.operands])
            and all(any(is_given(flag, *given) for given in parts.flags) for flag in self.flags)
            and all(_any_is(variable, parts.variables) for variable in self.variables)
        )


def pattern(text: str, tool: str = "", value: Any = None) -> Pattern:
    words = text.split()
    count = next((at for at, word in enumerate(words) if not _is_variable(word)), len(words))
    program, *rest = words[count:] or [ANY_PROGRAM]
    return Pattern(
        text,
        tool,
        value,
        programs=tuple(dict.fromkeys(map(program_name, program.split("|")))),
        operands=tuple(word for word in rest if not is_flag(word)),
        flags=tuple(filter(is_flag, rest)),
        variables=tuple(words[:count]),
    )


def is_given(choices: str, flag: Word, value: Word | None) -> bool:
    """Whether a typed flag is one of a pattern's. `-n` is also found in `-nm`."""
    typed = flag.text
    for choice in choices.split("|"):
        spelled = f"{typed}={value.text}" if value else typed
        if fits_word(choice, spelled if "=" in choice else typed.partition("=")[0]):
            return True
        is_cluster = len(typed) <= 5 and typed[1:].isalpha()
        if len(choice) == 2 and is_cluster and choice[1] in typed[1:]:
            return True
    return False


def secret_spans(secret: Pattern, parts: Parts) -> Iterator[tuple[int, int]]:
    """Where the secret stands that a pattern points to: its flag's value, or its next operand.

    `-p*` is a flag whose value is joined to it. A variable or substitution is no secret.
    """
    if not _lead(secret.operands, [word.text for word in parts.operands]):
        return
    found: list[tuple[Word | None, int]] = []
    if not secret.flags:
        found += [(word, 0) for word in parts.operands[len(secret.operands) :][:1]]
    for choice in "|".join(secret.flags).split("|"):
        joined = choice[:-1] if choice.endswith("*") else f"{choice}="
        for flag, value in parts.flags if choice else ():
            # A one-letter flag may come last among others, as `-P` does in `-oP`.
            is_last = len(choice) == 2 and len(flag.text) <= 4 and flag.text[1:].isalpha()
            if flag.text == choice or (is_last and flag.text[-1] == choice[1]):
                found.append((value, 0))
            elif flag.text.startswith(joined) and flag.text != joined:
                found.append((flag, len(joined)))
            elif len(choice) == 2 and re.fullmatch(
                rf"{re.escape(choice)}(?![a-z-]*(?:=|$)).{{4,}}", flag.text
            ):
                # Its value is joined to it, and is not the rest of a long flag.
                found.append((flag, 2))
    for word, skipped in found:
        if word and not word.dynamic and (skipped or not is_flag(word.text)):
            yield word.start + skipped, word.end


def fits_word(choices: str, word: str) -> bool:
    if "*" not in choices:
        return word in choices.split("|")
    return any(fnmatchcase(word, choice) for choice in choices.split("|"))


def _is_variable(word: str) -> bool:
    return "=" in word and not word.startswith("-")


def _any_is(variable: str, given: Iterable[str]) -> bool:
    """Names and values each have their own choices, as in `A|B=0|false`."""
    names, _, values = variable.partition("=")
    pairs = (text.partition("=") for text in given)
    return any(fits_word(names, name) and fits_word(values, value) for name, _, value in pairs)


def _lead(wanted: Sequence[str], operands: Sequence[str]) -> bool:
    """Whether the operands start as wanted."""
    if not wanted:
        return True
    if wanted[0] == "$":
        return not operands
    if wanted[0] == "...":
        return any(_lead(wanted[1:], operands[at:]) for at in range(min(len(operands), 50) + 1))
    return bool(operands) and fits_word(wanted[0], operands[0]) and _lead(wanted[1:], operands[1:])
