"""Rules for `list` and `show`, and gotcha-memory's files for `doctor`."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from failmem import Check, FailmemError, Item
from failmem_plugins.rules import match, rulefile, source
from failmem_plugins.rules.gotcha_memory.folder import CURATED, FAILURES, is_tracked, locate
from failmem_plugins.rules.gotcha_memory.store import is_readable

if TYPE_CHECKING:
    from failmem import Workspace


def items(workspace: Workspace) -> Iterator[Item]:
    for held in source.everything(workspace):
        yield Item(
            hint=match.hint(workspace, held),
            first_seen=held.time,
            last_seen=held.time,
            records=held.records,
            details=held.rule._asdict(),
        )


def problems(workspace: Workspace) -> Iterator[str]:
    """What is left out of the profile and the store, and why."""
    if not (place := locate(workspace)):
        return
    yield from place.problems
    for name in (FAILURES, CURATED):
        path = place.path(name)
        if os.path.lexists(path) and not place.allows(name):
            yield f"{path} is behind a link; name its real folder in GOTCHA_STORE_DIR"
        elif os.path.lexists(path) and not is_readable(place, name):
            yield f"{path} is not a file that can be read"
        elif name == CURATED and os.path.exists(path):
            try:
                yield from (f"{path}: {cause}" for cause in rulefile.read(Path(path)).problems[:10])
            except FailmemError as error:
                yield str(error)


def checks(workspace: Workspace) -> Iterator[Check]:
    if (place := locate(workspace)) and os.path.isdir(place.folder):
        tracked = [name for name in (FAILURES, CURATED) if is_tracked(workspace, place.path(name))]
        notes = [f"using {place.folder}", *(f"{name} is tracked, so only read" for name in tracked)]
        yield Check(subject="gotcha-memory", message="; ".join(notes))
    for problem in problems(workspace):
        yield Check(subject="gotcha-memory", message=problem, status="note")
