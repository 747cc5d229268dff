"""Score what is stored of failed runs that hold a secret, or only seem to.

    python benchmarks/secret_runs.py tests/privacy/secrets.jsonl [--misses]

Each line has a `command`, an `output` and a `secret`, which stands in them as `{secret}`. A secret
counts as removed if no stored record holds it. A line with `"keep": true` is a look-alike,
and counts as kept if its record has no marker.
"""

import argparse
import json
import tempfile
from pathlib import Path

import failmem


def misses(cases, folder):
    """The cases that went wrong, each with what was stored of it."""
    wrong = []
    with failmem.Memory(name="secrets", home=folder) as memory:
        for number, case in enumerate(cases):
            secret = case.get("secret", "")
            command, output = (case[n].replace("{secret}", secret) for n in ("command", "output"))
            memory.session(str(number)).after(command, exit_code=1, output=output)
    records = [record for path in Path(folder).glob("projects/**/*.jsonl") for record in read(path)]
    for number, case in enumerate(cases):
        stored = json.dumps([r["data"] for r in records if r["session"] == str(number)])
        unwanted = "[REDACTED" if case.get("keep") else json.dumps(case["secret"])[1:-1]
        if unwanted in stored or stored == "[]":
            wrong.append((case, stored))
    return wrong


def read(path):
    return [json.loads(line) for line in Path(path).read_text("utf-8").split("\n") if line]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("path")
    parser.add_argument("--misses", action="store_true", help="show what was stored of each miss")
    options = parser.parse_args()
    cases = read(options.path)
    with tempfile.TemporaryDirectory() as folder:
        wrong = misses(cases, folder)
    for title, keep in (("secrets removed", False), ("look-alikes kept", True)):
        total = sum(bool(case.get("keep")) == keep for case in cases)
        failed = sum(bool(case.get("keep")) == keep for case, _ in wrong)
        print(f"{title:18}{total - failed} of {total}")
    for case, stored in wrong if options.misses else ():
        data = [
            {name: it.get(name) for name in ("command", "excerpt")} for it in json.loads(stored)
        ]
        print(case["name"], data[:1])


if __name__ == "__main__":
    main()
