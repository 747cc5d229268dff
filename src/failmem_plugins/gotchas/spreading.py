"""Gotchas of the whole machine: each project tells the user log what it sees of them."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from failmem.kit import stable_id
from failmem_plugins.gotchas.blame import Blame
from failmem_plugins.gotchas.causes import Cause
from failmem_plugins.gotchas.edits import Edit
from failmem_plugins.gotchas.folding import add_keys

if TYPE_CHECKING:
    from failmem import Record, Situation, Workspace
    from failmem_plugins.gotchas.knowledge import Gotcha

PROJECTS = 2
_LATEST = (
    "SELECT project, record, time, gone FROM gotcha_sightings AS s WHERE gotcha = ?1"
    " AND (time, record) = (SELECT time, record FROM gotcha_sightings"
    "  WHERE gotcha = ?1 AND project = s.project ORDER BY time DESC, record DESC LIMIT 1)"
    " ORDER BY time DESC, record DESC"
)


class Shared(NamedTuple):
    cause: Cause
    edit: Edit | None
    projects: int
    last: float


def tell(workspace: Workspace, situation: Situation, gotcha: Gotcha, *, gone: bool = False) -> None:
    """Store how a gotcha now stands in this project, if that is news. Only its part is named."""
    cause = gotcha.cause
    if not cause.about_machine:
        return
    data = {"blame": cause.blame._asdict(), "family": cause.family, "key_line": cause.key_line}
    # Naming a failure lets a `forget` from another machine take this record too.
    data |= {"records": [id for id, *_ in gotcha.standing[:1]]}
    edit = gotcha.fix
    # A folder, or a path such as `.venv/bin/python`, is this project's own.
    if edit and not (edit.first or edit.folder or "/" in "".join(edit.new)) and not gone:
        data["edit"] = edit.to_data()
    told = [
        row for row in workspace.db.execute(_LATEST, (gotcha.id,)) if row[0] == workspace.project.id
    ]
    if told and (last := workspace.get(told[0][1])):
        if (bool(told[0][3]), last.data.get("edit")) == (gone, data.get("edit")):
            return
    elif gone and not gotcha.projects:
        return
    time = max(situation.time, told[0][2] + 1e-3) if told and situation.live else situation.time
    id = stable_id("sighting", workspace.project.id, gotcha.id, time, gone)
    record = workspace.record("sighting", {**data, "gone": gone}, id=id, time=time)
    workspace.append([record], to="user")


def _cause(record: Record) -> Cause | None:
    data = record.data
    try:
        blame = Blame(**{**data["blame"], "head": tuple(data["blame"]["head"])})
        texts = (data["family"], "lasting", data["key_line"])
        part = " ".join([*blame.head, blame.word])
        cause = Cause(blame, *texts, part, part, "shell", "")
    except (KeyError, TypeError):
        return None
    return cause if all(isinstance(text, str) for text in texts) and cause.about_machine else None


def fold_sighting(workspace: Workspace, record: Record) -> None:
    cause, db = _cause(record), workspace.db
    if cause is None or record.machine != workspace.machine or record.data.get("tracked"):
        return
    project = workspace.project
    seen_in = project.id if record.project in project.former else record.project or ""
    row = (cause.id, seen_in, record.time, record.id, bool(record.data.get("gone")))
    db.execute("INSERT INTO gotcha_sightings VALUES (?, ?, ?, ?, ?)", row)
    add_keys(db, cause.id, cause.keys(), record.time)
    standing = sum(not gone for *_, gone in db.execute(_LATEST, (cause.id,)))
    db.execute("DELETE FROM gotcha_spread WHERE gotcha = ?", (cause.id,))
    if standing >= PROJECTS:
        db.execute("INSERT INTO gotcha_spread VALUES (?, ?)", (cause.id, standing))


def machine_wide(workspace: Workspace, id: str) -> Shared | None:
    """What the projects say of a gotcha, unless this one has seen it work."""
    rows = workspace.db.execute(_LATEST, (id,)).fetchall()
    if any(gone and project == workspace.project.id for project, _, _, gone in rows):
        return None
    records = [record for _, id, _, gone in rows if not gone and (record := workspace.get(id))]
    if not records or (cause := _cause(records[0])) is None:
        return None
    # `uv run pytest` is right for the projects that use uv: a launcher needs two to agree.
    edits = [edit for record in records if (edit := Edit.from_data(record.data.get("edit")))]
    agreed = (e for e in edits if len(e.new) <= 1 or edits.count(e) >= PROJECTS)
    return Shared(cause, next(agreed, None), len(records), records[0].time)
