"""Bringing the index up to date with a folder, in steps that fit an event."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from failmem._text.ranking import Collection, Field
from failmem.kit import stable_id
from failmem_plugins.lessons import triggers, walking
from failmem_plugins.lessons.changes import signature_of
from failmem_plugins.lessons.model import Lesson, stem_of

if TYPE_CHECKING:
    from failmem import Workspace

_BATCH, _BATCH_SECONDS = 32, 0.04
_WAITING = Lesson("waiting").to_json()


def update(workspace: Workspace, root: str) -> None:
    """Read what has changed, for as long as there is time. The rest waits, and does not fire."""
    listing = walking.walk(root)
    supplied = walking.manifest(root, listing)
    stamps = {path: listing.stamps[path] for path in listing.lessons}
    for path in supplied.keys() & stamps.keys():
        both = stamps[path], listing.stamps[walking.MANIFEST]
        stamps[path] = None if None in both else hash(both)
    with workspace.writing():
        folder = _register(workspace, root, listing)
        waiting = _mark_changed(workspace, folder, listing, stamps)
    while waiting:
        lessons = list(_read_some(root, waiting[:_BATCH], supplied))
        del waiting[: len(lessons)]
        with workspace.writing():
            for path, lesson, topic in lessons:
                _store(workspace, folder, path, stamps[path], lesson, topic)
        if waiting and workspace.out_of_time():
            return
    settled = [stamp for stamp in listing.stamps.values() if stamp is not None]
    with workspace.writing():
        # Another process may have stored another version of a file meanwhile.
        if len(settled) == len(listing.stamps) and _stamps(workspace, folder) == stamps:
            workspace.db.execute(
                "UPDATE lesson_folders SET signature = ?, contents = ? WHERE id = ?",
                (signature_of(settled), "\n".join(listing.stamps), folder),
            )


def _read_some(
    root: str, paths: Sequence[str], supplied: Mapping[str, Mapping[str, list[str]]]
) -> Iterator[tuple[str, Lesson, list[Field]]]:
    """At least one, and no more than keeps a step short on a busy machine."""
    from failmem_plugins.lessons.parser import read

    until = time.monotonic() + _BATCH_SECONDS
    for path in paths:
        yield path, *read(root, path, supplied.get(path))
        if time.monotonic() > until:
            return


def _register(workspace: Workspace, root: str, listing: walking.Listing) -> int:
    db = workspace.db
    known: dict[str, int] = dict(db.execute("SELECT path, id FROM lesson_folders").fetchall())
    if root not in known:
        for path, folder in known.items():
            if not os.path.exists(path):  # such as that of a worktree
                _drop(workspace, folder)
        added = db.execute("INSERT INTO lesson_folders (path) VALUES (?)", (root,))
        known[root] = added.lastrowid or 0
    db.execute(
        "UPDATE lesson_folders SET signature = NULL, problems = ? WHERE id = ?",
        (json.dumps(listing.problems), known[root]),
    )
    return known[root]


def _drop(workspace: Workspace, folder: int) -> None:
    Collection(workspace.db, "lessons", folder).clear()
    workspace.db.execute("DELETE FROM lesson_triggers WHERE folder = ?", (folder,))
    workspace.db.execute("DELETE FROM lesson_files WHERE folder = ?", (folder,))
    workspace.db.execute("DELETE FROM lesson_folders WHERE id = ?", (folder,))


def _stamps(workspace: Workspace, folder: int) -> dict[str, int | None]:
    query = "SELECT path, stamp FROM lesson_files WHERE folder = ?"
    return dict(workspace.db.execute(query, (folder,)).fetchall())


def _mark_changed(
    workspace: Workspace, folder: int, listing: walking.Listing, stamps: dict[str, int | None]
) -> list[str]:
    """Silence what is new, changed or gone. Gives what is to be read, the latest changes first."""
    db, known = workspace.db, _stamps(workspace, folder)
    query = "SELECT path FROM lesson_files WHERE folder = ? AND state = 'waiting'"
    backlog = {path for (path,) in db.execute(query, (folder,))}
    gone = [(folder, _key(path)) for path in known.keys() - stamps.keys()]
    db.executemany("DELETE FROM lesson_files WHERE folder = ? AND key = ?", gone)
    for _, key in gone:
        _unfile(workspace, folder, key)
    changed = [p for p, stamp in stamps.items() if stamp is None or stamp != known.get(p)]
    db.executemany(
        "INSERT OR REPLACE INTO lesson_files VALUES (?, ?, ?, ?, ?, ?, 'waiting', ?)",
        [
            (folder, _key(p), p, stem_of(p).lower(), _key(listing.lessons[p]), stamps[p], _WAITING)
            for p in changed
        ],
    )
    return changed + sorted((backlog & stamps.keys()) - set(changed))


def _key(path: str) -> str:
    return stable_id(os.fsencode(path).hex(), length=12)


def _unfile(workspace: Workspace, folder: int, key: str) -> None:
    Collection(workspace.db, "lessons", folder).remove(key)
    workspace.db.execute(
        "DELETE FROM lesson_triggers INDEXED BY lesson_triggers_by_file"
        " WHERE folder = ? AND key = ?",
        (folder, key),
    )


def _store(
    workspace: Workspace,
    folder: int,
    path: str,
    stamp: int | None,
    lesson: Lesson,
    topic: Sequence[Field],
) -> None:
    db, key = workspace.db, _key(path)
    if not db.execute(
        "UPDATE lesson_files SET state = ?, lesson = ?"
        " WHERE folder = ? AND key = ? AND stamp IS ? AND state = 'waiting'",
        (lesson.state, lesson.to_json(), folder, key, stamp),
    ).rowcount:
        return  # another process was quicker, or has seen a later version
    _unfile(workspace, folder, key)
    if lesson.state == "active":
        Collection(db, "lessons", folder).add(key, topic)
        db.executemany(
            "INSERT OR IGNORE INTO lesson_triggers VALUES (?, ?, ?, ?, ?, ?, ?)",
            [
                (folder, *place, key, trigger.kind, trigger.value)
                for trigger in lesson.triggers
                for place in triggers.filed(trigger)
            ],
        )
