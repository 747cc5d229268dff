"""What a run or an edit shows of earlier failures, kept as `fix` and `retirement` records.

They go to the log, so that nothing learned depends on a journal.
"""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING, Any

import attrs

from failmem import Record
from failmem.kit import stable_id
from failmem_plugins.gotchas import effects
from failmem_plugins.gotchas.blame import DEFINITE, Blame
from failmem_plugins.gotchas.knowledge import Gotcha
from failmem_plugins.gotchas.lines import line_of, main_steps, stored_run

if TYPE_CHECKING:
    from failmem import Situation, Workspace
    from failmem_plugins.gotchas.pairs import Found


def observe(
    workspace: Workspace, situation: Situation, touched: list[str], unfixed: list[str]
) -> None:
    assert situation.record
    hit = _gotcha_of(workspace, situation.record.id) if situation.record.type == "failure" else None
    fixed = {hit}
    for failure in filter(None, map(workspace.get, unfixed)):
        id = _gotcha_of(workspace, failure.id)
        if id and id not in fixed and _keep_fix(workspace, situation, failure):
            fixed.add(id)
            _tell(workspace, situation, Gotcha(workspace, id, situation.time))
    if others := [id for id in touched if id not in fixed]:
        from failmem_plugins.gotchas import retiring

        for gotcha in (Gotcha(workspace, id, situation.time) for id in others):
            if gotcha.open and (reason := retiring.reason(workspace, gotcha, situation)):
                _retire(workspace, situation, gotcha, reason)
    if hit:
        _tell(workspace, situation, Gotcha(workspace, hit, situation.time))


def _gotcha_of(workspace: Workspace, failure: str) -> str | None:
    query = "SELECT gotcha FROM gotcha_failures WHERE record = ?"
    row = workspace.db.execute(query, (failure,)).fetchone()
    return str(row[0]) if row else None


def _tell(
    workspace: Workspace, situation: Situation, gotcha: Gotcha, *, gone: bool = False
) -> None:
    if gotcha.cause.about_machine and gotcha.open:
        from failmem_plugins.gotchas.spreading import tell

        tell(workspace, situation, gotcha, gone=gone)


def _keep_fix(workspace: Workspace, situation: Situation, failure: Record) -> bool:
    """Store the fix that the run in hand is for a failure, if it is one."""
    assert situation.record
    found = _fix_in(workspace, situation, failure)
    if found is None:
        return False
    data: dict[str, Any] = {"failures": [failure.id], "edit": found.edit.to_data()}
    data["sure"] = found.sure
    id = stable_id("fix", failure.id, found.sure)
    workspace.append([workspace.record("fix", data, id=id, situation=situation)])
    return True


def _fix_in(workspace: Workspace, situation: Situation, failure: Record) -> Found | None:
    run, result, old = situation.run, situation.diagnosis, stored_run(failure)
    if not (run and result and old) or old.tool != run.tool:
        return None
    if result.failed and result.family != "code":
        return None
    first = ""
    if (old.command, old.cwd) == (run.command, run.cwd):
        # Some runtimes keep one shell, so the step that helped may have had a line of its own.
        first = "".join(effects.preparations(workspace, situation.session, failure.time)[:1])
        if not first:
            return None
        run = attrs.evolve(run, command=f"{first} && {run.command}")
    from failmem_plugins.gotchas.deriving import derive
    from failmem_plugins.gotchas.pairs import Failed, Found

    if run.tool != "shell":
        from failmem_plugins.gotchas import calls

        passing = workspace.diagnosis(failure).nature == "passing"
        edit = (
            None if result.failed or passing else calls.derive(old.command, old.output, run.command)
        )
        return Found(edit) if edit else None
    query = "SELECT blame FROM gotcha_failures WHERE record = ?"
    blame = Blame.loads(workspace.db.execute(query, (failure.id,)).fetchone()[0])
    line, steps = line_of(run, workspace.project.root), None
    if result.failed:
        # A red test has at least been run, which the command that failed never was.
        steps = main_steps(line)
        if len(steps) != 1 or blame.kind in ("step", "argument"):
            return None

    @cache
    def changed() -> bool:
        since = effects.between(workspace, situation.session, failure.time, situation.time)
        return any(
            effects.changes([r for r in since if not first or r.data.get("command") != first])
        )

    failed = Failed(
        line_of(old, failure.data.get("root")),
        blame,
        old.output,
        doubtful=workspace.diagnosis(failure).nature != "lasting" and blame.kind not in DEFINITE,
        changed=changed,
    )
    return derive(failed, line, steps)


def _retire(workspace: Workspace, situation: Situation, gotcha: Gotcha, reason: str) -> None:
    assert situation.record
    _tell(workspace, situation, gotcha, gone=True)
    # Those that a wrong clock dated after this moment are named, as its time cannot cover them.
    ahead = [id for id, time, _, _ in gotcha.standing if time >= situation.time]
    if failures := ahead or [id for id, _, _, _ in gotcha.standing[:1]]:
        data = {"failures": failures, "reason": reason}
        id = stable_id("retirement", failures[0], situation.record.id)
        workspace.append([workspace.record("retirement", data, id=id, situation=situation)])
