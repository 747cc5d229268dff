"""When a gotcha speaks: in the briefing, before a command that will hit it, and after one did."""

from __future__ import annotations

import os
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

import attrs

from failmem_plugins.gotchas import effects, lookup, wording
from failmem_plugins.gotchas.blame import DEFINITE, Blame
from failmem_plugins.gotchas.causes import cause_of
from failmem_plugins.gotchas.edits import apply, is_applied
from failmem_plugins.gotchas.hitting import guarded, hit_steps
from failmem_plugins.gotchas.knowledge import Gotcha
from failmem_plugins.gotchas.lines import line_of

if TYPE_CHECKING:
    from failmem import Hint, Run, Situation, Workspace

#: More than a briefing holds, as some may be muted or too long.
_BRIEFING_CANDIDATES = 16


def hints(workspace: Workspace, situation: Situation, ids: list[str]) -> Iterator[Hint]:
    gotchas = [gotcha for id in ids if (gotcha := Gotcha(workspace, id, situation.time)).open]
    if situation.event == "start":
        yield from _briefing(workspace, gotchas)
        return
    run, result = situation.run, situation.diagnosis
    if run and result and result.failed:
        yield from _just_hit(workspace, situation, run)
    for gotcha in gotchas:
        if run and (hint := _about_to_hit(workspace, situation, gotcha, run)):
            yield hint
        elif situation.prompt and gotcha.repeated and _is_named(workspace, situation, gotcha):
            yield wording.hint(gotcha)


def _is_named(workspace: Workspace, situation: Situation, gotcha: Gotcha) -> bool:
    text, within = situation.prompt or "", situation.event == "recall"
    return not situation.run or gotcha.id in lookup.named(
        workspace, text, gotcha.now, within=within
    )


def _briefing(workspace: Workspace, gotchas: list[Gotcha]) -> Iterator[Hint]:
    ranked = sorted(gotchas, key=lambda gotcha: (-gotcha.score, gotcha.id))
    due = (g for g in ranked if g.briefed and not _is_there_now(workspace, g.cause.blame))
    for gotcha in islice(due, _BRIEFING_CANDIDATES):
        yield attrs.evolve(wording.hint(gotcha), budget=wording.BRIEFING)


def _is_there_now(workspace: Workspace, blame: Blame) -> bool:
    root = workspace.project.root
    if blame.kind != "path" or root is None:
        return False
    return os.path.exists(os.path.join(root, blame.folder or "", os.path.expanduser(blame.word)))


def _just_hit(workspace: Workspace, situation: Situation, run: Run) -> Iterator[Hint]:
    assert situation.diagnosis
    cause = cause_of(run, situation.diagnosis, workspace.project.root)
    gotcha = Gotcha(workspace, cause.id, situation.time)
    if not gotcha.exists:
        return
    if gotcha.count > 1:
        from failmem_plugins.gotchas.loops import loop

        if hint := loop(workspace, situation, gotcha):
            yield hint
    # The agent has the error before it, so ordinary work is worth a word only with a fix.
    worth_saying = cause.nature != "work" or gotcha.fix or situation.event == "recall"
    if gotcha.state == "active" and worth_saying:
        hint = wording.hint(gotcha, fix=_fixed(workspace, gotcha, cause.blame, run))
        yield attrs.evolve(hint, repeat=True)


def _about_to_hit(
    workspace: Workspace, situation: Situation, gotcha: Gotcha, run: Run
) -> Hint | None:
    cause = gotcha.cause
    active = gotcha.state == "active"
    if run.tool != cause.tool or not (active or _is_evident(gotcha)):
        return None
    blame = _blame_hit(workspace, gotcha, run)
    if blame is None or _is_there_now(workspace, blame):
        return None
    if blame.kind == "task" and _changed_since(workspace, situation, gotcha):
        return None
    hint = wording.hint(gotcha, fix=_fixed(workspace, gotcha, blame, run))
    sure = active and cause.nature == "lasting" and (hint.fix is not None or blame.kind in DEFINITE)
    return attrs.evolve(hint, repeat=True, guard=sure and workspace.settings["guard"])


def _is_evident(gotcha: Gotcha) -> bool:
    return False


def _blame_hit(workspace: Workspace, gotcha: Gotcha, run: Run) -> Blame | None:
    cause = gotcha.cause
    if cause.blame.kind == "parameter":
        from failmem_plugins.gotchas import calls

        return cause.blame if calls.hits(cause.blame, run.command) else None
    if cause.nature != "work" or gotcha.fix:
        line = line_of(run, workspace.project.root)
        for blame in gotcha.blames:
            if steps := hit_steps(blame, line):
                safe = (
                    guarded(blame, line, step)
                    or (gotcha.fix and is_applied(gotcha.fix, line, step))
                    for step in steps
                )
                return None if all(safe) else blame
    query = "SELECT 1 FROM gotcha_keys WHERE gotcha = ? AND key = ?"
    keys = lookup.task_keys(run)
    # A description names the task only as long as nothing narrower is known.
    if cause.blame.kind in DEFINITE or cause.blame.folder or (gotcha.fix and run.tool == "shell"):
        return None
    named = any(workspace.db.execute(query, (gotcha.id, key)).fetchone() for key in keys)
    return Blame("task") if named else None


def _changed_since(workspace: Workspace, situation: Situation, gotcha: Gotcha) -> bool:
    """Whether the agent has worked on a red test since, so that it may well pass now."""
    if gotcha.cause.nature != "work" or situation.session is None:
        return False
    return any(
        effects.changes(effects.between(workspace, situation.session, gotcha.last, gotcha.now + 1))
    )


def _fixed(workspace: Workspace, gotcha: Gotcha, blame: Blame, run: Run) -> str | None:
    """The command in hand as it should be. None if some of it was redacted or cut."""
    edit = gotcha.fix
    if edit is None or "[REDACTED" in run.command or "\n[...]\n" in run.command:
        return None
    if run.tool != "shell":
        from failmem_plugins.gotchas import calls

        return calls.apply(edit, run.command)
    from failmem_plugins.gotchas.trust import objection

    line = line_of(run, workspace.project.root)
    steps = [step for step in hit_steps(blame, line) if not is_applied(edit, line, step)]
    if not steps or any(objection(edit, step.argv) for step in steps):
        return None
    return apply(edit, blame, line, steps)
