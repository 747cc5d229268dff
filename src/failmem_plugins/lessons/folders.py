"""Which folders hold lessons, and which skills a runtime loads without us."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

from failmem.caching import cached_parse
from failmem.errors import FailmemError
from failmem.files import stamp

if TYPE_CHECKING:
    from failmem import Workspace

_OF_USER = (
    *(".config/gptme/lessons", ".agents/lessons"),
    *(".config/gptme/skills", ".claude/skills", ".agents/skills"),
)
_OF_PROJECT = ("lessons", ".gptme/lessons", "skills", ".gptme/skills", ".cursor")
_EXTRA = "GPTME_LESSONS_EXTRA_DIRS"
#: Where each runtime finds skills by itself, under the user's home and under the project.
_OWN_SKILLS = {
    "claude-code": (".claude",),
    "codex": (".agents", ".codex"),
    "gemini": (".agents", ".gemini"),
}


class Places(NamedTuple):
    """Folders that may hold lessons, the winning ones first."""

    usual: list[str]
    configured: list[str]
    problems: list[str]


class _Known(NamedTuple):
    version: object
    configs: list[str]
    stamps: list[str]
    candidates: list[str]
    real: dict[tuple[str, int], str]


_known: WeakKeyDictionary[Workspace, _Known] = WeakKeyDictionary()


def folders_of(workspace: Workspace) -> list[str]:
    """The real paths of those that exist. Every event asks, so it costs a `stat` for each."""
    version = workspace.settings, os.environ.get(_EXTRA), os.path.expanduser("~")
    known = _known.get(workspace)
    if not known or known.version != version or known.stamps != list(map(stamp, known.configs)):
        configs = [path for path, _ in _gptme_configs(workspace)]
        stamps = list(map(stamp, configs))
        usual, configured, _ = places(workspace)
        known = _known[workspace] = _Known(version, configs, stamps, usual + configured, {})
    found = []
    for path in known.candidates:
        if os.access(path, os.F_OK):  # quicker than the exception of a `stat` that fails
            identity = path, os.stat(path).st_ino
            if identity not in known.real or not os.path.exists(known.real[identity]):
                known.real[identity] = os.path.realpath(path)
            found.append(known.real[identity])
    return list(dict.fromkeys(found))


def places(workspace: Workspace) -> Places:
    root, home = workspace.project.root, os.path.expanduser("~")
    found = Places([], [], [])
    if workspace.settings["lessons.discover"]:
        found.usual.extend(os.path.join(home, folder) for folder in _OF_USER)
        found.usual.extend(os.path.join(root, folder) for folder in _OF_PROJECT if root)
        extra = filter(None, map(str.strip, os.environ.get(_EXTRA, "").split(os.pathsep)))
        found.configured.extend(_located(folder, root or home) for folder in extra)
        for config, inside in _gptme_configs(workspace):
            _add_configured(workspace, config, inside, found)
    found.configured.extend(workspace.settings["lessons.dirs"])
    return found


def folder_problems(workspace: Workspace) -> list[str]:
    """Settings that cannot be read, and folders that they name in vain."""
    _, configured, problems = places(workspace)
    missing = (folder for folder in dict.fromkeys(configured) if not os.path.isdir(folder))
    return problems + [f"{folder} is set as a folder of lessons, but is none" for folder in missing]


def _gptme_configs(workspace: Workspace) -> Iterator[tuple[str, Path | None]]:
    """Each of gptme's settings files, with the folder that it may not point out of."""
    for name in ("config.toml", "config.local.toml"):
        yield os.path.join(os.path.expanduser("~"), ".config", "gptme", name), None
    if root := workspace.project.root:
        for name in ("gptme.toml", "gptme.local.toml"):
            yield os.path.join(root, name), root


def _add_configured(workspace: Workspace, config: str, inside: Path | None, found: Places) -> None:
    if not os.path.exists(config):
        return
    try:
        listed = cached_parse(workspace.home, Path(config), _listed_folders) or []
    except FailmemError as error:
        found.problems.append(str(error))
        return
    for folder in listed:
        path = _located(folder, workspace.project.root or os.path.dirname(config))
        if inside and not Path(path).is_relative_to(inside):
            found.problems.append(
                f"{config}: {folder} lies outside the project, so it is not read;"
                f" add it to lessons.dirs in {workspace.home.config}"
            )
        else:
            found.configured.append(path)


def _listed_folders(text: str) -> list[str]:
    import tomllib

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
    if name.lower() != "skill.md" or runtime not in _OWN_SKILLS:
        return False
    bases = filter(None, [Path.home(), workspace.project.root])
    owned = [os.path.join(base, own, "skills") for base in bases for own in _OWN_SKILLS[runtime]]
    return any(
        os.path.exists(os.path.join(skills, os.path.basename(folder), name))
        or path.startswith(os.path.join(os.path.realpath(skills), ""))
        for skills in owned
    )
