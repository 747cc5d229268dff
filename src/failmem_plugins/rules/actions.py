"""Seeding rules, and the preamble for a task."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import count
from typing import TYPE_CHECKING

import attrs

from failmem import redact
from failmem._pipeline.memory import recall
from failmem._state.tables import is_known
from failmem.kit import stable_id
from failmem_plugins.rules import holding
from failmem_plugins.rules.gotcha_memory import mirroring
from failmem_plugins.rules.gotcha_memory.locating import CURATED, locate

if TYPE_CHECKING:
    from failmem import Hint, Workspace
    from failmem_plugins.rules.rule import Rule

_HEADING = "GOTCHAS (before you run this)"


def seed(workspace: Workspace, rules: Sequence[Rule]) -> tuple[int, str]:
    """Store the rules that are new. Gives how many, and the file that has them."""
    workspace.refresh()
    now, place = workspace.now(), locate(workspace)
    copy = place.path(CURATED) if place and mirroring.is_writable(workspace, place, CURATED) else ""
    # A rule that was seeded before the store was there is new to the store.
    known = {held.rule.id for held in holding.everything(workspace) if held.file or not copy}
    mark = {"copy": holding.copy_name(workspace, copy)} if copy else {}
    records = [
        workspace.record("rule", rule._asdict() | mark, id=_free_id(workspace, rule), time=now)
        for rule in rules
        if rule.id not in known
    ]
    written = workspace.append(records)
    if place:
        mirroring.copy(workspace, place, written)
    return len(written), copy or str(workspace.home.log(workspace.project.id))


def _free_id(workspace: Workspace, rule: Rule) -> str:
    """The same on every machine. An erased id never returns, but a forgotten rule may."""
    ids = (stable_id("rule", rule.id, number) for number in count())
    return next(id for id in ids if not is_known(workspace.db, id))


def preamble(workspace: Workspace, task: str) -> str:
    """The rules and gotchas of a task, named by its command or its description."""
    advice = recall(workspace, prompt=task, command=task)
    # `gotchas.top` is the only limit here.
    over_budget = (hint for hint, reason in advice.skipped if reason.startswith("budget"))
    hints = [hint for hint in (*advice.hints, *over_budget) if hint.kind in ("rule", "gotcha")]
    hints.sort(key=lambda hint: hint.kind != "rule")
    hints.sort(key=lambda hint: _weight(workspace, hint), reverse=True)
    shown = [
        attrs.evolve(hint, heading=_HEADING, text=redact(hint.text))
        for hint in hints[: workspace.settings["gotchas.top"]]
    ]
    return (shown and workspace.plugins.first("failmem_render", str, hints=shown)) or ""


def _weight(workspace: Workspace, hint: Hint) -> tuple[float, int]:
    """Severity, then count."""
    if hint.kind == "rule":
        return hint.score, 0
    times = re.match(r"\[(\d+)x\]", hint.text)
    records = filter(None, map(workspace.get, hint.records))
    diagnoses = (workspace.diagnosis(record) for record in records if record.type == "failure")
    severities = (max(d.severity, 85 if d.strategy == "escalate" else 0) for d in diagnoses)
    return next(severities, 0), int(times[1]) if times else 0
