"""Small plugins, so that the core is tested without any kind of memory."""

import failmem
from failmem._state.home import Home


def hint(id, **fields):
    return failmem.Hint(**{"id": id, "kind": "tip", "title": id, "text": f"tip {id}"} | fields)


class Says:
    """Offers the same hints at every event."""

    def __init__(self, *hints):
        self.hints = hints

    @failmem.hookimpl
    def failmem_match(self):
        return self.hints


class Counts:
    """Folds the commands that it is taught into a table, and recalls them."""

    @failmem.hookimpl
    def failmem_tables(self):
        return "CREATE TABLE taught (command TEXT) -- a comment at the end"

    @failmem.hookimpl
    def failmem_learn(self, workspace, records):
        rows = [(r.data["command"],) for r in records if r.type in ("failure", "success")]
        workspace.db.executemany("INSERT INTO taught VALUES (?)", rows)

    @failmem.hookimpl
    def failmem_match(self, workspace, situation):
        if situation.event == "recall":
            rows = workspace.db.execute("SELECT command FROM taught ORDER BY 1")
            yield hint("taught", text=" ".join(command for (command,) in rows) or "nothing")


def taught(memory):
    return next(hint.text for hint in memory.recall("").hints if hint.id == "taught").split()


def logged():
    return [f"{error.subject}: {error.message}" for error in Home().errors.recent(3600)]
