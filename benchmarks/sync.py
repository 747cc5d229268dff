"""Time a new container's first sync, against a server that holds many projects' records.

    python benchmarks/sync.py CORPUS [--records 1000000] [--projects 100] [--rounds 5]

CORPUS is the replay corpus. Its runs go through real sessions of one project, whose log is repeated
under new ids until it has its share of the records. The other projects get copies, with their rows
interleaved. It needs the `postgres` extra and PostgreSQL, and starts its own server on loopback.
"""

import argparse
import itertools
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from workload import copied, corpus_runs, result_of

import failmem

sys.path.append(str(Path(__file__).resolve().parent.parent))
from tests.e2e.postgres import Server
from tests.support import FAILMEM, make_repository

REMOTE = "https://example.invalid/team/shop.git"
HISTORY_SECONDS = 25 * 86_400


def learn_corpus(folder, runs):
    """Gives the log that the runs make, through real sessions."""
    now, sessions = time.time() - HISTORY_SECONDS, {}
    for run in runs:
        sessions.setdefault(run["session"], []).append(run)
    project = make_repository(folder / "clone", REMOTE)
    with failmem.Memory(project, home=folder / "home", clock=lambda: now) as memory:
        for name, its_runs in sessions.items():
            session = memory.session(name)
            session.start()
            for run in its_runs:
                now += HISTORY_SECONDS / len(runs) * 0.9
                session.after(run["command"], **result_of(run))
            session.end()
    (log,) = folder.glob("home/projects/*/log.jsonl")
    return log


def repeat(log, count):
    """Grow a log to `count` records, as if other sessions had done the same an hour later."""
    lines = log.read_text("utf-8").split("\n")[:-1]
    copies = (line for copy in itertools.count() for line in copied(lines, copy, 3600))
    log.write_text("".join(itertools.islice(copies, count)), "utf-8")


def copy_to_other_projects(sql, projects):
    sql.execute("CREATE TEMPORARY TABLE one AS TABLE failmem_records; TRUNCATE failmem_records")
    sql.execute(
        """
        INSERT INTO failmem_records
        SELECT CASE number WHEN 1 THEN project ELSE 'other-' || number END,
            position, key, added, line
        FROM one, generate_series(1, %s) number ORDER BY position, number
        """,
        (projects,),
    )
    sql.execute("ANALYZE")
    sizes = "SELECT count(*), pg_size_pretty(pg_total_relation_size('failmem_records'))"
    return sql.execute(f"{sizes} FROM failmem_records").fetchone()


class Container:
    def __init__(self, folder, url):
        self.project, self.home = folder / "clone", folder / "home"
        if not self.project.exists():
            make_repository(self.project, REMOTE)
        self.env = {**os.environ, "FAILMEM_HOME": str(self.home), "FAILMEM_SYNC_URL": url}

    def timed(self, *arguments, stdin=""):
        """Its output, and its seconds of wall and CPU time."""
        before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
        output = subprocess.check_output(
            [*FAILMEM, *arguments], cwd=self.project, env=self.env, input=stdin, text=True
        )
        wall, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
        return output, wall, sum(after[:2]) - sum(before[:2])

    def start(self):
        payload = {"hook_event_name": "SessionStart", "session_id": os.urandom(4).hex()}
        payload |= {"cwd": str(self.project), "source": "startup"}
        return self.timed("hook", "claude-code", stdin=json.dumps(payload))

    def records(self):
        return sum(log.read_bytes().count(b"\n") for log in self.home.glob("projects/*/log.jsonl"))


def report(what, results):
    _, walls, cpus = zip(*results, strict=True)
    spread = f"{min(walls):.2f} to {max(walls):.2f}"
    wall, cpu = statistics.median(walls), statistics.median(cpus)
    print(f"{what}: median {wall:.2f} s ({spread}), the client's CPU {cpu:.2f} s")


def measure(folder, url, expected, rounds):
    firsts, starts, cold_starts, fetched = [], [], [], []
    for round in range(rounds):
        container = Container(folder / f"synced-{round}", url)
        firsts.append(container.timed("sync"))
        assert container.records() == expected, "it must fetch its own project, and no other"
        starts.append(container.start())
        assert "GOTCHAS" in starts[-1][0]
        container = Container(folder / f"cold-{round}", url)
        cold_starts.append(container.start())
        fetched.append(container.records())
    report(f"first `failmem sync`, fetching and indexing {expected:,} records", firsts)
    report("the session start after it, with its own sync", starts)
    report("a first session start with no `failmem sync` before it", cold_starts)
    briefed = sum("GOTCHAS" in output for output, _, _ in cold_starts)
    print(
        f"  it fetched {statistics.median(fetched):,.0f}, and briefed {briefed} of {rounds} times"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus")
    parser.add_argument("--records", type=int, default=1_000_000)
    parser.add_argument("--projects", type=int, default=100)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="failmem-sync-") as name, Server() as server:
        folder = Path(name)
        for variable in [
            v for v in os.environ if v.startswith(("FAILMEM_", "GOTCHA_", "OPERATOR_"))
        ]:
            del os.environ[variable]
        os.environ["HOME"] = name
        logged = options.records // options.projects
        repeat(learn_corpus(folder / "first", corpus_runs(options.corpus)), logged)
        report(
            f"indexing and sending {logged:,}",
            [Container(folder / "first", server.url()).timed("sync")],
        )
        with server.connect() as sql:
            total, size = copy_to_other_projects(sql, options.projects)
        print(f"the server holds {total:,} records of {options.projects} projects, in {size}")
        measure(folder, server.url(), logged, options.rounds)


if __name__ == "__main__":
    main()
