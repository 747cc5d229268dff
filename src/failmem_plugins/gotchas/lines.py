"""A command line where it ran: its steps, their folders, and which words say what is run."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from failmem._text.shell import outer_steps
from failmem._text.untrusted import word_set
from failmem.kit import Step, Word

if TYPE_CHECKING:
    from failmem import Record, Run


#: Steps that arrange the shell or the output, and are seldom what a line is for.
SCAFFOLDING = word_set(
    "cd pushd popd echo printf export unset set source . true false : sleep exit [ [[ test"
)
#: Programs that only look, unless they are told to write.
LOOKERS = word_set(
    "ls cat head tail wc grep egrep fgrep rg ag find fd tree bat stat file du df pwd which type"
    " whereis command whoami id date uname printenv env ps lsof sed awk nl sort uniq cut tr jq"
    " diff cmp less more od xxd hexdump column realpath readlink dirname basename man"
)
#: Flags that change how much is said or done, and so put nothing right.
INCIDENTAL = word_set(
    "-v -vv -vvv -q -x -s --verbose --quiet --silent --tb --color --no-color --no-pager --debug"
    " --no-header"
)
#: Options that stand before a subcommand, and take a value.
_LEADING_OPTIONS = ("-C", "-c", "-R", "-n", "--filter", "--prefix", "--cwd", "--context", "--dir")
_FOLDER_OPTIONS = {
    "git": ("-C",),
    "go": ("-C",),
    "make": ("-C", "--directory"),
    "npm": ("--prefix",),
    "pnpm": ("-C", "--dir"),
    "yarn": ("--cwd",),
    "bun": ("--cwd",),
    "uv": ("--directory",),
}
#: Opens what stands for the folder of a workspace's package, of which only the name is known.
PACKAGE = "--filter "
_HEAD_WORDS = 3
_RUNNERS = ("run", "exec", "x", "dlx", "compose", "tool", "-m")
#: Clients of a remote service, whose subcommands come in groups.
SERVICES = word_set("gh glab aws az gcloud")
_WITHOUT_SUBCOMMANDS = LOOKERS | SCAFFOLDING | word_set("cp mv rm mkdir touch chmod ln tee")
#: Programs whose subcommands come from the folder in which they run.
PROJECT_RUNNERS = word_set("npm pnpm yarn bun npx make just task mise uv poetry")


class Line(NamedTuple):
    text: str
    commands: tuple[Step, ...]
    #: Where it started: relative to the project, or absolute outside it.
    cwd: str = "."
    #: The project's folder, by which absolute paths in the text are understood.
    root: str | None = None

    def locate(self, command: Step, name: str = ".") -> str | None:
        """Where `name` is for a step, in the terms of `cwd`. None if a `cd` hides that."""
        if folder := own_folder(command):
            name = posixpath.join(folder, name)
        if (path := command.path(name)) is None or path.startswith("~"):
            return path
        path = posixpath.normpath(posixpath.join(self.cwd, path))
        if self.root and f"{path}/".startswith(f"{self.root}/"):
            return path[len(self.root) + 1 :] or "."
        return path

    def typed(self, word: Word) -> str:
        return self.text[word.start : word.end]

    def earlier(self, command: Step) -> tuple[Step, ...]:
        return self.commands[: self.commands.index(command)]


def own_folder(command: Step) -> str:
    """The folder that a step is told to work in, as by `npm --prefix ui` or `git -C api`."""
    if (options := _FOLDER_OPTIONS.get(command.program)) is None:
        return ""
    argv = command.argv[1:3] if command.program == "git" else command.argv[1:]
    for word, following in zip(argv, [*argv[1:], ""], strict=False):
        option, _, value = word.partition("=")
        if word == "--":
            break
        if option in options:
            return value or following
        # Further on, `--filter` may be the script's own.
        if option == "--filter" and word == argv[0] and command.program in ("pnpm", "bun"):
            return PACKAGE + (value or following)
    return ""


def line_of(run: Run, root: object = None) -> Line:
    commands = outer_steps(run.command).steps if run.tool == "shell" else ()
    return Line(run.command, commands, run.cwd or ".", str(root) if root else None)


def stored_run(record: Record) -> Run | None:
    """The run in a record, or None if its data is not that of one."""
    from failmem.kit import run_of

    run = run_of(record)
    texts = (run.command, run.output, run.tool, run.cwd or "", run.description or "")
    return run if all(isinstance(text, str) for text in texts) else None


def is_flag(text: str) -> bool:
    return text.startswith("-") and text.strip("-") != "" and " " not in text.partition("=")[0]


def flag_name(text: str) -> str:
    return text.partition("=")[0]


def essential(words: Iterable[str]) -> list[str]:
    return [word for word in words if flag_name(word) not in INCIDENTAL]


@lru_cache(maxsize=1024)
def is_name(text: str) -> bool:
    """Whether a word could be a subcommand, script or target, as against a path or a value."""
    plain = all(sign.islower() or sign.isdigit() or sign in "_:-" for sign in text)
    return plain and text[:1].isalpha() and sum(map(str.isdigit, text)) <= 2


def leading(command: Step) -> list[Word]:
    """The program and the names that follow it, such as `gh pr diff` or `python -m pytest`."""
    found, rest = list(command.words[:1]), iter(command.words[1:])
    interpreter = is_interpreter(command) or command.program in ("npx", "bunx")
    for word in rest if command.program not in _WITHOUT_SUBCOMMANDS else ():
        if interpreter and (len(found) == 1 or found[-1].text == "-m"):
            if word.text != "-m" and not re.fullmatch(r"[\w./~@][\w./~@-]*", word.text):
                break
            found.append(word)
        elif word.text in _LEADING_OPTIONS and len(found) == 1:
            next(rest, None)
        elif is_name(word.text) and len(found) <= _HEAD_WORDS:
            found.append(word)
        else:
            break
    return found


def head(command: Step) -> tuple[str, ...]:
    """What a step runs. A third word is as a rule an operand, as in `git push origin`."""
    names = [word.text for word in leading(command)]
    grouped = len(names) > 1 and (names[1] in _RUNNERS or command.program in SERVICES)
    return tuple(names[: _HEAD_WORDS if grouped else 2])


def starts_with(command: Step, names: Sequence[str]) -> bool:
    return [word.text for word in leading(command)[: len(names)]] == list(names)


def is_interpreter(command: Step) -> bool:
    name = command.program.rstrip("0123456789.")
    return name in ("python", "node", "ruby", "perl", "php", "bash", "sh", "zsh")


def operands(command: Step) -> list[str]:
    """The words after the head that are not flags."""
    named = leading(command)[: len(head(command))]
    return [word.text for word in command.words if word not in named and not is_flag(word.text)]


def shape(operand: str) -> str:
    """An operand without the numbers that stand for one thing of many, as in `pulls/12/files`."""
    if operand.isdigit() or "/" in operand:
        return "/".join("N" if part.isdigit() else part for part in operand.split("/"))
    return operand


def main_steps(line: Line) -> list[Step]:
    """The steps that a line is for: not its scaffolding, nor the filters on their output."""
    steps = [
        command
        for command in line.commands
        if command.words and not command.substituted and command.program not in SCAFFOLDING
    ]
    steps = [step for step in steps if not (step.before == "|" and step.program in LOOKERS)]
    return [step for step in steps if step.program not in LOOKERS] or steps
