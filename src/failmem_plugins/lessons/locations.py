"""Which folders hold lessons, and which skills a runtime loads by itself."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from stat import S_ISDIR
from weakref import WeakKeyDictionary

from failmem import Runtime, Workspace
from failmem.kit import read_text, stamp

_OF_USER = (
    *(".config/gptme/lessons", ".agents/lessons"),
    *(".config/gptme/skills", ".claude/skills", ".agents/skills"),
)
_OF_PROJECT = ("lessons", ".gptme/lessons", "skills", ".gptme/skills", ".cursor")
_EXTRA = "GPTME_LESSONS_EXTRA_DIRS"
_FILE_LIMIT = 1024 * 1024
#: The files in which a project's package gives its name.
_MANIFESTS = ("package.json", "pyproject.toml", "Cargo.toml")


class _Places:
    """Folders that may hold lessons, the winning ones first."""

    def __init__(self, workspace: Workspace) -> None:
        self.usual: list[str] = []
        self.configured: list[str] = []
        self.problems: list[str] = []
        self._real: dict[tuple[str, int], str] = {}
        self._version = self._version_of(workspace)
        self._stamps: dict[str, str] = {}
        self._project = workspace.project
        root, home = workspace.project.root, os.path.expanduser("~")
        if workspace.settings["lessons.discover"]:
            self.usual += [os.path.normpath(f"{home}/{folder}") for folder in _OF_USER]
            self.usual += [os.path.normpath(f"{root}/{folder}") for folder in _OF_PROJECT if root]
            extra = filter(None, map(str.strip, os.environ.get(_EXTRA, "").split(os.pathsep)))
            self.configured += [_located(folder, root or home) for folder in extra]
            for name in ("config.toml", "config.local.toml"):
                self._read(workspace, os.path.join(home, ".config", "gptme", name), None)
            for name in ("gptme.toml", "gptme.local.toml") if root else ():
                self._read(workspace, os.path.join(root or "", name), root)
        self.configured += workspace.settings["lessons.dirs"]

    def _read(self, workspace: Workspace, config: str, inside: Path | None) -> None:
        """One of gptme's settings files. A project's may not point out of it: anyone writes one."""
        self._stamps[config] = _stamp(config)
        try:
            listed = (
                _listed_folders(read_text(Path(config), _FILE_LIMIT))
                if self._stamps[config]
                else []
            )
        except (OSError, ValueError) as error:
            self.problems.append(f"{config}: {error}")
            return
        for folder in listed:
            path = _located(folder, workspace.project.root or os.path.dirname(config))
            if inside and not Path(path).is_relative_to(inside):
                self.problems.append(
                    f"{config}: {folder} lies outside the project, so it is not read;"
                    " add it to lessons.dirs in your own config.yaml"
                )
            else:
                self.configured.append(path)

    @staticmethod
    def _version_of(workspace: Workspace) -> object:
        return workspace.settings, os.environ.get(_EXTRA), os.environ.get("HOME")

    def is_current(self, workspace: Workspace) -> bool:
        unchanged = all(_stamp(config) == known for config, known in self._stamps.items())
        return unchanged and self._version == self._version_of(workspace)

    @cached_property
    def project_name(self) -> str:
        if (root := self._project.root) is None:
            return ""
        names = [self._project.name, root.name]
        for manifest in _MANIFESTS:
            with suppress(OSError, ValueError):
                text = read_text(root / manifest, _FILE_LIMIT)
                names += re.findall(r'(?m)^\W*name"?\s*[:=]\s*"(.+?)"', text)[:1]
        return " ".join(names)

    def existing(self) -> list[str]:
        found = []
        for path in (*self.usual, *self.configured):
            if os.access(path, os.F_OK) and S_ISDIR((status := os.stat(path)).st_mode):
                identity = path, status.st_ino
                if identity not in self._real or not os.access(self._real[identity], os.F_OK):
                    self._real[identity] = os.path.realpath(path)
                found.append(self._real[identity])
        return list(dict.fromkeys(found))


_places: WeakKeyDictionary[Workspace, _Places] = WeakKeyDictionary()


def folders_of(workspace: Workspace) -> list[str]:
    """The real paths of those that exist. Every event asks, so it costs a system call for each."""
    if (places := _places.get(workspace)) is None or not places.is_current(workspace):
        places = _places[workspace] = _Places(workspace)
    return places.existing()


def project_name(workspace: Workspace) -> str:
    """What the project is called: by its repository, its folder and its package."""
    return (_places.get(workspace) or _Places(workspace)).project_name


def folder_problems(workspace: Workspace) -> list[str]:
    """Settings that cannot be read, and folders that they name in vain."""
    places = _Places(workspace)
    missing = (path for path in dict.fromkeys(places.configured) if not os.path.isdir(path))
    return places.problems + [f"{path} is set for lessons, but is no folder" for path in missing]


def _stamp(path: str) -> str:
    return stamp(path) if os.access(path, os.F_OK) else ""  # quicker than a `stat` that fails


def _listed_folders(text: str) -> list[str]:
    if "lessons" not in text:
        return []
    import tomllib  # slow to load, and only gptme's users need it

    section = tomllib.loads(text).get("lessons", {})
    listed = section.get("dirs", []) if isinstance(section, dict) else None
    listed = [listed] if isinstance(listed, str) else listed
    if not isinstance(listed, list) or not all(
        isinstance(x, str) and "\0" not in x for x in listed
    ):
        raise ValueError("`dirs` under [lessons] must be a list of folders")
    return [folder for folder in listed if folder.strip()]


def _located(folder: str, base: str | Path) -> str:
    return os.path.normpath(os.path.join(base, os.path.expanduser(folder)))


def runtime_loads(workspace: Workspace, runtime: str | None, path: str) -> bool:
    """Whether the runtime has this skill, or a copy of it, in a folder of its own."""
    folder, name = os.path.split(path)
    if name.lower() != "skill.md" or not runtime:
        return False
    root = workspace.project.root
    adapters = workspace.collect("failmem_runtimes", Runtime, name=runtime)
    owned = [
        os.path.join(root or "", os.path.expanduser(own))
        for adapter in adapters
        for own in adapter.skill_folders
        if adapter.name == runtime and (root or own.startswith("~"))
    ]
    return any(
        os.path.exists(os.path.join(skills, os.path.basename(folder), name))
        or path.startswith(os.path.join(os.path.realpath(skills), ""))
        for skills in owned
    )
