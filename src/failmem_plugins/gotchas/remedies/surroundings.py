"""Remedies that leave the step as it is: another folder, or a step that comes first."""

from __future__ import annotations

import posixpath
import shlex
from collections.abc import Iterator

from failmem import Episode, Remedy
from failmem.kit import code
from failmem_plugins.gotchas.parts.base import folder_name
from failmem_plugins.gotchas.remedies.words import Edit, Variable, split
from failmem_plugins.gotchas.steps import ELIDED, is_assignment, joined

_CHAIN = 3


class OtherFolder(Edit):
    """The step is run in the folder in `new`, which is relative to the project or absolute."""

    @property
    def text(self) -> str:
        return f"running it in {folder_name(self.new[0])}"

    def apply(self, step: str, folder: str | None) -> str | None:
        if folder == self.new[0]:
            return step
        if folder is None or (folder[:1] in "/~" and self.new[0][:1] not in "/~"):
            return None
        inside = self.new[0][:1] not in "/~" or folder[:1] == self.new[0][:1]
        way = posixpath.relpath(f"/{self.new[0]}", f"/{folder}") if inside else self.new[0]
        return f"cd {way if way.startswith('~') else shlex.quote(way)} && {step}"


class FolderAbove(Edit):
    """The step is run in the folder from which its paths start."""

    text = "going back up first"

    def apply(self, step: str, folder: str | None) -> str | None:
        names = (folder or "").split("/")
        for size in range(len(names), 0, -1):
            start = "/".join(names[-size:])
            if any(f"{word}/".removeprefix("./").startswith(f"{start}/") for word in step.split()):
                return f"cd {'/'.join(['..'] * size)} && {step}"
        return None


class PriorStep(Edit):
    """The steps in `new` come first."""

    @property
    def text(self) -> str:
        return f"{code(' && '.join(self.new).replace(ELIDED, '…'))} first"

    def apply(self, step: str, folder: str | None) -> str:
        return " && ".join([*self.new, step])


def folders(episode: Episode) -> Iterator[Remedy]:
    old, new = episode.folder, episode.worked_in
    if not (old and new) or old == new:
        return
    way = posixpath.relpath(f"/{new}", f"/{old}")
    if FolderAbove().apply(episode.failed, old) == f"cd {way} && {episode.failed}":
        yield FolderAbove()
    elif new[0] not in "/~" or ".." not in way:  # not another checkout
        yield OtherFolder(new=(new,))


def prior_steps(episode: Episode) -> Iterator[Remedy]:
    """All that came between, and each step of it by itself."""
    if 1 < len(episode.steps) <= _CHAIN:
        yield PriorStep(
            new=(joined(episode.steps, episode.shell),) if episode.shell else episode.steps
        )
    for step in episode.steps:
        program, *rest = split(step) or [""]
        exports = program == "export" and rest and all(map(is_assignment, rest))
        # Of an address or a secret, only the name can be told.
        private = exports and (variable := Variable.of(rest)).new != tuple(rest)
        yield variable if private else PriorStep(new=(step,))
