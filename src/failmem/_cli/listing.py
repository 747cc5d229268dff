"""`failmem list`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from itertools import groupby

import attrs

from failmem._cli.items import as_json, every_project, fix_of, inventory, safe, short_ids
from failmem._model.commands import Command
from failmem._model.errors import FailmemError
from failmem._model.hints import Item
from failmem._state.project import known_projects
from failmem._state.workspace import LocalWorkspace
from failmem._text.untrusted import one_line
from failmem.kit.terminal import Cell, Part, ago, paragraph, plural, print_json, say, table

_KINDS = ("gotcha", "rule", "lesson", "grudge", "incident")
#: States that pile up, and would bury the rest.
_QUIET = ("retired", "expired", "unconfirmed")


@attrs.frozen
class _View:
    workspace: LocalWorkspace
    items: list[Item]
    ids: dict[str, str]


def _configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--kind",
        type=lambda kind: kind.strip().lower(),
        help=f"only this kind: {', '.join(_KINDS)} or a plugin's",
    )
    parser.add_argument("--all", action="store_true", help="every project, not only this one")
    parser.add_argument(
        "--inactive", action="store_true", help="also what is retired, expired or unconfirmed"
    )
    parser.add_argument("--json", action="store_true", help="print an array")


def list_items(arguments: Namespace, workspace: LocalWorkspace) -> int:
    views = list(_views(arguments, workspace))
    held = sum(len(view.items) for view in views)
    if not arguments.inactive:
        views = [
            attrs.evolve(v, items=[i for i in v.items if i.state not in _QUIET]) for v in views
        ]
    views = [view for view in views if view.items]
    if arguments.json:
        print_json([as_json(view.workspace, item) for view in views for item in view.items])
        return 0
    for view in views:
        if arguments.all:
            project = view.workspace.project
            say((project.name, "bold underline"), (f"  {project.root or ''}".rstrip(), "dim"))
        for kind, group in groupby(view.items, lambda item: item.hint.kind):
            items = list(group)
            say((plural(len(items), kind), "bold"))
            print_items(items, view.ids, workspace.now())
            say()
    if hidden := held - sum(len(view.items) for view in views):
        say((f"{hidden:,} retired, expired or unconfirmed: `--inactive` lists them.", "dim"))
    if views:
        say(("`failmem show ID` gives the evidence for one.", "dim"))
    elif not hidden:
        _say_what_next(arguments, workspace)
    return 0


def _views(arguments: Namespace, here: LocalWorkspace) -> Iterator[_View]:
    kinds, wanted = set(_KINDS), arguments.kind
    for workspace in every_project(here) if arguments.all else [here]:
        items = inventory(workspace)
        kinds.update(item.hint.kind for item in items)
        chosen = [i for i in items if not wanted or wanted in (i.hint.kind, f"{i.hint.kind}s")]
        yield _View(workspace, chosen, short_ids(items))
    if wanted and not {wanted, wanted.removesuffix("s")} & kinds:
        raise FailmemError(f"no kind is called {wanted!r}; there are: {', '.join(sorted(kinds))}")


def print_items(items: Sequence[Item], ids: dict[str, str], now: float) -> None:
    """A table of one kind's items, with only the columns that they fill."""
    columns: dict[str, list[Cell]] = {
        "ID": [(ids[item.hint.id], "cyan") for item in items],
        "SEEN": [item.count or None for item in items],
        "LAST": [ago(item.last_seen, now) for item in items],
        "WHAT": [described(item) for item in items],
    }
    filled = {header: cells for header, cells in columns.items() if any(cells)}
    table(list(filled), zip(*filled.values(), strict=True))


def described(item: Item) -> list[Part]:
    title = one_line(safe(item.hint.title or item.hint.text), 200)
    parts: list[Part] = [title] if item.state == "active" else [(f"({item.state}) {title}", "dim")]
    if (fix := fix_of(item)) and item.hint.kind == "gotcha":
        parts.append((f"\nfix: {one_line(safe(fix), 200)}", "green"))
    return parts


def _say_what_next(arguments: Namespace, workspace: LocalWorkspace) -> None:
    what = f"No {arguments.kind.removesuffix('s')}s" if arguments.kind else "Nothing is remembered"
    where = "" if arguments.all else f" in {workspace.project.name}"
    paragraph(f"{what}{where} yet.")
    steps = [
        ("failmem learn", "learn from your agents' past transcripts"),
        ("failmem install", "learn from new sessions as they run"),
        ("failmem demo", "see it work in a throwaway project"),
    ]
    others = [p for p in known_projects(workspace.home) if p.id != workspace.project.id]
    if others and not arguments.all:
        steps.insert(0, ("failmem list --all", f"look in {plural(len(others), 'other project')}"))
    say()
    table(["", ""], [((f"  {command}", "cyan"), purpose) for command, purpose in steps])


COMMANDS = [
    Command(name="list", help="list what is remembered", run=list_items, configure=_configure)
]
