"""Noticing that an edit has put a bug's signature into a file."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from failmem._state import git
from failmem._text.patterns import TooSlow
from failmem.kit import Searcher, stable_id
from failmem_plugins.grudges import paths, renames, screening, signatures
from failmem_plugins.grudges import store as holding

if TYPE_CHECKING:
    from failmem import Situation, Workspace


def look_for_returns(workspace: Workspace, situation: Situation, written: Sequence[str]) -> None:
    """Note in the journal when the lines that hold a signature change, so each is told once."""
    root = workspace.project.root
    if root is None or not situation.record:
        return
    moved, searcher = renames.current(workspace, root), Searcher()
    for file in written:
        seen = holding.sightings(workspace.db, situation.session, file)
        for id, lines in _signed_lines(workspace, situation.session, root, file, moved, searcher):
            before = seen[id]["lines"] if id in seen else []
            if sorted(lines.values()) != before:
                new = (number for number, line in lines.items() if line not in before)
                data = {"grudge": id, "file": file, "lines": sorted(lines.values())}
                sighting = data | {"line": next(new, None), "edit": situation.record.id}
                record = workspace.record("grudge_sighting", sighting, situation=situation)
                workspace.append([record], to="journal")


def _signed_lines(
    workspace: Workspace,
    session: str | None,
    root: Path,
    file: str,
    moved: renames.Renames,
    searcher: Searcher,
) -> Iterator[tuple[str, dict[int, str]]]:
    """For each grudge with a signature, a digest of each line that holds it, by number."""
    own = {held.id: held for held in holding.near(workspace.db, file, moved)}
    others = screening.suspects(workspace, session, root, file) - own.keys()
    signed = [
        h for h in (*own.values(), *holding.by_id(workspace.db, others)) if h.grudge.signature
    ]
    text = paths.head(root / file) if signed else ""
    for held in signed:
        try:
            numbers = signatures.find(held.grudge.signature, text, searcher)
        except TooSlow as error:
            workspace.report(f"grudge {held.id}: its signature", error)
            continue
        lines = text.split("\n") if numbers else []
        if numbers and held.id not in own:
            # Elsewhere the same code may be right, so only what the last commit lacks is news.
            committed = set(
                (git.ask_git(root, "show", f"HEAD:{file}", timeout=0.4) or "").splitlines()
            )
            alive = any(paths.survives(root, entry) for entry in held.entries(moved))
            numbers = [n for n in numbers if alive and lines[n - 1] not in committed]
        yield (
            held.id,
            {number: stable_id(lines[number - 1].strip(), length=8) for number in numbers},
        )
