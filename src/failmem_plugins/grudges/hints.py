"""What an agent is told: the grudges of the files that it touches, and a bug that is back."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import attrs

from failmem import git
from failmem.model import Budget, Hint
from failmem.records import digest
from failmem.redaction import redact
from failmem.text import code, one_line
from failmem_plugins.grudges import holding, paths, renames
from failmem_plugins.grudges.grudge import DEAD_END, Grudge
from failmem_plugins.grudges.holding import Held

if TYPE_CHECKING:
    from failmem import Situation, Workspace
    from failmem.patterns import Searcher

BUDGET = Budget(hints=5, characters=2000)
#: How many grudges one event weighs for a file, and how many of other files' signatures.
_OWN_LIMIT = 20
_OTHERS_LIMIT = 50


def history(grudge: Grudge) -> str:
    """Such as ` (fixed 012345678, 2026-03-04)`."""
    facts = ", ".join(filter(None, (grudge.commit[:9], grudge.date)))
    verb = "dead end" if grudge.kind == DEAD_END else "fixed"
    return f" ({verb} {facts})" if facts else ""


def came_back(grudge: Grudge) -> str:
    times = len(grudge.earlier)
    return "once" if times == 1 else f"{times} times"


def hint(held: Held, files: Sequence[str]) -> Hint:
    grudge = held.grudge
    title = one_line(grudge.symptom or grudge.signature, 200)
    brief = f"☠ {', '.join(map(code, files[:3]))}: {title}{history(grudge)}."
    if grudge.earlier:
        brief += f" It has come back {came_back(grudge)}."
    notes = {"Root cause": grudge.root_cause, "Why": grudge.why, "Repro": grudge.repro}
    said = (f"{name}: {one_line(note, 200).rstrip('.')}." for name, note in notes.items() if note)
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
        for held in holding.near(workspace.db, file, moved, _OWN_LIMIT):
            if any(paths.covers(e, file) and paths.survives(root, e) for e in held.entries(moved)):
                found.setdefault(held.id, (held, []))[1].append(file)
    yield from (hint(held, about) for held, about in found.values())


def _sightings(workspace: Workspace, situation: Situation, file: str) -> dict[str, str]:
    query = "SELECT id, data FROM grudge_sightings WHERE session = ? AND file = ?"
    return dict(workspace.db.execute(query, (situation.session, file)))


def _returned(workspace: Workspace, situation: Situation, root: Path, file: str) -> Iterator[Hint]:
    for id, data in _sightings(workspace, situation, file).items():
        sighting = json.loads(data)
        if not (sighting["line"] and situation.record and sighting["edit"] == situation.record.id):
            continue
        from failmem_plugins.grudges.signatures import head

        number = sighting["line"]
        line = "".join(redact(head(root / file)).split("\n")[number - 1 : number])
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


def look_for_returns(workspace: Workspace, situation: Situation, written: Sequence[str]) -> None:
    """Note in the journal when the lines that hold a signature change, so each is told once."""
    root = workspace.project.root
    if root is None or not situation.record:
        return
    from failmem.patterns import Searcher

    moved, searcher = renames.current(workspace, root), Searcher()
    for file in written:
        seen = _sightings(workspace, situation, file)
        for id, lines in _signed_lines(workspace, root, file, moved, searcher):
            before = json.loads(seen[id])["lines"] if id in seen else []
            if sorted(lines.values()) != before:
                new = (number for number, line in lines.items() if line not in before)
                data = {"grudge": id, "file": file, "lines": sorted(lines.values())}
                sighting = data | {"line": next(new, None), "edit": situation.record.id}
                record = workspace.record("grudge_sighting", sighting, situation=situation)
                workspace.append([record], to="journal")


def _signed_lines(
    workspace: Workspace, root: Path, file: str, moved: holding.Renames, searcher: Searcher
) -> Iterator[tuple[str, dict[int, str]]]:
    """For each grudge with a signature, a digest of each line that holds it, by number."""
    from failmem.patterns import TooSlow
    from failmem_plugins.grudges import signatures

    own = {held.id: held for held in holding.near(workspace.db, file, moved, _OWN_LIMIT)}
    others = [h for h in holding.signed_like(workspace.db, file, _OTHERS_LIMIT) if h.id not in own]
    signed = [held for held in (*own.values(), *others) if held.grudge.signature]
    text = signatures.head(root / file) if signed else ""
    for held in signed:
        try:
            numbers = signatures.find(held.grudge.signature, text, searcher)
        except TooSlow as error:
            workspace.report(f"grudge {held.id}: its signature", error)
            continue
        lines = text.split("\n") if numbers else []
        if numbers and held.id not in own:
            # Elsewhere the same code may be right, so only what the last commit lacks is news.
            committed = set((git.ask(root, "show", f"HEAD:{file}", timeout=0.4) or "").splitlines())
            alive = any(paths.survives(root, entry) for entry in held.entries(moved))
            numbers = [n for n in numbers if alive and lines[n - 1] not in committed]
        yield held.id, {number: digest(lines[number - 1].strip(), length=8) for number in numbers}
