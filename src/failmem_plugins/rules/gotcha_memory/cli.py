"""Seeding rules, and the preamble for a task."""

from __future__ import annotations

import json
import re
import sys
from argparse import REMAINDER, ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import attrs

from failmem import Command, Session, redact
from failmem._pipeline.memory import recall
from failmem._state.errorlog import describe
from failmem._state.home import Home
from failmem._state.plugins import Plugins
from failmem._state.project import named
from failmem._state.tables import is_known
from failmem._state.workspace import LocalWorkspace
from failmem.kit import stable_id
from failmem_plugins.rules import source
from failmem_plugins.rules.gotcha_memory import store
from failmem_plugins.rules.gotcha_memory.folder import CURATED, locate
from failmem_plugins.rules.model import Rule

if TYPE_CHECKING:
    from failmem import Hint, Workspace
    from failmem_plugins.rules.model import Rule

_HEADING = "GOTCHAS (before you run this)"


def seed(workspace: Workspace, rules: Sequence[Rule]) -> tuple[int, str]:
    """Store the rules that are new. Gives how many, and the file that has them."""
    workspace.refresh()
    now, place = workspace.now(), locate(workspace)
    copy = place.path(CURATED) if place and store.is_writable(workspace, place, CURATED) else ""
    # A rule that was seeded before the store was there is new to the store.
    known = {held.rule.id for held in source.everything(workspace) if held.file or not copy}
    mark = {"copy": source.copy_name(workspace, copy)} if copy else {}
    records = [
        workspace.record("rule", rule._asdict() | mark, id=_free_id(workspace, rule), time=now)
        for rule in rules
        if rule.id not in known
    ]
    written = workspace.append(records)
    if place:
        store.copy(workspace, place, written)
    return len(written), copy or str(workspace.home.log(workspace.project.id))


def _free_id(workspace: Workspace, rule: Rule) -> str:
    """The same on every machine. An erased id never returns, but a forgotten rule may."""
    ids = (stable_id("rule", rule.id, number) for number in count())
    return next(id for id in ids if not is_known(workspace.db, id))


def preamble(workspace: Workspace, task: str) -> str:
    """The rules and gotchas of a task, named by its command or its description."""
    advice = recall(workspace, prompt=task, command=task)
    # `gotchas.top` is the only limit here.
    over_budget = (hint for hint, reason in advice.skipped if reason.startswith("budget"))
    hints = [hint for hint in (*advice.hints, *over_budget) if hint.kind in ("rule", "gotcha")]
    hints.sort(key=lambda hint: hint.kind != "rule")
    hints.sort(key=lambda hint: _weight(workspace, hint), reverse=True)
    shown = [
        attrs.evolve(hint, heading=_HEADING, text=redact(hint.text))
        for hint in hints[: workspace.settings["gotchas.top"]]
    ]
    return (shown and workspace.plugins.first("failmem_render", str, hints=shown)) or ""


def _weight(workspace: Workspace, hint: Hint) -> tuple[float, int]:
    """Severity, then count."""
    if hint.kind == "rule":
        return hint.score, 0
    times = re.match(r"\[(\d+)x\]", hint.text)
    records = filter(None, map(workspace.get, hint.records))
    diagnoses = (workspace.diagnosis(record) for record in records if record.type == "failure")
    severities = (max(d.severity, 85 if d.strategy == "escalate" else 0) for d in diagnoses)
    return next(severities, 0), int(times[1]) if times else 0


_RULE = Rule("deploy", "Check the new version's own route, not only that the process is up.")
_TASK, _COMMAND = "Deploy the site", "./deploy.sh production"
_ERROR = "curl: (7) Failed to connect to registry.example port 443: Connection refused"
_SECRET = "hunter22"


@contextmanager
def _scratch() -> Iterator[LocalWorkspace]:
    with TemporaryDirectory(prefix="failmem-") as folder:
        home = Home(folder)
        # A named memory has no folder, so no store of the user's is read or written.
        with closing(LocalWorkspace(home, Plugins(home), named(home, "trial"))) as workspace:
            yield workspace


def _fail_repeatedly(workspace: LocalWorkspace) -> int:
    settings, name = workspace.settings, "gotchas.min_count"
    times: int = max(3, settings[name]) if name in settings.declared else 3
    session = Session(workspace, "trial")
    for _ in range(times):
        output = f"DB_PASSWORD={_SECRET}\n{_ERROR}"
        session.after(_COMMAND, exit_code=7, output=output, description=_TASK)
    return times


def demonstration() -> str:
    with _scratch() as workspace:
        seed(workspace, [_RULE])
        times = _fail_repeatedly(workspace)
        return (
            f"On a temporary store with one rule, {_TASK!r} failed {times} times. Its preamble:\n\n"
            f"{preamble(workspace, _TASK)}\n\nSee `failmem gotchas --help` for your own."
        )


def self_test() -> dict[str, bool]:
    """What is checked, and whether it holds."""
    with _scratch() as workspace:
        seeded = [seed(workspace, [_RULE])[0] for _ in range(2)]
        learned = f"[{_fail_repeatedly(workspace)}x]"
        families = {record.data["family"] for record in workspace.records("failure")}
        log = workspace.home.log(workspace.project.id).read_text(encoding="utf-8")
        by_task, by_command = (preamble(workspace, text) for text in (_TASK, _COMMAND))
        return {
            "seeding twice adds a rule once": seeded == [1, 0],
            "a rule is shown for its task": f"[rule] {_RULE.prevention}" in by_task,
            "a refused connection is transient": families == {"transient"},
            "a repeated failure is shown by its description": learned in by_task,
            "a repeated failure is shown by its command": learned in by_command,
            "another task gets nothing": not preamble(workspace, "format code"),
            "no secret is stored": _SECRET not in log,
            "no fault was logged": not workspace.home.errors.recent(3600),
        }


def _configure(parser: ArgumentParser) -> None:
    parser.epilog = "With no option, it shows an example on a temporary store."
    add = parser.add_mutually_exclusive_group().add_argument
    add("--seed", metavar="FILE", type=Path, help="add the rules of a YAML or JSON lines file")
    add("--preamble", metavar="TEXT", nargs=REMAINDER, help="print a task's rules and gotchas")
    add("--export-unknown", metavar="FILE", type=Path, help="write unclassified errors as a suite")
    add("--self-test", "-t", action="store_true", help="check this install on a temporary store")


def _run(arguments: Namespace, workspace: Workspace) -> int:
    from failmem_plugins.rules import inspecting

    if arguments.self_test:
        return _self_test(self_test())
    if (arguments.seed, arguments.preamble, arguments.export_unknown) == (None, None, None):
        print(demonstration())
        return 0
    for problem in inspecting.problems(workspace):
        _warn(problem)
    if arguments.seed:
        return _seed(workspace, arguments.seed.expanduser())
    if arguments.export_unknown:
        return _export(workspace, arguments.export_unknown.expanduser())
    if text := preamble(workspace, " ".join(arguments.preamble)):
        print(text)
    return 0


def _warn(message: str) -> None:
    print(f"failmem: {describe(message)}", file=sys.stderr)


def _seed(workspace: Workspace, path: Path) -> int:
    from failmem_plugins.rules import rulefile

    contents = rulefile.read(path)
    count, where = seed(workspace, contents.rules)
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
    from failmem_plugins.rules.gotcha_memory.unknowns import suite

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
