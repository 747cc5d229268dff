"""`failmem gotchas`, with the flags and exit codes of gotcha-memory's script."""

from __future__ import annotations

import json
import sys
from argparse import REMAINDER, ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from failmem import Command
from failmem._state.errorlog import describe

if TYPE_CHECKING:
    from failmem import Workspace


def _configure(parser: ArgumentParser) -> None:
    parser.epilog = "With no option, it shows an example on a temporary store."
    add = parser.add_mutually_exclusive_group().add_argument
    add("--seed", metavar="FILE", type=Path, help="add the rules of a YAML or JSON lines file")
    add("--preamble", metavar="TEXT", nargs=REMAINDER, help="print a task's rules and gotchas")
    add("--export-unknown", metavar="FILE", type=Path, help="write unclassified errors as a suite")
    add("--self-test", "-t", action="store_true", help="check this install on a temporary store")


def _run(arguments: Namespace, workspace: Workspace) -> int:
    from failmem_plugins.rules import actions, inspecting, trial

    if arguments.self_test:
        return _self_test(trial.self_test())
    if (arguments.seed, arguments.preamble, arguments.export_unknown) == (None, None, None):
        print(trial.demonstration())
        return 0
    for problem in inspecting.problems(workspace):
        _warn(problem)
    if arguments.seed:
        return _seed(workspace, arguments.seed.expanduser())
    if arguments.export_unknown:
        return _export(workspace, arguments.export_unknown.expanduser())
    if text := actions.preamble(workspace, " ".join(arguments.preamble)):
        print(text)
    return 0


def _warn(message: str) -> None:
    print(f"failmem: {describe(message)}", file=sys.stderr)


def _seed(workspace: Workspace, path: Path) -> int:
    from failmem_plugins.rules import actions, rulefile

    contents = rulefile.read(path)
    count, where = actions.seed(workspace, contents.rules)
    print(f"Seeded {count} curated gotchas into {where}")
    if contents.blank:
        _warn(f"{path}: skipped {contents.blank} with a blank key or prevention")
    for problem in contents.problems[:10]:
        _warn(f"{path}: {problem}")
    if unlisted := len(contents.problems[10:]):
        _warn(f"{path}: and {unlisted} more")
    return 1 if contents.problems else 0


def _export(workspace: Workspace, path: Path) -> int:
    from failmem._state.files import open_private
    from failmem_plugins.rules.deciding.unknowns import suite

    if path.exists() or path.is_symlink():
        _warn(f"{path} exists and may hold labels; name a new file")
        return 2
    if not (found := suite(workspace))["cases"]:
        print("There are no unknown errors to export.")
        return 0
    with open(path, "x", encoding="utf-8", opener=open_private) as file:
        file.write(json.dumps(found, indent=2, ensure_ascii=False) + "\n")
    print(f"Exported {len(found['cases'])} unknown error(s) to {path}; set each `expected`.")
    return 0


def _self_test(results: dict[str, bool]) -> int:
    for name, passed in results.items():
        print(f"{'ok' if passed else 'FAILED':6} {name}")
    print(f"self-test {'OK' if all(results.values()) else 'FAILED'}")
    return 0 if all(results.values()) else 1


COMMAND = Command(
    name="gotchas",
    help="seed rules, or print a task's preamble, as gotcha-memory does",
    configure=_configure,
    run=_run,
)
