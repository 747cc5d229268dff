"""What keeps lessons from firing, and what makes them fire too often."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from failmem import FailmemError, Record, redact
from failmem._text import patterns, ranking
from failmem.kit import one_line, run_of
from failmem_plugins.lessons import triggers
from failmem_plugins.lessons.entries import Entry, entries_on, search_problems
from failmem_plugins.lessons.model import Problem, Trigger, id_of
from failmem_plugins.lessons.source import Shelf

if TYPE_CHECKING:
    from failmem import Workspace

_RUNS, _LEAST_RUNS, _SHARE_OF_RUNS = 1000, 40, 0.05
_DECISIONS, _LEAST_SESSIONS, _SHARE_OF_SESSIONS = 5000, 10, 0.5


class Finding(NamedTuple):
    path: str
    line: int | None
    level: str
    cause: str


def lint(workspace: Workspace, paths: Sequence[str]) -> tuple[int, list[Finding]]:
    """How many files there are at the paths, or else in all folders, and what is wrong in them."""
    found: list[Finding] = []
    if paths:
        entries = list(_entries_at(paths, found))
    else:
        entries = entries_on(shelf := Shelf(workspace))
        found += [Finding("", None, "warning", problem) for problem in search_problems(shelf)]
    traffic = _Traffic(workspace)
    for entry in entries:
        found += findings(entry, [*faults(entry), *traffic.noise(entry)])
    return len(entries), found


def _entries_at(paths: Sequence[str], found: list[Finding]) -> Iterator[Entry]:
    from failmem_plugins.lessons import parser as reading
    from failmem_plugins.lessons import walking

    for given in paths:
        path = os.path.abspath(given)
        if os.path.isfile(path):
            root, name = os.path.split(path)
            names, supplied = [name] if walking.is_read(name) else [], {}
            if not name.lower().endswith(walking.SUFFIXES):
                found.append(Finding(path, 1, "warning", "never fires: name it `.md` or `.mdc`"))
        elif os.path.isdir(path):
            listing = walking.walk(root := os.path.realpath(path))
            names, supplied = sorted(listing.lessons), walking.manifest(root, listing)
            found += [Finding(root, None, "warning", problem) for problem in listing.problems]
        else:
            raise FailmemError(f"{given}: no such file or folder")
        for name in names:
            lesson, _ = reading.read(root, name, supplied.get(name))
            yield Entry(id_of(name), os.path.join(root, name), lesson, None)


def findings(entry: Entry, problems: Iterable[Problem]) -> list[Finding]:
    return [Finding(entry.source, line, level, cause) for line, cause, level in sorted(problems)]


def faults(entry: Entry) -> Iterator[Problem]:
    """Why a lesson, or a part of it, cannot fire."""
    lesson = entry.lesson
    if entry.hidden_by:
        copy = os.path.realpath(entry.hidden_by) != os.path.realpath(entry.source)
        if copy and lesson.state == "active":
            yield Problem(1, f"never fires: {entry.hidden_by} takes its place", "warning")
        return
    if lesson.state not in ("deprecated", "archived", "automated"):
        yield from lesson.problems
    if lesson.state == "inert" and not lesson.problems and not is_companion(entry):
        cause = "never fires: its front matter has no keywords, patterns, globs or description"
        yield Problem(1, cause, "warning")
    for kind, value, line in lesson.triggers if lesson.state == "active" else ():
        if kind == "pattern" and _is_slow(value):
            cause = "can run out of time, and then does not fire; avoid a repeat inside a repeat"
            yield Problem(line, f"the pattern `{_shown(value)}` {cause}")


def is_companion(entry: Entry) -> bool:
    """Whether it lies where other Markdown is usual: among skills, or in Cursor's folder."""
    return bool({"skills", ".cursor"} & set(entry.source.split(os.sep)))


def _shown(value: str) -> str:
    return one_line(redact(value), 60)


def _is_slow(pattern: str) -> bool:
    """Try it on long runs of what it looks for, which is what makes a search backtrack."""
    if not re.search(r"\)[*+{]", pattern):
        return False
    letters = [*dict.fromkeys(["a", "1", " ", *re.findall(r"(?<!\\)\w", pattern)])][:8]
    lead = patterns.required_literals(pattern)[0]
    try:
        for letter in letters:
            patterns.Searcher().search(
                pattern, f"{lead}{letter * 2000}\0{lead}\0", ignore_case=True
            )
    except patterns.TooSlow:
        return True
    return False


class _Traffic:
    """What this project's recent sessions ran, and what lessons were matched by in them."""

    def __init__(self, workspace: Workspace) -> None:
        runs = map(run_of, _latest(workspace, ("failure", "success"), _RUNS))
        self._texts = [f"{run.command}\n{run.output}" for run in runs]
        self._folded = list(map(triggers.folded, self._texts))
        self._all = "\n".join(self._folded)
        records = _latest(workspace, ("start", "decision"), _DECISIONS)
        self._sessions = len({record.session for record in records})
        matches = {
            (record.session, hint["id"], label)
            for record in records
            for hint in record.data.get("hints", ())
            for label in hint.get("matched_by", ())
        }
        self._fired = Counter((id, label) for _, id, label in matches)

    def noise(self, entry: Entry) -> Iterator[Problem]:
        if entry.lesson.state == "active" and not entry.hidden_by:
            for trigger in entry.lesson.triggers:
                if evidence := self._evidence(entry.id, trigger):
                    cause = f"the {trigger.kind} `{_shown(trigger.value)}` fires too often"
                    yield Problem(trigger.line, f"{cause}: {evidence}", "warning")

    def _evidence(self, id: str, trigger: Trigger) -> str | None:
        kind, value, _ = trigger
        if kind == "tool" and triggers.tool_name(value) in ("shell", "read", "edit"):
            return "it shows the lesson in nearly every session, whatever the keywords"
        if kind not in ("keyword", "pattern"):
            return None
        if len(self._texts) >= _LEAST_RUNS:
            hits = self._hits(trigger)
            if hits > max(_SHARE_OF_RUNS * len(self._texts), 4):
                return f"on {hits:,} of the last {len(self._texts):,} commands"
        fired = self._fired[id, f"{kind}:{value}"[:80]]
        if self._sessions >= _LEAST_SESSIONS and fired > _SHARE_OF_SESSIONS * self._sessions:
            return f"in {fired:,} of the last {self._sessions:,} sessions"
        if kind == "pattern":
            loose = all(_matches(trigger, text, text) for text in ("hello there", "ls"))
            return "it matches almost any text" if loose else None
        word = triggers.folded(value).strip("*")
        if "*" in value and len(word) < 3:
            return "its wildcard matches too many words"
        everyday = word.isalpha() and ranking.is_everyday(word)
        return "it is an everyday word; use a phrase" if everyday else None

    def _hits(self, trigger: Trigger) -> int:
        literals = [literal for _, _, literal in triggers.filed(trigger) if literal in self._all]
        searcher = patterns.Searcher()
        return sum(
            any(literal in plain for literal in literals)
            and _matches(trigger, text, plain, searcher)
            for text, plain in zip(self._texts if literals else (), self._folded, strict=False)
        )


def _matches(
    trigger: Trigger, text: str, plain: str, searcher: patterns.Searcher | None = None
) -> bool:
    try:
        return triggers.fires(
            trigger.kind, trigger.value, [text], plain, searcher or patterns.Searcher()
        )
    except patterns.PatternError:
        return False


def _latest(workspace: Workspace, types: Sequence[str], count: int) -> list[Record]:
    query = "SELECT line FROM records WHERE type = ? ORDER BY time DESC LIMIT ?"
    rows = (row for type in types for row in workspace.db.execute(query, (type, count)).fetchall())
    return sorted((Record.from_json(line) for (line,) in rows), key=lambda r: -r.time)[:count]
