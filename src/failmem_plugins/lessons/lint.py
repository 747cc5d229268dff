"""What keeps lessons from firing, and what makes them fire too often."""

from __future__ import annotations

import os
import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from pathlib import Path

import attrs

from failmem import FailmemError, Workspace, redact
from failmem.kit import PatternError, Searcher, Topics, one_line, run_of
from failmem_plugins.lessons import parser, triggers
from failmem_plugins.lessons.locations import folder_problems, folders_of
from failmem_plugins.lessons.model import LessonFile, Problem, Trigger, id_of
from failmem_plugins.lessons.source import SUFFIXES, Library, is_read

_RUNS, _LEAST_RUNS, _SHARE_OF_RUNS = 1000, 40, 0.05
_DECISIONS, _LEAST_SESSIONS, _SHARE_OF_SESSIONS = 5000, 10, 0.5


@attrs.frozen
class Finding:
    """A problem in a file, or without a `line` in a folder."""

    path: str
    line: int | None
    level: str
    cause: str


def lint(workspace: Workspace, paths: Sequence[str]) -> tuple[int, list[Finding]]:
    """How many files there are at the paths, or else in all folders, and what is wrong in them."""
    found: list[Finding] = []
    if paths:
        files = [file for path in paths for file in _files_at(workspace, path, found)]
    else:
        files = (library := Library(workspace, folders_of(workspace))).files()
        problems = (*folder_problems(workspace), *library.problems())
        found += [Finding("", None, "warning", problem) for problem in problems]
    traffic = _Traffic(workspace)
    for file in files:
        ordered = sorted([*faults(file), *traffic.noise(file)], key=attrs.astuple)
        found += [Finding(file.source, one.line, one.level, one.cause) for one in ordered]
    return len(files), found


def _files_at(workspace: Workspace, given: str, found: list[Finding]) -> list[LessonFile]:
    path = Path(os.path.abspath(given))
    if path.is_dir():
        library = Library(workspace, [root := os.path.realpath(path)])
        found += [Finding(root, None, "warning", problem) for problem in library.problems()]
        return library.files()
    if not path.is_file():
        raise FailmemError(f"{given}: no such file or folder")
    if not path.name.lower().endswith(SUFFIXES):
        found.append(Finding(str(path), 1, "warning", "never fires: name it `.md` or `.mdc`"))
    if not is_read(path.name):
        return []
    lesson, _ = parser.read(path, path.name, workspace.tools, {})
    return [LessonFile(id_of(path.name), str(path), lesson)]


def faults(file: LessonFile) -> Iterator[Problem]:
    """Why a lesson, or a part of it, cannot fire."""
    lesson = file.lesson
    if file.hidden_by:
        copy = os.path.realpath(file.hidden_by) != os.path.realpath(file.source)
        if copy and lesson.state == "active":
            yield Problem(1, f"never fires: {file.hidden_by} takes its place", "warning")
        return
    if lesson.state not in ("deprecated", "archived", "automated"):
        yield from lesson.problems
    if lesson.state == "inert" and not lesson.problems and not is_companion(file):
        cause = "never fires: its front matter has no keywords, patterns, globs or description"
        yield Problem(1, cause, "warning")
    for trigger in lesson.triggers if lesson.state == "active" else ():
        if trigger.kind == "pattern" and _is_slow(trigger.value):
            cause = "can run out of time, and then does not fire; avoid a repeat inside a repeat"
            yield Problem(trigger.line, f"the pattern `{_shown(trigger.value)}` {cause}")


def is_companion(file: LessonFile) -> bool:
    """Whether it lies where other Markdown is usual: among skills, or in Cursor's folder."""
    return bool({"skills", ".cursor"} & set(file.source.split(os.sep)))


def _shown(value: str) -> str:
    return one_line(redact(value), 60)


def _is_slow(pattern: str) -> bool:
    """Try it on long runs of what it looks for, which is what makes a search backtrack."""
    if not re.search(r"\)[*+{]", pattern):
        return False
    letters = [*dict.fromkeys(["a", "1", " ", *re.findall(r"(?<!\\)\w", pattern)])][:8]
    lead = Searcher.literals(pattern)[0]
    try:
        for letter in letters:
            Searcher().search(pattern, f"{lead}{letter * 2000}\0{lead}\0", ignore_case=True)
    except TimeoutError:
        return True
    return False


class _Traffic:
    """What this project's recent sessions ran, and what lessons were matched by in them."""

    def __init__(self, workspace: Workspace) -> None:
        runs = map(run_of, deque(workspace.records("failure", "success"), _RUNS))
        self._texts = [f"{run.command}\n{run.output}" for run in runs]
        self._plain = list(map(triggers.normalised, self._texts))
        self._all = "\n".join(self._plain)
        records = deque(workspace.records("start", "decision"), _DECISIONS)
        self._sessions = len({record.session for record in records})
        matches = {
            (record.session, hint["id"], label)
            for record in records
            for hint in record.data.get("hints", ())
            for label in hint.get("matched_by", ())
        }
        self._fired = Counter((id, label) for _, id, label in matches)

    def noise(self, file: LessonFile) -> Iterator[Problem]:
        if file.lesson.state == "active" and not file.hidden_by:
            for trigger in file.lesson.triggers:
                if evidence := self._evidence(file, trigger):
                    cause = f"the {trigger.kind} `{_shown(trigger.value)}` fires too often"
                    yield Problem(trigger.line, f"{cause}: {evidence}", "warning")

    def _evidence(self, file: LessonFile, trigger: Trigger) -> str | None:
        kind, value = trigger.kind, trigger.value
        if kind == "tool" and triggers.tool_name(value) in ("shell", "read", "edit"):
            return "it shows the lesson in nearly every session, whatever the keywords"
        if kind == "glob" and not triggers.precision(value) and Searcher.covers(value, "a/b.c"):
            meant = any(other.kind == "always" for other in file.lesson.triggers)
            return None if meant else "it matches every file; name some, or set `alwaysApply`"
        if kind not in ("keyword", "pattern"):
            return None
        if len(self._texts) >= _LEAST_RUNS:
            hits = self._hits(trigger)
            if hits > max(_SHARE_OF_RUNS * len(self._texts), 4):
                return f"on {hits:,} of the last {len(self._texts):,} commands"
        fired = self._fired[file.id, f"{kind}:{value}"[:80]]
        if self._sessions >= _LEAST_SESSIONS and fired > _SHARE_OF_SESSIONS * self._sessions:
            return f"in {fired:,} of the last {self._sessions:,} sessions"
        if kind == "pattern":
            loose = all(_matches(trigger, text, text) for text in ("hello there", "ls"))
            return "it matches almost any text" if loose else None
        word = triggers.normalised(value).strip("*")
        if "*" in value and len(word) < 3:
            return "its wildcard matches too many words"
        everyday = word.isalpha() and not Topics.words(word, everyday=False)
        return "it is an everyday word; use a phrase" if everyday else None

    def _hits(self, trigger: Trigger) -> int:
        value = trigger.value
        parts = Searcher.literals(value) if trigger.kind == "pattern" else value.split("*")
        literals = [part for part in map(triggers.normalised, parts) if part in self._all]
        searcher = Searcher()
        return sum(
            any(literal in plain for literal in literals)
            and _matches(trigger, text, plain, searcher)
            for text, plain in zip(self._texts if literals else (), self._plain, strict=False)
        )


def _matches(trigger: Trigger, text: str, plain: str, searcher: Searcher | None = None) -> bool:
    try:
        return triggers.fires(trigger.kind, trigger.value, [text], plain, searcher or Searcher())
    except PatternError:
        return False
