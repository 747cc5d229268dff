"""Finding the narrowest part of a failed command that its error names."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise, takewhile
from typing import TYPE_CHECKING, Literal, NamedTuple

from failmem._text.untrusted import word_set
from failmem_plugins.gotchas.lines import (
    LOOKERS,
    PROJECT_RUNNERS,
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
    shape,
)

if TYPE_CHECKING:
    from failmem import Diagnosis
    from failmem.kit import Step, Word

Kind = Literal[
    "program",  # `word` cannot be run
    "subcommand",  # `head` has no `word`
    "flag",  # `head` does not take `word`
    "module",  # `head` cannot import `word`
    "path",  # `word` is not there, as seen from `folder`
    "doubled",  # a path starts with `word`, though `folder` is that folder already
    "argument",  # `head` refuses `word`
    "glob",  # the shell expands the unquoted character `word`
    "folder",  # `head` does not work in `folder`
    "step",  # `head` fails, with `word` as its first operand if that is set
    "parameter",  # the tool `head` refuses the argument and shape in `word`
    "task",  # no part is named
]
#: The part itself is wrong, wherever and however it is used.
DEFINITE = ("program", "subcommand", "flag", "glob")
#: Families whose cause has nothing to do with a command's operands.
_OUTSIDE = ("transient", "ratelimit", "lock")
_CONNECTING = word_set("push pull fetch clone install download publish curl wget ssh scp gh")
_LONG_WITH_ONE_DASH = word_set("find go java javac terraform gcc clang openssl ffmpeg sqlite3")
PASSED_ON = "-- "
NO_MATCH = ("no matches found", "no matches for wildcard", "no match: ")
NO_TERMINAL = "not a tty"
#: As a step's `word`: whatever its operands.
ANY = "<any>"
_WORD_LIMIT = 200
_ABSENT = ("not found", "no such file", "not recognized", "unknown command", "permission denied")
_NO_PATH = (
    *("no such file", "not found", "not match", "not exist", "unknown revision or path"),
    *("can't cd", "can't open"),
)
_REJECTED = (
    *("unknown", "unrecogni", "invalid", "illegal", "unexpected", "unsupported", "no such"),
    *(" not ", "bad ", "removed"),
)
#: What tools call the names that they take. A branch or a package is none of these.
_ACTIONS = ("command", "script", "target", "task", "recipe", "phase", "spawn", "choice")
#: The part is known, and only wrong in this company.
_MISUSED = ("without", "requires", "together", "but takes", "unless")
_QUOTED = r"(?<!\w)['\"`‘“]([^'\"`’”]+)['\"`’”]"
_MODULE = r"(?i)(?:module named|find (?:module|package)|load such file --) ['\"`]?([@\w][\w@./-]*)"


class Blame(NamedTuple):
    kind: Kind
    head: tuple[str, ...] = ()
    word: str = ""
    folder: str | None = None

    def dumps(self) -> str:
        return json.dumps(self)

    @classmethod
    @lru_cache(maxsize=2048)
    def loads(cls, text: str) -> Blame:
        kind, names, word, folder = json.loads(text)
        return cls(kind, tuple(names), word, folder)


def blame(line: Line, diagnosis: Diagnosis, output: str) -> Blame:
    if diagnosis.nature != "work" or diagnosis.family == "unknown":
        for found in _suspects(line, diagnosis, output):
            if len(found.word) <= _WORD_LIMIT and "[REDACTED" not in found.word:
                return found
    return Blame("task")


def says(said: str, phrases: Iterable[str]) -> bool:
    said = said.lower()
    return any(phrase in said for phrase in phrases)


def names(text: str, word: str) -> bool:
    """Whether `word` stands in `text` as a whole, and not as a part of a name or path."""
    at = text.find(word) if word else -1
    while at >= 0:
        before, after = text[max(0, at - 1) : at], text[at + len(word) : at + len(word) + 2]
        if before != "." and not _joins(before) and not _joins(after.removeprefix(".")[:1]):
            return True
        at = text.find(word, at + 1)
    return False


def _joins(sign: str) -> bool:
    return sign.isalnum() or sign in ("_", "/", "-")


def subjects(key_line: str) -> list[str]:
    """What a message sets apart: in quotes, or alone after a colon or before one."""
    has_quotes = not frozenset("'\"`‘“").isdisjoint(key_line)
    quoted = re.findall(_QUOTED, key_line) if has_quotes else []
    parts = [part.strip().rstrip(".") for part in key_line.replace(" -- ", ": ").split(": ")]
    return quoted + [part for part in reversed(parts[1:]) if part and " " not in part]


def missing_module(key_line: str) -> str | None:
    found = says(key_line, ("module", "package", "load such")) and re.search(_MODULE, key_line)
    return found[1].rstrip(".") if found else None


def _suspects(line: Line, diagnosis: Diagnosis, output: str) -> Iterator[Blame]:
    said, family = diagnosis.key_line, diagnosis.family
    steps = [command for command in line.commands if command.words]
    # Of two steps that hold the named word, it is that of the program which speaks.
    steps.sort(key=lambda step: not names(said, step.program))
    speaker = said.partition(":")[0]
    speaking = [step for step in steps if step.program == speaker != said]
    steps = speaking or steps
    yield from _glob(steps, said)
    yield from _in_place_sed(steps, said)
    yield from _terminal(steps, said)
    if diagnosis.nature != "passing" and says(said, _ABSENT):
        yield from _program(line, steps, said)
    steps = [step for step in steps if step.program not in SCAFFOLDING or step.program == "cd"]
    if says(said, _NO_PATH):
        yield from _doubled(line, steps, said)
    if family in ("usage", "dependency", "unknown"):
        yield from _module(line, steps, said)
    if family in ("usage", "dependency", "unknown") and not says(said, _MISUSED):
        if says(said, _REJECTED):
            yield from _flag(steps, said)
        yield from _subcommand(line, steps, said, output if family == "dependency" else "")
    if family == "path":
        yield from _path(line, steps, said)
    if family not in _OUTSIDE:
        yield from _argument(steps, said, output)
    one_speaks = len({head(step) for step in speaking}) == 1
    if culprit := speaking[0] if one_speaks else _culprit(line, diagnosis, output):
        yield _whole_step(line, culprit, family, said)


def _in_place_sed(steps: list[Step], said: str) -> Iterator[Blame]:
    """BSD's `-i` needs a suffix and GNU's takes none, and each then faults the wrong word."""
    for step in (step for step in steps if step.program == "sed"):
        for suffix in (following for word, following in pairwise(step.argv) if word == "-i"):
            if suffix and said.startswith("sed: 1: "):
                yield Blame("flag", ("sed",), "-i")
            elif not suffix and said.startswith("sed: can't read "):
                yield Blame("flag", ("sed",), "-i=")


def _terminal(steps: list[Step], said: str) -> Iterator[Blame]:
    """An agent's shell has no terminal to hand to a container."""
    for step in steps if says(said, [NO_TERMINAL]) else ():
        asked = any("-t" in (word, *letters(step, word)) for word in step.argv)
        if asked and step.program in ("docker", "podman"):
            yield Blame("flag", head(step), "-t")


def _glob(steps: list[Step], said: str) -> Iterator[Blame]:
    for word in (word for step in steps for word in step.words) if says(said, NO_MATCH) else ():
        if names(said, word.text):
            # A bare `*` outside a flag is meant as a glob, and only found nothing.
            signs = "?[*" if is_flag(word.text) else "?["
            yield from (Blame("glob", word=sign) for sign in signs if sign in word.bare)


def _program(line: Line, steps: list[Step], said: str) -> Iterator[Blame]:
    parts = said.split(": ")
    # In `git: 'x' not found`, git is the one that speaks. In `git: not found`, it is missing.
    bare = parts[1:] in (["not found"], ["command not found"])
    absent = [*subjects(said), *parts[:bare]]
    for step in steps:
        if any(word in absent for word in step.argv[1:]):
            continue  # as in `unknown command "x" for "gh"`
        for word in (*step.prefix, step.words[0]):
            if word.text in absent and word.text not in parts[:-2] and not word.dynamic:
                relative = "/" in word.text and not word.text.startswith(("/", "~"))
                yield Blame("program", (), word.text, line.locate(step) if relative else None)


def _module(line: Line, steps: list[Step], said: str) -> Iterator[Blame]:
    if module := missing_module(said):
        for step in steps:
            if step.program not in LOOKERS and imports(step, module):
                runs = head(step)[:1] if is_interpreter(step) else head(step)
                # Python's packages are the same in every folder, and Node's are not.
                yield Blame("module", runs, module, None if "named" in said else line.locate(step))


def imports(step: Step, module: str) -> bool:
    text = " ".join([*step.argv[1:], *(r.target.text for r in step.redirects)])
    form = rf"(?:-m |import |from |require\(?\s?)['\"]?{re.escape(module)}(?![\w-])"
    return module in text and re.search(form, text) is not None


def _flag(steps: list[Step], said: str) -> Iterator[Blame]:
    bare = subjects(said)
    flags = [(step, word) for step in steps for word in step.words[1:] if is_flag(word.text)]
    flags.sort(key=lambda pair: flag_name(pair[1].text) not in bare)
    for step, word in flags:
        if names(said, name := flag_name(word.text)):
            value = _value(step, word)
            refused = value and value in bare and re.search(r"(?i)value|choice|argument '", said)
            yield _flag_blame(step, word, f"{name}={value}" if refused else name, said)
    for step, word in flags:  # named without its dashes, or as one letter of several
        name = flag_name(word.text)
        parts = [name, *letters(step, name)]
        for part in parts:
            if part in bare or part.lstrip("-") in bare or (part[:2] == "--" and part[1:] in bare):
                yield _flag_blame(step, word, part, said)


def _flag_blame(step: Step, word: Word, flag: str, said: str) -> Blame:
    """A flag that is passed on after `--` is another program's, and is named with the dashes."""
    return Blame("flag", _owner(step, word, said), PASSED_ON * is_passed_on(step, word) + flag)


def is_passed_on(step: Step, word: Word) -> bool:
    return any(other.text == "--" and other.start < word.start for other in step.words)


def letters(step: Step, flag: str) -> list[str]:
    """The flags in a cluster such as `-lA`, or that which has its value attached, as in `-v-1d`."""
    if (
        len(flag) < 3
        or flag[0] != "-"
        or not flag[1].isalpha()
        or step.program in _LONG_WITH_ONE_DASH
    ):
        return []
    if flag[1:].isalpha():
        return [f"-{letter}" for letter in flag[1:]] if len(flag) <= 5 else []
    return [] if flag[2].isalpha() else [flag[:2]]


def _value(step: Step, flag: Word) -> str:
    following = step.argv[step.words.index(flag) + 1 :]
    return flag.text.partition("=")[2] or "".join(following[:1])


def _owner(step: Step, flag: Word, said: str) -> tuple[str, ...]:
    """What a flag was given to: the names before it, or the launched program that objects."""
    if (speaker := said.partition(":")[0]) in launched(step):
        return (speaker,)
    before = [word.text for word in leading(step) if word.start < flag.start]
    return tuple(before[: len(head(step))])


def launched(step: Step) -> list[str]:
    """The names in a step that may be programs which it starts on this machine."""
    remote = step.program in ("docker", "podman", "kubectl", "ssh", "git")
    return [] if remote else [word.text for word in leading(step)[1:]]


def _subcommand(line: Line, steps: list[Step], said: str, output: str) -> Iterator[Blame]:
    # A launcher may name what it could not start on the line before the cause.
    for text in (said, _near(output, said, before=1, after=0)):
        if not says(text, _ACTIONS):
            continue
        typed = [word.text for step in steps for word in reversed(leading(step)[1:])]
        unquoted = [w for w in typed if f"command {w} " in text or f"{w}: unknown command" in text]
        for subject in [*subjects(text), *unquoted]:
            for step in steps:
                words = [word.text for word in leading(step)]
                first = len(head(step)) if is_interpreter(step) else 1
                if subject in words[first:]:
                    folder = line.locate(step) if step.program in PROJECT_RUNNERS else None
                    at = words.index(subject, first)
                    yield Blame("subcommand", tuple(words[:at]), subject, folder)


def _named_paths(steps: list[Step], said: str) -> Iterator[tuple[Step, str]]:
    for step in steps:
        if step.program == "cd" and not re.search(r"\bcd\b", said):
            continue
        for word in step.words[1 if is_interpreter(step) else len(head(step)) :]:
            path = word.text.partition("::")[0]
            if is_flag(path) or word.dynamic or not path.strip("./") or path[2:] not in said:
                continue
            absolute = "/" + path.removeprefix("./")
            whole = re.search(rf"{re.escape(absolute)}(?![\w./-])", said) and not is_name(path)
            if whole or names(said, path):
                yield step, path


def _doubled(line: Line, steps: list[Step], said: str) -> Iterator[Blame]:
    """A shell keeps its folder from one call to the next, which agents forget."""
    for step, path in _named_paths(steps, said):
        folder, parts = line.locate(step) or "", path.removeprefix("./").split("/")
        for size in range(len(parts), 0, -1):
            if parts[0] and f"/{folder}".endswith("/" + (start := "/".join(parts[:size]))):
                yield Blame("doubled", (), start, folder)


def _path(line: Line, steps: list[Step], said: str) -> Iterator[Blame]:
    for step, path in _named_paths(steps, said):
        runs = tuple(takewhile(path.__ne__, head(step)))
        yield Blame("path", runs, path, None if path.startswith(("/", "~")) else line.locate(step))


def _argument(steps: list[Step], said: str, output: str) -> Iterator[Blame]:
    listed = _near(output, said, before=0, after=1).strip() if said.endswith(":") else ""
    refs = re.findall(r"refs/heads/([\w./-]*\w)", said)
    for subject in [*subjects(said), *refs, *([listed] if listed else ())]:
        for step in steps:
            if len(subject) > 1 and any(holds(text, subject) for text in operands(step)):
                yield Blame("argument", head(step), subject)
    for step in steps if says(said, ["requires"]) else ():  # the flag is known, and needs something
        for flag in filter(is_flag, step.argv):
            if f"{flag} requires" in said and not says(said, ["argument", "value"]):
                yield Blame("argument", head(step), flag)


def holds(operand: str, subject: str) -> bool:
    """Whether an operand is `subject`, lies under it, or is a list or query that has it."""
    return operand.startswith(subject + "/") or names(operand, subject)


def _near(output: str, said: str, *, before: int, after: int) -> str:
    """The line before the key line, or that after it."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    at = next((at for at, line in enumerate(lines) if said and said[:80] in line), None)
    return "" if at is None else "".join(lines[max(0, at - before) : at] + lines[at + 1 :][:after])


def _culprit(line: Line, diagnosis: Diagnosis, output: str) -> Step | None:
    """The step that failed, if the line has but one, or the error speaks of only one."""
    said = diagnosis.key_line
    steps = list({head(step): step for step in main_steps(line)}.values())
    if len(steps) == 1:
        return steps[0]
    for text in (said, output):
        for part in (slice(1, None), slice(0, 1)):
            named = [step for step in steps if any(names(text, name) for name in head(step)[part])]
            if len(named) == 1:
                return named[0]
    connecting = (step for step in steps if not _CONNECTING.isdisjoint(head(step)))
    return next(connecting, None) if diagnosis.family in ("transient", "ratelimit") else None


def _whole_step(line: Line, step: Step, family: str, said: str) -> Blame:
    rest = operands(step)
    local = family == "path" and "404" not in said
    if local and not (is_interpreter(step) or step.program in LOOKERS):
        return Blame("folder", head(step), "", line.locate(step))
    if len(head(step)) > 1 and family in _OUTSIDE:
        return Blame("step", head(step))
    inline = any(r.operator == "<<" for r in step.redirects) or "\n" in "".join(rest[:1])
    inline |= is_interpreter(step) and len(head(step)) == 1
    return Blame("task") if inline else Blame("step", head(step), shape("".join(rest[:1])))
