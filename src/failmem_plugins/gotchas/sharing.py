"""What a project tells the other projects of its machine, through the user log."""

from __future__ import annotations

from typing import TYPE_CHECKING

import attrs

from failmem.kit import stable_id
from failmem_plugins.gotchas import store
from failmem_plugins.gotchas.gotcha import DAY, LIFE_DAYS, Gotcha
from failmem_plugins.gotchas.parts import id_of
from failmem_plugins.gotchas.remedies import to_edit
from failmem_plugins.gotchas.remedies.words import AddedWords, OtherWords, Quotes
from failmem_plugins.gotchas.steps import slashed

if TYPE_CHECKING:
    from failmem import Situation


def share(situation: Situation, gotcha: Gotcha, *, gone: bool = False) -> None:
    """Tell the machine's other projects of a gotcha, unless enough of them have said the same."""
    workspace, found = gotcha.workspace, gotcha.blame
    plain = found.id == id_of(found.part) and found.nature == "lasting"
    if not (found.part.about_machine and plain and gotcha.open):
        return
    rows = store.sightings(workspace.db, gotcha.id)
    fresh = situation.time - LIFE_DAYS * DAY / 2
    told = {
        project: record
        for project, id, time, went in rows
        if not went and (time > fresh or gone) and (record := workspace.get(id))
    }
    # A folder, or a path such as `.venv/bin/python`, is this project's own.
    remedy = None if gone else gotcha.remedy
    general = remedy and isinstance(remedy, OtherWords | AddedWords | Quotes)
    edit = to_edit(remedy) if remedy and general and "/" not in slashed(remedy.text) else None
    own = told.get(workspace.project.id)
    edits = [record.data["edit"] for record in told.values() if "edit" in record.data]
    teaches = edit and len(edits) < store.PROJECTS and not (own and own.data.get("edit") == edit)
    if not (own if gone else teaches or (not own and len(told) < store.PROJECTS)):
        return
    part = {"kind": found.part.kind, **attrs.asdict(found.part)}
    data = {"blame": part, "family": found.family, "key_line": found.phrase, "gone": gone}
    # Naming a failure lets a `forget` from another machine take this record too.
    data |= {"records": [failure.id for failure in gotcha.failures[:1]]}
    time = max(situation.time, own.time + 1e-3) if own and situation.live else situation.time
    id = stable_id("sighting", workspace.project.id, gotcha.id, time, gone)
    record = workspace.record("sighting", data | ({"edit": edit} if edit else {}), id=id, time=time)
    workspace.append([record], to="user")
