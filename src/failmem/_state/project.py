"""Which project a folder belongs to. A project is a repository, not a path."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import attrs

from failmem._model.records import Record, stable_id
from failmem._model.workspace import Project
from failmem._state.files import locked, open_private
from failmem._state.git import Checkout, cloned_from, find_checkout
from failmem._state.home import Home
from failmem._text.untrusted import printable


def current_folder() -> str:
    """Even one that is gone, as when an agent removes the work tree that it stands in."""
    try:
        return os.getcwd()
    except FileNotFoundError:
        return os.environ.get("PWD") or os.sep


def named(home: Home, name: str) -> Project:
    return _project(home, _id(name, "name", name), {"name": name}, None, ())


def identify(home: Home, folder: str | os.PathLike[str]) -> Project:
    folder = Path(os.path.realpath(os.path.expanduser(folder)))
    if checkout := find_checkout(folder):
        source = cloned_from(checkout)
        return _repository(home, checkout, _repository(home, source, None) if source else None)
    if not folder.exists():
        for root in (folder, *folder.parents):
            if root.exists():
                break
            if seen := list(_aliases(home, "root", str(root))):
                return _project(home, str(seen[-1].project), dict(seen[-1].data), root, ())
    data = {"name": folder.name, "root": str(folder)}
    return _project(home, _id(folder.name, "path", folder), data, folder, ())


def _repository(home: Home, checkout: Checkout, source: Project | None) -> Project:
    root, repository, remote, birth, inode = attrs.astuple(checkout)
    earlier = [
        alias
        for alias in _aliases(home, "birth", birth)
        if alias.data.get("repository") == str(repository)
        or (birth and alias.data.get("inode") == inode)
        # Moved to another disk. A whole second comes from an archive, and many share one.
        or (birth % 10**9 and not os.path.exists(alias.data.get("repository", "")))
    ]
    if source:
        name, project = source.name, source.id
    elif remote:
        name = remote.rpartition("/")[2]
        project = _id(name, "remote", remote)
    elif earlier:
        name, project = earlier[-1].data.get("name", root.name), str(earlier[-1].project)
    else:
        name = repository.parent.name if repository.name == ".git" else root.name
        project = _id(name, "repository", repository, birth)
    former = [*(str(alias.project) for alias in earlier), *(source.former if source else ())]
    # A plain folder's memory goes to the first repository that is made in it.
    plain = _id(root.name, "path", root)
    if (home.projects / plain).exists() and not any(_aliases(home, "former", plain)):
        former.append(plain)
    data = {"name": name, "root": str(root), "repository": str(repository)}
    return _project(home, project, data | {"birth": birth, "inode": inode}, root, tuple(former))


def _project(
    home: Home, project: str, data: dict[str, Any], root: Path | None, former: tuple[str, ...]
) -> Project:
    # As it will be stored, or a path that is not UTF-8 would be saved again at every event.
    data = {key: printable(it) if isinstance(it, str) else it for key, it in data.items()}
    known = list(_aliases(home, "project", project))
    ids = {*former, *(old for alias in known for old in alias.data.get("former", ()))}
    for alias in (alias for old in former for alias in _aliases(home, "project", old)):
        ids.update(alias.data.get("former", ()))
    data["former"] = sorted(filter(_is_id, ids - {project}))
    saved = any(alias.data == data for alias in known)
    return Project(
        project, data.get("name", project), root, tuple(data["former"]), None if saved else data
    )


def save_alias(home: Home, alias: Record) -> None:
    with locked(home.data), open(home.aliases, "a+b", opener=open_private) as file:
        file.seek(max(0, file.tell() - 1))
        torn = file.read() not in (b"", b"\n")
        file.write(b"\n" * torn + alias.to_json().encode() + b"\n")


def known_projects(home: Home) -> list[Project]:
    """Every project that has records, each at the last of its checkouts that still exists."""
    aliases: dict[str, list[Record]] = {}
    for alias in _aliases(home, "type", "alias"):
        aliases.setdefault(str(alias.project), []).append(alias)
    projects, absorbed = [], set[str]()
    for project, seen in reversed(aliases.items()):
        last = max(reversed(seen), key=lambda alias: os.path.exists(alias.data.get("root", "")))
        root = Path(last.data["root"]) if "root" in last.data else None
        if project not in absorbed:
            projects.append(_project(home, project, dict(last.data), root, ()))
            absorbed.update(projects[-1].former)
    stored = os.listdir(home.projects) if home.projects.is_dir() else ()
    unnamed = set(filter(_is_id, stored)) - absorbed - aliases.keys()
    projects += [Project(project, project.rpartition("-")[0], None) for project in unnamed]
    return sorted(projects, key=lambda project: (project.name, project.id))


def _aliases(home: Home, field: str, value: object) -> Iterator[Record]:
    """The alias records in which `field` is `value`, or a list that holds it."""
    # Every hook comes here, and a text search spares it from parsing other projects' lines.
    wanted = json.dumps(value, ensure_ascii=False).encode(errors="replace")
    with suppress(OSError), open(home.aliases, "rb") as file:
        for line in file:
            if wanted in line:
                with suppress(ValueError):
                    alias = Record.from_json(line)
                    fields = {**alias.data, "project": alias.project, "type": alias.type}
                    found = fields.get(field)
                    holds = value in found if isinstance(found, list) else value == found
                    if holds and _is_id(alias.project):
                        yield alias


def _id(name: str, *identity: object) -> str:
    slug = re.sub("[^a-z0-9]+", "-", name.lower())[:40].strip("-") or "project"
    return f"{slug}-{stable_id(*identity, length=12)}"


def _is_id(text: object) -> bool:
    return isinstance(text, str) and text.replace("-", "").isalnum()
