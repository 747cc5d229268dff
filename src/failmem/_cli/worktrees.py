"""Which project a transcript's folder belongs to, even if it was a work tree that is now gone."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path

import attrs

from failmem._model.runtime import Event
from failmem._model.workspace import Project
from failmem._state.files import read_text
from failmem._state.git import Checkout, find_checkout, normalise_remote
from failmem._state.project import identify, known_projects, with_work_tree
from failmem._state.workspace import LocalWorkspace
from failmem._text.shell import parse_shell

#: Tools keep work trees in such a folder, beside or below one that has the repository's name.
_NEST = re.compile(r"(?i)(.*?)[._-]*(?:work-?trees?|workspaces)")


class Folders:
    """Gives each folder's project. `into` takes the deleted folders that nothing else explains.

    With `insist`, it takes every deleted folder.
    """

    def __init__(
        self, here: LocalWorkspace, into: Path | None = None, insist: bool = False
    ) -> None:
        self._here, self._into, self._insist = here, into, insist and into is not None
        self._projects: dict[str, Project] = {}
        #: For each work tree that an agent was seen to make, or that is placed, its repository.
        self._made: dict[Path, Path] = {}
        #: The deleted folders that became projects of their own, and those that went to `into`.
        self.unplaced: set[Path] = set()
        self.taken: set[Path] = set()

    @cached_property
    def _checkouts(self) -> dict[Path, Checkout]:
        """The repositories that still exist, by their git folder."""
        projects = [self._here.project, *known_projects(self._here.home)]
        found = (find_checkout(project.root) for project in projects if project.root)
        return {checkout.repository: checkout for checkout in found if checkout}

    def is_unclear(self, event: Event) -> bool:
        """Whether an event's folder is gone, and other transcripts may yet say what it was."""
        if self._insist or event.folder in self._projects or os.path.exists(event.folder):
            return False
        folder = Path(os.path.realpath(event.folder))
        return not (find_checkout(folder) or self._repository(folder, event.remote))

    def project_of(self, event: Event) -> Project:
        if event.folder not in self._projects:
            self._projects[event.folder] = self._identify(event)
        if event.run and "worktree add" in event.run.command:
            self._note_work_trees(event.run.command, event.run.cwd or event.folder)
        return self._projects[event.folder]

    def _identify(self, event: Event) -> Project:
        folder = Path(os.path.realpath(os.path.expanduser(event.folder)))
        own, checkout = identify(self._here.home, folder), find_checkout(folder)
        if checkout:
            self._checkouts.setdefault(checkout.repository, checkout)
        if folder.exists():
            return own
        if self._into and self._insist:
            self.taken.add(folder)
            return self._below(self._into, folder)
        if checkout and own.root == checkout.root:
            is_nested = any(map(_NEST.fullmatch, folder.relative_to(checkout.root).parts[:-1]))
            return self._below(checkout.root, folder) if is_nested else own
        if repository := self._repository(folder, event.remote):
            return self._below(repository, folder)
        live = (project for project in known_projects(self._here.home) if project.id == own.id)
        if own.portable or any(project.root and project.root.exists() for project in live):
            return own  # failmem saw it while it existed.
        (self.taken if self._into else self.unplaced).add(own.root or folder)
        return self._below(self._into, folder) if self._into else own

    def _below(self, repository: Path, folder: Path) -> Project:
        """The repository's project, with the deleted work tree that holds `folder` as its root."""
        with closing(self._here.at(repository)) as workspace:
            if workspace.settings.halted:  # Its settings are not found from a root that is gone.
                return workspace.project
            workspace.remember_project()
        gone = [path for path in (folder, *folder.parents) if not path.exists()]
        roots = [path for path in gone if path in self._made]
        roots += [path for path in gone[::-1] if (repository / folder.relative_to(path)).is_dir()]
        self._made[roots[0]] = repository
        here = self._here
        project = with_work_tree(here.home, repository, roots[0])
        LocalWorkspace(here.home, here.plugins, project, here.now).remember_project()
        return attrs.evolve(project, unsaved=None)

    def _note_work_trees(self, command: str, cwd: str) -> None:
        for step in parse_shell(command).steps:
            if step.argv[:3] == ["git", "worktree", "add"] and step.cwd is not None:
                start = Path(cwd, os.path.expanduser(step.cwd))
                if checkout := find_checkout(Path(os.path.realpath(start))):
                    options = ("-b", "-B", "--reason")
                    words = zip(step.argv[2:], step.argv[3:], strict=False)
                    paths = [w for before, w in words if w[:1] != "-" and before not in options]
                    for path in map(os.path.expanduser, paths[:1]):
                        self._made[Path(os.path.realpath(start / path))] = checkout.root

    def _repository(self, folder: Path, remote: str | None) -> Path | None:
        """The checkout that a deleted folder was a work tree of, if exactly one fits."""
        gone = [path for path in (folder, *folder.parents) if not path.exists()]
        if made := next(filter(None, map(self._made.get, gone)), None):
            return made
        checkouts = list({**self._checkouts, **dict(_neighbours(folder))}.values())
        fitting = [one for one in checkouts if not set(gone).isdisjoint(_work_trees(one))]
        if remote and not fitting:
            address = normalise_remote(remote, folder)
            return next((one.root for one in checkouts if one.remote == address), None)
        fitting = fitting or [one for one in checkouts if _is_named_after(one, folder, gone)]
        # Clones of one remote are one project.
        is_one = len({one.remote or one.repository for one in fitting}) == 1
        return fitting[0].root if is_one else None


def _neighbours(folder: Path) -> Iterator[tuple[Path, Checkout]]:
    """The checkouts beside a folder or its parents, with a name that theirs starts with."""
    for path in (folder, *folder.parents):
        for cut in re.finditer(r"(?<=.)[._-]", path.name):
            beside = path.parent / path.name[: cut.start()]
            if (checkout := find_checkout(beside)) and checkout.root == beside:
                yield checkout.repository, checkout


def _work_trees(checkout: Checkout) -> Iterator[Path]:
    """Git remembers a work tree that was deleted by hand, until it is pruned."""
    for note in checkout.repository.glob("worktrees/*/gitdir"):
        with suppress(OSError):
            yield Path(os.path.realpath(note.parent / read_text(note).strip())).parent


def _is_named_after(checkout: Checkout, folder: Path, gone: list[Path]) -> bool:
    """As `shop.worktrees/x`, `worktrees/1f/shop` and `shop-BRANCH` are named after `shop`."""
    name, parts = checkout.root.name, folder.parts
    for at, part in enumerate(parts[:-1]):
        if (nest := _NEST.fullmatch(part)) and name in (nest[1], *parts[at + 1 : at + 3]):
            return True
    beside = (path.name for path in gone if path.parent == checkout.root.parent)
    suffixes = [
        found[1] for one in beside if (found := re.match(f"{re.escape(name)}[._-]+(.+)", one))
    ]
    return bool(suffixes) and suffixes[0] in _branches(checkout)


def _branches(checkout: Checkout) -> set[str]:
    """The names of its branches and of those that it merged, as a folder would spell them."""
    git = checkout.repository
    names = [path.as_posix().partition("/refs/heads/")[2] for path in git.glob("refs/heads/**/*")]
    for path in filter(Path.is_file, (git / "packed-refs", git / "logs/HEAD")):
        names += re.findall(r"(?:refs/heads/|\tmerge )([^\s:]+)", read_text(path))
    return {form for name in names for form in (name.replace("/", "-"), name.rpartition("/")[2])}
