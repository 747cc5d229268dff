"""Recall of incident lessons with BM25 alone, and with sentence embeddings beside it.

    python benchmarks/semantic.py [CORPUS] [--misses]

It needs the extra `semantic`. CORPUS is laid out as semantic.yaml, the default. `source` is
Python's own source in pieces of 1,500 characters, as a prompt with code pasted in.
"""

import argparse
import inspect
import json
import os
import statistics
import tempfile
import time
from pathlib import Path

import yaml

import failmem
from failmem.kit import Topics
from failmem_plugins.incidents import semantic
from failmem_plugins.incidents.capture import remember
from failmem_plugins.incidents.usage import recall

MODES = {"BM25": "lexical", "embeddings": "semantic", "both": "hybrid"}
NOTHING = "-"  # fills the fields that the gate asks for, and matches no task


def correction(lesson):
    cause = dict.fromkeys(("evidence", "recommended_change", "verification"), NOTHING)
    cause |= {"layer": "unknown", "failure_mode": "unknown", "component": lesson["component"]}
    return {
        "summary": lesson["rule"],
        "classification": "real_failure",
        "expectation": dict.fromkeys(("invariant", "source", "evidence"), NOTHING),
        "observed": dict.fromkeys(("outcome", "impact"), NOTHING),
        "cause": cause,
        "lesson": {
            name: lesson.get(name, NOTHING) for name in ("rule", "prevention", "verification")
        },
    }


def task_sets(corpus):
    """For each set, its rows: a row's tasks, and the rule that they should find or None."""
    for lesson in corpus["lessons"]:
        own = set(Topics.words(f"{lesson['rule']} {lesson['prevention']} {lesson['component']}"))
        for task in lesson["reworded"]:
            if shared := own & set(Topics.words(task)):
                raise SystemExit(f"{task!r} shares {shared} with its lesson")
    code = "".join(map(inspect.getsource, (argparse, statistics, tempfile)))
    unrelated = {name: corpus[name] for name in ("everyday", "software")}
    unrelated["source"] = [code[start : start + 1500] for start in range(0, 90_000, 1500)]
    return {
        **{k: [(row[k], row["rule"]) for row in corpus["lessons"]] for k in ("worded", "reworded")},
        **{name: [([text], None) for text in texts] for name, texts in unrelated.items()},
    }


def score(workspace, mode, rows, misses):
    """How many tasks got their lesson first, or got nothing where they have none."""
    right = []
    for task, rule in ((task, rule) for tasks, rule in rows for task in tasks):
        found = recall(workspace, {"text": task, "mode": mode})["lessons"]
        first = found[0]["rule"] if found else None
        right.append(first == rule)
        if misses and first != rule:
            print(f"  {mode}: {json.dumps(task[:70])} gave {first}")
    return f"{sum(right)}/{len(right)}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", nargs="?", type=Path, default=Path(__file__).with_suffix(".yaml"))
    parser.add_argument("--misses", action="store_true", help="list those of the tuning rows")
    arguments = parser.parse_args()
    corpus = yaml.safe_load(arguments.corpus.read_bytes())
    sets = task_sets(corpus)
    os.environ["FAILMEM_INCIDENTS_SEMANTIC"] = "true"
    with tempfile.TemporaryDirectory() as home, failmem.Memory(name="bench", home=home) as memory:
        workspace, started = memory._workspace, time.process_time()
        if semantic.load(workspace) is None:
            raise SystemExit("the model did not load; is the extra `semantic` installed?")
        print(f"loading the model: {time.process_time() - started:.2f} s of CPU")
        for lesson in corpus["lessons"]:
            remember(workspace, correction(lesson))
        for half, first in ("tuning", 0), ("held out", 1):
            print(f"\n{half:12}" + "".join(f"{name:>10}" for name in sets))
            for label, mode in MODES.items():
                misses = arguments.misses and half == "tuning"
                cells = [score(workspace, mode, rows[first::2], misses) for rows in sets.values()]
                print(f"{label:12}" + "".join(f"{cell:>10}" for cell in cells))
        print()
        for label, mode in MODES.items():
            started = time.process_time()
            score(workspace, mode, sets["software"], misses=False)
            each = (time.process_time() - started) / len(sets["software"])
            print(f"{label}: {1000 * each:.1f} ms of CPU a recall")


if __name__ == "__main__":
    main()
