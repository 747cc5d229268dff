"""Which project a folder belongs to. A project is a repository, not a path.

A checkout's id changes with its remote. It then keeps what its former project held at that moment,
and shares nothing that either records afterwards. Alias records remember the ids and the moments.
"""

from __future__ import annotations

import json
import math
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from failmem._model.records import Record, stable_id
from failmem._model.workspace import Project
from failmem._state.files import locked, open_private, stamp
from failmem._state.git import Checkout, cloned_from, enclosing_checkout, find_checkout
from failmem._state.home import Home
from failmem._text.untrusted import printable

Clock = Callable[[], float]

_TAIL_BYTES = 64 * 1024
_SAME_CLOCK_SECONDS = 10


def current_folder() -> str:
    """Even one that is gone, as when an agent removes the work tree that it stands in."""
    try:
        return os.getcwd()
    except FileNotFoundError:
        return os.environ.get("PWD") or os.sep


def named(home: Home, name: str) -> Project:
    return _project(home, _id(name, "name", name), {"name": name}, None, {})


def identify(home: Home, folder: str | os.PathLike[str], clock: Clock = time.time) -> Project:
    folder = Path(os.path.realpath(os.path.expanduser(folder)))
    if checkout := find_checkout(folder):
        source = cloned_from(checkout)
        return _repository(
            home, checkout, clock, _repository(home, source, clock) if source else None
        )
    if not folder.exists():
        for root in (folder, *folder.parents):
            if root.exists():
                break
            if seen := list(_aliases(home, "root", str(root))):
                return _project(home, str(seen[-1].project), dict(seen[-1].data), root, {})
    data = {"name": folder.name, "root": str(folder)}
    inherited = _from_dotfiles(home, folder, clock)
    return _project(home, _id(folder.name, "path", folder), data, folder, inherited, clock)


def with_work_tree(home: Home, folder: Path, root: Path) -> Project:
    """The project of `folder`, as seen from a work tree of it that stood at `root`.

    It takes over what was learned while `root` counted as a plain folder.
    """
    own = identify(home, folder)
    data = own.unsaved or [*_aliases(home, "project", own.id)][-1].data
    former = _limits(own)
    if (home.projects / (plain := _id(root.name, "path", root))).exists():
        _inherit(home, former, plain, math.inf)
    return _project(home, own.id, {**data, "root": str(root)}, root, former)


def _repository(
    home: Home, checkout: Checkout, clock: Clock, source: Project | None = None
) -> Project:
    root, repository, remote = checkout.root, checkout.repository, checkout.remote
    earlier = _earlier(home, checkout)
    if source:
        name, project = source.name, source.id
    elif remote:
        name = remote.rpartition("/")[2]
        project = _id(name, "remote", remote)
    elif earlier:
        name, project = earlier[-1].data.get("name", root.name), str(earlier[-1].project)
    else:
        name = repository.parent.name if repository.name == ".git" else root.name
        project = _id(name, "repository", repository, checkout.birth)
    data = {
        "name": name,
        "root": str(root),
        "repository": str(repository),
        "birth": checkout.birth,
        "inode": checkout.inode,
        "remote": remote and stable_id(remote),
        "portable": source.portable if source else bool(remote and not os.path.isabs(remote)),
    }
    former = _limits(source) if source else {}
    # A plain folder's memory goes to the first repository that is made in it.
    plain = _id(root.name, "path", root)
    if (home.projects / plain).exists() and not any(_aliases(home, "former", plain)):
        _inherit(home, former, plain, math.inf)
    if earlier and (left := str(earlier[-1].project)) != project:
        repointed = earlier[-1].data.get("remote", data["remote"]) != data["remote"]
        changed = (repository / "config").stat().st_mtime if repointed else math.inf
        _inherit(home, former, left, _parting(home, left, data, clock, changed))
    return _project(home, project, data, root, former, clock)


def _earlier(home: Home, checkout: Checkout) -> list[Record]:
    """The aliases that this repository has had, wherever it then stood."""
    birth = checkout.birth
    return [
        alias
        for alias in _aliases(home, "birth", birth)
        if alias.data.get("repository") == str(checkout.repository)
        or (birth and alias.data.get("inode") == checkout.inode)
        # Moved to another disk. A whole second comes from an archive, and many share one.
        or (birth % 10**9 and not os.path.exists(alias.data.get("repository", "")))
    ]


def _parting(
    home: Home, left: str, data: dict[str, Any], clock: Clock, changed: float = math.inf
) -> float:
    """When the checkout with this alias data left a project, which goes on without it.

    That is now, or when it was `changed` if others have written there since. It is never, if the
    id was the checkout's own, as a plain folder or a repository without a remote.
    """
    for old in (alias.data for alias in _aliases(home, "project", left)):
        own = _id(str(old.get("name")), "repository", old.get("repository"), old.get("birth"))
        if "repository" not in old or (left == own and old.get("birth") == data.get("birth")):
            return math.inf
    with suppress(OSError), open(home.log(left), "rb") as log:
        status = os.fstat(log.fileno())
        log.seek(max(0, status.st_size - _TAIL_BYTES))
        last = max(map(float, re.findall(rb',"time":(\d+\.?\d*),', log.read())), default=0.0)
        # A file's time can be compared with records only if they go by the same clock.
        if changed < status.st_mtime and abs(status.st_mtime - last) < _SAME_CLOCK_SECONDS:
            return changed
        return max(clock(), last)
    return clock()


def _from_dotfiles(home: Home, folder: Path, clock: Clock) -> dict[str, float]:
    """What a folder saw while an earlier release took it for a part of the user's dotfiles."""
    former: dict[str, float] = {}
    checkout = enclosing_checkout(folder)
    for alias in _earlier(home, checkout) if checkout else ():
        if "until" not in alias.data:
            old = str(alias.project)
            # The first alias with times of parting shows when failmem was upgraded.
            since = [a for key in ("project", "former") for a in _aliases(home, key, old)]
            times = [a.data["until"].get(old, a.time) for a in since if "until" in a.data]
            _inherit(home, former, old, min(times) if times else _parting(home, old, {}, clock))
    return former


def _limits(project: Project) -> dict[str, float]:
    return {old: project.until.get(old, math.inf) for old in project.former}


def _stored_limits(home: Home, project: str) -> dict[str, float]:
    """A project's former ids, each with the time up to which its records are the project's."""
    limits: dict[str, float] = {}
    for alias in _aliases(home, "project", project):
        if isinstance(until := alias.data.get("until"), dict):
            for old in alias.data.get("former", ()):
                limits[old] = max(limits.get(old, 0), until.get(old, math.inf))
    return limits


def _inherit(home: Home, former: dict[str, float], old: str, until: float) -> None:
    """Add the id `old` to `former`, with those that it had inherited itself."""
    for id, limit in {**_stored_limits(home, old), old: until}.items():
        former[id] = max(former.get(id, 0), min(limit, until))


def _project(
    home: Home,
    project: str,
    data: dict[str, Any],
    root: Path | None,
    former: dict[str, float],
    clock: Clock = time.time,
) -> Project:
    # As it will be stored, or a path that is not UTF-8 would be saved again at every event.
    data = {key: printable(it) if isinstance(it, str) else it for key, it in data.items()}
    limits = _stored_limits(home, project)
    for old, limit in former.items():
        limits[old] = max(limits.get(old, 0), limit)
    known = list(_aliases(home, "project", project))
    # An alias without times of parting is from an earlier release. Its former ids are left now.
    for alias in [*known, *(alias for old in former for alias in _aliases(home, "project", old))]:
        for old in () if "until" in alias.data else alias.data.get("former", ()):
            if old not in limits and _is_id(old):
                limits[old] = _parting(home, old, data, clock)
    ids = data["former"] = sorted(filter(_is_id, limits.keys() - {project}))
    data["until"] = {old: limits[old] for old in ids if limits[old] < math.inf}
    saved = any(alias.data == data for alias in known)
    return Project(
        id=project,
        name=data.get("name", project),
        root=root,
        former=tuple(ids),
        until=data["until"],
        portable=data.get("portable", root is None),
        unsaved=None if saved else data,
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
    # A checkout that stayed behind keeps a former id in use.
    latest = {a.data.get("repository") or a.id: a for a in _aliases(home, "type", "alias")}
    in_use = {a.project for a in latest.values() if os.path.exists(a.data.get("repository", ""))}
    projects, absorbed = [], set[str]()
    for project, seen in reversed(aliases.items()):
        last = max(reversed(seen), key=lambda alias: os.path.exists(alias.data.get("root", "")))
        root = Path(last.data["root"]) if "root" in last.data else None
        if project in in_use or project not in absorbed:
            projects.append(_project(home, project, dict(last.data), root, {}))
            absorbed.update(projects[-1].former)
    stored = os.listdir(home.projects) if home.projects.is_dir() else ()
    unnamed = set(filter(_is_id, stored)) - absorbed - aliases.keys()
    projects += [Project(project, project.rpartition("-")[0], None) for project in unnamed]
    return sorted(projects, key=lambda project: (project.name, project.id))


def _aliases(home: Home, field: str, value: object) -> Iterator[Record]:
    """The alias records in which `field` is `value`, or a list that holds it."""
    # Every hook comes here, and a text search spares it from parsing other projects' lines.
    wanted = json.dumps(value, ensure_ascii=False).encode(errors="replace")
    text, end = _alias_lines(home.aliases, stamp(home.aliases)), 0
    while (at := text.find(wanted, end)) >= 0:
        end = text.index(b"\n", at)
        with suppress(ValueError):
            alias = Record.from_json(text[text.rfind(b"\n", 0, at) + 1 : end])
            found = {**alias.data, "project": alias.project, "type": alias.type}.get(field)
            holds = value in found if isinstance(found, list) else value == found
            if holds and _is_id(alias.project):
                yield alias


@lru_cache(maxsize=1)
def _alias_lines(path: Path, version: str) -> bytes:
    with suppress(OSError):
        return path.read_bytes() + b"\n"
    return b""


def _id(name: str, *identity: object) -> str:
    slug = re.sub("[^a-z0-9]+", "-", name.lower())[:40].strip("-") or "project"
    return f"{slug}-{stable_id(*identity, length=12)}"


def _is_id(text: object) -> bool:
    return isinstance(text, str) and text.replace("-", "").isalnum()
