"""A task's preamble as gotcha-memory prints it, with an example and a self-test of it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory

import attrs

from failmem import Hint, Memory, Workspace, redact
from failmem_plugins.rules.additions import seed
from failmem_plugins.rules.model import Rule

_HEADING = "GOTCHAS (before you run this)"
_RULE = Rule("deploy", "Check the new version's own route, not only that the process is up.")
_TASK, _COMMAND = "Deploy the site", "./deploy.sh production"
_ERROR = "curl: (7) Failed to connect to registry.example port 443: Connection refused"
_SECRET = "hunter22"


def preamble(memory: Memory, task: str) -> str:
    """The rules and gotchas of a task, named by its command or its description."""
    workspace, advice = memory.workspace, memory.recall(task, command=task)
    # `gotchas.top` is the only limit here.
    over_budget = (hint for hint, reason in advice.skipped if reason.startswith("budget"))
    hints = [hint for hint in (*advice.hints, *over_budget) if hint.kind in ("rule", "gotcha")]
    hints.sort(key=lambda hint: hint.kind != "rule")
    hints.sort(key=lambda hint: _weight(workspace, hint), reverse=True)
    shown = [
        attrs.evolve(hint, heading=_HEADING, text=redact(hint.text))
        for hint in hints[: workspace.settings["gotchas.top"]]
    ]
    return (shown and workspace.first("failmem_render", str, hints=shown)) or ""


def _weight(workspace: Workspace, hint: Hint) -> tuple[float, int]:
    """Severity, then count."""
    if hint.kind == "rule":
        return hint.score, 0
    times = re.match(r"\[(\d+)x\]", hint.text)
    records = filter(None, map(workspace.get, hint.records))
    diagnoses = (workspace.diagnosis(record) for record in records if record.type == "failure")
    severities = (max(d.severity, 85 if d.strategy == "escalate" else 0) for d in diagnoses)
    return next(severities, 0), int(times[1]) if times else 0


@contextmanager
def _scratch() -> Iterator[Memory]:
    # A named memory has no folder, so no store of the user's is read or written.
    with TemporaryDirectory(prefix="failmem-") as home, Memory(name="trial", home=home) as memory:
        yield memory


def _fail_repeatedly(memory: Memory) -> int:
    try:
        times: int = max(3, memory.workspace.settings["gotchas.min_count"])
    except KeyError:  # That plugin is disabled, which the self-test is there to show.
        times = 3
    session = memory.session("trial")
    for _ in range(times):
        output = f"DB_PASSWORD={_SECRET}\n{_ERROR}"
        session.after(_COMMAND, exit_code=7, output=output, description=_TASK)
    return times


def demonstration() -> str:
    with _scratch() as memory:
        workspace = memory.workspace
        seed(workspace, [_RULE])
        times = _fail_repeatedly(memory)
        return (
            f"On a temporary store with one rule, {_TASK!r} failed {times} times. Its preamble:\n\n"
            f"{preamble(memory, _TASK)}\n\nSee `failmem gotchas --help` for your own."
        )


def self_test() -> dict[str, bool]:
    """What is checked, and whether it holds."""
    with _scratch() as memory:
        workspace = memory.workspace
        seeded = [seed(workspace, [_RULE])[0] for _ in range(2)]
        learned = f"[{_fail_repeatedly(memory)}x]"
        families = {record.data["family"] for record in workspace.records("failure")}
        files = list(workspace.data_folder.rglob("*.jsonl"))
        log = "".join(path.read_text(encoding="utf-8") for path in files)
        by_task, by_command = (preamble(memory, text) for text in (_TASK, _COMMAND))
        return {
            "seeding twice adds a rule once": seeded == [1, 0],
            "a rule is shown for its task": f"[rule] {_RULE.prevention}" in by_task,
            "a refused connection is transient": families == {"transient"},
            "a repeated failure is shown by its description": learned in by_task,
            "a repeated failure is shown by its command": learned in by_command,
            "another task gets nothing": not preamble(memory, "format code"),
            "no secret is stored": _SECRET not in log,
            "no fault was logged": not any(workspace.data_folder.rglob("errors.jsonl")),
        }
