"""Which lessons are about the same thing as a situation."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from failmem import ranking
from failmem_plugins.lessons.shelf import Key, Shelf

if TYPE_CHECKING:
    from failmem import Situation


def search(shelf: Shelf, situation: Situation) -> Iterator[tuple[Key, float, tuple[str, ...]]]:
    """Lessons with their scores and the words that they share."""
    run = situation.run
    parts = [situation.prompt, *((run.command, run.description, run.output) if run else ())]
    if text := "\n".join(filter(None, parts)):
        scopes = list(shelf.folders)
        for match in ranking.search(shelf.workspace.db, "lessons", scopes, text, 8):
            yield (match.scope, match.key), match.score, match.terms
