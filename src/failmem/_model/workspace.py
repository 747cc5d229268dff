"""One project's memory, as plugins see it."""

from __future__ import annotations

import math
import os
import re
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from sqlite3 import Connection
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeVar

import attrs

from failmem._model.hints import Hint, Item, Situation
from failmem._model.records import Record, Store
from failmem._model.runs import Diagnosis
from failmem._model.tools import Tools

if TYPE_CHECKING:
    from failmem._model.summaries import Summary

T = TypeVar("T")
#: The project's log, the journal of the record's session, or the log that every project reads.
Destination = Literal["log", "journal", "user"]


@attrs.frozen(kw_only=True)
class Setting:
    """A setting has the type of its default: bool, int, float, tuple of str, or str (or None).

    `lessons.dirs` is `dirs` under `lessons` in a file, and `FAILMEM_LESSONS_DIRS` in the
    environment, before any other names in `env`.
    """

    name: str
    default: bool | int | float | str | tuple[str, ...] | None
    help: str
    env: tuple[str, ...] = ()
    #: A project's file may set it. That is for thresholds and paths, since anyone can write one.
    project: bool = False
    #: It names paths: made absolute, and kept inside the project if a project's file sets it.
    path: bool = False
    minimum: float = 0
    maximum: float = math.inf

    @property
    def variables(self) -> tuple[str, ...]:
        return ("FAILMEM_" + self.name.upper().replace(".", "_"), *self.env)


@attrs.frozen
class Project:
    """A repository, a plain folder or a named memory."""

    id: str
    name: str
    #: This checkout, which may be gone. A named memory has none.
    root: Path | None
    #: Ids that it had before, such as before its first remote. Their records are its own.
    former: tuple[str, ...] = ()
    #: For a former id that others may still use, the time after which its records are not its own.
    until: Mapping[str, float] = attrs.field(factory=dict, hash=False)
    #: Whether another machine could know it: by its remote's address, or by its name.
    portable: bool = False
    #: The data of the alias record that would find it again, if that is not stored yet.
    unsaved: dict[str, Any] | None = attrs.field(default=None, eq=False)

    def relative(self, path: str | os.PathLike[str], cwd: str | None = None) -> str:
        """`path` relative to the root if it lies inside, else absolute. It need not exist."""
        if self.root is None:
            return os.fspath(path)
        root = os.fspath(self.root)
        whole = os.path.normpath(os.path.join(root, _native(cwd or ""), _native(path)))
        inside = os.path.normcase(os.path.join(root, ""))
        for spelling in (str, os.path.realpath):
            if os.path.normcase(found := os.path.join(spelling(whole), "")).startswith(inside):
                return found[len(inside) : -1].replace(os.sep, "/") or "."
        return whole


def _native(path: str | os.PathLike[str]) -> str:
    """Git Bash, and so `Step.path`, writes a drive of Windows as `/c`."""
    text = os.fspath(path)
    return re.sub(r"^/([A-Za-z])(?:/|$)", r"\1:/", text) if sys.platform == "win32" else text


class SettingValues(Protocol):
    """The settings in force, by name."""

    def __getitem__(self, name: str) -> Any: ...

    def suggest(self, name: str, value: object) -> None:
        """Stand in for a default, as another tool's settings do. ValueError if it does not fit."""


class Workspace(ABC):
    """A project's records, index and settings. failmem makes it, and hands it to plugins."""

    project: Project
    #: The clock, in seconds of the epoch.
    now: Callable[[], float]
    #: An id of this machine, and its `sys.platform`, as its records carry them.
    machine: str
    platform: str
    #: The folder of failmem's data. A plugin may keep a folder of its own in it.
    data_folder: Path

    @property
    @abstractmethod
    def settings(self) -> SettingValues:
        """The value of each declared setting."""

    @property
    @abstractmethod
    def tools(self) -> Tools:
        """What is known of programs and their steps."""

    @property
    @abstractmethod
    def db(self) -> Connection:
        """The index, for the plugin's own tables."""

    @abstractmethod
    def writing(self) -> AbstractContextManager[None]:
        """A write transaction on the index, which may be nested."""

    @abstractmethod
    def record(
        self,
        type: str,
        data: Mapping[str, Any],
        *,
        id: str | None = None,
        time: float | None = None,
        situation: Situation | None = None,
    ) -> Record:
        """A record of this project, not yet stored. Redact `data` first.

        It takes its session, agent, runtime and time from `situation`. An `id` that is derived
        from what it records makes storing it twice harmless.
        """

    @abstractmethod
    def append(self, records: Sequence[Record], *, to: Destination = "log") -> list[Record]:
        """Store and index records, and give back those that were new."""

    @abstractmethod
    def records(
        self, *types: str, session: str | None = None, since: float | None = None
    ) -> Iterator[Record]:
        """The records of some types, or of all, oldest first. With `since`, only later ones."""

    @abstractmethod
    def get(self, id: str) -> Record | None:
        """The record with this id."""

    @abstractmethod
    def erase(self, ids: Collection[str]) -> None:
        """Remove records from every store and index. They do not come back."""

    @abstractmethod
    def was_erased(self, id: str) -> bool:
        """Whether a record with this id was erased."""

    @abstractmethod
    def diagnosis(self, failure: Record) -> Diagnosis:
        """What a `failure` record means, read again if the release, families or tools differ."""

    @abstractmethod
    def was_shown(self, id: str, situation: Situation, *, in_context: bool = False) -> bool:
        """Whether the session was shown a hint or, with `in_context`, this agent still sees it."""

    @abstractmethod
    def is_muted(self, hint: Hint) -> bool:
        """Whether the user has muted a hint."""

    @abstractmethod
    def summaries(self) -> list[Summary]:
        """What each session came to, oldest first."""

    @abstractmethod
    def items(self) -> list[Item]:
        """All that the plugins hold, by kind, with those that are active and seen most first."""

    @abstractmethod
    def find(self, prefix: str) -> Item:
        """The item whose id is, or alone starts with, `prefix`, or that has that record."""

    @abstractmethod
    def collect(self, hook: str, kind: type[T], **arguments: Any) -> list[T]:
        """All that the plugins give for a hook that gives several values of `kind`."""

    @abstractmethod
    def first(self, hook: str, kind: type[T], **arguments: Any) -> T | None:
        """The first answer to a hook that gives one value of `kind`."""

    @abstractmethod
    def refresh(self) -> bool:
        """Catch up with all that other processes have written. False if time ran out first."""

    @abstractmethod
    def stores(self, *, shared: bool = False) -> list[Store]:
        """The project's logs as stored or, with `shared`, the user log and other tools' stores."""

    @abstractmethod
    def redacted(self, record: Record) -> Record:
        """A record from a store, without the secrets that an older release left in it."""

    @abstractmethod
    def waiting(self) -> AbstractContextManager[None]:
        """Let other threads use the memory while this one waits, outside any transaction."""

    @abstractmethod
    def at(self, folder: str | os.PathLike[str]) -> Workspace:
        """The workspace of the project that `folder` is in."""

    @abstractmethod
    def projects(self) -> Iterable[Workspace]:
        """A workspace for every project in this home. Each is closed when the next is asked for."""

    @abstractmethod
    def seconds_left(self) -> float:
        """How long an agent that waits for the answer can still wait. Infinite if none does."""

    @property
    def agent_waits(self) -> bool:
        """True during a session's event, and False in a command."""
        return self.seconds_left() < math.inf

    def out_of_time(self) -> bool:
        """True when long work should stop, and go on at the next event."""
        return self.seconds_left() < 0

    @abstractmethod
    def report(self, subject: str, error: BaseException | str) -> None:
        """Log a fault where `doctor` will find it."""


@attrs.frozen(kw_only=True)
class StoreRequest:
    """Which store is wanted.

    `file`: a log or journal of failmem's own, at `path`; the first answer is taken.
    `source`: another tool's store; every answer is read into the index, and erased from.
    `peer`: the store at `url` to sync with; the first answer is taken.
    """

    role: Literal["file", "source", "peer"]
    workspace: Workspace
    path: Path | None = None
    url: str | None = attrs.field(default=None, repr=False)
