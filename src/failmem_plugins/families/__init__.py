"""The family table, and the classifier that reads a run by it."""

from __future__ import annotations

from collections.abc import Sequence

from failmem import Diagnosis, Family, Run, hookimpl

# With one of these in a command line, the exit status may be that of another command.
_MASKS = "|;\n`("


@hookimpl
def failmem_families() -> Sequence[Family]:
    from failmem_plugins.families.table import FAMILIES

    return FAMILIES


@hookimpl
def failmem_classify(run: Run, families: Sequence[Family]) -> Diagnosis:
    from failmem_plugins.families.table import FAMILIES, SUCCESS, is_alarming

    if not run.exit_code:
        masked = run.tool == "shell" and any(mask in run.command for mask in _MASKS)
        if run.exit_code == 0 and not masked:
            return SUCCESS
        if len(families) <= len(FAMILIES) and not is_alarming(run.output):
            return SUCCESS
    from failmem_plugins.families.diagnosing import diagnose

    return diagnose(run, families)
