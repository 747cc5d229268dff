"""`failmem lessons list|lint|new|score|effect`."""

from __future__ import annotations

import math
import os
import re
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import attrs

from failmem import Command, FailmemError, Workspace, redact
from failmem.kit import one_line
from failmem.kit.terminal import Cell, paragraph, plural, print_json, say, table
from failmem_plugins.lessons import estimates, lint, parser
from failmem_plugins.lessons.effect import Effect, effects
from failmem_plugins.lessons.estimates import Estimate
from failmem_plugins.lessons.inventory import state_of
from failmem_plugins.lessons.locations import folders_of
from failmem_plugins.lessons.match import hint_of
from failmem_plugins.lessons.outcomes import set_score
from failmem_plugins.lessons.source import Library, is_read

_STYLES = {estimates.HELPS: "green", estimates.HARMS: "red", estimates.UNCLEAR: ""}
_HEADERS = ["", "with", "without", "difference (95%)", "verdict"]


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
    category = (arguments.category or "").strip().lower()
    rows: list[dict[str, Any]] = [
        {
            "id": file.id,
            "title": file.lesson.title,
            "state": "muted" if workspace.is_muted(hint_of(workspace, file)) else state,
            "source": file.source,
            "session_categories": file.lesson.categories,
            "runtimes": file.lesson.runtimes,
            "triggers": [{"kind": t.kind, "value": redact(t.value)} for t in file.lesson.triggers],
        }
        for file in Library(workspace, folders_of(workspace)).files()
        if (state := state_of(workspace, file)) != "inert" or not lint.is_companion(file)
        if not category or category in (file.lesson.categories or [category])
    ]
    listed = sorted(rows, key=lambda row: row["state"] != "active")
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
    files, found = lint.lint(workspace, arguments.paths)
    errors = sum(finding.level == "error" for finding in found)
    if arguments.json:
        print_json([attrs.asdict(finding) for finding in found])
        return int(bool(errors))
    here = os.path.join(os.getcwd(), "")
    for one in found:
        place = f"{one.path.removeprefix(here)}:{one.line}: " if one.line else ""
        say(place, (one.level, "red" if one.level == "error" else "yellow"), f": {one.cause}")
    counts = f"{plural(errors, 'error')}, {plural(len(found) - errors, 'warning')}"
    say(f"{plural(files, 'file')}: {counts if found else 'no problems'}.")
    return int(bool(errors))


def _new(arguments: Namespace, workspace: Workspace) -> int:
    settings, root = workspace.settings, workspace.project.root
    if root and settings["lessons.discover"]:
        folder = root / "lessons"
    elif settings["lessons.dirs"]:
        folder = Path(settings["lessons.dirs"][0])
    else:
        raise FailmemError("there is no folder for lessons here; set lessons.dirs")
    name, categories = " ".join(arguments.name), arguments.category or ()
    file = _create(workspace, folder, name, arguments.rule, arguments.keyword, categories)
    say(f"Wrote {file}")
    say(("Edit its keywords and rule, then try it: failmem recall TEXT --explain", "dim"))
    return 0


def _create(
    workspace: Workspace,
    folder: Path,
    name: str,
    rule: str | None,
    keywords: Sequence[str],
    categories: Sequence[str],
) -> Path:
    """`name` is a title, after any subfolders: `git/Rebase safely`. No file is overwritten."""
    parts = name.strip().removesuffix(".md").split("/")
    slugs = ["-".join(re.findall(r"\w+", part.lower())) for part in parts]
    if not all(slugs) or max(map(len, slugs)) > 80:
        raise FailmemError(f"{name!r} is no name for a lesson; try one like git/rebase-safely")
    path = "/".join(slugs) + ".md"
    if not is_read(path) or "archive" in slugs[:-1]:
        raise FailmemError(f"a file called {path} is not read as a lesson; choose another name")
    words = one_line(parts[-1] if " " in parts[-1] else re.sub("[-_]", " ", parts[-1]))
    title = words[0].upper() + words[1:]
    match = {"keywords": list(keywords) or [words.lower()]}
    if categories:
        match["session_categories"] = list(categories)
    import yaml  # slow to load, and every command loads this module

    front = yaml.safe_dump({"match": match, "status": "active"}, allow_unicode=True, width=1000)
    text = f"---\n{front}---\n\n# {title}\n\n## Rule\n{(rule or title).strip()}\n"
    lesson, _ = parser.parse(text, path, workspace.tools, {})
    if lesson.problems:
        raise FailmemError(lesson.problems[0].cause)
    file = folder / path
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        with file.open("x", encoding="utf-8", errors="replace") as written:
            written.write(text)
    except FileExistsError as error:
        raise FailmemError(f"{file} exists already") from error
    return file


def _score(arguments: Namespace, workspace: Workspace) -> int:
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
    found = effects(workspace)
    if arguments.id:
        known = {effect.id for effect in found}
        id = arguments.id if arguments.id in known else workspace.find(arguments.id).hint.id
        found = [effect for effect in found if effect.id == id]
    if arguments.json:
        print_json([attrs.asdict(effect) for effect in found])
    else:
        _print_effects(found, detailed=bool(arguments.id))
    return 0


def _print_effects(effects: Sequence[Effect], *, detailed: bool) -> None:
    if not effects:
        say("Too little data: no session has been shown a lesson or gotcha, or gone without one.")
        return
    table(_HEADERS, [row for effect in effects for row in _rows(effect, detailed)], wrap=0)
    for effect in effects:
        if effect.notes or effect.suggestion:
            say()
            say((effect.id, "bold"), f": {effect.title}")
            for note in effect.notes:
                paragraph(note, indent=2)
            if effect.suggestion:
                say("  suggestion: ", (effect.suggestion, "bold"))
    say()
    paragraph((" ".join(_legend(effects)), "dim"))


def _rows(effect: Effect, detailed: bool) -> Iterator[list[Cell]]:
    title = f" {effect.title}" if effect.kind != "lesson" else ""
    yield [[(effect.id, "bold"), title], *_cells(effect.overall)]
    for label, parts in (("category", effect.by_category), ("runtime", effect.by_runtime)):
        if detailed or (len(parts) > 1 and effect.overall.verdict in _STYLES):
            for name, one in parts.items():
                yield [f"  {label} {name}", *_cells(one)]


def _cells(one: Estimate) -> list[Cell]:
    figure = "" if one.difference is None else f"{one.difference:+.2f}"
    if one.low is not None and one.high is not None:
        figure += f" ({one.low:+.2f}, {one.high:+.2f})"
    return [one.shown, one.withheld, figure, (one.verdict, _STYLES.get(one.verdict, "dim"))]


def _legend(effects: Sequence[Effect]) -> Iterator[str]:
    measures = sorted({measure for effect in effects for measure in effect.measures})
    yield "The difference is in sessions' outcomes, which run from 0 to 1: above 0 is good."
    if measures:
        yield f"Outcomes come from: {', '.join(measures)}."
    if any(effect.overall.verdict == estimates.TOO_LITTLE for effect in effects):
        yield f"A verdict takes {estimates.MIN_SESSIONS} sessions, {estimates.MIN_ARM} on a side."
    if any(effect.basis == "holdout" for effect in effects):
        yield "Sessions on a holdout list were not drawn by chance, so other changes can show too."
    if any(effect.basis == "observed" for effect in effects):
        yield (
            "Lessons fire in harder sessions, so one that was never withheld gets no verdict:"
            " set LESSON_DROPOUT_EPSILON=0.2."
        )
    if any(effect.suggestion for effect in effects):
        yield "Nothing was changed."


COMMAND = Command(
    name="lessons",
    help="list, check and write Markdown lessons, and measure their effect",
    run=lambda arguments, workspace: arguments.action(arguments, workspace),
    configure=_configure,
)
