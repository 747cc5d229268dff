"""Whether a command that has not run yet is going to hit a gotcha."""

from __future__ import annotations

from typing import TYPE_CHECKING

from failmem_plugins.gotchas import effects, lookup
from failmem_plugins.gotchas.blame import ANY, DEFINITE, Blame
from failmem_plugins.gotchas.edits import is_applied
from failmem_plugins.gotchas.hitting import guarded, hit_steps
from failmem_plugins.gotchas.knowledge import Gotcha
from failmem_plugins.gotchas.lines import (
    SERVICES,
    Line,
    essential,
    is_flag,
    line_of,
    main_steps,
    stored_run,
)

if TYPE_CHECKING:
    from failmem import Run, Situation, Workspace
    from failmem.kit import Step

#: Families of failures that no edit in the project puts right.
_BEYOND_REACH = ("transient", "ratelimit", "state")


def expected_hit(
    workspace: Workspace, situation: Situation, gotcha: Gotcha, run: Run
) -> Blame | None:
    """The part with which `run` will fail, or None."""
    cause = gotcha.cause
    if run.tool != cause.tool or not (blame := _blame_hit(workspace, gotcha, run)):
        return None
    # A lasting cause that is too little seen to be briefed is still there for the same command.
    suspected = gotcha.state == "unconfirmed" and cause.nature == "lasting" and situation.session
    if not (suspected or gotcha.state == "active"):
        return None
    if runs_another_script(workspace, gotcha, situation):
        return None
    if gotcha.fix and (first := gotcha.fix.first):
        prepared = effects.preparations(workspace, situation.session, gotcha.last)
        return None if first in prepared else blame
    if not gotcha.fix and _may_pass_now(workspace, situation, gotcha, blame, run):
        return None
    return blame


def runs_another_script(workspace: Workspace, gotcha: Gotcha, situation: Situation) -> bool:
    """Whether a script as a whole is blamed, and this session has put another in its place."""
    blame, session = gotcha.cause.blame, situation.session
    script = blame.head[-1].rpartition("/")[2] if blame.kind == "step" and blame.head else ""
    if "." not in script or session is None:
        return False
    ran = max((time for _, time, whose, _ in gotcha.standing if whose == session), default=0)
    records = effects.between(workspace, session, ran, situation.time + 1)
    return effects.rewrote(records, script)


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
    blame = gotcha.cause.blame
    if not (blame.kind == "step" and blame.word and gotcha.cause.missing and gotcha.fix):
        return []
    return [blame._replace(word=ANY)] if gotcha.fix.old == blame.head[:1] else []


def _is_safe(gotcha: Gotcha, blame: Blame, line: Line, step: Step) -> bool:
    """Whether a step that has the blamed part will get by all the same."""
    if guarded(blame, line, step) or (gotcha.fix and is_applied(gotcha.fix, line, step)):
        return True
    if blame.kind in DEFINITE:
        return False
    if gotcha.cause.goes_elsewhere(step.argv):
        return True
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
    if cause.nature == "passing" and len(standing) < 2 and not gotcha.repeated:
        return True  # to try once more is the right thing
    if blame.kind in DEFINITE and _went_ahead(workspace, situation, gotcha, blame):
        return True
    if blame.kind == "step" and blame.head[0] in SERVICES and cause.family == "path":
        return False  # no edit here makes an endpoint there
    if situation.session is None or cause.family in _BEYOND_REACH or gotcha.cause.is_obstacle:
        return False
    # A part that was named is put right, if at all, by the session that saw it fail once.
    if cause.named and not only_here:
        return False
    line = line_of(run, workspace.project.root)
    earlier = (other for step in hit_steps(blame, line)[:1] for other in line.earlier(step))
    since = effects.between(workspace, situation.session, gotcha.last, gotcha.now + 1)
    return not all(map(effects.only_looks, earlier)) or any(effects.changes(since))


def _went_ahead(workspace: Workspace, situation: Situation, gotcha: Gotcha, blame: Blame) -> bool:
    """Whether this session has used the part since and seen no error, so that more would nag."""
    records = effects.between(workspace, situation.session, gotcha.last, gotcha.now + 1)
    runs = (stored_run(record) for record in records if record.type == "success")
    word = blame.head[-1] if blame.head else blame.word
    lines = (line_of(run, workspace.project.root) for run in runs if run and word in run.command)
    return any(not guarded(blame, line, step) for line in lines for step in hit_steps(blame, line))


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
