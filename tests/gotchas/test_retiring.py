import os

import pytest

from tests.gotchas.agent import NO_NUMPY, NO_PYTHON, RED
from tests.support import DAY, HOUR

NO_JQ = "bash: jq: command not found"


def test_a_success_retires_and_one_that_returns_keeps_its_count(agent, workspace):
    agent().learns_python3()
    agent().runs("python other.py")
    assert not agent().briefing and workspace.items()[0].state == "retired"
    agent().fails("python a.py", NO_PYTHON, 127)
    assert "[2x] `python`" in (text := agent().briefing.text) and "`python3`" in text


@pytest.mark.parametrize(
    "command",
    [
        "python3 a.py",
        "source .venv/bin/activate && python a.py",
        "python a.py 2>/dev/null | head",
        "python a.py || true",
        "python a.py &",
        "true || python a.py",
        "pip install python-dateutil",
        "pip install -r requirements.txt",
    ],
)
def test_a_success_under_other_conditions_retires_nothing(agent, command):
    one = agent()
    one.learns_python3()
    one.runs(command)
    assert "`python`" in agent().briefing.text


@pytest.mark.parametrize(
    ("command", "error", "install"),
    [
        ("jq . a.json", NO_JQ, "brew install jq"),
        ("jq . a.json", NO_JQ, "sudo apt-get install -y curl jq"),
        ("python3 -c 'import numpy'", NO_NUMPY, "python3 -m pip install numpy==2.1"),
        ("python3 -c 'import yaml'", NO_NUMPY.replace("numpy", "yaml"), "uv add PyYAML"),
        ("python3 -c 'import numpy'", NO_NUMPY, "uv sync"),
    ],
)
def test_installing_the_missing_thing_retires(agent, command, error, install):
    one = agent()
    one.fails(command, error)
    one.runs("pip install rich")
    assert agent().briefing
    one.runs(install)
    assert not agent().briefing


def test_a_red_test_shows_that_the_program_is_there_now(agent):
    agent().learns_python3()
    agent().fails("python -m pytest", RED)
    assert not agent().briefing


@pytest.mark.parametrize("how", ["edit", "disk"])
def test_a_file_that_has_been_made_is_no_longer_missing(agent, project, how):
    for _ in range(2):
        agent().fails("node gen.js", "Error: Cannot find module '/work/shop/gen.js'")
    one = agent()
    assert one.briefing
    one.edits("gen.js") if how == "edit" else (project / "gen.js").touch()
    assert not agent().briefing


def test_a_flag_goes_once_a_pull_has_brought_it_to_the_script(agent, project, clock):
    (script := project / "audit.py").write_text("parser.add_argument('--since')\n")
    agent().fails("python3 audit.py --since 7d", "error: unrecognized arguments: --since", 2)
    assert "--since" in agent().briefing.text  # It may be another subcommand's flag.
    os.utime(script, (clock() + 1, clock() + 1))
    assert not agent().briefing
    script.write_text("parser.add_argument('--since-tag')\n")
    os.utime(script, (clock() + 1, clock() + 1))
    assert "--since" in agent().briefing.text


def test_a_live_success_retires_a_failure_dated_in_the_future(agent, clock):
    clock.advance(400 * DAY)
    agent().learns_python3()
    clock.advance(-400 * DAY)
    agent().runs("python a.py")
    assert not agent().briefing
    clock.advance(HOUR)
    agent().fails("python a.py", NO_PYTHON, 127)
    assert agent().briefing


@pytest.mark.parametrize("success_first", [False, True])
@pytest.mark.parametrize(("success_time", "stands"), [(-HOUR, False), (-3 * HOUR, True)])
def test_past_sessions_may_be_read_in_any_order(
    agent, workspace, clock, success_first, success_time, stands
):
    from failmem import Run
    from failmem._cli.transcripts import overtaken, revisit
    from failmem._model.runtime import Event
    from failmem._pipeline.dispatch import dispatch

    runs = [
        ("a", Run("python a.py", exit_code=127, output=NO_PYTHON), -2 * HOUR),
        ("b", Run("python b.py", exit_code=0), success_time),
    ]
    for session, run, ago in runs[::-1] if success_first else runs:
        event = Event(kind="after", session=session, folder=".", run=run, time=clock() + ago)
        dispatch(workspace, "test", event, live=False)
    for id in overtaken(workspace):
        revisit(workspace, id)
    assert bool(agent().briefing) == stands


def test_another_command_with_the_same_description_retires_nothing(agent, memory):
    one = agent()
    for _ in range(3):
        one.fails("pytest api", RED, description="Run tests")
    one.runs("npm test", description="Run tests")
    assert memory.recall(command="pytest api")
    one.runs("pytest api -q", description="Run tests")
    assert not memory.recall(command="pytest api")
