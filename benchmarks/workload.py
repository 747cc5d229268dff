"""What latency.py runs inside the installed wheel: filling a memory, and timing the library."""

import gzip
import itertools
import json
import math
import random
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

SESSION_RUNS = 200
#: Inside the retention of journals, so that every record is still there.
HISTORY_SECONDS = 25 * 86_400


def corpus_runs(corpus):
    files = (gzip.decompress(path.read_bytes()) for path in sorted(Path(corpus).glob("*.jsonl.gz")))
    lines = (line for content in files for line in content.splitlines())
    return [event for event in map(json.loads, lines) if "command" in event]


def write_lessons(source, folder, count):
    """The real lessons, then copies in which each longer word has a 50% chance of being new."""
    paths = sorted(Path(source).rglob("*.md"))
    texts = [text for path in paths if "keywords:" in (text := path.read_text("utf-8"))]
    fields = {"keywords", "status", "active", "description", "patterns", "metadata", "version"}
    for number, text in zip(range(count), itertools.cycle(texts)):
        if copy := number // len(texts):
            words = sorted(set(re.findall(r"\b[a-z]{6,}\b", text)) - fields)
            chance = random.Random(number)
            mark = "q" + "".join(chr(97 + int(digit)) for digit in str(copy))
            changed = {word: mark + word for word in words if chance.random() < 0.5}
            text = re.sub(r"\b[a-z]{6,}\b", lambda m, new=changed: new.get(m[0], m[0]), text)
        path = folder / f"topic{number % 40}" / f"lesson{number}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")


def fill(runs, project, source, lessons, records):
    """Learn the corpus's runs as `failmem learn` would, then repeat that history in the files."""
    import failmem
    from failmem._pipeline.dispatch import dispatch

    write_lessons(source, project / "lessons", int(lessons))
    subprocess.run(["git", "init", "-q", project], check=True)
    workspace, records = failmem.Memory(project)._workspace, int(records)
    runs, pace = runs[:records], HISTORY_SECONDS / records
    first = time.time() - HISTORY_SECONDS - 60
    for start in range(0, len(runs), SESSION_RUNS):
        with workspace.bulk():
            for number, run in enumerate(runs[start : start + SESSION_RUNS], start):
                event = failmem.Event(
                    kind="after",
                    session=f"past{start}",
                    folder=str(project),
                    run=failmem.Run(run["command"], **result_of(run)),
                    call_id=str(number),
                    time=first + pace * number,
                )
                dispatch(workspace, "claude-code", event, live=False)
    home, id = workspace.home, workspace.project.id
    log = home.log(id).read_text("utf-8").split("\n")[:-1]
    journals = [path.read_text("utf-8").split("\n")[:-1] for path in home.journals(id).glob("*l")]
    each = len(log) + sum(map(len, journals))
    for copy in range(1, math.ceil(records / each)):
        with home.log(id).open("a", encoding="utf-8") as file:
            file.writelines(copied(log, copy, pace * len(runs)))
        for journal in journals:
            lines = list(copied(journal, copy, pace * len(runs)))
            home.journal(id, json.loads(lines[0])["session"]).write_text("".join(lines), "utf-8")


def copied(lines, copy, seconds):
    """Stored lines under new ids, as if other sessions had done the same some time later."""
    for line in lines:
        record = json.loads(re.sub(r'(?<=")[0-9a-f]{3}(?=[0-9a-f]{17}")', f"{copy:03x}", line))
        record["session"] = f"{record['session']}-{copy}"
        record["time"] += seconds * copy
        yield json.dumps(record) + "\n"


def result_of(run):
    return {"exit_code": run["exit_code"], "output": run["output"]}


def settle(runs, project):
    """Finish any indexing, which hooks would otherwise do in steps."""
    import failmem

    with failmem.Memory(project) as memory:
        memory._workspace.refresh()
        memory.recall("deploy the site")
        (count,) = memory._workspace.db.execute("SELECT count(*) FROM records").fetchone()
    print(f"{count:,} records are indexed")


def time_library(runs, project):
    import failmem

    memory, times = failmem.Memory(project), []
    for start in random.Random(0).sample(range(len(runs) - 50), 20):
        session = memory.session()
        session.start()
        for run in runs[start : start + 50]:
            started = time.perf_counter()
            session.before(run["command"])
            session.after(run["command"], **result_of(run))
            times.append((time.perf_counter() - started) * 1e3)
    slow = statistics.quantiles(times, n=10)[-1]
    print(f"in process, before + after: median {statistics.median(times):.2f} ms, 90th {slow:.2f}")
    errors = memory._workspace.home.errors.recent(3600)
    assert not errors, f"the timed events had faults: {errors[:3]}"


if __name__ == "__main__":
    corpus, project, job, *rest = sys.argv[1:]
    jobs = {"fill": fill, "settle": settle, "time": time_library}
    jobs[job](corpus_runs(corpus), Path(project), *rest)
