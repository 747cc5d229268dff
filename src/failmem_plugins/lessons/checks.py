"""What `doctor` says about lessons."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Literal

from failmem import Check, Runtime
from failmem.kit.terminal import plural
from failmem_plugins.lessons import lint as linting
from failmem_plugins.lessons.entries import Entry, entries_on, search_problems
from failmem_plugins.lessons.hints import state_of
from failmem_plugins.lessons.source import Shelf
from failmem_plugins.lessons.trial import HOLDOUT

if TYPE_CHECKING:
    from failmem import Workspace

_NAMED = 5
_LINT = "mend it; `failmem lessons lint` lists every problem"


def _check(message: str, status: Literal["ok", "note", "fault"] = "ok", remedy: str = "") -> Check:
    return Check(subject="lessons", message=message, status=status, remedy=remedy)


def checks(workspace: Workspace) -> Iterator[Check]:
    shelf = Shelf(workspace)
    entries = entries_on(shelf)
    states = Counter(state_of(workspace, entry) for entry in entries)
    active = [entry for entry in entries if state_of(workspace, entry) == "active"]
    if active:
        holding = [root for root in shelf.folders.values() if _any_in(active, root)]
        yield _check(f"{len(active):,} active, from {', '.join(holding)}")
    else:
        yield _check("none active; `failmem lessons new NAME` writes one")
    for problem in search_problems(shelf):
        yield _check(problem, "note", "until that is mended, lessons there do not fire")
    yield from _unable(entries)
    yield from _restricted(workspace, active)
    if states[HOLDOUT]:
        message = f"{plural(states['holdout'], 'lesson')} on the holdout list, so never shown"
        yield _check(message, "note", "see HOLDOUT_LESSONS and the setting lessons.holdout")
    if chance := workspace.settings["lessons.withhold"]:
        message = f"each is withheld from {chance:.0%} of sessions, to measure its effect"
        yield _check(message, "note", "`failmem lessons effect` shows the result")


def _any_in(entries: Sequence[Entry], root: str) -> bool:
    return any(entry.source.startswith(os.path.join(root, "")) for entry in entries)


def _unable(entries: Sequence[Entry]) -> Iterator[Check]:
    found = []
    for entry in entries:
        for path, line, level, cause in linting.findings(entry, linting.faults(entry)):
            # Skills and Cursor's files were written for another tool, often by someone else.
            fault = level == "error" and not linting.is_companion(entry)
            off = "cannot fire: " if entry.lesson.state == "broken" else ""
            found.append(
                _check(f"{path}:{line}: {off}{cause}", "fault" if fault else "note", _LINT)
            )
    found.sort(key=lambda check: check.status != "fault")
    yield from found[:_NAMED]
    if len(found) > _NAMED:
        yield _check(f"and {plural(len(found) - _NAMED, 'more problem')}", "note", _LINT)


def _restricted(workspace: Workspace, active: Sequence[Entry]) -> Iterator[Check]:
    settings = workspace.settings
    restricted = [entry.lesson.categories for entry in active if entry.lesson.categories]
    category = (settings["category"] or "").lower()
    if restricted and not category and not settings["allow_uncategorised"]:
        yield _check(
            f"{plural(len(restricted), 'lesson')} held back: restricted to session categories,"
            " and no category is set here",
            "note",
            "start the agent with FAILMEM_CATEGORY set, or set `allow_uncategorised: true`"
            f" in {workspace.home.config}",
        )
    elif category and (count := sum(category not in names for names in restricted)):
        yield _check(f"{plural(count, 'lesson')} held back in the category {category}")
    known = {runtime.name for runtime in workspace.plugins.collect("failmem_runtimes", Runtime)}
    for entry in active:
        if (wanted := entry.lesson.runtimes) and known.isdisjoint(wanted):
            yield _check(
                f"{entry.source}: its harness, {', '.join(wanted)}, is no installed runtime",
                "note",
                f"the runtimes are {', '.join(sorted(known))}",
            )
