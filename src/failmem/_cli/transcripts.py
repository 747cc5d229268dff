"""Sending past transcripts the way of live events, each to its own project."""

from __future__ import annotations

import os
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import attrs

from failmem._cli.worktrees import Folders
from failmem._model.errors import FailmemError
from failmem._model.hints import Situation
from failmem._model.workspace import Project
from failmem._pipeline import runs
from failmem._pipeline.dispatch import dispatch
from failmem._state.errorlog import describe
from failmem._state.waiting import observe_again
from failmem._state.workspace import LocalWorkspace
from failmem._text.redaction import clean
from failmem._text.untrusted import without_injected

if TYPE_CHECKING:
    from failmem._model.runtime import Event, Runtime

T = TypeVar("T")

_BATCH_EVENTS = 500
_BATCH_CHARACTERS = 8 << 20
#: A project's hooks wait for its index while a batch is stored.
_BATCH_SECONDS = 0.3
_OPEN_PROJECTS = 8
_PROMPT_LIMIT = 2000
#: In a folder, only these files are looked at.
_ENDINGS = (".jsonl", ".json", ".zst", ".db")


@attrs.frozen
class Transcript:
    modified: float
    size: int
    path: Path
    runtime: Runtime


@attrs.frozen
class _Pending:
    runtime: str
    event: Event
    occurrence: int


@attrs.define
class Tally:
    """What was read, and how many records of each type were new."""

    transcripts: Counter[str] = attrs.field(factory=Counter)
    runs: int = 0
    new: Counter[str] = attrs.field(factory=Counter)
    projects: dict[str, Project] = attrs.field(factory=dict)
    #: The short prompts of each project, which are offered to the plugins and never stored.
    prompts: dict[str, tuple[Project, list[Situation]]] = attrs.field(factory=dict)


class Learner:
    """Learns transcripts one by one. `close` stores what is pending, and puts history in order.

    Each batch is stored inside `unbroken`, with which a caller can put off an interrupt.
    """

    def __init__(
        self,
        here: LocalWorkspace,
        folders: Folders,
        since: float = float("-inf"),
        unbroken: Callable[[], AbstractContextManager[object]] = nullcontext,
    ) -> None:
        self.tally = Tally()
        self._here, self._since, self._unbroken = here, since, unbroken
        self._folders = folders
        self._open: dict[tuple[str, Path | None], LocalWorkspace] = {}
        self._project: Project | None = None
        self._pending: deque[_Pending] = deque()
        self._characters = 0
        self._occurrences: Counter[int] = Counter()
        self._numbers: dict[int, int] = {}

    def learn(self, transcripts: Iterable[Transcript]) -> Iterator[tuple[Transcript, list[str]]]:
        """Learn all that can be read of each transcript, and give what was wrong with it."""
        put_off = []
        for transcript in transcripts:
            if (problems := self._learn(transcript, may_wait=True)) is None:
                put_off.append(transcript)
            else:
                yield transcript, problems
        for transcript in put_off:
            yield transcript, self._learn(transcript, may_wait=False) or []

    def _learn(self, transcript: Transcript, *, may_wait: bool) -> list[str] | None:
        """Gives None if it starts in a deleted folder, which a later transcript may explain."""
        problems: list[str] = []
        earlier: Counter[int] = Counter()
        last = None
        for event in _history(transcript, problems):
            with suppress(OSError, ValueError):
                if may_wait and self._folders.is_unclear(event):
                    return None
            may_wait = False
            if event.kind == "prompt":
                self._note_prompt(event, event.time or last or transcript.modified, problems)
            if event.kind not in ("after", "edited"):
                continue
            if event.time is None:
                event = attrs.evolve(event, time=last or transcript.modified)
            last = event.time
            if (project := self._identify(event, problems)) is None:
                continue
            # Counted from the session's start, whatever `since` is.
            occurrence = 0 if event.call_id else self._occurrence(project, event, earlier)
            if last is None or last >= self._since:
                self._add(project, _Pending(transcript.runtime.name, event, occurrence))
        if last is not None or not problems:
            self.tally.transcripts[transcript.runtime.name] += 1
        return problems

    def _note_prompt(self, event: Event, time: float, problems: list[str]) -> None:
        text = without_injected(event.prompt)
        wanted = time >= self._since and len(text) <= _PROMPT_LIMIT
        if wanted and (project := self._identify(event, problems)):
            prompt = Situation(
                event="prompt",
                time=time,
                session=event.session,
                agent=event.agent,
                prompt=clean(text),
                live=False,
                origin="transcript",
                unattended=event.unattended,
            )
            self.tally.prompts.setdefault(project.id, (project, []))[1].append(prompt)

    def _occurrence(self, project: Project, event: Event, in_file: Counter[int]) -> int:
        """Subagents count on from their session, and a copy of a file gets the same numbers."""
        run = event.run and runs.prepare(self._here.plugins, event.run, None)
        subject = run.command if run else frozenset(event.files)
        key = hash((project.id, event.session, subject))
        in_file[key] += 1
        if (place := hash((key, event.agent, in_file[key]))) not in self._numbers:
            self._numbers[place] = self._occurrences[key]
            self._occurrences[key] += 1
        return self._numbers[place]

    def _identify(self, event: Event, problems: list[str]) -> Project | None:
        try:
            return self._folders.project_of(event)
        except (OSError, ValueError) as error:
            if not problems:
                problems.append(f"a project's folder cannot be used: {describe(error)}")
            return None

    def _add(self, project: Project, pending: _Pending) -> None:
        if self._project is None or project != self._project:
            self._flush()
            self._project = self.tally.projects[project.id] = project
        self._pending.append(pending)
        if run := pending.event.run:
            self.tally.runs += 1
            self._characters += len(run.command) + len(run.output)
        if len(self._pending) >= _BATCH_EVENTS or self._characters >= _BATCH_CHARACTERS:
            self._flush()

    def _flush(self) -> None:
        self._characters = 0
        if self._project:
            self._in_batches(self._workspace(self._project), self._pending, _store)

    def _in_batches(
        self,
        workspace: LocalWorkspace,
        queue: deque[T],
        handle: Callable[[LocalWorkspace, T], None],
    ) -> None:
        while queue:
            with self._unbroken(), workspace.bulk():
                db, stop = workspace.db, time.monotonic() + _BATCH_SECONDS
                (before,) = db.execute("SELECT coalesce(max(rowid), 0) FROM records").fetchone()
                while queue and time.monotonic() < stop:
                    handle(workspace, queue.popleft())
                added = db.execute("SELECT type FROM records WHERE rowid > ?", (before,))
                self.tally.new.update(type for (type,) in added)

    def _workspace(self, project: Project) -> LocalWorkspace:
        key, here = (project.id, project.root), self._here
        workspace = self._open.pop(key, None) or LocalWorkspace(
            here.home, here.plugins, project, here.now
        )
        if len(self._open) >= _OPEN_PROJECTS:
            self._open.pop(next(iter(self._open))).close()
        self._open[key] = workspace
        return workspace

    def close(self) -> None:
        try:
            self._flush()
            for workspace in map(self._workspace, self.tally.projects.values()):
                self._in_batches(workspace, deque(overtaken(workspace)), revisit)
        finally:
            while self._open:
                self._open.popitem()[1].close()


def _store(workspace: LocalWorkspace, pending: _Pending) -> None:
    dispatch(workspace, pending.runtime, pending.event, live=False, occurrence=pending.occurrence)


def _history(transcript: Transcript, problems: list[str]) -> Iterator[Event]:
    """A fault in one file, or in its reader, costs only the rest of that file."""
    try:
        yield from transcript.runtime.history(transcript.path)
    except OSError as error:
        problems.append(error.strerror or describe(error))
    except Exception as error:
        problems.append(describe(error))


def usual(runtimes: Iterable[Runtime], warn: Callable[[object, str], None]) -> list[Transcript]:
    """The transcripts that the runtimes keep for this user, oldest first."""
    found = []
    for runtime in runtimes:
        try:
            found += [(path, runtime) for path in runtime.transcripts()]
        except Exception as error:
            warn(runtime.name, f"its transcripts cannot be listed: {describe(error)}")
    return _measured(found, warn)


def under(
    paths: list[Path], runtimes: list[Runtime], warn: Callable[[object, str], None]
) -> tuple[list[Transcript], list[Path]]:
    """The transcripts at or below `paths`, oldest first, and the files that are none."""
    found, others = [], []
    for path in [file for given in paths for file in _files(given, warn)]:
        try:
            if runtime := next((runtime for runtime in runtimes if runtime.wrote(path)), None):
                found.append((path, runtime))
            elif path.stat().st_size and (path in paths or path.suffix.lower() == ".jsonl"):
                others.append(path)
        except Exception as error:
            warn(path, getattr(error, "strerror", None) or describe(error))
    return _measured(found, warn), others


def _files(path: Path, warn: Callable[[object, str], None]) -> Iterator[Path]:
    if path.is_file():
        yield path
        return
    if not path.is_dir():
        cause = "not a file or folder" if path.exists() else "no such file or folder"
        raise FailmemError(f"{path}: {cause}")
    for folder, _, names in os.walk(path, onerror=lambda e: warn(e.filename, str(e.strerror))):
        files = (Path(folder, name) for name in sorted(names) if name.lower().endswith(_ENDINGS))
        yield from filter(Path.is_file, files)


def _measured(
    found: Iterable[tuple[Path, Runtime]], warn: Callable[[object, str], None]
) -> list[Transcript]:
    transcripts: dict[str, Transcript] = {}
    for path, runtime in found:
        try:
            status = path.stat()
        except OSError as error:
            warn(path, str(error.strerror))
            continue
        # Absolute, since a reader may take a session's id from the folder's name.
        whole = Transcript(status.st_mtime, status.st_size, Path(os.path.abspath(path)), runtime)
        transcripts.setdefault(os.path.realpath(path), whole)
    return sorted(
        transcripts.values(),
        key=lambda transcript: (transcript.modified, transcript.size, transcript.path),
    )


def overtaken(workspace: LocalWorkspace) -> list[str]:
    """The runs and edits that were stored before an older failure, by id and oldest first.

    The index's own order tells, so one `learn` makes up for another that was killed.
    """
    rows = workspace.db.execute(
        "SELECT id FROM (SELECT id, time, min(iif(type = 'failure', time, NULL))"
        "  OVER (ORDER BY rowid DESC) AS oldest_to_come"
        "  FROM records WHERE +type IN ('failure', 'success', 'edit') AND session NOTNULL)"
        " WHERE time > oldest_to_come ORDER BY time, id"
    )
    return [id for (id,) in rows]


def revisit(workspace: LocalWorkspace, id: str) -> None:
    if record := workspace.get(id):
        observe_again(workspace, workspace.plugins, record)
