"""The family table, and the classifier that reads a run by it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from failmem import Check, Diagnosis, Family, Run, Tools, Workspace, hookimpl
from failmem_plugins.families.table import FAMILIES, SUCCESS, is_alarming

# With one of these in a command line, the exit status may be that of another command.
_MASKS = "|;\n`("
_BUILT_IN = frozenset(map(id, FAMILIES))


@hookimpl
def failmem_families() -> Sequence[Family]:
    return FAMILIES


@hookimpl
def failmem_classify(run: Run, families: Sequence[Family], tools: Tools) -> Diagnosis:
    if run.exit_code == 0 and not (run.tool == "shell" and any(map(run.command.count, _MASKS))):
        return SUCCESS
    added = _added(families)
    if not (run.exit_code or (added and run.output) or is_alarming(run.output)):
        return SUCCESS
    from failmem_plugins.families.diagnosis import diagnose

    return diagnose(run, added, tools)


@hookimpl
def failmem_checks(workspace: Workspace) -> Iterator[Check]:
    from failmem_plugins.families.diagnosis import faults

    remedy = "Mend it in the tool file or plugin that it comes from."
    added = _added(workspace.collect("failmem_families", Family))
    for subject, fault in faults(added, workspace.tools):
        yield Check(subject=subject, message=fault, status="fault", remedy=remedy)


def _added(families: Sequence[Family]) -> list[Family]:
    return [family for family in families if id(family) not in _BUILT_IN]
