"""How far a project has synced. It is a cache: without it, the next sync compares everything."""

from __future__ import annotations

import json
from contextlib import suppress
from typing import TYPE_CHECKING

from failmem._model.records import FORMAT_VERSION
from failmem._state import files
from failmem.kit import stable_id
from failmem_plugins.sync.travel import PRIVATE

if TYPE_CHECKING:
    from failmem import Workspace


class Progress:
    def __init__(self, workspace: Workspace) -> None:
        settings = workspace.settings
        # Each of these changes which records travel, so each starts from the beginning.
        terms = stable_id(
            FORMAT_VERSION, settings["sync.url"], *(settings[s] for s in PRIVATE.values())
        )
        self._path = workspace.home.cache / "sync" / f"{workspace.project.id}-{terms}.json"
        #: The cursor of each local store by its name, and that of the peer.
        self.sent: dict[str, str | None] = {}
        self.fetched: str | None = None
        #: When a sync last ran, why it failed, and whether it came to the end.
        self.time = 0.0
        self.error = ""
        self.complete = False
        #: It failed by waiting for the server in vain.
        self.silent = False
        with suppress(OSError, ValueError, TypeError):
            sent, fetched, time, error, complete, silent = json.loads(self._path.read_bytes())
            self.sent, self.time, self.error = dict(sent), float(time), str(error)
            self.fetched, self.complete, self.silent = fetched, complete, silent

    def save(self) -> None:
        """Racing processes may overwrite each other: an older place only repeats some work."""
        fields = [self.sent, self.fetched, self.time, self.error, self.complete, self.silent]
        files.write_file(self._path, json.dumps(fields))
