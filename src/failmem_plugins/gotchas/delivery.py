"""When a gotcha speaks: in the briefing, before a command that will hit it, and after one did."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

import attrs

from failmem_plugins.gotchas import lookup, wording
from failmem_plugins.gotchas.blame import ANY, Blame
from failmem_plugins.gotchas.causes import cause_of
from failmem_plugins.gotchas.edits import Edit, apply, is_applied
from failmem_plugins.gotchas.hitting import hit_steps
from failmem_plugins.gotchas.knowledge import Gotcha
from failmem_plugins.gotchas.lines import is_flag, line_of, stored_run

if TYPE_CHECKING:
    from failmem import Hint, Run, Situation, Workspace

#: More than a briefing holds, as some may be muted or too long.
_BRIEFING_CANDIDATES = 16
#: So many single failures of one tool, with no fix, may stand in a briefing.
_SLIPS = 2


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
    slips: Counter[tuple[str, ...]] = Counter()
    for gotcha in islice(due, _BRIEFING_CANDIDATES):
        if gotcha.count == 1 and not gotcha.fix and (runs := gotcha.cause.blame.head):
            slips[runs] += 1
            if slips[runs] > _SLIPS:
                continue
        yield attrs.evolve(wording.hint(gotcha), budget=wording.BRIEFING)


def _is_there_now(workspace: Workspace, blame: Blame) -> bool:
    root = workspace.project.root
    if root and blame.kind == "subcommand" and blame.folder:
        from failmem_plugins.gotchas.scripts import is_defined

        return is_defined(blame.head[0], blame.word, os.path.join(root, blame.folder))
    if blame.kind not in ("path", "doubled") or root is None:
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
    # The agent has the error before it, so it is told only what it cannot see there.
    known = gotcha.projects or (gotcha.count > 1 and not gotcha.is_work)
    if gotcha.state == "active" and (known or gotcha.fix or situation.event == "recall"):
        hint = wording.hint(gotcha, fix=_fixed(workspace, gotcha, cause.blame, run))
        yield attrs.evolve(hint, repeat=True)


def _about_to_hit(
    workspace: Workspace, situation: Situation, gotcha: Gotcha, run: Run
) -> Hint | None:
    from failmem_plugins.gotchas.predicting import expected_hit

    cause, blame = gotcha.cause, expected_hit(workspace, situation, gotcha, run)
    if blame is None or _is_there_now(workspace, blame):
        return None
    hint = wording.hint(gotcha, fix=_fixed(workspace, gotcha, blame, run))
    # One failure that nobody has put right may be a slip, and is not worth a denial.
    confirmed = hint.fix is not None or (cause.named and gotcha.count + gotcha.projects > 1)
    guard = (
        confirmed
        and cause.nature != "passing"
        and blame.word != ANY
        and workspace.settings["guard"]
    )
    return attrs.evolve(hint, repeat=True, guard=guard)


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
    # Another program, such as `grep` for `rg`, may not take flags that it was never seen with.
    flags = {word for step in steps for word in step.argv if is_flag(word)}
    if edit.only_with is not None and not flags <= set(edit.only_with):
        return None
    # `./mvnw` is where it was seen, and not in every folder in which `mvn` is missing.
    placed = blame.folder is None and _is_relative(edit)
    if placed and not set(map(line.locate, steps)) <= _folders(workspace, gotcha):
        return None
    return apply(edit, blame, line, steps)


def _is_relative(edit: Edit) -> bool:
    paths = (word.strip('"') for word in (*edit.added[:1], *edit.first.split()[1:]))
    return any("/" in path and "=" not in path and path[0] not in "/~$-" for path in paths)


def _folders(workspace: Workspace, gotcha: Gotcha) -> set[str | None]:
    """Where the commands ran that were put right."""
    rows = workspace.db.execute(
        "SELECT failure FROM gotcha_outcomes WHERE gotcha = ? AND type IN ('fix', 'manual')"
        " LIMIT 30",
        (gotcha.id,),
    )
    found: set[str | None] = set()
    for failure in filter(None, (workspace.get(id) for (id,) in rows.fetchall())):
        if run := stored_run(failure):
            line = line_of(run, failure.data.get("root"))
            found.update(map(line.locate, hit_steps(gotcha.cause.blame, line)))
    return found
