"""What many lessons cost: indexing them, an event in process, and a new process's look at them.

    python benchmarks/lessons.py CORPUS LESSONS [--count 4000]

Times are CPU times of the lessons plugin's matching alone. `latency.py` times the whole product.
"""

import argparse
import gzip
import json
import os
import random
import statistics
import tempfile
import time
from pathlib import Path

from workload import write_lessons

import failmem
from failmem_plugins import lessons


class Timed:
    """The lessons plugin, adding up the time that it takes to match."""

    def __init__(self):
        self.seconds = 0.0
        self.failmem_tables = lessons.failmem_tables
        self.failmem_learn = lessons.failmem_learn
        self.failmem_settings = lessons.failmem_settings

    @failmem.hookimpl
    def failmem_match(self, workspace, situation):
        started = time.process_time()
        hints = list(lessons.failmem_match(workspace, situation))
        self.seconds += time.process_time() - started
        return hints

    def take(self):
        seconds, self.seconds = self.seconds, 0.0
        return seconds * 1000


def commands(corpus, count):
    runs = []
    for path in sorted(corpus.glob("*.jsonl.gz")):
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            runs += [run for run in map(json.loads, lines) if "command" in run]
    return random.Random(0).sample(runs, count)


def report(name, times):
    print(f"{name}: median {statistics.median(times):.2f} ms", end=", ")
    print(f"90th percentile {statistics.quantiles(times, n=10)[-1]:.2f} ms")


def measure(project, runs):
    plugin = Timed()
    with failmem.Memory(project, plugins=[plugin]) as memory:
        memory.recall("deploy the site")
        size = sum(file.stat().st_size for file in project.parent.glob("home/cache/index/*"))
        print(f"first indexing: {plugin.take() / 1000:.1f} s, {size / 1e6:.0f} MB")
        times = []
        for number, run in enumerate(runs):
            session = memory.session(str(number // 30), category="code")
            session.before(run["command"])
            session.after(run["command"], exit_code=run["exit_code"], output=run["output"])
            times.append(plugin.take())
        report("before and after, in process", times)
        edited = next(project.glob("lessons/*/*.md"))
        edited.write_text(edited.read_text("utf-8") + "\nOne more line.\n", "utf-8")
        time.sleep(0.1)
        session.prompt("go on")
        print(f"the event after an edit: {plugin.take():.0f} ms")
    times = []
    for run in runs[:40]:
        with failmem.Memory(project, plugins=[plugin]) as memory:
            memory.session().before(run["command"])
            times.append(plugin.take())
    report("a first event, as in a hook but for imports", times)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("lessons", type=Path)
    parser.add_argument("--count", type=int, default=4000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["HOME"] = os.environ["USERPROFILE"] = folder
        os.environ["FAILMEM_HOME"] = os.path.join(folder, "home")
        os.environ["FAILMEM_PLUGINS_DISABLE"] = "lessons"
        write_lessons(arguments.lessons, Path(folder, "project", "lessons"), arguments.count)
        time.sleep(0.1)
        measure(Path(folder, "project"), commands(arguments.corpus, 1500))


if __name__ == "__main__":
    main()
