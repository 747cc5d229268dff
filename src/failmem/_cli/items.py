"""How commands name and present an item, and `failmem mute` and `unmute`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from functools import partial
from typing import Any

from failmem._model.commands import Command
from failmem._model.errors import FailmemError
from failmem._model.hints import Item
from failmem._model.records import Record
from failmem._model.workspace import Project
from failmem._state.items import set_muted
from failmem._state.project import known_projects
from failmem._state.workspace import LocalWorkspace
from failmem._text.redaction import redact
from failmem._text.untrusted import one_line, printable
from failmem.kit.terminal import paragraph, say


def safe(value: Any) -> Any:
    """A JSON value whose texts may be shown. Those from users' files were never redacted."""
    if isinstance(value, str):
        return redact(printable(value))
    if isinstance(value, Mapping):
        return {key: safe(part) for key, part in value.items()}
    return [safe(part) for part in value] if isinstance(value, list | tuple) else value


def as_json(project: Project, item: Item) -> dict[str, Any]:
    hint = item.hint
    return {
        "id": hint.id,
        "kind": hint.kind,
        **safe({name: getattr(hint, name) for name in ("title", "text", "source", "why")}),
        "fix": safe(item.fix),
        "state": item.state,
        "count": item.count,
        "sessions": item.sessions,
        "first_seen": item.first_seen,
        "last_seen": item.last_seen,
        "project": project.name,
        "project_id": project.id,
        "details": safe(item.details),
    }


def evidence(workspace: LocalWorkspace, item: Item) -> list[Record]:
    """An item's records, oldest first, with the successes that some of them were drawn from."""
    found = {record.id: record for record in map(workspace.get, item.records) if record}
    query = "SELECT line FROM records WHERE session = ? AND time = ? AND +type = 'success'"
    for record in list(found.values()):
        for (line,) in workspace.db.execute(query, (record.session, record.time)).fetchall():
            success = Record.from_json(line)
            found[success.id] = success
    return sorted(found.values(), key=lambda r: (r.time, r.type != "success", r.id))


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
        yield here, here.find(prefix)
        return
    with closing(LocalWorkspace(here.home, here.plugins, project, here.now)) as workspace:
        yield workspace, workspace.find(prefix)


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
