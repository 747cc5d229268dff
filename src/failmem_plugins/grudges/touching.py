"""Which of the project's files an event reads and writes."""

from __future__ import annotations

import os
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import TYPE_CHECKING

import attrs

from failmem_plugins.grudges.paths import is_glob, tidy, words

if TYPE_CHECKING:
    from failmem import Situation, Workspace
    from failmem.kit import Step

FILES_LIMIT = 50
_READERS = frozenset(["bat", "batcat", "cat", "head", "less", "more", "nl", "tac", "tail", "view"])
_EDITORS = frozenset(["awk", "gawk", "gsed", "perl", "sed"])
_COPIERS = frozenset(["cp", "install", "mv"])
_SHELLS = frozenset(["bash", "sh", "zsh"])
_RESTORING = frozenset(["checkout", "restore"])
_WRITERS = _COPIERS | _RESTORING | {"tee"}
_TO_NO_FILE = (">&1", ">&2", ">/dev/null", "> /dev/null")


def may_read(line: str) -> bool:
    """False if `touched` would find no file read, without parsing the line."""
    return not (_READERS | _EDITORS).isdisjoint(words(line))


def may_write(line: str) -> bool:
    """False if `touched` would find no file written, without parsing the line."""
    said = words(line)
    return (
        line.count(">") > sum(map(line.count, _TO_NO_FILE))
        or not _WRITERS.isdisjoint(said)
        or (not _EDITORS.isdisjoint(said) and any(map(_means_in_place, said)))
    )


def touched(workspace: Workspace, situation: Situation) -> dict[str, bool]:
    """The files, each with whether it was written."""
    found = dict.fromkeys(situation.files, situation.event == "edited")
    run, project = situation.run, workspace.project
    if run and run.tool == "shell":
        for command in _commands(run.command):
            for name, written in islice(_named(command), FILES_LIMIT):
                if (path := command.path(name)) is not None:
                    path = project.relative(os.path.expanduser(path), run.cwd)
                    for file in _expanded(f"{project.root}", path):
                        found[file] = written or found.get(file, False)
    return {file: found[file] for file in islice(filter(tidy, found), FILES_LIMIT)}


def _commands(line: str) -> Iterator[Step]:
    """The commands of a line, and those that it hands to `bash -c`."""
    from failmem.kit import parse_shell

    for command in parse_shell(line).steps:
        yield command
        for option, script in pairwise(command.argv if command.program in _SHELLS else ()):
            if option in ("-c", "-lc", "-ec"):
                for inner in parse_shell(script).steps:
                    yield attrs.evolve(inner, cwd=inner.cwd and command.path(inner.cwd))


def _named(command: Step) -> Iterator[tuple[str, bool]]:
    """Words that may be files. One that is an option's value or a script names none that exists."""
    program, arguments = command.program, command.argv[1:]
    operands = [word for word in arguments if word and not word.startswith("-")]
    yield from ((name, True) for name in command.written)
    if program in _READERS or program in _EDITORS:
        in_place = program in _EDITORS and any(map(_means_in_place, arguments))
        yield from ((name, in_place) for name in operands)
        yield from ((r.target.text, False) for r in command.redirects if r.operator == "<")
    elif program == "tee" or (program == "git" and _RESTORING.intersection(operands[:1])):
        yield from ((name, True) for name in operands)
    elif program in _COPIERS and operands:
        *sources, target = operands
        yield target, True
        yield from ((f"{target}/{os.path.basename(source)}", True) for source in sources)


def _means_in_place(word: str) -> bool:
    cluster = word.startswith("-") and not word.startswith("--") and "i" in word.partition(".")[0]
    return cluster or word.startswith(("--in-place", "inplace"))


def _expanded(root: str, path: str) -> list[str]:
    if os.path.isfile(os.path.join(root, path)):
        return [path]
    if not is_glob(path) or not tidy(path):
        return []
    from glob import iglob

    return [name.replace(os.sep, "/") for name in islice(iglob(path, root_dir=root), FILES_LIMIT)]
