"""`failmem lessons list|lint|new|score|effect`."""

from __future__ import annotations

import math
import os
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

import attrs

from failmem import Command, FailmemError
from failmem._cli.items import safe
from failmem.kit.terminal import plural, print_json, say
from failmem_plugins.lessons import lint as linting
from failmem_plugins.lessons.entries import entries_on
from failmem_plugins.lessons.hints import hint_of, state_of
from failmem_plugins.lessons.source import Shelf

if TYPE_CHECKING:
    from failmem import Workspace


def _configure(parser: ArgumentParser) -> None:
    parser.set_defaults(action=_list, json=False, category=None)
    actions = parser.add_subparsers(metavar="ACTION")

    def action(name: str, help: str, run: object, *, json: bool = True) -> ArgumentParser:
        sub = actions.add_parser(name, help=help, description=help, allow_abbrev=False)
        sub.set_defaults(action=run)
        if json:
            sub.add_argument("--json", action="store_true", help="print an array")
        return sub

    add = action("list", "list the lessons that apply here", _list).add_argument
    add("--category", help="only those that a session of this category can get")
    add = action("lint", "say which cannot fire, and which fire too often", _lint).add_argument
    add("paths", metavar="PATH", nargs="*", help="files or folders; by default, all lessons")
    add = action("new", "write a lesson in the project's lessons/", _new, json=False).add_argument
    add("name", metavar="NAME", nargs="+", help="its title, such as git/rebase-safely")
    add("--rule", help="what to do, in a sentence")
    add("--keyword", action="append", default=[], help="a phrase that shows it; repeatable")
    add("--category", action="append", help="only for sessions of this category; repeatable")
    add = action("score", "record how well a session went", _score, json=False).add_argument
    add("session", metavar="SESSION", help="its id in the runtime")
    add("value", metavar="VALUE", help="a number; higher is better")
    add = action("effect", "compare sessions with and without each lesson", _effect).add_argument
    add("id", metavar="ID", nargs="?", help="only this lesson or gotcha, in detail")


def _list(arguments: Namespace, workspace: Workspace) -> int:
    from failmem._state.mutes import is_muted

    category = (arguments.category or "").strip().lower()
    rows = [
        {
            "id": entry.id,
            "title": entry.lesson.title,
            "state": "muted" if is_muted(workspace, hint_of(workspace, entry)) else state,
            "source": entry.source,
            "session_categories": entry.lesson.categories,
            "runtimes": entry.lesson.runtimes,
            "triggers": [{"kind": t.kind, "value": t.value} for t in entry.lesson.triggers],
        }
        for entry in entries_on(Shelf(workspace))
        if (state := state_of(workspace, entry)) != "inert" or not linting.is_companion(entry)
        if not category or category in (entry.lesson.categories or [category])
    ]
    listed = safe(sorted(rows, key=lambda row: row["state"] != "active"))
    if arguments.json:
        print_json(listed)
    elif listed:
        width = min(60, max(len(row["id"]) for row in listed))
        for row in listed:
            only = ", ".join([*row["session_categories"], *row["runtimes"]])
            say(
                (row["id"].ljust(width), "bold"),
                f"  {row['title']}",
                (f"  [{row['state']}]" if row["state"] != "active" else "", "yellow"),
                (f"  (only for {only})" if only else "", "dim"),
            )
        active = sum(row["state"] == "active" for row in listed)
        say((f"{plural(len(listed), 'lesson')}, {active:,} active.", "dim"))
    else:
        say("No lessons yet. `failmem lessons new NAME` writes one.")
    return 0


def _lint(arguments: Namespace, workspace: Workspace) -> int:
    files, found = linting.lint(workspace, arguments.paths)
    errors = sum(finding.level == "error" for finding in found)
    if arguments.json:
        print_json([finding._asdict() for finding in found])
        return int(bool(errors))
    here = os.path.join(os.getcwd(), "")
    for path, line, level, cause in found:
        place = f"{path.removeprefix(here)}:{line}: " if line else ""
        say(place, (level, "red" if level == "error" else "yellow"), f": {cause}")
    counts = f"{plural(errors, 'error')}, {plural(len(found) - errors, 'warning')}"
    say(f"{plural(files, 'file')}: {counts if found else 'no problems'}.")
    return int(bool(errors))


def _new(arguments: Namespace, workspace: Workspace) -> int:
    from failmem_plugins.lessons.creating import create

    settings, root = workspace.settings, workspace.project.root
    if root and settings["lessons.discover"]:
        folder = root / "lessons"
    elif settings["lessons.dirs"]:
        folder = Path(settings["lessons.dirs"][0])
    else:
        raise FailmemError("there is no folder for lessons here; set lessons.dirs")
    name, categories = " ".join(arguments.name), arguments.category or ()
    file = create(folder, name, arguments.rule, arguments.keyword, categories)
    say(f"Wrote {file}")
    say(("Edit its keywords and rule, then try it: failmem recall TEXT --explain", "dim"))
    return 0


def _score(arguments: Namespace, workspace: Workspace) -> int:
    from failmem_plugins.lessons.outcomes import set_score

    try:
        value = float(arguments.value)
    except ValueError:
        value = math.nan
    if not abs(value) < 1e100:
        raise FailmemError(f"a score is a number, such as 0.8, not {arguments.value!r}")
    if not (session := arguments.session.strip()):
        raise FailmemError("the session's id is empty")
    if not set_score(workspace, session, value):
        message = "this project knows no such session yet; the score counts once it does"
        say(f"failmem: {message}", stderr=True)
    say(f"Scored {session}: {value:g}")
    return 0


def _effect(arguments: Namespace, workspace: Workspace) -> int:
    from failmem_plugins.lessons.effect import effects
    from failmem_plugins.lessons.effect_table import print_effects

    found = effects(workspace)
    if arguments.id:
        known = {effect.id for effect in found}
        id = arguments.id if arguments.id in known else workspace.find(arguments.id).hint.id
        found = [effect for effect in found if effect.id == id]
    if arguments.json:
        print_json([safe(attrs.asdict(effect)) for effect in found])
    else:
        print_effects(found, detailed=bool(arguments.id))
    return 0


COMMAND = Command(
    name="lessons",
    help="list, check and write Markdown lessons, and measure their effect",
    run=lambda arguments, workspace: arguments.action(arguments, workspace),
    configure=_configure,
)
