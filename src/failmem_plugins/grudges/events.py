"""What an event did: which of the project's files it read and wrote, and whether it fixed a bug."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from glob import iglob
from itertools import islice
from pathlib import Path

from failmem import Situation, Workspace
from failmem.kit import Step, ask_git, parse_shell
from failmem_plugins.grudges import paths, renames, store
from failmem_plugins.grudges.paths import is_glob, tidy, words

_FIX = r"(?i)\s*(?:\[[^\]]*\]\s*|[A-Z]+-\d+:?\s*)?(?:bug|hot)?fix(?:e[sd])?\b(?!-)"
_TRIVIAL = r"(?i)\b(?:typos?|spelling|lint(?:er|ing)?|whitespace|readme|docs|changelog)\b"
_FILES_LIMIT = 50
_READERS = frozenset(["bat", "batcat", "cat", "head", "less", "more", "nl", "tac", "tail", "view"])
_EDITORS = frozenset(["awk", "gawk", "gsed", "perl", "sed"])
_COPIERS = frozenset(["cp", "install", "mv"])
_RESTORING = frozenset(["checkout", "restore"])
_WRITERS = _COPIERS | _RESTORING | {"tee"}
_TO_NO_FILE = (">&1", ">&2", ">/dev/null", "> /dev/null")


def _may_read(line: str) -> bool:
    """False if `touched` would find no file read, without parsing the line."""
    return not (_READERS | _EDITORS).isdisjoint(words(line))


def _may_write(line: str) -> bool:
    """False if `touched` would find no file written, without parsing the line."""
    said = words(line)
    return (
        line.count(">") > sum(map(line.count, _TO_NO_FILE))
        or not _WRITERS.isdisjoint(said)
        or (not _EDITORS.isdisjoint(said) and any(map(_means_in_place, said)))
    )


def _may_concern(workspace: Workspace, situation: Situation, root: Path) -> bool:
    """Whether an event could concern a grudge, by its words alone.

    Most concern none, and this spares them the shell's parser. It may say yes in vain.
    """
    names, run = list(situation.files), situation.run
    command = run.command if run and run.tool == "shell" else ""
    writes = _may_write(command)
    if run and (writes or _may_read(command)):
        if is_glob(command) or (writes and store.has_signatures(workspace)):
            return True
        names += [command, run.cwd or ""]
    if text := " ".join(names):
        if store.naming(workspace, text):
            return True
        moved = (path for now in renames.current(workspace, root).values() for path in now)
        if not {"", *words(text)}.isdisjoint(map(paths.name, moved)):
            return True
    written = situation.files[:_FILES_LIMIT] if situation.event == "edited" else ()
    return any(store.suspects(workspace, situation.session, root, f) for f in written if tidy(f))


def touched(workspace: Workspace, situation: Situation) -> dict[str, bool]:
    """The event's files, each with whether it was written. None if no grudge is concerned."""
    root = workspace.project.root
    if root is None or not _may_concern(workspace, situation, root):
        return {}
    found = dict.fromkeys(situation.files, situation.event == "edited")
    run, project = situation.run, workspace.project
    if run and run.tool == "shell":
        for step in (s for s in parse_shell(run.command, run.shell).steps if not s.place):
            for name, written in islice(_named(step), _FILES_LIMIT):
                if (path := step.path(name)) is not None:
                    path = project.relative(os.path.expanduser(path), run.cwd)
                    for file in _expanded(f"{project.root}", path):
                        found[file] = written or found.get(file, False)
    return {file: found[file] for file in islice(filter(tidy, found), _FILES_LIMIT)}


def _named(step: Step) -> Iterator[tuple[str, bool]]:
    """Words that may be files. One that is an option's value or a script names none that exists."""
    program, arguments = step.program, step.argv[1:]
    operands = [word for word in arguments if word and not word.startswith("-")]
    yield from ((name, True) for name in step.written)
    if program in _READERS or program in _EDITORS:
        in_place = program in _EDITORS and any(map(_means_in_place, arguments))
        yield from ((name, in_place) for name in operands)
        yield from ((r.target.text, False) for r in step.redirects if r.operator == "<")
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
    return [name.replace(os.sep, "/") for name in islice(iglob(path, root_dir=root), _FILES_LIMIT)]


def commits_a_fix(workspace: Workspace, situation: Situation) -> bool:
    """Whether the run made a commit whose message says that it fixes more than a typo."""
    run, diagnosis = situation.run, situation.diagnosis
    if situation.event != "after" or not run or "commit" not in run.command:
        return False
    if run.exit_code or (diagnosis and diagnosis.failed):
        return False
    messages = (_message(workspace, step) for step in parse_shell(run.command, run.shell).steps)
    subjects = (message.lstrip().partition("\n")[0] for message in messages)
    return any(re.match(_FIX, subject) and not re.search(_TRIVIAL, subject) for subject in subjects)


def _message(workspace: Workspace, step: Step) -> str:
    """How the message starts, if the step makes a commit."""
    rest = step.argv[1:]
    while rest and rest[0].startswith("-"):
        rest = rest[2 if rest[0] in ("-C", "-c") else 1 :]
    if step.program != "git" or rest[:1] != ["commit"] or "--dry-run" in rest:
        return ""
    for word, following in zip(rest, [*rest[1:], ""], strict=True):
        option = re.fullmatch(r"(?s)(?:-[aeinqsv]*m|--message=?)(.*)", word)
        if option and not (message := option[1] or following).startswith("$"):
            return message
    # It came from a file, an editor or a heredoc, whose text failmem does not keep.
    root = workspace.project.root
    return (root and ask_git(root, "log", "-1", "--format=%s", timeout=0.4)) or ""
