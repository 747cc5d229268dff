"""What an agent is told: the grudges of the files that it touches, and a bug that is back."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import attrs

from failmem import Budget, Hint, redact
from failmem.kit import code, one_line
from failmem_plugins.grudges import paths, renames
from failmem_plugins.grudges import store as holding
from failmem_plugins.grudges.model import DEAD_END, Grudge
from failmem_plugins.grudges.store import Held

if TYPE_CHECKING:
    from failmem import Situation, Workspace

BUDGET = Budget(hints=5, characters=2000)


def history(grudge: Grudge) -> str:
    """Such as ` (fixed 012345678, 2026-03-04)`."""
    facts = ", ".join(filter(None, (grudge.commit[:9], grudge.date)))
    verb = "dead end" if grudge.kind == DEAD_END else "fixed"
    return f" ({verb} {facts})" if facts else ""


def labels(grudge: Grudge) -> tuple[str, str, str]:
    """What to call its `root_cause`, `why` and `repro`."""
    return ("reason", "why", "tried") if grudge.kind == DEAD_END else ("root cause", "why", "repro")


def came_back(grudge: Grudge) -> str:
    times = len(grudge.earlier)
    return "once" if times == 1 else f"{times} times"


def hint(held: Held, files: Sequence[str]) -> Hint:
    grudge = held.grudge
    title = one_line(grudge.symptom or grudge.signature, 200)
    brief = f"☠ {', '.join(map(code, files[:3]))}: {title}{history(grudge)}."
    if grudge.earlier:
        brief += f" It has come back {came_back(grudge)}."
    notes = zip(labels(grudge), (grudge.root_cause, grudge.why, grudge.repro), strict=True)
    said = (f"{name.capitalize()}: {one_line(n, 200).rstrip('.')}." for name, n in notes if n)
    return Hint(
        id=held.id,
        kind="grudge",
        title=title,
        text=" ".join([brief, *said]),
        brief=brief,
        why=f"a fixed bug in {', '.join(files[:3])}",
        score=len(grudge.earlier) + held.last / 1e10,
        matched_by=tuple(f"file:{file}" for file in files[:3]),
        heading="GRUDGES (bugs fixed in these files; do not bring them back)",
        budget=BUDGET,
        records=held.records[:5],
    )


def about_files(
    workspace: Workspace, situation: Situation, files: dict[str, bool]
) -> Iterator[Hint]:
    if (root := workspace.project.root) is None:
        return
    for file in (file for file, written in files.items() if written):
        yield from _returned(workspace, situation, root, file)
    moved = renames.current(workspace, root)
    found: dict[str, tuple[Held, list[str]]] = {}
    for file in files:
        for held in holding.near(workspace.db, file, moved):
            if any(paths.covers(e, file) and paths.survives(root, e) for e in held.entries(moved)):
                found.setdefault(held.id, (held, []))[1].append(file)
    yield from (hint(held, about) for held, about in found.values())


def _returned(workspace: Workspace, situation: Situation, root: Path, file: str) -> Iterator[Hint]:
    for id, sighting in holding.sightings(workspace.db, situation.session, file).items():
        if not (sighting["line"] and situation.record and sighting["edit"] == situation.record.id):
            continue
        number = sighting["line"]
        line = "".join(redact(paths.head(root / file)).split("\n")[number - 1 : number])
        for held in holding.by_id(workspace.db, [id]):
            plain = hint(held, [file])
            start = f"☠ {code(f'{file}:{number}')} has {code(line)}, the signature of"
            yield attrs.evolve(
                plain,
                text=start + plain.text.removeprefix(f"☠ {code(file)}"),
                brief=f"{start}: {plain.title}",
                why=f"its signature is at {file}:{number}",
                matched_by=(f"signature:{file}",),
                heading="GRUDGES (this edit may have brought a fixed bug back)",
                repeat=True,
            )
