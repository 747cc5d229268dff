"""Finding the narrowest part of a failed command that its error names."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from itertools import takewhile
from typing import TYPE_CHECKING, Literal, NamedTuple

from failmem_plugins.gotchas.lines import (
    LOOKERS,
    SCAFFOLDING,
    Line,
    flag_name,
    head,
    is_flag,
    is_interpreter,
    is_name,
    leading,
    main_steps,
    operands,
)

if TYPE_CHECKING:
    from failmem import Diagnosis
    from failmem.shell import Command

Kind = Literal[
    "program",  # `word` cannot be run
    "subcommand",  # `head` has no `word`
    "flag",  # `head` does not take `word`
    "module",  # `head` cannot import `word`
    "path",  # `word` is not there, as seen from `folder`
    "argument",  # `head` refuses `word`
    "glob",  # the shell expands the unquoted character `word`
    "folder",  # `head` does not work in `folder`
    "step",  # `head` fails, with `word` as its first operand if that is set
    "parameter",  # the tool `head` refuses the argument and shape in `word`
    "task",  # no part is named: `word` is the whole command
]
#: The part itself is wrong, wherever and however it is used.
DEFINITE = ("program", "subcommand", "flag", "glob")
_WORD_LIMIT = 200
_ABSENT = r"(?i)not found|no such file|not recognized|unknown command|permission denied"
_REJECTED = r"(?i)unknown|unrecogni[sz]ed|invalid|illegal|unexpected|unsupported|no such|not |bad "
_MODULE = r"(?i)(?:module named|find (?:module|package)|load such file --) ['\"`]?([@\w][\w@./-]*)"


class Blame(NamedTuple):
    kind: Kind
    head: tuple[str, ...] = ()
    word: str = ""
    folder: str | None = None

    def dumps(self) -> str:
        return json.dumps(self)

    @classmethod
    def loads(cls, text: str) -> Blame:
        kind, names, word, folder = json.loads(text)
        return cls(kind, tuple(names), word, folder)


def blame(line: Line, diagnosis: Diagnosis, output: str) -> Blame:
    if diagnosis.nature != "work" or diagnosis.family == "unknown":
        for found in _suspects(line, diagnosis, output):
            if len(found.word) <= _WORD_LIMIT and "[REDACTED" not in found.word:
                return found
    return Blame("task", word=line.text.strip())


def names(text: str, word: str) -> bool:
    """Whether `word` stands in `text` as a whole, and not as a part of a name or path."""
    at = text.find(word) if word else -1
    while at >= 0:
        before, after = text[max(0, at - 1) : at], text[at + len(word) : at + len(word) + 2]
        if not re.match(r"[\w./-]", before) and not re.match(r"[\w/-]|\.\w", after):
            return True
        at = text.find(word, at + 1)
    return False


def subjects(key_line: str) -> list[str]:
    """What a message sets apart: in quotes, or alone after a colon or before one."""
    quoted = re.findall(r"(?<!\w)['\"`‘“]([^'\"`’”]+)['\"`’”]", key_line)
    parts = [part.strip().rstrip(".") for part in re.split(r": | -- ", key_line)]
    return quoted + [part for part in reversed(parts[1:]) if part and " " not in part]


def missing_module(key_line: str) -> str | None:
    found = re.search(_MODULE, key_line)
    return found[1].rstrip(".") if found else None


def _suspects(line: Line, diagnosis: Diagnosis, output: str) -> Iterator[Blame]:
    said, family = diagnosis.key_line, diagnosis.family
    steps = [command for command in line.commands if command.words]
    # Of two steps that hold the named word, it is that of the program which speaks.
    steps.sort(key=lambda step: not names(said, step.program))
    yield from _glob(steps, said)
    if diagnosis.nature != "passing" and re.search(_ABSENT, said):
        yield from _program(line, steps, said)
    steps = [step for step in steps if step.program not in SCAFFOLDING or step.program == "cd"]
    if family in ("usage", "dependency", "unknown"):
        yield from _module(steps, said)
        if family == "usage" or re.search(_REJECTED, said):
            yield from _flag(steps, said)
        yield from _subcommand(steps, said, output if family == "dependency" else "")
    if family == "path":
        yield from _path(line, steps, said)
    if family not in ("transient", "ratelimit", "lock"):
        yield from _argument(steps, said, output)
    if culprit := _culprit(line, said, output):
        yield _whole_step(line, culprit, family)


def _glob(steps: list[Command], said: str) -> Iterator[Blame]:
    pattern = re.search(r"(?i)no match(?:es found| for wildcard):? '?(\S+)", said)
    for word in (word for step in steps for word in step.words) if pattern else ():
        if pattern and word.text == pattern[1]:
            # A bare `*` outside a flag is meant as a glob, and only found nothing.
            signs = "?[*" if is_flag(word.text) else "?["
            yield from (Blame("glob", word=sign) for sign in signs if sign in word.bare)


def _program(line: Line, steps: list[Command], said: str) -> Iterator[Blame]:
    # `git: 'x' not found` opens with its speaker; `git: not found` has nothing else to say.
    bare = re.fullmatch(r"(\S+): (?:command )?not found", said.strip())
    absent = [*subjects(said), *([bare[1]] if bare else ())]
    for step in steps:
        for word in (*step.prefix, step.words[0]):
            speaks = re.search(rf"(?:^|: ){re.escape(word.text)}: .*: ", said)
            if word.text in absent and not speaks and not word.dynamic:
                relative = "/" in word.text and not word.text.startswith(("/", "~"))
                yield Blame("program", (), word.text, line.locate(step) if relative else None)


def _module(steps: list[Command], said: str) -> Iterator[Blame]:
    if module := missing_module(said):
        for step in steps:
            if step.program not in LOOKERS and imports(step, module):
                yield Blame(
                    "module", head(step)[:1] if is_interpreter(step) else head(step), module
                )


def imports(step: Command, module: str) -> bool:
    text = " ".join([*step.argv[1:], *(r.target.text for r in step.redirects)])
    form = rf"(?:-m |import |from |require\(?\s?)['\"]?{re.escape(module)}(?![\w-])"
    return module in text and re.search(form, text) is not None


def _flag(steps: list[Command], said: str) -> Iterator[Blame]:
    bare = subjects(said)
    for exact in (True, False):
        for step in steps:
            flags = [flag_name(word.text) for word in step.words[1:] if is_flag(word.text)]
            for flag in sorted(flags, key=lambda flag: flag not in bare):
                if (exact and names(said, flag)) or (not exact and flag.lstrip("-") in bare):
                    yield Blame("flag", head(step), flag)
                elif not exact and not flag.startswith("--"):  # one letter of several
                    letters = (f"-{c}" for c in flag[1:] if c in bare or f"-{c}" in bare)
                    yield from (Blame("flag", head(step), letter) for letter in letters)


def _subcommand(steps: list[Command], said: str, output: str) -> Iterator[Blame]:
    # A launcher may name what it could not start on the line before the cause.
    for text in (said, _near(output, said, before=1, after=0)):
        for subject in subjects(text):
            for step in steps:
                words = [word.text for word in leading(step)]
                if subject in words[1 + is_interpreter(step) :]:
                    yield Blame("subcommand", tuple(words[: words.index(subject, 1)]), subject)


def _path(line: Line, steps: list[Command], said: str) -> Iterator[Blame]:
    for step in steps:
        for word in step.words[1 if is_interpreter(step) else len(head(step)) :]:
            path = word.text.partition("::")[0]
            absolute = "/" + path.removeprefix("./")
            whole = re.search(rf"{re.escape(absolute)}(?![\w./-])", said) and not is_name(path)
            if not is_flag(path) and not word.dynamic and (names(said, path) or whole):
                anywhere = path.startswith(("/", "~"))
                runs = tuple(takewhile(word.text.__ne__, head(step)))
                yield Blame("path", runs, path, None if anywhere else line.locate(step))


def _argument(steps: list[Command], said: str, output: str) -> Iterator[Blame]:
    listed = _near(output, said, before=0, after=1).strip() if said.endswith(":") else ""
    refs = re.findall(r"refs/heads/([\w./-]*\w)", said)
    for subject in [*subjects(said), *refs, *([listed] if listed else ())]:
        for step in steps:
            if len(subject) > 1 and any(holds(text, subject) for text in operands(step)):
                yield Blame("argument", head(step), subject)


def holds(operand: str, subject: str) -> bool:
    """Whether an operand is `subject`, lies under it, or is a list or query that has it."""
    return operand.startswith(subject + "/") or names(operand, subject)


def _near(output: str, said: str, *, before: int, after: int) -> str:
    """The line before the key line, or that after it."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    at = next((at for at, line in enumerate(lines) if said and said[:80] in line), None)
    return "" if at is None else "".join(lines[max(0, at - before) : at] + lines[at + 1 :][:after])


def _culprit(line: Line, said: str, output: str) -> Command | None:
    """The step that failed, if the line has but one, or the error speaks of only one."""
    steps = list({head(step): step for step in reversed(main_steps(line))}.values())
    if len(steps) == 1:
        return steps[0]
    for text in (said, output):
        for part in (slice(1, None), slice(0, 1)):
            named = [step for step in steps if any(names(text, name) for name in head(step)[part])]
            if len(named) == 1:
                return named[0]
    return None


def _whole_step(line: Line, step: Command, family: str) -> Blame:
    rest = operands(step)
    if family == "path" and not (is_interpreter(step) or step.program in LOOKERS):
        return Blame("folder", head(step), "", line.locate(step))
    if len(head(step)) > 1 and family in ("transient", "ratelimit", "lock"):
        return Blame("step", head(step))
    inline = any(r.operator == "<<" for r in step.redirects) or "\n" in "".join(rest[:1])
    return Blame("task", word=line.text.strip()) if inline else Blame("step", head(step), *rest[:1])
