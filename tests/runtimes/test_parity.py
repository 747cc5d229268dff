"""One table of scenarios, through the real hook of every adapter that is registered."""

import asyncio
import json
import shutil
import tempfile
from contextlib import chdir, closing, contextmanager
from pathlib import Path

import attrs
import pytest
from mcp.types import CallToolRequestParams

import failmem
from failmem import Event, Run, Runtime
from failmem._installing.changes import can_be_fast
from failmem._pipeline.dispatch import dispatch
from failmem_plugins.server.hooks import Hooks
from tests.incidents.cases import PUSH
from tests.runtimes.served import as_sent
from tests.support import cli, stored


def registered():
    with tempfile.TemporaryDirectory() as empty, failmem.Memory(name="a", home=empty) as memory:
        adapters = memory.workspace.collect("failmem_runtimes", Runtime)
    return {adapter.name: adapter for adapter in adapters}


def event(kind, session="one", **fields):
    return Event(kind=kind, session=session, folder="", **fields)


def ran(command, exit_code=0, output="", session="one"):
    return event("after", session, run=Run(command, exit_code=exit_code, output=output))


def slip(session="one"):
    return ran("pyton build.py", 127, "bash: line 1: pyton: command not found", session)


def learned(session="one"):
    return [slip(session), ran("python3 build.py", session=session)]


def prompt(text, **fields):
    return event("prompt", prompt=text, **fields)


@attrs.frozen
class Scenario:
    """The last of `events` shows hints of the kinds in `shown`, and skips for `skipped`."""

    events: list[Event]
    shown: list[str] = attrs.Factory(list)
    skipped: list[str] = attrs.Factory(list)
    env: dict[str, str] = attrs.Factory(dict)
    #: A command to run first, and its input.
    setup: list[str] = attrs.Factory(list)
    stdin: object = ""


ADAPTERS = registered()
FAST = [f"{name} --fast" for name, adapter in ADAPTERS.items() if can_be_fast(adapter)]
LESSON = """---
match:
  keywords: ["widget ledger"]
  session_categories: [code]
---
# Ledger
Sort its rows by date.
"""
CODE = {"FAILMEM_CATEGORY": "code"}
LEDGER = prompt("Update the widget ledger.")
RED_TEST = ran("pytest", 1, "FAILED test_cart.py::test_total - assert 1 == 2\n1 failed in 0.1s")
HIDDEN = ran("pyton build.py 2>&1 | tail", 0, "bash: line 1: pyton: command not found")
EDIT = event("edited", files=("cart.py",))
GRUDGE = ["grudge", "add", "--symptom", "The total ignores coupons", "--files", "cart.py"]
SEED = ["gotchas", "--seed", "rules.yaml"]
SCENARIOS = {
    "nothing known": Scenario([event("start"), prompt("Deploy."), ran("grep x y", 1), ran("ls")]),
    "briefing": Scenario([*learned(), event("end"), event("start", "two")], ["gotcha"]),
    "briefing of a subagent": Scenario(
        [*learned(), event("start", "two"), event("start", "two", agent="helper")], ["gotcha"]
    ),
    "resuming": Scenario(
        [*learned(), event("start", "two"), event("resume", "two")], skipped=["already shown"]
    ),
    "known fix": Scenario([*learned(), slip("two")], ["gotcha"]),
    "failure behind a pipe": Scenario([*learned("zero"), HIDDEN], ["gotcha"]),
    "loop": Scenario([RED_TEST, RED_TEST], ["gotcha"]),
    "an edit is no loop": Scenario([RED_TEST, EDIT, RED_TEST]),
    "guard mode": Scenario(
        [*learned(), *learned("two"), event("before", "three", run=Run("pyton serve.py"))],
        ["gotcha"],
        env={"FAILMEM_GUARD": "1"},
    ),
    "lesson on a prompt": Scenario([LEDGER], ["lesson"], env=CODE),
    "lesson on a command": Scenario([ran("echo widget ledger")], ["lesson"], env=CODE),
    "lesson on an error": Scenario(
        [ran("make", 2, "error: bad widget ledger")], ["lesson"], env=CODE
    ),
    "lesson shown once": Scenario([LEDGER, LEDGER], skipped=["already shown"], env=CODE),
    "other category": Scenario([LEDGER], skipped=["category"], env={"GRADE_CATEGORY": "cleanup"}),
    "no category": Scenario([LEDGER], skipped=["category"]),
    "rule on a prompt": Scenario([prompt("Now deploy it.")], ["rule"], setup=SEED),
    "rule on a command": Scenario([ran("make deploy")], ["rule"], setup=SEED),
    "incident": Scenario(
        [prompt("about to git push my branch")],
        ["incident"],
        setup=["incident", "remember"],
        stdin=PUSH,
    ),
    "grudge on reading": Scenario([event("read", files=("cart.py",))], ["grudge"], setup=GRUDGE),
    "grudge on editing": Scenario([EDIT], ["grudge"], setup=GRUDGE),
}


@contextmanager
def hooks(way, project):
    """Gives a function that sends a payload as the installed hook for it would.

    The server's tool is called here, with its real child, since a whole server is slow to start.
    """
    name, *flags = way.split()

    def command(payload):
        return cli("hook", name, *flags, cwd=project, stdin=payload).stdout

    def fast(payload):
        keys = ("hooks", payload["hook_event_name"])
        ((handler,),) = (entry.value["hooks"] for entry in entries if entry.keys == keys)
        if "input" not in handler:
            return command(payload)
        fields = {field: payload.get(field, "") for field in handler["input"]}
        call = CallToolRequestParams(name=handler["tool"], arguments=as_sent(name, fields))
        answer = asyncio.run(tool.answer(call)).content[0].text
        return "" if answer == "{}" else answer

    if not flags:
        yield command
        return
    entries = list(ADAPTERS[name].entries(failmem.Setup(hook="", guard=True, fast=True)))
    with chdir(project), closing(Hooks(name)) as tool:
        yield fast


def decisions(home):
    return [
        [(hint["kind"], hint["id"], hint["reason"]) for hint in record["data"]["hints"]]
        for record in stored(home, "decision")
    ]


@pytest.mark.parametrize("scenario", SCENARIOS.values(), ids=SCENARIOS)
@pytest.mark.parametrize("way", [*ADAPTERS, *FAST])
def test_an_adapter_gives_the_hints_and_skips_of_the_engine(
    way, scenario, project, home, tmp_path, monkeypatch
):
    adapter = ADAPTERS[way.split()[0]]
    (project / "lessons").mkdir()
    (project / "lessons/ledger.md").write_text(LESSON)
    (project / "rules.yaml").write_text("- {key: deploy, prevention: Check the route.}\n")
    (project / "cart.py").write_text("total = 0\n")
    for name, value in scenario.env.items():
        monkeypatch.setenv(name, value)
    events = [attrs.evolve(event, folder=str(project)) for event in scenario.events]
    payloads = [adapter.example(event, tmp_path) for event in events]
    assert adapter.example(attrs.evolve(slip(), folder=str(project)), tmp_path), "it needs examples"
    if payloads[-1] is None:
        pytest.skip(f"{adapter.name} has no such event")
    home.mkdir()
    if scenario.setup:
        assert cli(*scenario.setup, cwd=project, stdin=scenario.stdin).returncode == 0
    direct = Path(shutil.copytree(home, tmp_path / "direct"))

    with failmem.Memory(project, home=direct) as memory, hooks(way, project) as hook:
        for event, payload in zip(events, payloads, strict=True):
            if payload is not None:
                advice = dispatch(memory.workspace, "engine", event)
                answer = hook(payload)
                assert bool(answer) == bool(advice)
                assert json.dumps(advice.text)[1:-1] in answer

    assert [hint.kind for hint in advice.hints] == scenario.shown
    assert [reason.partition(":")[0] for _, reason in advice.skipped] == scenario.skipped
    assert decisions(home) == decisions(direct)
    assert not (home / "errors.jsonl").exists()
