"""A project with gotcha-memory's folder."""

import json

from failmem_plugins.rules import additions, preamble
from failmem_plugins.rules.gotcha_memory import store
from failmem_plugins.rules.model import Rule
from tests.support import git

REFUSED = "curl: (7) Failed to connect to localhost port 8000: Connection refused"


class Site:
    def __init__(self, root, memory, clock):
        self.root, self.memory, self.workspace, self.clock = root, memory, memory.workspace, clock
        self.store = root / ".claude" / "gotchas"
        self.store.mkdir(parents=True)
        self.failures, self.curated = self.store / "failures.jsonl", self.store / "curated.jsonl"

    def seed(self, key, prevention="Tag first.", **more):
        return additions.seed(self.workspace, [Rule(key, prevention, **more)])[0]

    def preamble(self, task):
        return [line[4:] for line in preamble.preamble(self.memory, task).splitlines()[1:]]

    def line(self, **changes):
        """As gotcha-memory's hook writes it."""
        self.clock.advance(1)
        return {
            "task_key": "Build docs",
            "error": "ETIMEDOUT",
            "family": "transient",
            "strategy": "retry",
            "terminal": False,
            "context": {"cmd": "make html"},
            "ts": self.clock(),
        } | changes

    def log(self, **changes):
        append(self.failures, self.line(**changes))

    def fail(self, session="one", command="make html", output=REFUSED, **more):
        self.clock.advance(1)
        return self.memory.session(session).after(command, exit_code=2, output=output, **more)

    def counted(self):
        self.workspace.refresh()
        return list(self.workspace.records("failure"))

    def problems(self):
        return list(store.problems(self.workspace))

    def track(self):
        git(self.root, "add", "-A")


def append(path, *entries):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        file.writelines(json.dumps(entry) + "\n" for entry in entries)


def entries(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
