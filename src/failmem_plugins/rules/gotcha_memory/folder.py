"""Finding gotcha-memory's folder, and reading its `operator-profile.yaml`."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from failmem import Workspace
from failmem.kit import Contents, Folder, parse_yaml, read_text

#: The `origin` of a failure that was read from there.
ORIGIN = "gotcha-memory"
FAILURES = "failures.jsonl"
CURATED = "curated.jsonl"
ARCHIVE = "failures.archive.jsonl"
_PROFILES = ("operator-profile.yaml", "operator-profile.yml")
_PROFILE_LIMIT = 1 << 20
_THRESHOLDS = ("gotchas.window_hours", "gotchas.min_count", "gotchas.top")
_STORES = ("paths.gotcha_store", "gotchas.store_dir")
_KITS = ("operator-kit", f"staging{os.sep}operator-kit")


class Place:
    """Where the store is or would be, and what is wrong with the profile."""

    def __init__(self, folder: str, root: str | None, *, named: bool = False) -> None:
        self.folder = folder
        #: A repository chose the folder, so its files must stay inside this one.
        self.root = root
        #: Someone asked for this folder, so it is made if need be.
        self.named = named
        self.problems: list[str] = []

    def path(self, name: str) -> str:
        return f"{self.folder}{os.sep}{name}"

    @property
    def in_use(self) -> bool:
        return self.named or exists(self.folder)

    def allows(self, name: str) -> bool:
        """False for a link, by which a cloned repository could have any file read or written."""
        if self.root is None:
            return True
        inside = Path(os.path.realpath(self.folder)).is_relative_to(self.root)
        return inside and not os.path.islink(self.path(name))

    def is_readable(self, name: str) -> bool:
        path = self.path(name)
        return os.path.isfile(path) and os.access(path, os.R_OK) and self.allows(name)


def locate(workspace: Workspace) -> Place | None:
    """The project's store. The profile's thresholds are put in force on the way."""
    if workspace.project.root is None:
        return None
    root = str(workspace.project.root)
    project_dir = _named_project(root)
    own_profile = _variable("OPERATOR_PROFILE")
    if own_profile and not os.path.isfile(own_profile):
        own_profile = ""
    profile = own_profile or next(_profiles(project_dir or _cwd(root), root), "")
    folder, problems = "", list[str]()
    if profile:
        folder, problems = _apply_profile(workspace, profile, None if own_profile else root)
    if named := _variable("GOTCHA_STORE_DIR"):
        place = Place(named, None, named=True)
    elif folder:
        place = Place(folder, None if own_profile else root, named=True)
    else:
        base = project_dir or os.path.dirname(profile) or root
        usual = f"{base}{os.sep}.claude{os.sep}gotchas"
        place = Place(usual, root if base == root or Path(base).is_relative_to(root) else None)
    place.problems = problems
    return place


def _variable(name: str) -> str:
    path = os.environ.get(name, "").strip()
    return path and os.path.abspath(os.path.expanduser(path))


def _named_project(root: str) -> str:
    """`CLAUDE_PROJECT_DIR`, unless the agent has gone on to another project."""
    path = os.environ.get("CLAUDE_PROJECT_DIR", "")
    if not os.path.isabs(path):
        return ""
    if path == root:
        return root
    path = os.path.realpath(path)
    return path if Path(path).is_relative_to(root) and os.path.isdir(path) else ""


def _cwd(root: str) -> str:
    try:
        return cwd if (cwd := os.getcwd()) == root or Path(cwd).is_relative_to(root) else root
    except OSError:
        return root


def _profiles(level: str, root: str) -> Iterator[str]:
    """Nearest first."""
    while True:
        kits = (f"{level}{os.sep}{kit}" for kit in _KITS)
        for folder in (level, *filter(exists, kits)):
            yield from filter(exists, (f"{folder}{os.sep}{name}" for name in _PROFILES))
        if level == root:
            return
        level = os.path.dirname(level)


def exists(path: str) -> bool:
    return os.access(path, os.F_OK)  # a third of the cost of `os.path.exists` for a missing file


def _apply_profile(workspace: Workspace, path: str, root: str | None) -> tuple[str, list[str]]:
    """Suggest its thresholds. Gives the store that it names, if inside `root`, and its faults."""
    profile = Folder(workspace, f"profile {path}", path, _read_profile)
    profile.follow()
    values, problems = profile.get(os.path.basename(path)) or {}, profile.problems()
    for name in filter(values.__contains__, _THRESHOLDS):
        try:
            workspace.settings.suggest(name, values[name])
        except ValueError as error:
            problems.append(f"{path}: {name}: {error}")
    if not (named := next(filter(None, map(values.get, _STORES)), None)):
        return "", problems
    if not isinstance(named, str) or "\0" in named:
        return "", [*problems, f"{path}: the store must be one path"]
    folder = os.path.realpath(os.path.join(os.path.dirname(path), os.path.expanduser(named)))
    if root and not Path(folder).is_relative_to(root):
        outside = f"{path}: {named} lies outside the project; name it in GOTCHA_STORE_DIR"
        return "", [*problems, outside]
    return folder, problems


def _read_profile(path: Path) -> Contents:
    """Only our keys, as the rest belongs to other tools and may hold secrets."""
    if path.stat().st_size > _PROFILE_LIMIT:
        raise ValueError(f"it is over the limit of {_PROFILE_LIMIT >> 20} MiB")
    if not isinstance(content := parse_yaml(read_text(path)) or {}, dict):
        raise ValueError("expected lines of `name: value`")
    values: dict[str, Any] = {}
    for section, inside in content.items():
        nested = isinstance(inside, dict)
        pairs = (
            [(f"{section}.{k}", v) for k, v in inside.items()] if nested else [(section, inside)]
        )
        values |= {k.strip().lower().replace("-", "_"): v for k, v in pairs if v is not None}
    if section := next(filter(values.get, ("paths", "gotchas")), None):
        raise ValueError(f"`{section}` must hold lines of `name: value`")
    return Contents(data={name: values[name] for name in _THRESHOLDS + _STORES if name in values})
