"""Putting records into the tables, in any order, and what the projects of a machine share."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import attrs

from failmem.kit import run_of
from failmem_plugins.gotchas import lookup
from failmem_plugins.gotchas.parts import KINDS, Blame, blame, id_of
from failmem_plugins.gotchas.parts.operands import GLOB
from failmem_plugins.gotchas.steps import SHELL_NAMES

if TYPE_CHECKING:
    from sqlite3 import Connection

    from failmem import Record, Workspace

#: Where a record was made.
OTHER_PLATFORM, OTHER_MACHINE, THIS_MACHINE = range(3)
#: What so many projects have seen holds for the whole machine.
PROJECTS = 2
_SIGHTINGS = 8
#: The columns of a gotcha that come from its latest failure.
_LATEST = ("last", "record", "blame", "nature")
_SIGHTED_KINDS = {"bad-flag": "flag", "bad-subcommand": "subcommand", "shell": "syntax"}


def learn(workspace: Workspace, records: Sequence[Record]) -> None:
    touched: set[str] = set()
    for record in records:
        if record.type == "failure":
            touched.update(_failure(workspace, record))
        elif record.type == "sighting":
            _sighting(workspace, record)
        else:
            touched.update(_outcome(workspace, record))
    for id in touched:
        _settle(workspace.db, id)


def _nearness(workspace: Workspace, record: Record) -> int:
    if record.platform not in (None, workspace.platform):
        return OTHER_PLATFORM
    return THIS_MACHINE if record.machine in (None, workspace.machine) else OTHER_MACHINE


def _failure(workspace: Workspace, record: Record) -> list[str]:
    run, diagnosis = run_of(record), workspace.diagnosis(record)
    texts = (diagnosis.family, diagnosis.nature, diagnosis.key_line, diagnosis.fingerprint)
    if not all(isinstance(text, str) for text in texts):
        return []
    found = blame(workspace, run, diagnosis, record.data.get("root"))
    near = _nearness(workspace, record)
    if near == OTHER_PLATFORM and not found.portable:
        elsewhere = record.platform or ""
        id = id_of(KINDS["task"](), f"{found.id} {elsewhere}")
        found = attrs.evolve(found, id=id, elsewhere=elsewhere)
    db, id, session, text = workspace.db, found.id, record.session or "", found.dumps()
    tracked = bool(record.data.get("tracked"))
    mendable = bool(found.step or run.tool != "shell") and not tracked
    query = "SELECT 1 FROM gotcha_failures WHERE gotcha = ? AND session = ?"
    new_session = db.execute(query, (id, session)).fetchone() is None
    db.execute(
        "INSERT INTO gotcha_failures VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (record.id, id, record.time, session, record.agent or "", text, mendable, tracked),
    )
    later = "iif((excluded.last, excluded.record) > (last, record), excluded.{0}, {0})"
    db.execute(
        "INSERT INTO gotchas VALUES (?, 1, 1, ?, ?, ?, ?, ?, ?, 0, 0, 0, 0)"
        " ON CONFLICT DO UPDATE SET count = count + 1, sessions = sessions + ?,"
        "  first = min(first, excluded.first), here = max(here, excluded.here), "
        + ", ".join(f"{name} = {later.format(name)}" for name in _LATEST),
        (id, record.time, record.time, record.id, text, found.nature, near, new_session),
    )
    if not found.elsewhere:
        tasks = ((key, "") for key in lookup.task_keys(run))
        _add_keys(db, id, [*_keys(found), *tasks], record.time)
    db.execute("UPDATE gotcha_outcomes SET gotcha = ? WHERE failure = ?", (id, record.id))
    return [id]


def _keys(found: Blame) -> Iterator[tuple[str, str]]:
    """Words of which a command, an install or an edit that bears on it has one, and their marks."""
    part = found.part
    if found.family == "code" and part.kind == "step":
        return  # Red tests are many, and are known again by their whole command.
    texts = {part.script: part.script} | part.keys()
    if part.kind == "step" and found.opening:
        texts.setdefault(found.opening[0], "".join(found.opening[1:2]))
    for text, mark in texts.items():
        # Quotes may stand anywhere else in a word. A remote that is down is down for any step.
        plain = re.findall(r"[\w./-]+", mark) if found.family != "transient" else ()
        if words := lookup.tokens(text):
            yield max(words, key=len), max(plain, key=len, default="")
    if part.kind in ("program", "module"):
        yield lookup.INSTALL, ""


def _add_keys(db: Connection, id: str, keys: Iterable[tuple[str, str]], time: float) -> None:
    """A key that comes with two different marks keeps neither."""
    marks: dict[str, str] = {}
    for key, mark in keys:
        marks[key] = mark if marks.get(key, mark) == mark else ""
    db.executemany(
        "INSERT INTO gotcha_keys VALUES (?, ?, ?, ?, 1) ON CONFLICT DO UPDATE SET"
        " mark = iif(mark = excluded.mark, mark, ''), last = max(last, excluded.last),"
        " count = count + 1",
        [(id, key, mark, time) for key, mark in marks.items()],
    )


def _outcome(workspace: Workspace, record: Record) -> list[str]:
    data, db = record.data, workspace.db
    failures = data.get("records" if record.type == "episode" else "failures")
    likeness = data.get("likeness", 0) if record.type != "fix" else 1
    if not isinstance(failures, list) or data.get("tracked"):
        return []
    type = "manual" if record.type == "fix" and data.get("manual") else record.type
    near, touched = _nearness(workspace, record), []
    if not isinstance(likeness, int | float) or data.get("sure") is False:
        likeness = 0
    for failure in {failure for failure in failures if isinstance(failure, str)}:
        query = "SELECT gotcha FROM gotcha_failures WHERE record = ?"
        id = (db.execute(query, (failure,)).fetchone() or [None])[0]
        db.execute(
            "INSERT INTO gotcha_outcomes VALUES (?, ?, ?, ?, ?, ?, ?)",
            (failure, record.id, type, id, record.time, near, likeness),
        )
        touched += [id] if id else []
    return touched


def _settle(db: Connection, id: str) -> None:
    """Work out whether a gotcha stands, from its failures and retirements."""
    text, here = db.execute("SELECT blame, here FROM gotchas WHERE id = ?", (id,)).fetchone()
    found = Blame.loads(text)
    # That a program is there on another machine says nothing about this one.
    near = OTHER_PLATFORM if found.portable else here
    (since,) = db.execute(
        "SELECT time FROM gotcha_outcomes WHERE gotcha = ? AND type = 'retirement' AND near >= ?"
        " ORDER BY time DESC LIMIT 1",
        (id, near),
    ).fetchone() or [0]
    values = {"id": id, "since": since, "near": near, "here": not found.elsewhere}
    db.execute(
        "UPDATE gotchas SET since = :since, open = :here AND EXISTS ("
        "  SELECT 1 FROM gotcha_failures AS f WHERE gotcha = :id AND time > :since AND NOT EXISTS ("
        "   SELECT 1 FROM gotcha_outcomes WHERE failure = f.record AND +type = 'retirement'"
        "   AND near >= :near)),"
        " mended = EXISTS (SELECT 1 FROM gotcha_outcomes"
        "  WHERE gotcha = :id AND type IN ('episode', 'fix', 'manual'))"
        " WHERE id = :id",
        values,
    )
    # What can never be briefed stays out of the indexes that a briefing reads.
    db.execute(
        "UPDATE gotchas SET notable = :here AND (mended AND sessions > 1"
        " OR open AND (nature != 'work' OR :unknown AND (mended OR count > 1))) WHERE id = :id",
        values | {"unknown": found.family == "unknown" or found.tool != "shell"},
    )


def sighted(record: Record) -> Blame | None:
    """What a project has told the user log of a gotcha about the machine."""
    data = record.data
    try:
        told = data["blame"]
        kind = {"glob": "syntax"}.get(told["kind"], told["kind"])
        part = KINDS[kind](tuple(told["head"]), GLOB if told["kind"] == "glob" else told["word"])
        shell = next((key for key, name in SHELL_NAMES.items() if name == told.get("place")), "")
        part = attrs.evolve(part, place=SHELL_NAMES.get(shell, ""))
        family, said, step = data["family"], data["key_line"], " ".join([*part.head, part.word])
        sound = isinstance(family, str) and isinstance(said, str) and part.about_machine
    except (KeyError, TypeError, IndexError, AttributeError):
        return None
    step = "grep --include=*" if step == GLOB else step  # a step that has the part
    error = next((e for e, named in _SIGHTED_KINDS.items() if named == kind), "missing-program")
    texts = {"key_line": said, "phrase": said, "command": step, "step": step, "kind": error}
    found = Blame(id=id_of(part), part=part, family=family, nature="lasting", shell=shell, **texts)
    return found if sound else None


def sightings(db: Connection, id: str) -> list[tuple[str, str, float, bool]]:
    """Each project's latest word on a gotcha: the project, the record, its time, and if it went."""
    query = "SELECT project, record, time, gone FROM gotcha_sightings WHERE gotcha = ?"
    return db.execute(f"{query} ORDER BY time DESC, record DESC", (id,)).fetchall()


def _sighting(workspace: Workspace, record: Record) -> None:
    found, db, project = sighted(record), workspace.db, workspace.project
    if found is None or record.machine != workspace.machine or record.data.get("tracked"):
        return
    seen_in = project.id if record.project in project.former else record.project or ""
    row = (found.id, seen_in, record.time, record.id, bool(record.data.get("gone")))
    db.execute("INSERT INTO gotcha_sightings VALUES (?, ?, ?, ?, ?)", row)
    _add_keys(db, found.id, _keys(found), record.time)
    # Only each project's latest word is kept, and of the other projects' only the latest few.
    for whose, kept in (("= :seen_in", 1), ("!= :own", _SIGHTINGS)):
        db.execute(
            "DELETE FROM gotcha_sightings WHERE gotcha = :id AND record IN ("
            f"  SELECT record FROM gotcha_sightings WHERE gotcha = :id AND project {whose}"
            "  ORDER BY time DESC, record DESC LIMIT -1 OFFSET :kept)",
            {"id": found.id, "seen_in": seen_in, "own": project.id, "kept": kept},
        )
    projects = sum(not gone for *_, gone in sightings(db, found.id))
    db.execute("DELETE FROM gotcha_spread WHERE gotcha = ?", (found.id,))
    if projects >= PROJECTS:
        db.execute("INSERT INTO gotcha_spread VALUES (?, ?)", (found.id, projects))
