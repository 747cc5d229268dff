"""Where failmem keeps its files."""

from __future__ import annotations

import os
from pathlib import Path

from failmem._model.records import stable_id
from failmem._state.errorlog import ErrorLog


class Home:
    """The given folder, else `FAILMEM_HOME`, else the platform's usual places."""

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        if folder := folder or os.environ.get("FAILMEM_HOME"):
            self.data = config = Path(os.path.abspath(os.path.expanduser(folder)))
            self.cache = self.data / "cache"
        else:
            import platformdirs

            places = platformdirs.PlatformDirs("failmem", appauthor=False)
            self.data, self.cache = places.user_data_path, places.user_cache_path
            config = places.user_config_path
        self.config = config / "config.yaml"
        self.user_log = self.data / "user" / "log.jsonl"
        self.aliases = self.data / "aliases.jsonl"
        self.projects = self.data / "projects"
        self.indexes = self.cache / "index"
        self.errors = ErrorLog(self.data / "errors.jsonl")
        #: Where a hook that not even its deadline could stop leaves its traceback.
        self.stuck = self.data / "stuck.txt"

    def log(self, project: str) -> Path:
        return self.projects / project / "log.jsonl"

    def journals(self, project: str) -> Path:
        return self.projects / project / "journals"

    def journal(self, project: str, session: str) -> Path:
        # A digest, since a session id is someone else's text and could hold `../`.
        return self.journals(project) / f"{stable_id(session)}.jsonl"

    def waiting(self, project: str) -> Path:
        return self.projects / project / "waiting"

    def noticed(self, session: str) -> Path:
        """An empty file, made when a session's user is told that the settings cannot be read."""
        return self.cache / "noticed" / stable_id(session)

    def fired(self, runtime: str) -> Path:
        """An empty file whose time is that of the runtime's last event."""
        return self.data / "fired" / runtime
