import json
import os
import time

import failmem
from tests.support import cli, make_repository

REMOTE = "https://example.invalid/team/shop.git"


class Machine:
    def __init__(self, folder, *, url, remote=REMOTE, skew=0, **settings):
        self.home, self.project = folder / "home", make_repository(folder / "clone", remote)
        self.home.mkdir()
        # Long enough for a loaded test machine. A deadline has tests of its own.
        settings = {"url": url, "seconds": 60, **settings}
        (self.home / "config.yaml").write_text(json.dumps({"sync": settings}))
        self.memory = failmem.Memory(self.project, home=self.home, clock=lambda: time.time() + skew)
        self.workspace = self.memory.workspace
        self.workspace.step_seconds = 60
        self.env = {**os.environ, "FAILMEM_HOME": str(self.home)}

    def cli(self, *arguments, status=0, stdin=""):
        done = cli(*arguments, cwd=self.project, env=self.env, stdin=stdin)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    def learn(self, wrong="gti", right="git"):
        session = self.memory.session()
        session.start()
        fail_and_fix(session, wrong, right)
        session.end()

    def briefing(self):
        return self.memory.session().start()

    def logged(self, *types):
        """The ids in the project's log, each as often as it stands there."""
        lines = (line for log in self.home.glob("projects/*/log.jsonl") for line in log.open("rb"))
        records = [json.loads(line) for line in lines if line.endswith(b"}\n")]
        return sorted(record["id"] for record in records if not types or record["type"] in types)

    def holds(self, text):
        """The files with this text, but for the settings and their parsed copy."""
        settings = {self.home / "config.yaml", *self.home.glob("cache/values/*")}
        files = filter(os.path.isfile, set(self.home.rglob("*")) - settings)
        return [path for path in files if text.encode() in path.read_bytes()]


def fail_and_fix(session, wrong, right):
    session.after(f"{wrong} status", exit_code=127, output=f"bash: {wrong}: command not found")
    session.after(f"{right} status", exit_code=0)


def on_server(sql):
    rows = sql.execute("SELECT line FROM failmem_records WHERE line NOTNULL ORDER BY position")
    return [json.loads(line) for (line,) in rows]


def wait_until(condition):
    give_up = time.monotonic() + 240
    while not condition():
        assert time.monotonic() < give_up, "it never happened"
        time.sleep(0.01)
