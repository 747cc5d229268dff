"""See how `failmem.classify` reads real command histories.

    python benchmarks/classify_histories.py CORPUS

CORPUS is a folder of `PROJECT.jsonl.gz`, with `command`, `exit_code`, `output` and the label
`hidden_failure`. There are no family labels, so it reports how many failures get a family, and how
many keep it without the entries that match in their project alone.
"""

import gzip
import json
import os
import sys
import tempfile
import time
from pathlib import Path

from classify import classify, classify_unseen, parted, share


def load(folder):
    for path in sorted(folder.glob("*.jsonl.gz")):
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            yield from (run for run in map(json.loads, lines) if "command" in run)


def report(name, runs):
    zero = [run for run in runs if run["exit_code"] == 0]
    failures = [run for run in runs if run["first"].failed]
    figures = {
        "hidden failures found": (r["first"].failed for r in zero if r.get("hidden_failure")),
        "unlabelled, called failed": (
            r["first"].failed for r in zero if not r.get("hidden_failure")
        ),
        "failures with a family": (run["first"].family != "unknown" for run in failures),
        "same family, left out": (run["first"].family == run["found"].family for run in failures),
    }
    print(name)
    for label, flags in figures.items():
        print(f"  {label:28}{share(flags)}")


def main():
    runs = list(load(Path(sys.argv[1])))
    with tempfile.TemporaryDirectory() as home:
        os.environ["FAILMEM_HOME"] = home
        began = time.process_time()
        for run in runs:
            run["first"] = classify(run)
        seconds = time.process_time() - began
        classify_unseen(parted([run for run in runs if run["first"].failed], "project"))
    for project, part in parted(runs, "project").items():
        report(project, part)
    report("all", runs)
    print(f"{seconds / len(runs) * 1e6:.0f} µs of CPU a run")


if __name__ == "__main__":
    main()
