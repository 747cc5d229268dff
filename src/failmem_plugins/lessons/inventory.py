"""The lessons as `list` and `show` give them, and what `doctor` says about them."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal

from failmem import Check, Item, Runtime, Workspace
from failmem.kit.terminal import plural
from failmem_plugins.lessons import lint
from failmem_plugins.lessons.locations import folder_problems, folders_of
from failmem_plugins.lessons.match import hint_of, is_held_out
from failmem_plugins.lessons.model import LessonFile
from failmem_plugins.lessons.source import Library
from failmem_plugins.lessons.trial import HOLDOUT

_NAMED = 5
_LINT = "mend it; `failmem lessons lint` lists every problem"


def state_of(workspace: Workspace, file: LessonFile) -> str:
    if file.hidden_by:
        return "hidden"
    if file.lesson.state == "active" and is_held_out(workspace, file):
        return HOLDOUT
    return file.lesson.state


def items(workspace: Workspace) -> Iterator[Item]:
    for file in Library(workspace, folders_of(workspace)).files():
        if not file.hidden_by and file.lesson.state != "inert":
            details: dict[str, list[str]] = {}
            for trigger in file.lesson.triggers:
                name = "briefed_before" if trigger.kind == "brief" else f"{trigger.kind}s"
                details.setdefault(name, []).append(trigger.value)
            details["session_categories"] = list(file.lesson.categories)
            details["runtimes"] = list(file.lesson.runtimes)
            yield Item(
                hint=hint_of(workspace, file),
                state=state_of(workspace, file),
                details={name: values for name, values in details.items() if any(values)},
            )


def _check(message: str, status: Literal["ok", "note", "fault"] = "ok", remedy: str = "") -> Check:
    return Check(subject="lessons", message=message, status=status, remedy=remedy)


def checks(workspace: Workspace) -> Iterator[Check]:
    library = Library(workspace, folders_of(workspace))
    files = library.files()
    states = Counter(state_of(workspace, file) for file in files)
    active = [file for file in files if state_of(workspace, file) == "active"]
    if active:
        holding = [root for root in library.roots if _any_in(active, root)]
        yield _check(f"{len(active):,} active, from {', '.join(holding)}")
    else:
        yield _check("none active; `failmem lessons new NAME` writes one")
    for problem in (*folder_problems(workspace), *library.problems()):
        yield _check(problem, "note", "until that is mended, lessons there do not fire")
    yield from _unable(files)
    yield from _restricted(workspace, active)
    if states[HOLDOUT]:
        message = f"{plural(states['holdout'], 'lesson')} on the holdout list, so never shown"
        yield _check(message, "note", "see HOLDOUT_LESSONS and the setting lessons.holdout")
    if chance := workspace.settings["lessons.withhold"]:
        message = f"each is withheld from {chance:.0%} of sessions, to measure its effect"
        yield _check(message, "note", "`failmem lessons effect` shows the result")


def _any_in(files: Sequence[LessonFile], root: str) -> bool:
    return any(file.source.startswith(os.path.join(root, "")) for file in files)


def _unable(files: Sequence[LessonFile]) -> Iterator[Check]:
    found = []
    for file in files:
        for problem in lint.faults(file):
            # Skills and Cursor's files were written for another tool, often by someone else.
            fault = problem.level == "error" and not lint.is_companion(file)
            off = "cannot fire: " if file.lesson.state == "broken" else ""
            found.append(
                _check(
                    f"{file.source}:{problem.line}: {off}{problem.cause}",
                    "fault" if fault else "note",
                    _LINT,
                )
            )
    found.sort(key=lambda check: check.status != "fault")
    yield from found[:_NAMED]
    if len(found) > _NAMED:
        yield _check(f"and {plural(len(found) - _NAMED, 'more problem')}", "note", _LINT)


def _restricted(workspace: Workspace, active: Sequence[LessonFile]) -> Iterator[Check]:
    settings = workspace.settings
    restricted = [file.lesson.categories for file in active if file.lesson.categories]
    category = (settings["category"] or "").lower()
    if restricted and not category and not settings["allow_uncategorised"]:
        yield _check(
            f"{plural(len(restricted), 'lesson')} held back: restricted to session categories,"
            " and no category is set here",
            "note",
            "start the agent with FAILMEM_CATEGORY set, or set `allow_uncategorised: true`"
            " in your config.yaml",
        )
    elif category and (count := sum(category not in names for names in restricted)):
        yield _check(f"{plural(count, 'lesson')} held back in the category {category}")
    known = {runtime.name for runtime in workspace.collect("failmem_runtimes", Runtime)}
    for file in active:
        if (wanted := file.lesson.runtimes) and known.isdisjoint(wanted):
            yield _check(
                f"{file.source}: its harness, {', '.join(wanted)}, is no installed runtime",
                "note",
                f"the runtimes are {', '.join(sorted(known))}",
            )
