"""The files on a shelf, and which of two copies counts."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from typing import NamedTuple

from failmem_plugins.lessons.locations import folder_problems
from failmem_plugins.lessons.model import Lesson, id_of
from failmem_plugins.lessons.source import Key, Shelf


class Entry(NamedTuple):
    id: str
    source: str
    lesson: Lesson
    #: The file that is taken in its place.
    hidden_by: str | None


def entry_at(shelf: Shelf, key: Key) -> Entry | None:
    row = shelf.workspace.db.execute(
        "SELECT path, stem, real, lesson FROM lesson_files WHERE folder = ? AND key = ?", key
    ).fetchone()
    return _entry(shelf, key[0], *row) if row else None


def entries_on(shelf: Shelf) -> list[Entry]:
    query = "SELECT path, stem, real, lesson FROM lesson_files WHERE folder = ? ORDER BY path"
    return [
        _entry(shelf, folder, *row)
        for folder in shelf.folders
        for row in shelf.workspace.db.execute(query, (folder,)).fetchall()
    ]


def search_problems(shelf: Shelf) -> Iterator[str]:
    """What kept folders and files from being found."""
    yield from folder_problems(shelf.workspace)
    query = "SELECT problems FROM lesson_folders WHERE id = ?"
    for folder in shelf.folders:
        for (listed,) in shelf.workspace.db.execute(query, (folder,)).fetchall():
            yield from json.loads(listed)


def _entry(shelf: Shelf, folder: int, path: str, stem: str, real: str, lesson: str) -> Entry:
    winner = _winner(shelf, folder, path, stem, real)
    return Entry(id_of(path), _source(shelf, folder, path), Lesson.from_json(lesson), winner)


def _source(shelf: Shelf, folder: int, path: str) -> str:
    return os.path.join(shelf.folders[folder], *path.split("/"))


def _winner(shelf: Shelf, folder: int, path: str, stem: str, real: str) -> str | None:
    """An earlier copy: the same file, one with the same id, or one put in an archive."""
    ranks = {number: rank for rank, number in enumerate(shelf.folders)}
    id = id_of(path).lower()
    for other_folder, other, other_real in shelf.workspace.db.execute(
        "SELECT folder, path, real FROM lesson_files"
        " WHERE (stem = ? OR real = ?) AND state != 'inert'",
        (stem, real),
    ).fetchall():
        if other_folder in ranks and (ranks[other_folder], other) < (ranks[folder], path):
            other_id = id_of(other).lower()
            _, archived, name = f"/{other_id}".rpartition("/archive/")
            retired = archived and other_folder != folder and f"/{id}".endswith(f"/{name}")
            if other_real == real or other_id == id or retired:
                return _source(shelf, other_folder, other)
    return None
