"""One project's memory, as plugins see it."""

from __future__ import annotations

import math
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import attrs

from failmem._model.values import Value, frozen

if TYPE_CHECKING:
    from failmem._state.workspace import Workspace


@frozen(kw_only=True)
class Setting(Value):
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


class Project(NamedTuple):
    id: str
    name: str
    #: This checkout, which may be gone. A named memory has none.
    root: Path | None
    #: Ids that it had before, such as before its first remote. Their records are its own.
    former: tuple[str, ...] = ()
    #: The data of the alias record that would find it again, if that is not stored yet.
    unsaved: dict[str, Any] | None = None

    def relative(self, path: str | os.PathLike[str], cwd: str | None = None) -> str:
        """`path` relative to the root if it lies inside, else absolute. It need not exist."""
        if self.root is None:
            return os.fspath(path)
        root = os.fspath(self.root)
        whole = os.path.normpath(os.path.join(root, cwd or "", path))
        inside = os.path.join(root, "")
        for spelling in (str, os.path.realpath):
            if (found := os.path.join(spelling(whole), "")).startswith(inside):
                return found[len(inside) : -1].replace(os.sep, "/") or "."
        return whole


@frozen(kw_only=True)
class StoreRequest(Value):
    """Which store is wanted.

    `file`: a log or journal of failmem's own, at `path`; the first answer is taken.
    `source`: another tool's store; every answer is read into the index, and erased from.
    `peer`: the store at `url` to sync with; the first answer is taken.
    """

    role: Literal["file", "source", "peer"]
    workspace: Workspace
    path: Path | None = None
    url: str | None = attrs.field(default=None, repr=False)
