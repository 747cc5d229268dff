"""Whether a run or an edit shows that a gotcha's cause has gone."""

from __future__ import annotations

from typing import TYPE_CHECKING

from failmem_plugins.gotchas import effects, lookup
from failmem_plugins.gotchas.blame import DEFINITE, Blame
from failmem_plugins.gotchas.edits import is_applied
from failmem_plugins.gotchas.hitting import decides, guarded, hit_steps, surely_worked
from failmem_plugins.gotchas.lines import Line, flag_name, line_of, main_steps, stored_run
from failmem_plugins.gotchas.predicting import runs_another_script

if TYPE_CHECKING:
    from failmem import Diagnosis, Run, Situation, Workspace
    from failmem.kit import Step
    from failmem_plugins.gotchas.knowledge import Gotcha

_ESTABLISHED = 3
_AT_ONCE_SECONDS = 300
_SYSTEM = ("brew", "apt", "apt-get", "apk", "dnf", "yum")


def reason(workspace: Workspace, gotcha: Gotcha, situation: Situation) -> str | None:
    """`worked`, `installed` or `created`, or None if the gotcha may still stand."""
    if situation.time < gotcha.last and not situation.live:
        return None
    run, result = situation.run, situation.diagnosis
    if run is None or result is None:
        return (
            "created" if any(_is_among(blame, situation.files) for blame in gotcha.blames) else None
        )
    if result.failed and (result.family != "code" or gotcha.cause.nature == "work"):
        return None
    if run.tool != gotcha.cause.tool:
        return None
    found = _reason_in(workspace, gotcha, situation, run, result)
    return None if found == "worked" and _was_helped(workspace, gotcha, situation, run) else found


def _was_helped(workspace: Workspace, gotcha: Gotcha, situation: Situation, run: Run) -> bool:
    """Whether the session has done something that a success may owe to, and that does not last."""
    cause, session = gotcha.cause, situation.session
    if cause.family != "dependency" and not (gotcha.fix and gotcha.fix.first):
        return False
    line = line_of(run)
    since = effects.between(workspace, session, gotcha.last, situation.time)
    runs = filter(None, map(stored_run, since))
    steps = [*line.commands, *(step for other in runs for step in line_of(other).commands)]
    if any(effects.installed(step.argv) is not None for step in steps):
        return False
    if effects.preparations(workspace, session, gotcha.last):
        return True
    # A script that was rewritten may just do without the module now.
    made = effects.rewrote(since, f"{cause.missing}.py")
    return bool(cause.missing) and not made and runs_another_script(workspace, gotcha, situation)


def _reason_in(
    workspace: Workspace, gotcha: Gotcha, situation: Situation, run: Run, result: Diagnosis
) -> str | None:
    if not result.failed and _is_same_task(workspace, gotcha, run):
        return "worked"
    if gotcha.cause.blame.kind == "parameter":
        from failmem_plugins.gotchas import calls

        return (
            "worked" if not result.failed and calls.hits(gotcha.cause.blame, run.command) else None
        )
    if gotcha.cause.blame.kind == "task" and gotcha.cause.missing is None:
        return None
    line = line_of(run, workspace.project.root)
    if not result.failed and _installs(gotcha, line, situation):
        return "installed"
    for blame in gotcha.blames:
        for step in hit_steps(blame, line):
            ran = main_steps(line) == [step] if result.failed else surely_worked(line, step)
            if ran and _same_conditions(workspace, gotcha, blame, line, step):
                return "worked"
    return None


def _is_among(blame: Blame, files: tuple[str, ...]) -> bool:
    import posixpath

    if blame.kind != "path" and not (blame.kind == "program" and "/" in blame.word):
        return False
    path = posixpath.normpath(posixpath.join(blame.folder or "", blame.word))
    return any(f"{file}/".startswith(f"{path}/") for file in files)


def _is_same_task(workspace: Workspace, gotcha: Gotcha, run: Run) -> bool:
    """Whether this very command failed, here. If no part is blamed, its description will do."""
    whole = gotcha.cause.blame.kind == "task"
    # "Run the tests" is said of many commands, so they must at least open alike.
    failed = gotcha.cause.command
    alike = failed.split()[:2] == run.command.split()[:2] or failed == run.description
    keys = lookup.task_keys(run)[: None if whole and alike else 1]
    query = "SELECT 1 FROM gotcha_keys WHERE gotcha = ? AND key = ?"
    if not any(workspace.db.execute(query, (gotcha.id, key)).fetchone() for key in keys):
        return False
    failures = filter(None, (workspace.get(row[0]) for row in gotcha.standing))
    return whole or any(
        (failure.data.get("command"), failure.data.get("cwd")) == (run.command, run.cwd)
        for failure in failures
    )


def _installs(gotcha: Gotcha, line: Line, situation: Situation) -> bool:
    if (missing := gotcha.cause.missing) is None:
        return False
    program = gotcha.cause.blame.kind == "program"
    for step in line.commands:
        packages = effects.installed(step.argv) if "--with" not in step.argv else None
        if packages is None or not surely_worked(line, step):
            continue
        if missing and any(effects.provides(p, missing, loosely=not program) for p in packages):
            # What a project's own manager adds is not thereby on the PATH.
            return not (program and gotcha.fix and "add" in step.argv)
        just_failed = any(session == situation.session for _, _, session, _ in gotcha.standing)
        # A system's package is often not called for its program, as `ripgrep` is not for `rg`.
        at_once = just_failed and situation.time - gotcha.last < _AT_ONCE_SECONDS
        if program and at_once and packages and step.program in _SYSTEM and not gotcha.fix:
            return True
        if not packages and just_failed and not program and not gotcha.fix:
            return True
    return False


def _same_conditions(
    workspace: Workspace, gotcha: Gotcha, blame: Blame, line: Line, step: Step
) -> bool:
    """Whether a step worked as it was when it failed, and not for what was added to it."""
    if guarded(blame, line, step) or (gotcha.fix and is_applied(gotcha.fix, line, step)):
        return False
    if blame.kind in DEFINITE:
        # An error can go unseen behind a pipe, which is little to set against many sessions.
        return gotcha.sessions < _ESTABLISHED or decides(line, step)
    if effects.asks_about_itself(step):
        return False
    id = next((id for id, _, _, blamed in gotcha.standing if blamed == blame), None)
    if id is None and blame in gotcha.cause.alike:
        return not gotcha.cause.goes_elsewhere(step.argv)
    failure = workspace.get(id) if id else None
    if failure is None or (old := stored_run(failure)) is None:
        return False
    failed = line_of(old, failure.data.get("root"))
    before = hit_steps(blame, failed)[:1]
    had = {flag_name(word.text) for command in before for word in (*command.prefix, *command.words)}
    extra = [word.text for word in step.prefix] + [word for word in step.argv if word[:1] == "-"]
    extra = [word for word in extra if flag_name(word) not in had]
    if (gotcha.cause.nature == "passing" or gotcha.cause.named) and not gotcha.cause.is_obstacle:
        from failmem_plugins.gotchas.trust import bypasses

        return not bypasses(extra, step.argv)
    return not extra
