"""How well lessons are found, and how quiet they stay.

    python benchmarks/retrieval.py LESSONS QUERIES.jsonl [--replay FOLDER] [--misses]

Everything goes through `Memory`, with the default settings and a home of its own.
"""

import argparse
import gzip
import json
import os
import random
import re
import statistics
import sysconfig
import tempfile
from collections import Counter
from pathlib import Path

import failmem

CHUNK = 1500
SOURCE_SUFFIXES = {".py", ".js", ".ts", ".go", ".rs", ".c", ".h"}


def lessons_in(advice):
    return [hint for hint in advice.hints if hint.kind == "lesson"]


def measures(rows):
    """From rows of: lessons that were right, that were given, and that were wanted."""
    right, given, wanted = map(sum, zip(*rows, strict=True))
    routine = [row for row in rows if not row[2]]
    return {
        "precision": right / max(given, 1),
        "recall": right / max(wanted, 1),
        "F1": 2 * right / max(given + wanted, 1),
        "silent": sum(not row[1] for row in routine) / max(len(routine), 1),
    }


def answers(memory, queries):
    """Each event, with the lessons that it was given and those that it should have been."""
    held = {f"{item.hint.id}.md" for item in memory.workspace.items()}
    for query in map(json.loads, queries.read_text(encoding="utf-8").splitlines()):
        advice = memory.recall(**{query["kind"]: query["text"]}, category=query["category"])
        given = {f"{hint.id}.md" for hint in lessons_in(advice)[:3]} - set(query["acceptable"])
        yield query, given, set(query["relevant"]) & held


def score_parts(lessons, queries, size):
    """The same events against each few of the lessons alone, as most people have only a few."""
    active = re.compile(r"^status: active$", re.MULTILINE)
    paths = [p for p in sorted(lessons.rglob("*.md")) if active.search(p.read_text("utf-8"))]
    random.Random(0).shuffle(paths)
    rows, spoken = [], []
    for start in range(0, len(paths), size):
        with tempfile.TemporaryDirectory() as folder:
            os.environ["FAILMEM_LESSONS_DIRS"] = os.path.join(folder, "lessons")
            for path in paths[start : start + size]:
                copy = Path(folder, "lessons", path.relative_to(lessons))
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(path.read_bytes())
            with failmem.Memory(name="part", home=Path(folder, "home")) as memory:
                for query, given, wanted in answers(memory, queries):
                    rows.append((len(given & wanted), len(given), len(wanted)))
                    spoken += [] if query["relevant"] else [bool(given)]
    found = measures(rows) | {"silent": 1 - statistics.mean(spoken)}
    print(f"{size} lessons at a time:", ", ".join(f"{k} {v:.2f}" for k, v in found.items()))


def score_queries(memory, queries, show_misses):
    rows = []
    for query, given, wanted in answers(memory, queries):
        rows.append((len(given & wanted), len(given), len(wanted)))
        if show_misses and given != wanted:
            print(f"{query['id']}: missed {sorted(wanted - given)}, extra {sorted(given - wanted)}")
    draw = random.Random(0)
    resamples = [measures(draw.choices(rows, k=len(rows))) for _ in range(2000)]
    print(f"{len(rows)} events (95% bootstrap interval)")
    for name, value in measures(rows).items():
        low, *_, high = statistics.quantiles([sample[name] for sample in resamples], n=40)
        print(f"  {name:10}{value:.3f} ({low:.2f} to {high:.2f})")


def source_chunks(folder, count):
    """One from each of some files of source code, picked at random."""
    draw = random.Random(0)
    paths = sorted(
        path
        for path in folder.rglob("*")
        if path.suffix in SOURCE_SUFFIXES and path.is_file()
        if "site-packages" not in path.relative_to(folder).parts
    )
    texts = (
        p.read_text(encoding="utf-8", errors="replace") for p in draw.sample(paths, len(paths))
    )
    for text, _ in zip((t for t in texts if len(t) >= CHUNK), range(count), strict=False):
        start = draw.randrange(len(text) - CHUNK + 1)
        yield text[start : start + CHUNK]


def score_silence(memory, folder):
    chunks = list(source_chunks(folder, 500))
    print(f"{len(chunks)} chunks of {CHUNK:,} characters of source code: silent")
    for kind in ("prompt", "command", "output"):
        spoken = [lessons_in(memory.recall(**{kind: chunk})) for chunk in chunks]
        print(f"  as {kind:8}{1 - sum(map(bool, spoken)) / len(chunks):.3f}")


def score_replay(memory, folder):
    """Every command with its result, as after a runtime's hook. The corpus has no prompts."""
    sessions, lessons, commands = Counter(), Counter(), 0
    for path in sorted(folder.glob("*.jsonl.gz")):
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            for event in (event for event in map(json.loads, lines) if "command" in event):
                name = f"{event['project']}/{event['session']}"
                advice = memory.session(name).after(
                    event["command"], exit_code=event["exit_code"], output=event["output"]
                )
                shown = [hint.id for hint in lessons_in(advice)]
                sessions[name] += len(shown)
                lessons.update(shown)
                commands += 1
    counts = sorted(sessions.values())
    print(f"{len(counts)} sessions of {commands:,} commands: lessons a session")
    print(f"  mean {statistics.mean(counts):.2f}, median {statistics.median(counts):g}", end=", ")
    print(f"90th percentile {counts[len(counts) * 9 // 10]}, most {counts[-1]}", end=", ")
    print(f"none in {counts.count(0) / len(counts):.0%}")
    for lesson, count in lessons.most_common(8):
        print(f"  {count:4} {lesson}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("lessons", type=Path)
    parser.add_argument("queries", type=Path)
    parser.add_argument("--source", type=Path, default=Path(sysconfig.get_path("stdlib")))
    parser.add_argument("--replay", type=Path, help="a folder of recorded sessions")
    parser.add_argument("--category", help="of the source chunks and the recorded sessions")
    parser.add_argument("--misses", action="store_true")
    arguments = parser.parse_args()
    os.environ["FAILMEM_LESSONS_DISCOVER"] = "false"
    os.environ["FAILMEM_LESSONS_DIRS"] = str(arguments.lessons.resolve())
    os.environ["FAILMEM_PLUGINS_DISABLE"] = "gotchas,grudges,incidents,rules"
    with tempfile.TemporaryDirectory() as home:
        with failmem.Memory(name="retrieval", home=home) as memory:
            score_queries(memory, arguments.queries, arguments.misses)
        os.environ["FAILMEM_CATEGORY"] = arguments.category or ""
        with failmem.Memory(name="retrieval", home=home) as memory:
            score_silence(memory, arguments.source)
            if arguments.replay:
                score_replay(memory, arguments.replay)
        if (errors := Path(home, "errors.jsonl")).exists():
            raise SystemExit(errors.read_text(encoding="utf-8"))
    del os.environ["FAILMEM_CATEGORY"]  # an event without a category must stay so
    for size in (3, 13):
        score_parts(arguments.lessons, arguments.queries, size)


if __name__ == "__main__":
    main()
