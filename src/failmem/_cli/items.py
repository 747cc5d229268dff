"""How commands name and present an item, and `failmem mute` and `unmute`."""

from __future__ import annotations

import os
import re
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import partial
from typing import Any

import attrs

from failmem._model.commands import Command
from failmem._model.errors import FailmemError
from failmem._model.hints import Item
from failmem._model.records import Record
from failmem._model.workspace import Project
from failmem._state.items import is_muted, set_muted
from failmem._state.project import known_projects
from failmem._state.workspace import LocalWorkspace
from failmem._text.redaction import redact
from failmem._text.untrusted import one_line, printable
from failmem.kit.terminal import paragraph, say

_SHORT_HEX = 7


def inventory(workspace: LocalWorkspace) -> list[Item]:
    """Every item, by kind, with those that can speak and were seen most first."""
    items = (with_mute(workspace, item) for item in workspace.items())
    return sorted(items, key=_order)


def with_mute(workspace: LocalWorkspace, item: Item) -> Item:
    return attrs.evolve(item, state="muted") if is_muted(workspace, item.hint) else item


def _order(item: Item) -> tuple[Any, ...]:
    kind, silent = item.hint.kind, item.state != "active"
    return kind != "gotcha", kind, silent, -item.sessions, -item.count, item.hint.id


def short_ids(items: Iterable[Item]) -> dict[str, str]:
    """Each id, cut as git would if it is in hex."""
    ids = sorted({item.hint.id for item in items}, key=str.lower)
    short = {}
    for before, id, after in zip(["", *ids], ids, [*ids[1:], ""], strict=False):
        starts = (os.path.commonprefix([id, other.lower()]) for other in (before, after))  # noqa: RUF071
        shared = max(map(len, starts))
        short[id] = id[: max(_SHORT_HEX, shared + 1)] if re.fullmatch("[0-9a-f]+", id) else id
    return short


def safe(value: Any) -> Any:
    """A JSON value whose texts may be shown. Those from users' files were never redacted."""
    if isinstance(value, str):
        return redact(printable(value))
    if isinstance(value, Mapping):
        return {key: safe(part) for key, part in value.items()}
    return [safe(part) for part in value] if isinstance(value, list | tuple) else value


def as_json(workspace: LocalWorkspace, item: Item) -> dict[str, Any]:
    hint = item.hint
    return {
        "id": hint.id,
        "kind": hint.kind,
        **safe({name: getattr(hint, name) for name in ("title", "text", "source", "why")}),
        "fix": safe(fix_of(item)),
        "state": item.state,
        "count": item.count,
        "sessions": item.sessions,
        "first_seen": item.first_seen,
        "last_seen": item.last_seen,
        "project": workspace.project.name,
        "project_id": workspace.project.id,
        "details": safe(item.details),
    }


def fix_of(item: Item) -> str | None:
    return detail(item, "fix") or item.hint.fix


def detail(item: Item, name: str) -> str | None:
    value = item.details.get(name)
    return value if isinstance(value, str) and value else None


def statement(item: Item) -> str:
    """A one-line hint's text, without the count that it opens with."""
    return re.sub(r"^\[\d+x\] ", "", item.hint.text)


def is_established(item: Item) -> bool:
    """Whether it is a gotcha that stands or stood, and not a one-off or a red test long mended."""
    if item.hint.kind != "gotcha" or item.state in ("unconfirmed", "elsewhere"):
        return False
    recurred = item.sessions > 1 and detail(item, "nature") != "work"
    return item.state in ("active", "muted") or recurred or fix_of(item) is not None


def evidence(workspace: LocalWorkspace, item: Item) -> list[Record]:
    """An item's records, oldest first, with the successes that some of them were drawn from."""
    found = {record.id: record for record in map(workspace.get, item.records) if record}
    query = "SELECT line FROM records WHERE session = ? AND time = ? AND +type = 'success'"
    for record in list(found.values()):
        for (line,) in workspace.db.execute(query, (record.session, record.time)).fetchall():
            success = Record.from_json(line)
            found[success.id] = success
    return sorted(found.values(), key=lambda r: (r.time, r.type != "success", r.id))


def repeats(item: Item) -> int:
    """How often a gotcha was hit after the first time."""
    return max(0, item.count - 1)


def add_id(parser: ArgumentParser, *, required: bool = True) -> None:
    parser.add_argument(
        "id",
        metavar="ID",
        nargs=None if required else "?",
        help="an id from `failmem list`, or the start of one",
    )
    parser.add_argument(
        "--project", metavar="NAME", help="look in this project of `failmem list --all`"
    )
    parser.set_defaults(item=None)


@contextmanager
def named_item(
    arguments: Namespace, here: LocalWorkspace, *, anywhere: bool = False
) -> Iterator[tuple[LocalWorkspace, Item]]:
    """The item and its project's workspace.

    Two projects can hold one id, so only a command that changes nothing looks `anywhere` unasked.
    """
    prefix = arguments.id.strip().removesuffix("…").lower()
    project = _called(here, arguments.project) if arguments.project else here.project
    if prefix and not arguments.project and not _holds(here, prefix):
        holders = [other.project for other in here.projects() if _holds(other, prefix)]
        if holders and not (anywhere and len(holders) == 1):
            options = " or ".join(f"--project {holder.id}" for holder in holders[:3])
            raise FailmemError(f"the id {prefix!r} is in another project; add {options}")
        project = holders[0] if holders else project
    if project.id == here.project.id:
        yield here, with_mute(here, here.find(prefix))
        return
    with closing(LocalWorkspace(here.home, here.plugins, project, here.now)) as workspace:
        yield workspace, with_mute(workspace, workspace.find(prefix))


def _holds(workspace: LocalWorkspace, prefix: str) -> bool:
    return any(item.hint.id.lower().startswith(prefix) for item in workspace.items())


def _called(here: LocalWorkspace, name: str) -> Project:
    projects = known_projects(here.home)
    found = [p for p in projects if name.lower() in (p.id, p.name.lower())]
    if not found:
        raise FailmemError(f"no project is called {name!r}; see `failmem list --all`")
    if len(found) > 1:
        options = ", ".join(f"{project.id} ({project.root})" for project in found[:5])
        raise FailmemError(f"the project {name!r} could be any of: {options}")
    return found[0]


def every_project(here: LocalWorkspace) -> Iterator[LocalWorkspace]:
    """This project, which may hold only files and so be unknown to the home, then the others."""
    yield here
    own = (here.project.id, *here.project.former)
    yield from (other for other in here.projects() if other.project.id not in own)


def _set_muted(arguments: Namespace, workspace: LocalWorkspace, *, muted: bool) -> int:
    item = arguments.item
    if changed := (item.state == "muted") != muted:
        set_muted(workspace, item, muted)
    outcomes = ("Already muted", "Muted") if muted else ("Not muted", "Unmuted")
    paragraph((f"{outcomes[changed]}: ", "bold"), one_line(safe(item.hint.title), 200))
    if muted:
        say((f"`failmem unmute {arguments.id.strip()}` lets it speak again.", "dim"))
    return 0


COMMANDS = [
    Command(
        name="mute",
        help="keep an item from being shown, without forgetting it",
        run=partial(_set_muted, muted=True),
        item="required",
    ),
    Command(
        name="unmute",
        help="let a muted item be shown again",
        run=partial(_set_muted, muted=False),
        item="required",
    ),
]
