"""A lesson as the index keeps it, and the file that it comes from."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import attrs


@attrs.frozen
class Trigger:
    """One thing in the front matter that shows a lesson."""

    #: `keyword`, `pattern`, `skill`, `tool`, `glob`, `always` or `brief`. The value of `brief` is
    #: the command that makes it part of the briefing, or empty if the lesson asks for that itself.
    kind: str
    value: str
    line: int = 1


@attrs.frozen
class Problem:
    """Something wrong in a lesson's file."""

    line: int
    cause: str
    #: `error` if the lesson, or a part of it, cannot fire; else `warning`.
    level: str = "error"


@attrs.frozen
class Lesson:
    """What a file says, redacted."""

    #: `active`, the file's other `status`, `broken`, `inert` if nothing could match it, or
    #: `waiting` if it is not read yet.
    state: str
    title: str = ""
    #: Empty if no budget could hold it.
    body: str = ""
    #: What is said when there is no room for the body, and its first paragraph as one line.
    rule: str = ""
    line: str = ""
    #: The `id` and `same_as` of the front matter.
    alias: str = ""
    same_as: str = ""
    categories: Sequence[str] = ()
    runtimes: Sequence[str] = ()
    #: Globs of files that its other globs do not cover.
    excluded: Sequence[str] = ()
    triggers: Sequence[Trigger] = ()
    problems: Sequence[Problem] = ()

    @classmethod
    def of(cls, data: Mapping[str, Any]) -> Lesson:
        """From what `attrs.asdict` gave."""
        parts: dict[str, Any] = {
            "triggers": [Trigger(**trigger) for trigger in data["triggers"]],
            "problems": [Problem(**problem) for problem in data["problems"]],
        }
        return cls(**{**data, **parts})


@attrs.frozen
class LessonFile:
    """A lesson in its place."""

    id: str
    source: str
    lesson: Lesson
    #: The file that is taken in its place.
    hidden_by: str | None = None


def id_of(path: str) -> str:
    """From its path in its folder, so the same everywhere: `git/rebase`, or a skill's name."""
    stem = path.rpartition(".")[0]
    folder, _, name = stem.rpartition("/")
    return folder if folder and name.lower() == "skill" else stem


def stem_of(path: str) -> str:
    return id_of(path).rpartition("/")[2]
