"""Which rules speak in a situation."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from failmem import Budget, Hint
from failmem.kit import one_line
from failmem_plugins.rules import source
from failmem_plugins.rules.model import ALWAYS, anchors, folded, holds, is_in

if TYPE_CHECKING:
    from failmem import Situation, Workspace

_CHARACTERS = 3000
#: How many matching rules an event weighs, the most severe first.
_WEIGHED = 100


def hint(workspace: Workspace, held: source.Held, *, guard: bool = False) -> Hint:
    rule = held.rule
    key = rule.key.strip()
    return Hint(
        id=rule.id,
        kind="rule",
        title=one_line(rule.prevention, 120),
        text=f"[rule] {rule.prevention}",
        source=held.file,
        why="a rule for every task" if key == ALWAYS else f"its key is {key!r}",
        score=rule.severity,
        matched_by=(f"key:{key}",),
        heading="GOTCHAS (standing rules)",
        budget=Budget(hints=workspace.settings["gotchas.top"], characters=_CHARACTERS),
        guard=guard,
        repeat=guard,
        records=tuple(held.records[:5]),
    )


def matching(workspace: Workspace, situation: Situation) -> Iterator[Hint]:
    run, event = situation.run, situation.event
    texts = (situation.prompt, run and run.description, run and _without_heredocs(run.command))
    tasks = {folded(text) for text in texts if text}
    wanted = {anchor for task in tasks for anchor in anchors(task)}
    if event == "start":
        wanted.add(ALWAYS)
    asked = event == "recall" and bool(tasks)
    candidates = source.everything(workspace) if asked else source.anchored(workspace, wanted)
    found = [
        held
        for held in candidates
        if held.rule.key == ALWAYS
        or any(is_in(held.rule.key, task) for task in tasks)
        # Someone who asks about `deploy` wants the rule for `deploy site` too.
        or (asked and any(holds(folded(held.rule.key), t, whole=True) for t in tasks))
    ]
    found.sort(key=lambda held: -held.rule.severity)
    guard = event == "before" and workspace.settings["guard_curated"]
    return (hint(workspace, held, guard=guard) for held in found[:_WEIGHED])


def _without_heredocs(command: str) -> str:
    """What a command writes into a file is not its task."""
    if "<<" not in command:
        return command
    from failmem.kit import parse_shell

    redirects = (redirect for part in parse_shell(command).steps for redirect in part.redirects)
    bodies = {r.target for r in redirects if r.operator in ("<<", "<<-")}
    for body in sorted(bodies, key=lambda word: -word.start):
        command = command[: body.start] + " " * (body.end - body.start) + command[body.end :]
    return command
