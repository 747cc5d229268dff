"""`failmem list`."""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter

from failmem._cli.items import as_json, every_project, safe
from failmem._model.commands import Command
from failmem._model.errors import FailmemError
from failmem._model.hints import Item
from failmem._model.workspace import Project
from failmem._state.project import known_projects
from failmem._state.workspace import LocalWorkspace
from failmem._text.untrusted import one_line
from failmem.kit.terminal import Cell, Part, ago, paragraph, plural, print_json, say, table

#: States that pile up, and would bury the rest.
_QUIET = ("retired", "expired", "unconfirmed")


def _configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--kind",
        type=lambda kind: kind.strip().lower(),
        help="only items of this kind, as their heading names it",
    )
    parser.add_argument("--all", action="store_true", help="every project, not only this one")
    parser.add_argument(
        "--inactive", action="store_true", help="also what is retired, expired or unconfirmed"
    )
    parser.add_argument("--json", action="store_true", help="print an array")


def list_items(arguments: Namespace, here: LocalWorkspace) -> int:
    held = _once_each(_chosen(arguments, here))
    rows = [row for row in held if arguments.inactive or row[1].state not in _QUIET]
    if arguments.json:
        print_json([as_json(project, item) for project, item in rows])
        return 0
    for project, own in groupby(rows, itemgetter(0)):
        if arguments.all:
            say((project.name, "bold underline"), (f"  {project.root or ''}".rstrip(), "dim"))
        for kind, group in groupby(map(itemgetter(1), own), lambda item: item.hint.kind):
            items = list(group)
            say((plural(len(items), kind), "bold"))
            _print_items(items, here.now())
            say()
    if hidden := len(held) - len(rows):
        say((f"{hidden:,} retired, expired or unconfirmed: `--inactive` lists them.", "dim"))
    if rows:
        say(("`failmem show ID` gives the evidence for one.", "dim"))
    elif not hidden:
        _say_what_next(arguments, here)
    return 0


def _chosen(arguments: Namespace, here: LocalWorkspace) -> list[tuple[Project, Item]]:
    workspaces = every_project(here) if arguments.all else [here]
    rows = [(workspace.project, item) for workspace in workspaces for item in workspace.items()]
    if not (wanted := arguments.kind):
        return rows
    # A plugin is named after its kind, so a kind is known even while it has no items.
    holders = here.plugins.implementations("failmem_items")
    kinds = {holder.plugin_name.removesuffix("s") for holder in holders}
    kinds.update(item.hint.kind for _, item in rows)
    if not (names := {wanted, wanted.removesuffix("s")} & kinds):
        raise FailmemError(f"no kind is called {wanted!r}; there are: {', '.join(sorted(kinds))}")
    return [(project, item) for project, item in rows if item.hint.kind in names]


def _once_each(rows: list[tuple[Project, Item]]) -> list[tuple[Project, Item]]:
    """What several projects share stays only under the one where it was seen most."""
    places: dict[object, int] = {}
    for place in sorted(range(len(rows)), key=lambda at: _weight(rows[at][1])):
        hint = (item := rows[place][1]).hint
        is_shared = item.everywhere or os.path.isabs(hint.source or "")
        places.setdefault((hint.kind, hint.id, hint.source) if is_shared else place, place)
    return [rows[place] for place in sorted(places.values())]


def _weight(item: Item) -> tuple[bool, int]:
    return item.state != "active", -item.count


def _print_items(items: Sequence[Item], now: float) -> None:
    """A table of one kind's items, with only the columns that they fill."""
    columns: dict[str, list[Cell]] = {
        "ID": [(item.short_id, "cyan") for item in items],
        "SEEN": [item.count or None for item in items],
        "LAST": [ago(item.last_seen, now) for item in items],
        "WHAT": [described(item) for item in items],
    }
    filled = {header: cells for header, cells in columns.items() if any(cells)}
    table(list(filled), zip(*filled.values(), strict=True))


def described(item: Item) -> list[Part]:
    title = one_line(safe(item.hint.title or item.hint.text), 200)
    parts: list[Part] = [title] if item.state == "active" else [(f"({item.state}) {title}", "dim")]
    if fix := item.fix:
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
