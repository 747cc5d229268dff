"""When a gotcha speaks: in the briefing, before a command that will hit it, and after one did."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

import attrs

from failmem_plugins.gotchas import effects, lookup, wording
from failmem_plugins.gotchas.blame import ANY, DEFINITE, Blame
from failmem_plugins.gotchas.causes import cause_of
from failmem_plugins.gotchas.edits import apply, is_applied
from failmem_plugins.gotchas.hitting import guarded, hit_steps
from failmem_plugins.gotchas.knowledge import Gotcha
from failmem_plugins.gotchas.lines import Line, essential, is_flag, line_of, main_steps, stored_run

if TYPE_CHECKING:
    from failmem import Hint, Run, Situation, Workspace
    from failmem.shell import Command

#: More than a briefing holds, as some may be muted or too long.
_BRIEFING_CANDIDATES = 16
#: So many single failures of one tool, with no fix, may stand in a briefing.
_SLIPS = 2
#: Families of failures that no edit in the project puts right.
_BEYOND_REACH = ("transient", "ratelimit", "state")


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
    known = gotcha.projects or (gotcha.count > 1 and cause.nature != "work")
    if gotcha.state == "active" and (known or gotcha.fix or situation.event == "recall"):
        hint = wording.hint(gotcha, fix=_fixed(workspace, gotcha, cause.blame, run))
        yield attrs.evolve(hint, repeat=True)


def _about_to_hit(
    workspace: Workspace, situation: Situation, gotcha: Gotcha, run: Run
) -> Hint | None:
    cause = gotcha.cause
    # A lasting cause that is too little seen to be briefed is still there for the same command.
    suspected = gotcha.state == "unconfirmed" and cause.nature == "lasting" and situation.session
    if run.tool != cause.tool or not (suspected or gotcha.state == "active"):
        return None
    blame = _blame_hit(workspace, gotcha, run)
    if blame is None or _is_there_now(workspace, blame):
        return None
    if not gotcha.fix and _may_pass_now(workspace, situation, gotcha, blame, run):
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


def _blame_hit(workspace: Workspace, gotcha: Gotcha, run: Run) -> Blame | None:
    cause = gotcha.cause
    if cause.blame.kind == "parameter":
        from failmem_plugins.gotchas import calls

        return cause.blame if calls.hits(cause.blame, run.command) else None
    if cause.nature != "work" or gotcha.fix:
        line = line_of(run, workspace.project.root)
        for blame in [*gotcha.blames, *_wider(gotcha)]:
            if steps := hit_steps(blame, line):
                return None if all(_is_safe(gotcha, blame, line, step) for step in steps) else blame
    # A description names the task only as long as nothing narrower is known.
    if cause.named or (run.tool == "shell" and (gotcha.fix or cause.blame.folder)):
        return None
    least = 1 if gotcha.fix or cause.nature != "work" else workspace.settings["gotchas.min_count"]
    query = "SELECT 1 FROM gotcha_keys WHERE gotcha = ? AND key = ? AND count >= ?"
    found = (workspace.db.execute(query, (gotcha.id, key, least)) for key in lookup.task_keys(run))
    return Blame("task") if any(rows.fetchone() for rows in found) else None


def _wider(gotcha: Gotcha) -> list[Blame]:
    """What lets a test runner find a module is needed whichever file it is given."""
    blame, edit = gotcha.cause.blame, gotcha.fix
    launches = edit and edit.old == blame.head[:1] and gotcha.cause.missing
    return [blame._replace(word=ANY)] if launches and blame.kind == "step" and blame.word else []


def _is_safe(gotcha: Gotcha, blame: Blame, line: Line, step: Command) -> bool:
    """Whether a step that has the blamed part will get by all the same."""
    if guarded(blame, line, step) or (gotcha.fix and is_applied(gotcha.fix, line, step)):
        return True
    if blame.kind in DEFINITE:
        return False
    from failmem_plugins.gotchas.trust import bypasses

    had = gotcha.cause.command.split()
    extra = [word.text for word in step.prefix] + list(filter(is_flag, step.argv))
    return bypasses([word for word in extra if word not in had], step.argv)


def _may_pass_now(
    workspace: Workspace, situation: Situation, gotcha: Gotcha, blame: Blame, run: Run
) -> bool:
    """Whether the agent has just changed something on which the failure may well depend."""
    cause, standing = gotcha.cause, gotcha.standing
    only_here = [session for _, _, session, _ in standing] == [situation.session]
    proven = cause.named or gotcha.repeated or len(standing) > 1
    if not (proven or (only_here and _is_retry(workspace, gotcha, run))):
        return True
    if situation.session is None or cause.family in _BEYOND_REACH or gotcha.cause.is_obstacle:
        return False
    # A part that was named is put right, if at all, by the session that saw it fail once.
    if cause.named and not only_here:
        return False
    line = line_of(run, workspace.project.root)
    earlier = (other for step in hit_steps(blame, line)[:1] for other in line.earlier(step))
    since = effects.between(workspace, situation.session, gotcha.last, gotcha.now + 1)
    return not all(map(effects.only_looks, earlier)) or any(effects.changes(since))


def _is_retry(workspace: Workspace, gotcha: Gotcha, run: Run) -> bool:
    """Whether a command does just what the latest failure did, however its output is cut."""
    failure = workspace.get(gotcha.record or "")
    if not failure or (old := stored_run(failure)) is None or old.cwd != run.cwd:
        return False
    before, now = (
        [
            (line.locate(step), essential(w.text for w in (*step.prefix, *step.words)))
            for step in main_steps(line)
        ]
        for line in map(line_of, (old, run))
    )
    plain = run.tool == "shell" and "<<" not in run.command and gotcha.cause.blame.kind != "task"
    return old.command == run.command or (plain and before == now)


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
    return apply(edit, blame, line, steps)
