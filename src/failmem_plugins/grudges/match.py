"""What an agent is told: the grudges of the files that it touches, and a bug that is back."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

import attrs

from failmem import Budget, Hint, Situation, Workspace, redact
from failmem.kit import Searcher, ask_git, code, one_line, stable_id
from failmem_plugins.grudges import events, paths, renames, signatures, store
from failmem_plugins.grudges.model import DEAD_END, Grudge
from failmem_plugins.grudges.store import Bug

_BUDGET = Budget(hints=5, characters=2000)
_REMINDER = Hint(
    id=stable_id("grudge reminder", length=12),
    kind="grudge",
    title="Record this fix as a grudge",
    text="That commit fixed a bug. If it could come back, record it:"
    " `failmem grudge add --from-commit HEAD --root-cause '...'`.",
    why="the commit's message says that it is a fix",
    heading="GRUDGES",
    budget=_BUDGET,
)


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


def hint(bug: Bug, files: Sequence[str]) -> Hint:
    grudge = bug.grudge
    title = one_line(grudge.symptom or grudge.signature, 200)
    brief = f"☠ {', '.join(map(code, files[:3]))}: {title}{history(grudge)}."
    if grudge.earlier:
        brief += f" It has come back {came_back(grudge)}."
    notes = zip(labels(grudge), (grudge.root_cause, grudge.why, grudge.repro), strict=True)
    said = (f"{name.capitalize()}: {one_line(n, 200).rstrip('.')}." for name, n in notes if n)
    return Hint(
        id=bug.id,
        kind="grudge",
        title=title,
        text=" ".join([brief, *said]),
        brief=brief,
        why=f"a fixed bug in {', '.join(files[:3])}",
        score=len(grudge.earlier) + bug.last / 1e10,
        matched_by=tuple(f"file:{file}" for file in files[:3]),
        heading="GRUDGES (bugs fixed in these files; do not bring them back)",
        budget=_BUDGET,
        records=bug.records[:5],
    )


def matching(workspace: Workspace, situation: Situation) -> Iterator[Hint]:
    if events.commits_a_fix(workspace, situation):
        again = workspace.was_shown(_REMINDER.id, situation)  # in any of the session's contexts
        yield attrs.evolve(_REMINDER, held="already shown" if again else None)
    root, files = workspace.project.root, events.touched(workspace, situation)
    if root is None or not files:
        return
    for file in (file for file, written in files.items() if written):
        yield from _returned(workspace, situation, root, file)
    moved = renames.current(workspace, root)
    found: dict[str, tuple[Bug, list[str]]] = {}
    for file in files:
        for bug in store.near(workspace, file, moved):
            if any(paths.covers(e, file) and paths.survives(root, e) for e in bug.entries(moved)):
                found.setdefault(bug.id, (bug, []))[1].append(file)
    yield from (hint(bug, about) for bug, about in found.values())


def _returned(workspace: Workspace, situation: Situation, root: Path, file: str) -> Iterator[Hint]:
    for id, sighting in store.sightings(workspace, situation.session, file).items():
        if not (sighting["line"] and situation.record and sighting["edit"] == situation.record.id):
            continue
        number = sighting["line"]
        line = "".join(redact(paths.head(root / file)).split("\n")[number - 1 : number])
        for bug in store.by_id(workspace, [id]):
            plain = hint(bug, [file])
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


def look_for_returns(workspace: Workspace, situation: Situation) -> None:
    """Note in the journal when the lines that hold a signature change, so each is shown once."""
    root, files = workspace.project.root, events.touched(workspace, situation)
    written = [file for file in files if files[file]]
    if root is None or not written or not situation.record:
        return
    moved, searcher = renames.current(workspace, root), Searcher()
    for file in written:
        seen = store.sightings(workspace, situation.session, file)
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
    own = {bug.id: bug for bug in store.near(workspace, file, moved)}
    others = store.suspects(workspace, session, root, file) - own.keys()
    signed = [h for h in (*own.values(), *store.by_id(workspace, others)) if h.grudge.signature]
    text = paths.head(root / file) if signed else ""
    for bug in signed:
        try:
            numbers = signatures.find(bug.grudge.signature, text, searcher)
        except TimeoutError as error:
            workspace.report(f"grudge {bug.id}: its signature", error)
            continue
        lines = text.split("\n") if numbers else []
        if numbers and bug.id not in own:
            # Elsewhere the same code may be right, so only what the last commit lacks is news.
            committed = set((ask_git(root, "show", f"HEAD:{file}", timeout=0.4) or "").splitlines())
            alive = any(paths.survives(root, entry) for entry in bug.entries(moved))
            numbers = [n for n in numbers if alive and lines[n - 1] not in committed]
        yield (
            bug.id,
            {number: stable_id(lines[number - 1].strip(), length=8) for number in numbers},
        )
