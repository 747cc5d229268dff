"""From a run to its diagnosis."""

from __future__ import annotations

from collections.abc import Sequence

from failmem import Diagnosis, Family, Run
from failmem.kit import Step
from failmem_plugins.families import programs
from failmem_plugins.families.causes import Cause, find_cause
from failmem_plugins.families.fingerprints import fingerprint
from failmem_plugins.families.meanings import http_status
from failmem_plugins.families.reading import Line, read
from failmem_plugins.families.signs import ANSWERS, EXIT_CODES, UNPARSED
from failmem_plugins.families.table import FAMILIES, SUCCESS


def diagnose(run: Run, added: Sequence[Family]) -> Diagnosis:
    """`added` are the rows of other plugins."""
    commands = programs.commands_in(run.command) if run.tool == "shell" else ()
    if not run.exit_code:
        cause = _hidden_cause(run, commands, added)
        return _diagnosis(cause, run, added) if cause else SUCCESS
    lines = read(run.output)
    if _is_answer(run.exit_code, commands, lines):
        return _diagnosis(_hidden_cause(run, commands, added) or Cause("benign"), run, added)
    if programs.show_old_text(commands):
        from failmem_plugins.families.hidden import complaints

        lines = complaints(lines, commands, run.command, amid_old_text=True) or lines
    return _diagnosis(_added_cause(lines, added) or _cause(run, commands, lines), run, added)


def _diagnosis(cause: Cause, run: Run, added: Sequence[Family]) -> Diagnosis:
    row = next(family for family in (*FAMILIES, *added) if family.name == cause.family)
    return Diagnosis(
        failed=cause.family != "benign",
        family=cause.family,
        fingerprint=fingerprint(cause, run.command),
        key_line=cause.line.text if cause.line else "",
        strategy=row.strategy,
        advice=row.advice,
        severity=row.severity,
        nature=row.nature,
    )


def _is_answer(exit_code: int, commands: Sequence[Step], lines: Sequence[Line]) -> bool:
    """Whether the exit status may be a command's way to say no."""
    if exit_code == 1 and any(line.lower.startswith(ANSWERS) for line in lines[-3:]):
        return True
    deciders = programs.deciders(commands)
    asked = [command for command in deciders if programs.answers(command, exit_code)]
    if not asked:
        return False
    return asked[0] is deciders[0] or not lines or not any(map(programs.does_work, deciders))


def _hidden_cause(run: Run, commands: Sequence[Step], added: Sequence[Family]) -> Cause | None:
    from failmem_plugins.families import hidden

    suspects = hidden.suspects(commands, succeeded=run.exit_code == 0)
    # A search that said no has printed nothing.
    is_silent = run.exit_code and commands and "diff" not in commands[-1].argv[:2]
    is_old = programs.show_old_text(commands[:-1] if is_silent else commands)
    is_fresh = any(map(programs.does_work, suspects)) and not is_old
    is_fresh = is_fresh or (not commands and run.exit_code is None)
    if not (suspects or is_fresh):
        return None
    lines = hidden.unscripted(read(run.output), commands)
    if is_fresh and (cause := _added_cause(lines, added)):
        return cause
    if not (is_fresh and hidden.shows_failure(lines)):
        lines = hidden.complaints(lines, suspects, run.command, amid_old_text=is_old)
    return (_added_cause(lines, added) or _cause(run, commands, lines)) if lines else None


def _cause(run: Run, commands: Sequence[Step], lines: Sequence[Line]) -> Cause:
    cause = find_cause(lines, run.output, commands)
    is_piped = any(command.before == "|" for command in commands)
    if is_piped and cause.line and any(text in cause.line.lower for text in UNPARSED):
        return Cause("instrument", cause.line)
    is_absent = cause.family == "path" and cause.line and http_status(cause.line.lower) == "404"
    if is_absent and any(map(programs.installs, commands)):
        return Cause("dependency", cause.line)
    program = next((command.program for command in programs.deciders(commands)), "")
    by_status = EXIT_CODES.get(program, {}).get(run.exit_code) or EXIT_CODES[""].get(run.exit_code)
    if by_status and (cause.family == "unknown" or (by_status, cause.family) == ("fatal", "code")):
        return Cause(by_status, cause.line if cause.line and cause.line.kind != "plain" else None)
    return cause


def _added_cause(lines: Sequence[Line], added: Sequence[Family]) -> Cause | None:
    if not added:
        return None
    from failmem_plugins.families.added import added_cause

    return added_cause(lines, added)
