"""The tool files: those in this folder, and those in `tools/` beside the user's settings."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from failmem import Check, Workspace, hookimpl


@hookimpl
def failmem_tools(user_folder: Path) -> list[Path]:
    return [user_folder, Path(__file__).parent]


@hookimpl
def failmem_checks(workspace: Workspace) -> Iterator[Check]:
    remedy = f"Mend it; {Path(__file__).parent} has examples. Until then it is passed over."
    for source, fault in workspace.tools.faults():
        yield Check(subject=f"tool {source}", message=fault, status="fault", remedy=remedy)
