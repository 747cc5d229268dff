"""Whether a command line has the part that was blamed, and whether it guards against it."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import TYPE_CHECKING

from failmem_plugins.gotchas import effects
from failmem_plugins.gotchas.blame import (
    ANY,
    PASSED_ON,
    Blame,
    holds,
    imports,
    is_passed_on,
    launched,
    letters,
)
from failmem_plugins.gotchas.lines import (
    Line,
    flag_name,
    head,
    is_flag,
    leading,
    operands,
    shape,
    starts_with,
)

if TYPE_CHECKING:
    from failmem.kit import Step, Word


def hit_steps(blame: Blame, line: Line) -> list[Step]:
    return [step for step in line.commands if step.words and _is_hit(blame, line, step)]


def _is_hit(blame: Blame, line: Line, step: Step) -> bool:
    if blame.folder is not None and line.locate(step) != blame.folder:
        return False
    return has_part(blame, step)


def has_part(blame: Blame, step: Step) -> bool:
    """Whether a step has the blamed part, in whatever folder."""
    started = blame.kind == "flag" and len(blame.head) == 1 and blame.head[0] in launched(step)
    if not (started or starts_with(step, blame.head)):
        return False
    match blame.kind:
        case "module":
            return imports(step, blame.word)
        case "folder":
            return head(step) == blame.head
        case "step" if blame.word != ANY and (blame.word or len(blame.head) == 1):
            return head(step) == blame.head and shape("".join(operands(step)[:1])) == blame.word
        case "step":
            return True
    return bool(blamed_words(blame, step))


def blamed_words(blame: Blame, step: Step) -> list[Word]:
    word, rest = blame.word, step.words[1:]
    match blame.kind:
        case "program":
            return [found for found in (*step.prefix, *step.words[:1]) if found.text == word]
        case "subcommand" if starts_with(step, (*blame.head, word)):
            return [found for found in rest if found.text == word][:1]
        case "flag":
            return _flags(blame, step)
        case "doubled" if step.program not in ("echo", "printf"):
            # After `--`, git passes over a path that is not there.
            paths = [w for w in rest if not (step.program == "git" and is_passed_on(step, w))]
            whole = "/" in word or step.program in ("cd", "ls")
            return [
                w for w in paths if (w.text + "/" * whole).removeprefix("./").startswith(f"{word}/")
            ]
        case "path":
            return [found for found in rest if found.text.partition("::")[0] == word]
        case "argument":
            return [found for found in rest if holds(found.text, word)]
        case "glob" if step.program not in ("[", "[[") and not _unglobbed(step):
            return [found for found in rest if word in found.bare and _is_no_glob(found, word)]
    return []


def _flags(blame: Blame, step: Step) -> list[Word]:
    flag = blame.word.removeprefix(PASSED_ON)
    found = [
        word
        for word, following in pairwise([*step.words[1:], step.words[-1]])
        if flag in (word.text, flag_name(word.text), f"{word.text}={following.text}")
        or flag in letters(step, word.text)
        if following.text
        or flag.endswith("=")  # an empty value is given on purpose, as in `sed -i ''`
    ]
    names = leading(step)
    if blame.head == (step.argv[0],) and len(names) > 1:  # what follows a subcommand is its own
        found = [word for word in found if word.start < names[1].start]
    return [word for word in found if is_passed_on(step, word) == (flag != blame.word)]


def _unglobbed(step: Step) -> bool:
    return any(word.text == "noglob" for word in step.prefix)


def _is_no_glob(word: Word, sign: str) -> bool:
    """Whether a glob character is meant for the program, as in a URL's query or `pkg[extra]`."""
    if word.dynamic or is_flag(word.text):
        return not word.dynamic
    return re.search(
        r"\?\w+=" if sign == "?" else r"\[(?!\d+\])[\w.,]*\]", word.text
    ) is not None and (sign != "*")


def guarded(blame: Blame, line: Line, step: Step) -> bool:
    """Whether the line expects this step to fail, or first does what may put the cause right."""
    if step.tested or _has_fallback(line, step):
        return blame.kind != "glob"
    for earlier in line.earlier(step):
        if _probes(earlier, blame.word) or (blame.kind == "path" and _makes(earlier, blame.word)):
            return True
        if blame.kind not in ("flag", "glob", "argument", "path", "doubled") and (
            effects.installed(earlier.argv) is not None or _sets_environment(earlier, blame)
        ):
            return True
    return blame.kind == "program" and any(w.text.startswith("PATH=") for w in step.prefix)


def _has_fallback(line: Line, step: Step) -> bool:
    """Whether `||` leads to another way. `|| true` only hides the failure."""
    rest = line.commands[line.commands.index(step) :]
    for command, following in pairwise(rest):
        if command.after == "||":
            return following.program not in ("true", ":", "exit")
        if command.after != "|":
            break
    return False


def _probes(step: Step, word: str) -> bool:
    asks = step.program in ("which", "type", "command", "hash", "test", "[", "[[")
    return asks and word in step.argv[1:]


def _makes(step: Step, path: str) -> bool:
    made = [*step.written, *(() if effects.only_looks(step) else step.argv[1:])]
    return any(f"{name}/".startswith(f"{path}/") for name in made)


def _sets_environment(step: Step, blame: Blame) -> bool:
    if step.program in ("source", ".", "eval", "nvm", "conda", "alias"):
        return True
    exported = [word.text for word in (*step.prefix, *step.words[1:])]
    if step.program not in ("export", ""):
        return False
    return blame.kind not in ("program", "subcommand") or any("PATH=" in text for text in exported)


def surely_worked(line: Line, step: Step) -> bool:
    """Whether a line that did not fail shows that this step of it ran, and did not fail either."""
    if step.tested or step.before == "||" or step.after == "&" or "--dry-run" in step.argv:
        return False
    rest = line.commands[line.commands.index(step) :]
    silenced = any(
        redirect.operator in ("2>", "&>", "2>>", "&>>") for redirect in step.redirects
    ) or (
        any(redirect.operator == "2>&" for redirect in step.redirects)
        and (bool(step.written) or _is_filtered(rest) or "/dev/null" in line.text)
    )
    return decides(line, step) or not (silenced or step.after == "||")


def decides(line: Line, step: Step) -> bool:
    """Whether the line's exit status would have shown a failure of this step."""
    rest = line.commands[line.commands.index(step) :]
    joints = (command.after for command in rest if not command.substituted)
    return not step.substituted and all(joint in ("&&", "") for joint in joints)


def _is_filtered(rest: tuple[Step, ...]) -> bool:
    for command in rest[1:]:
        if command.before != "|":
            break
        if command.program not in ("head", "tail", "cat", "tee"):
            return True
    return False
