"""Replay agents' histories through the public Session calls, and score what failmem said.

    python benchmarks/replay.py CORPUS [--only PROJECT ...] [--no-tools] [--log FILE]

CORPUS holds one PROJECT.jsonl.gz for each project. The scorer, score.py, is in it or beside it.
Each project starts with an empty memory, and each command is asked about before its outcome is
given. "Mean briefing" is in characters, over all sessions.
"""

import argparse
import gzip
import json
import os
import runpy
import tempfile
import time
from datetime import datetime
from pathlib import Path
from statistics import mean

import failmem

MEASURES = {
    "briefed_per_lesson": "briefed/lesson",
    "remedy_per_lesson": "remedy/lesson",
    "briefed": "briefed",
    "gotcha_precision": "precision",
    "gotcha_recall": "recall",
    "warnings_per_100_successes": "noise",
    "work_taken_for_briefed": "work as briefed",
    "fix_hit": "fix hit",
}


def gotchas(advice):
    return [hint for hint in advice.hints if hint.kind == "gotcha"]


def replay(path, folder):
    """One prediction for each command of a project, with the texts that it rests on."""
    now = [0.0]
    briefed = {}
    (folder / "project").mkdir()
    with (
        failmem.Memory(folder / "project", home=folder / "home", clock=lambda: now[0]) as memory,
        gzip.open(path, "rt", encoding="utf-8") as lines,
    ):
        for row in map(json.loads, lines):
            now[0] = datetime.fromisoformat(row["time"]).timestamp()
            session = memory.session(row["session"])
            if row["session"] not in briefed:
                briefing = session.start()
                lines_by_id = {hint.id: hint.text for hint in gotchas(briefing)}
                briefed[row["session"]] = (lines_by_id, briefing.text)
            if "edit" in row:
                session.edited([row["edit"]])
                continue
            command, cwd = row["command"], row["cwd"]
            before = session.before(command, cwd=cwd)
            after = session.after(
                command, exit_code=row["exit_code"], output=row["output"], cwd=cwd
            )
            told, text = briefed[row["session"]]
            known = [told[hint.id] for hint in gotchas(before) + gotchas(after) if hint.id in told]
            yield {
                "warned": bool(gotchas(before)),
                "fix": next((hint.fix for hint in gotchas(before)), None),
                "briefed": bool(known),
                "remedy": any("What worked" in line for line in known),
                "briefing": text,
                "before": before.text,
                "after": after.text,
                "fix_after": next((hint.fix for hint in gotchas(after) if hint.fix), None),
            }


def table(scorer, groups):
    names = [*MEASURES.values(), "mean briefing"]
    print(f"{'':24}{'F1':>6}" + "".join(f"{name:>17}" for name in names))
    for name, pairs in groups.items():
        result = scorer["measure"](pairs)
        cells = [
            f"{scorer['percent'](result[key]):.{1 + (label == 'noise')}f}"
            f" ({result[key][0]:.0f}/{result[key][1]})"
            for key, label in MEASURES.items()
        ]
        lengths = {(row["project"], row["session"]): len(said["briefing"]) for row, said in pairs}
        cells.append(f"{mean(lengths.values()):.0f}")
        print(f"{name:24}{scorer['gotcha_f1'](result):6.1f}" + "".join(f"{c:>17}" for c in cells))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--only", nargs="+", metavar="PROJECT")
    parser.add_argument("--no-tools", action="store_true", help="switch every tool file off")
    parser.add_argument("--log", type=Path, help="write the predictions, which score.py can read")
    arguments = parser.parse_args()
    for name in [name for name in os.environ if name.startswith(("FAILMEM_", "GOTCHA_"))]:
        del os.environ[name]
    if arguments.no_tools:
        os.environ["FAILMEM_PLUGINS_DISABLE"] = "tools"
    scorers = (folder / "score.py" for folder in (arguments.corpus, arguments.corpus.parent))
    scorer = runpy.run_path(str(next(filter(Path.exists, scorers), arguments.corpus / "score.py")))
    projects, started = {}, time.process_time()
    for path in sorted(arguments.corpus.glob("*.jsonl.gz")):
        name = path.name.removesuffix(".jsonl.gz")
        if not arguments.only or name in arguments.only:
            with tempfile.TemporaryDirectory() as folder:
                said = list(replay(path, Path(folder)))
                for faults in Path(folder).glob("home/errors*"):
                    print(f"faults in {name}:", faults.read_text(encoding="utf-8")[:1000])
            projects[name] = list(zip(scorer["label"](scorer["load"](path)), said, strict=True))
    everything = [pair for pairs in projects.values() for pair in pairs]
    if not everything:
        parser.error(f"no such project in {arguments.corpus}")
    without = {
        f"- {left_out}": [pair for pair in everything if pair[0]["project"] != left_out]
        for left_out in projects
    }
    table(scorer, {"all": everything, **projects})
    if len(projects) > 1:
        print("\nLeaving one project out")
        table(scorer, without)
    print(f"\n{len(everything):,} commands in {time.process_time() - started:.0f} s of CPU time")
    if arguments.log:
        lines = (json.dumps(said) + "\n" for _, said in everything)
        arguments.log.write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
