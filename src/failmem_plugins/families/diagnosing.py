"""From a run to its diagnosis."""

from __future__ import annotations

from collections.abc import Sequence

from failmem import Diagnosis, Family, Run
from failmem.shell import Command, parse
from failmem_plugins.families import hidden, programs
from failmem_plugins.families.causes import Cause, find_cause
from failmem_plugins.families.fingerprints import fingerprint
from failmem_plugins.families.reading import Line, read
from failmem_plugins.families.signs import ANSWERS, EXIT_CODES
from failmem_plugins.families.table import FAMILIES, SUCCESS


def diagnose(run: Run, families: Sequence[Family]) -> Diagnosis:
    commands = parse(run.command).commands if run.tool == "shell" else ()
    lines = read(run.output)
    if not run.exit_code or _is_answer(run.exit_code, commands, lines):
        lines = hidden.evidence(lines, commands, run.command, sure=run.exit_code == 0)
        if not lines:
            return _diagnosis(Cause("benign"), run, families) if run.exit_code else SUCCESS
    return _diagnosis(_added_cause(lines, families) or _cause(run, commands, lines), run, families)


def _diagnosis(cause: Cause, run: Run, families: Sequence[Family]) -> Diagnosis:
    rows = [family for family in families if family.name == cause.family]
    row = rows[-1] if rows else next(one for one in FAMILIES if one.name == cause.family)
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


def _is_answer(exit_code: int, commands: Sequence[Command], lines: Sequence[Line]) -> bool:
    """Whether the exit status may be a command's way to say no."""
    if exit_code == 1 and any(line.lower.startswith(ANSWERS) for line in lines[-3:]):
        return True
    deciders = programs.deciders(commands)
    asked = [command for command in deciders if programs.answers(command, exit_code)]
    if not asked:
        return False
    harmless = all(programs.is_quiet(one) or programs.passes_on(one) for one in deciders)
    return harmless or not lines or asked[0] is deciders[0]


def _cause(run: Run, commands: Sequence[Command], lines: Sequence[Line]) -> Cause:
    if any(programs.shows_old_text(command, commands) for command in commands):
        lines = hidden.own_complaints(lines, commands, run.command) or lines
    cause = find_cause(lines, run.output)
    by_status = EXIT_CODES.get(run.exit_code or 0)
    if by_status and (cause.family == "unknown" or (by_status, cause.family) == ("fatal", "code")):
        return Cause(by_status, cause.line)
    return cause


def _added_cause(lines: Sequence[Line], families: Sequence[Family]) -> Cause | None:
    """The first match of the rows that other plugins add."""
    added = [family for family in families if not any(family is own for own in FAMILIES)]
    if not added:
        return None
    from failmem.patterns import Searcher

    searcher = Searcher()
    for family in added:
        for pattern in family.patterns:
            for line in lines:
                if searcher.search(pattern, line.text, ignore_case=True):
                    return Cause(family.name, line)
    return None
