"""gotcha-memory's folder as a store. Every event asks it for news, so the work is elsewhere."""

from __future__ import annotations

import json
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from failmem import Batch, Record
from failmem.kit import stamp
from failmem_plugins.rules.gotcha_memory.locating import CURATED, FAILURES, Place, exists

if TYPE_CHECKING:
    from failmem import Workspace

_COUNTED_TWICE = "SELECT 1 FROM failed_calls WHERE ours AND theirs LIMIT 1"


class GotchaStore:
    def __init__(self, workspace: Workspace, place: Place) -> None:
        self._workspace = workspace
        self._place = place
        self.name = f"gotcha-memory {place.folder}"

    def read(self, cursor: str | None) -> Batch:
        workspace, place = self._workspace, self._place
        if not cursor and not exists(place.folder):
            return Batch()
        # Out of time, the log may be half read, and only the whole says which runs are known.
        if workspace.out_of_time():
            return Batch(cursor=cursor)
        last = json.loads(cursor or "{}")
        # A run that gotcha-memory logged has since come with its session. Read again, it wins.
        if FAILURES in last and workspace.db.execute(_COUNTED_TWICE).fetchone():
            return Batch(restart=True)
        stamps = {name: stamp(place.path(name)) for name in (CURATED, FAILURES)}
        if all(last.get(name, {}).get("stamp", "") == stamps[name] for name in stamps):
            return Batch(cursor=cursor)
        from failmem_plugins.rules.gotcha_memory.reading import read_on

        return read_on(workspace, place, last, stamps)

    def append(self, records: Sequence[Record]) -> Sequence[Record]:
        if not self._place.in_use:
            return []
        from failmem_plugins.rules.gotcha_memory.mirroring import copy

        return copy(self._workspace, self._place, records)

    def erase(self, ids: Collection[str]) -> None:
        if exists(self._place.folder):
            from failmem_plugins.rules.gotcha_memory.mirroring import erase

            erase(self._workspace, self._place, ids)
