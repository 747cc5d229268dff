"""What every operation that stores something shares: ids, the lock, and which log."""

import hashlib
import os
import re
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import attrs

from failmem import FailmemError, Record, Workspace, redact
from failmem.kit import locked, quote
from failmem_plugins.incidents import model

TITLE_LIMIT = 96

Result = dict[str, Any]


class Operation:
    """One call of a command or tool. Its records are stored together, or not at all."""

    def __init__(self, workspace: Workspace, runtime: str | None = None) -> None:
        self.workspace = workspace
        self._runtime = runtime
        self._started = time.monotonic()
        self._pending: list[Record] = []

    @property
    def milliseconds(self) -> int:
        return round(1000 * (time.monotonic() - self._started))

    def new_id(self, prefix: str) -> str:
        return f"{prefix}_{int(self.workspace.now() * 1000):x}{os.urandom(10).hex()}"

    def add(self, type: str, id: str, data: Mapping[str, Any]) -> None:
        record = self.workspace.record(type, data, id=id)
        self._pending.append(attrs.evolve(record, runtime=self._runtime))

    def store(self, scope: str) -> None:
        self.workspace.append(self._pending, to="user" if scope == "all" else "log")
        self._pending = []

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Keep other processes from writing between a look-up and what is stored because of it."""
        with locked(self.workspace.data_folder / "locks" / "incidents"):
            self.workspace.refresh()
            yield

    def add_version(
        self, known: model.Lesson | None, signature: str, wording: dict[str, str], **data: Any
    ) -> Result:
        """Add a lesson, or a version of a known one, and give its two ids."""
        lesson_id = known.lesson_id if known else self.new_id("lesson")
        version_id = self.new_id("lessonv")
        title = wording["title"] or re.split(r"\. |。|\n", wording["rule"])[0][:TITLE_LIMIT]
        head = {"lessons": [signature], "lesson_id": lesson_id, "step": next_step([known])}
        self.add(model.VERSION, version_id, head | wording | {"title": title.strip()} | data)
        return {"lesson_id": lesson_id, "lesson_version_id": version_id}


def signature_of(invariant: str, wording: Mapping[str, str]) -> str:
    parts = [wording[name] for name in ("cause_layer", "failure_mode", "component", "rule")]
    return hashlib.sha256(
        "\x1f".join(map(model.normalised, [invariant, *parts])).encode()
    ).hexdigest()


def next_step(lessons: Iterable[model.Lesson | None]) -> int:
    return max((lesson.step + 1 for lesson in lessons if lesson), default=0)


def shared_scope(lessons: Iterable[model.Lesson]) -> str:
    """`all` only if every lesson is for all, so that nothing of one project reaches another."""
    return "all" if {lesson.scope for lesson in lessons} == {"all"} else "project"


def unknown(field: str, what: str, id: str) -> FailmemError:
    return FailmemError(f"{field}: no {what} here has the id {quote(redact(id))}")
