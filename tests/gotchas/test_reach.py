"""Where a gotcha applies: which projects, machines and platforms."""

import attrs
import pytest

import failmem
from tests.gotchas.agent import NO_PYTHON
from tests.support import make_repository


@pytest.fixture
def others(tmp_path, clock):
    memories = [failmem.Memory(make_repository(tmp_path / name), clock=clock) for name in "ab"]
    yield memories
    for memory in memories:
        memory.close()


def test_what_two_projects_see_applies_to_the_whole_machine(agent, others, workspace):
    agent(others[0]).learns_python3()
    assert not agent().briefing
    agent(others[1]).fails("python secret_plan.py", NO_PYTHON, 127)
    here = agent()
    assert "[2x] `python`" in here.briefing.text
    assert here.fix_for("python x.py") == "python3 x.py"
    told = workspace.home.user_log.read_text()
    assert "sighting" in told and "secret_plan" not in told


def test_a_project_in_which_it_works_is_left_alone(agent, others):
    for other in others:
        agent(other).learns_python3()
    agent().runs("python x.py")
    assert not agent().briefing and agent(others[0]).briefing


def test_it_stops_spreading_once_it_works_in_one_of_the_two(agent, others):
    for other in others:
        agent(other).learns_python3()
    agent(others[0]).runs("python x.py")
    assert not agent().briefing


def test_what_belongs_to_a_project_stays_there(agent, others):
    for other in others:
        one = agent(other)
        one.fails("npm run lint", 'npm error Missing script: "lint"')
        one.fails("./x.sh", "bash: ./x.sh: No such file or directory", 127)
        one.fails("pytest", "bash: pytest: command not found", 127)
        one.runs(".venv/bin/pytest")
    (hint,) = agent().briefing.hints
    assert "`pytest`" in hint.text and ".venv" not in hint.text


def test_tracked_records_never_spread(agent, others):
    data = {"command": "python a.py", "exit_code": 127, "excerpt": NO_PYTHON, "tracked": True}
    for other in others:
        other.workspace.append([other.workspace.record("failure", data)])
        assert agent(other).briefing
    assert not agent().briefing


def test_forgetting_it_in_one_project_takes_back_what_that_told(agent, others):
    for other in others:
        agent(other).learns_python3()
    workspace = others[0].workspace
    workspace.erase(workspace.items()[0].records)
    assert not agent().briefing and not agent(others[0]).briefing and agent(others[1]).briefing


def bring(source, workspace, **labels):
    records = source.workspace.records("failure", "episode", "retirement")
    workspace.append([attrs.evolve(record, **labels) for record in records])


def test_from_another_platform_only_what_is_about_the_project_applies(agent, others, workspace):
    there = agent(others[0])
    there.learns_python3()
    there.fails("npm run tests", 'npm error Missing script: "tests"')
    there.runs("npm run test")
    bring(others[0], workspace, platform="plan9", machine="other")
    here = agent()
    assert len(here.briefing.hints) == 1 and here.fix_for("npm run tests") == "npm run test"
    assert not here.asks("python a.py")
    assert sorted(item.state for item in workspace.items()) == ["active", "elsewhere"]


def test_a_success_on_another_machine_does_not_retire_what_fails_here(agent, others, workspace):
    agent().learns_python3()
    there = agent(others[0])
    there.fails("python a.py", NO_PYTHON, 127)
    there.runs("python a.py")
    bring(others[0], workspace, machine="other")
    assert "`python`" in agent().briefing.text
