"""Whether a command line has the part that was blamed, and whether it guards against it."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import TYPE_CHECKING

from failmem_plugins.gotchas import effects
from failmem_plugins.gotchas.blame import Blame, holds, imports, launched
from failmem_plugins.gotchas.lines import (
    Line,
    flag_name,
    head,
    is_flag,
    leading,
    operands,
    starts_with,
)

if TYPE_CHECKING:
    from failmem.shell import Command, Word


def hit_steps(blame: Blame, line: Line) -> list[Command]:
    return [step for step in line.commands if step.words and _is_hit(blame, line, step)]


def _is_hit(blame: Blame, line: Line, step: Command) -> bool:
    if blame.folder is not None and line.locate(step) != blame.folder:
        return False
    return has_part(blame, step)


def has_part(blame: Blame, step: Command) -> bool:
    """Whether a step has the blamed part, in whatever folder."""
    started = blame.kind == "flag" and len(blame.head) == 1 and blame.head[0] in launched(step)
    if not (started or starts_with(step, blame.head)):
        return False
    match blame.kind:
        case "module":
            return imports(step, blame.word)
        case "folder":
            return head(step) == blame.head
        case "step" if blame.word or len(blame.head) == 1:
            return head(step) == blame.head and "".join(operands(step)[:1]) == blame.word
        case "step":
            return True
    return bool(blamed_words(blame, step))


def blamed_words(blame: Blame, step: Command) -> list[Word]:
    word, rest = blame.word, step.words[1:]
    match blame.kind:
        case "program":
            return [found for found in (*step.prefix, *step.words[:1]) if found.text == word]
        case "subcommand" if starts_with(step, (*blame.head, word)):
            return [found for found in rest if found.text == word][:1]
        case "flag" if "=" in word:
            pairs = pairwise([*rest, *rest[-1:]])
            return [a for a, b in pairs if word in (a.text, f"{a.text}={b.text}")]
        case "flag" if len(blame.head) == 1 and len(names := leading(step)) > 1:
            # What follows a subcommand belongs to that, and what follows a launcher does not.
            own = step.program == blame.head[0].rpartition("/")[2]
            found = [found for found in rest if _has_flag(found.text, word)]
            return [flag for flag in found if not own or flag.start < names[1].start]
        case "doubled" if step.program not in ("echo", "printf"):
            paths = ((found, found.text.removeprefix("./")) for found in rest)
            whole = "/" in word or step.program in ("cd", "ls")
            return [
                w for w, path in paths if path.startswith(f"{word}/") or (whole and path == word)
            ]
        case "flag":
            return [found for found in rest if _has_flag(found.text, word)]
        case "path":
            return [found for found in rest if found.text.partition("::")[0] == word]
        case "argument":
            return [found for found in rest if holds(found.text, word)]
        case "glob" if step.program not in ("[", "[[") and not _unglobbed(step):
            return [found for found in rest if word in found.bare and _is_no_glob(found, word)]
    return []


def _has_flag(text: str, flag: str) -> bool:
    if len(flag) == 2 and re.fullmatch(r"-[A-Za-z]{2,4}", text):
        return flag[1] in text
    return flag_name(text) == flag


def _unglobbed(step: Command) -> bool:
    return any(word.text == "noglob" for word in step.prefix)


def _is_no_glob(word: Word, sign: str) -> bool:
    """Whether a glob character is meant for the program, as in a URL's query or `pkg[extra]`."""
    if word.dynamic or is_flag(word.text):
        return not word.dynamic
    return re.search(r"\?\w+=" if sign == "?" else r"\[[A-Za-z_.,]*\]", word.text) is not None and (
        sign != "*"
    )


def guarded(blame: Blame, line: Line, step: Command) -> bool:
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


def _has_fallback(line: Line, step: Command) -> bool:
    """Whether `||` leads to another way. `|| true` only hides the failure."""
    rest = line.commands[line.commands.index(step) :]
    for command, following in pairwise(rest):
        if command.after == "||":
            return following.program not in ("true", ":", "exit")
        if command.after != "|":
            break
    return False


def _probes(step: Command, word: str) -> bool:
    asks = step.program in ("which", "type", "command", "hash", "test", "[", "[[")
    return asks and word in step.argv[1:]


def _makes(step: Command, path: str) -> bool:
    made = [*step.written, *(() if effects.only_looks(step) else step.argv[1:])]
    return any(f"{name}/".startswith(f"{path}/") for name in made)


def _sets_environment(step: Command, blame: Blame) -> bool:
    if step.program in ("source", ".", "eval", "nvm", "conda", "alias"):
        return True
    exported = [word.text for word in (*step.prefix, *step.words[1:])]
    if step.program not in ("export", ""):
        return False
    return blame.kind not in ("program", "subcommand") or any("PATH=" in text for text in exported)


def surely_worked(line: Line, step: Command) -> bool:
    """Whether a line that did not fail shows that this step of it ran, and did not fail either."""
    if step.tested or step.before == "||" or step.after == "&" or "--dry-run" in step.argv:
        return False
    rest = line.commands[line.commands.index(step) :]
    decides = all(command.after in ("&&", "") for command in rest if not command.substituted)
    silenced = any(
        redirect.operator in ("2>", "&>", "2>>", "&>>") for redirect in step.redirects
    ) or (
        any(redirect.operator == "2>&" for redirect in step.redirects)
        and (bool(step.written) or _is_filtered(rest) or "/dev/null" in line.text)
    )
    return (decides and not step.substituted) or not (silenced or step.after == "||")


def _is_filtered(rest: tuple[Command, ...]) -> bool:
    for command in rest[1:]:
        if command.before != "|":
            break
        if command.program not in ("head", "tail", "cat", "tee"):
            return True
    return False
