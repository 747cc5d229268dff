"""How a command line names one item: by its id, or the start of it, in some project."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import closing, contextmanager

from failmem.errors import FailmemError
from failmem.inspecting import with_mute
from failmem.presenting import Item
from failmem.project import Project, known_projects
from failmem.workspace import Workspace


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


@contextmanager
def named_item(
    arguments: Namespace, here: Workspace, *, anywhere: bool = False
) -> Iterator[tuple[Workspace, Item]]:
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
    with closing(Workspace(here.home, here.plugins, project, here.now)) as workspace:
        yield workspace, with_mute(workspace, workspace.find(prefix))


def _holds(workspace: Workspace, prefix: str) -> bool:
    return any(item.hint.id.lower().startswith(prefix) for item in workspace.items())


def _called(here: Workspace, name: str) -> Project:
    projects = known_projects(here.home)
    found = [p for p in projects if name.lower() in (p.id, p.name.lower())]
    if not found:
        raise FailmemError(f"no project is called {name!r}; see `failmem list --all`")
    if len(found) > 1:
        options = ", ".join(f"{project.id} ({project.root})" for project in found[:5])
        raise FailmemError(f"the project {name!r} could be any of: {options}")
    return found[0]
