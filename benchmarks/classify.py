"""Score `failmem.classify` on labelled failures.

    python benchmarks/classify.py CORPUS [--misses] [--by-tool] [--leave-out]

CORPUS is a JSON lines file, or a folder that holds `errors.jsonl`. A case has `command`,
`exit_code` and `output`, and the labels `family`, `also_ok`, `group`, `key_line` and `tool`.
"""

import argparse
import json
import os
import tempfile
from collections import defaultdict
from itertools import combinations
from pathlib import Path
from unittest.mock import patch

import failmem
from failmem_plugins.families import lines, phrases, signs, table


def classify(case):
    return failmem.classify(case["command"], exit_code=case["exit_code"], output=case["output"])


def classify_unseen(parts):
    """Classify each part's cases without the entries and tools' errors that match in it alone."""
    entries = [(label, one) for label, text in signs.SIGNS.items() for one in table.entries(text)]
    by_entry = phrases.Phrases((pattern, pattern) for _, pattern in entries)
    finder, users = phrases.SignFinder(), defaultdict(set)
    tools = failmem.Memory(name="classify").workspace.tools
    for name, cases in parts.items():
        for line in {line for case in cases for line in lines.read(case["output"], finder)}:
            listed = phrases.SignFinder().listed(line.text, tools.errors(line.lower))
            matched = [pattern for pattern, _, _ in by_entry.search(line.lower)]
            for pattern in (*matched, *(sign.entry["pattern"] for sign in listed)):
                users[pattern].add(name)
    all_errors = type(tools).errors
    for name, cases in parts.items():
        rest = phrases.Phrases(entry for entry in entries if users[entry[1]] != {name})

        def others(self, output, name=name):
            return [one for one in all_errors(self, output) if users[one["pattern"]] != {name}]

        with (
            patch.object(phrases, "built_in_phrases", return_value=rest),
            patch.object(type(tools), "errors", others),
        ):
            for case in cases:
                case["found"] = classify(case)


def parted(cases, field):
    parts = defaultdict(list)
    for case in cases:
        parts[case[field]].append(case)
    return dict(sorted(parts.items()))


def is_right(case):
    return case["found"].family in (case["family"], *case.get("also_ok", ()))


def share(flags):
    flags = list(flags)
    return f"{sum(flags) / len(flags):6.1%}  ({sum(flags)} of {len(flags)})" if flags else "     -"


def pairs(cases):
    """Each pair that is or is taken for one failure, with which of the two it is."""
    for one, other in combinations([case for case in cases if "group" in case], 2):
        same = one["group"] == other["group"]
        grouped = one["found"].fingerprint == other["found"].fingerprint
        if same or grouped:
            yield one, other, same, grouped


def report(cases):
    keyed = [case for case in cases if case.get("key_line")]
    paired = list(pairs(cases))
    figures = {
        "family accuracy": map(is_right, cases),
        "strict accuracy": (case["found"].family == case["family"] for case in cases),
        "confidently wrong": (not is_right(c) and c["found"].family != "unknown" for c in cases),
        "same key line": (case["found"].key_line[:150] == case["key_line"][:150] for case in keyed),
        "grouping precision": (same for _, _, same, grouped in paired if grouped),
        "grouping recall": (grouped for _, _, same, grouped in paired if same),
    }
    for name, flags in figures.items():
        print(f"{name:20}{share(flags)}")


def report_misses(cases):
    for case in cases:
        if not is_right(case):
            found = case["found"]
            print(f"{case['id']}: {case['family']}, not {found.family}: {found.key_line[:200]}")
    for one, other, same, grouped in pairs(cases):
        if same != grouped:
            print("split:" if same else "merged:", one["id"], other["id"])
            print(*(f"    {case['found'].key_line[:200]}" for case in (one, other)), sep="\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--misses", action="store_true", help="list what it got wrong")
    parser.add_argument("--by-tool", action="store_true", help="family accuracy for each tool")
    parser.add_argument("--leave-out", action="store_true", help="without a tool's own entries")
    options = parser.parse_args()
    path = options.corpus / "errors.jsonl" if options.corpus.is_dir() else options.corpus
    cases = [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]
    with tempfile.TemporaryDirectory() as home:
        os.environ["FAILMEM_HOME"] = home
        for case in cases:
            case["found"] = classify(case)
        if options.leave_out:
            classify_unseen(parted(cases, "tool"))
    if options.misses:
        report_misses(cases)
    if options.by_tool:
        for tool, part in parted(cases, "tool").items():
            print(f"{tool:20}{share(map(is_right, part))}")
    report(cases)


if __name__ == "__main__":
    main()
