"""Whether an event could concern a grudge, by its words alone.

Most events concern none, and this spares them the shell's parser and the rest of the plugin. It
may say yes in vain, but never no to an event that `hints` would answer.
"""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from failmem_plugins.grudges import paths, touching

if TYPE_CHECKING:
    from failmem import Situation, Workspace

#: How many signatures of other files an edit is searched for.
_OTHERS_LIMIT = 50


def may_concern(workspace: Workspace, situation: Situation, root: Path) -> bool:
    names, run = list(situation.files), situation.run
    command = run.command if run and run.tool == "shell" else ""
    writes = touching.may_write(command)
    if run and (writes or touching.may_read(command)):
        if paths.is_glob(command) or (writes and _has_signatures(workspace)):
            return True
        names += [command, run.cwd or ""]
    if names and _is_named(workspace, root, names):
        return True
    written = situation.files[: touching.FILES_LIMIT] if situation.event == "edited" else ()
    return any(suspects(workspace, situation.session, root, f) for f in written if paths.tidy(f))


def _has_signatures(workspace: Workspace) -> bool:
    return bool(workspace.db.execute("SELECT 1 FROM grudges WHERE suffixes NOTNULL").fetchone())


def _is_named(workspace: Workspace, root: Path, texts: Iterable[str]) -> bool:
    words = {"", *(word for text in texts for word in paths.words(text))}
    query = "SELECT 1 FROM json_each(?) CROSS JOIN grudge_names WHERE name = value"
    if workspace.db.execute(query, [json.dumps([*words])]).fetchone():
        return True
    from failmem_plugins.grudges import renames

    moved = renames.current(workspace, root).values()
    return any(paths.name(path) in words for now in moved for path in now)


def suspects(workspace: Workspace, session: str | None, root: Path, file: str) -> set[str]:
    """The grudges whose signature the file may hold, or held earlier in this session."""
    newest = (
        "SELECT id, clues FROM grudges WHERE suffixes NOTNULL AND instr(suffixes, ?)"
        f" AND shelved IS NOT 0 ORDER BY time DESC LIMIT {_OTHERS_LIMIT}"
    )
    signed = workspace.db.execute(newest, [paths.suffixes([file])]).fetchall()
    text = paths.head(root / file).casefold() if signed else ""
    seen = "SELECT id FROM grudge_sightings WHERE session = ? AND file = ?"
    return {id for (id,) in workspace.db.execute(seen, (session, file))} | {
        id for id, clues in signed if any(clue in text for clue in json.loads(clues))
    }
