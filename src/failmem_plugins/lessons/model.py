"""A lesson as the index keeps it."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import NamedTuple


class Trigger(NamedTuple):
    #: `keyword`, `pattern`, `skill`, `tool`, `glob` or `always`.
    kind: str
    value: str
    line: int = 1


class Problem(NamedTuple):
    line: int
    cause: str
    #: `error` if the lesson, or a part of it, cannot fire; else `warning`.
    level: str = "error"


class Lesson(NamedTuple):
    #: `active`, the file's other `status`, `broken`, or `inert` if nothing could match it.
    state: str
    title: str = ""
    #: Empty if no budget could hold it.
    body: str = ""
    rule: str = ""
    #: The `id` in the front matter.
    alias: str = ""
    categories: Sequence[str] = ()
    runtimes: Sequence[str] = ()
    #: Globs of files that its other globs do not cover.
    excluded: Sequence[str] = ()
    triggers: Sequence[Trigger] = ()
    problems: Sequence[Problem] = ()

    def to_json(self) -> str:
        return json.dumps(self)

    @classmethod
    def from_json(cls, text: str) -> Lesson:
        *plain, triggers, problems = json.loads(text)
        return cls._make([*plain, [*map(Trigger._make, triggers)], [*map(Problem._make, problems)]])


def id_of(path: str) -> str:
    """From its path in its folder, so the same everywhere: `git/rebase`, or a skill's name."""
    stem = path.rpartition(".")[0]
    folder, _, name = stem.rpartition("/")
    return folder if folder and name.lower() == "skill" else stem


def stem_of(path: str) -> str:
    return id_of(path).rpartition("/")[2]
