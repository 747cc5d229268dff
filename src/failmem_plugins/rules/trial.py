"""The example and the self-test, each on a memory that is thrown away."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, contextmanager
from tempfile import TemporaryDirectory

from failmem import Session
from failmem._state.home import Home
from failmem._state.plugins import Plugins
from failmem._state.project import named
from failmem._state.workspace import LocalWorkspace
from failmem_plugins.rules import actions
from failmem_plugins.rules.rule import Rule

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
        actions.seed(workspace, [_RULE])
        times = _fail_repeatedly(workspace)
        return (
            f"On a temporary store with one rule, {_TASK!r} failed {times} times. Its preamble:\n\n"
            f"{actions.preamble(workspace, _TASK)}\n\nSee `failmem gotchas --help` for your own."
        )


def self_test() -> dict[str, bool]:
    """What is checked, and whether it holds."""
    with _scratch() as workspace:
        seeded = [actions.seed(workspace, [_RULE])[0] for _ in range(2)]
        learned = f"[{_fail_repeatedly(workspace)}x]"
        families = {record.data["family"] for record in workspace.records("failure")}
        log = workspace.home.log(workspace.project.id).read_text(encoding="utf-8")
        by_task, by_command = (actions.preamble(workspace, text) for text in (_TASK, _COMMAND))
        return {
            "seeding twice adds a rule once": seeded == [1, 0],
            "a rule is shown for its task": f"[rule] {_RULE.prevention}" in by_task,
            "a refused connection is transient": families == {"transient"},
            "a repeated failure is shown by its description": learned in by_task,
            "a repeated failure is shown by its command": learned in by_command,
            "another task gets nothing": not actions.preamble(workspace, "format code"),
            "no secret is stored": _SECRET not in log,
            "no fault was logged": not workspace.home.errors.recent(3600),
        }
