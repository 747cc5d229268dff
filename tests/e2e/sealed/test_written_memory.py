"""What an agent records on purpose comes back by itself, in the real Claude Code.

Each test runs with `failmem install`, with the plugin, and with both.
"""

import json
import os
import sys
from pathlib import Path

import pytest

from tests.e2e.harness.agents import CHECKOUT
from tests.e2e.harness.steps import Edit, Mcp, Read
from tests.incidents.cases import PUSH, WEATHER
from tests.support import stored

FIXED, BUG = "total = price + tax", "total = round(price) + tax"
GRUDGE = {"symptom": "a cent goes missing", "files": ["cart.py"], "signature": "round(price)"}


def add_plugin(claude):
    """From this repository as a marketplace, with only the `failmem` command added to PATH."""
    (commands := claude.home / "bin").mkdir()
    (commands / "failmem").symlink_to(Path(sys.executable).with_name("failmem"))
    claude.env["PATH"] += f"{os.pathsep}{commands}"
    claude.call("claude", "plugin", "marketplace", "add", CHECKOUT)
    claude.call("claude", "plugin", "install", "failmem@failmem")


@pytest.fixture(params=["install", "plugin", "both"])
def server(request, claude):
    """Sets Claude Code up, and gives the name under which it knows failmem's server."""
    if request.param != "install":
        add_plugin(claude)
    if request.param != "plugin":
        claude.install(mcp=True)
    return "plugin_failmem_failmem" if request.param == "plugin" else "failmem"


def records(claude, type):
    return stored(Path(claude.env["FAILMEM_HOME"]), type)


def test_a_correction_comes_back_in_a_later_session(claude, server):
    rule = PUSH["lesson"]["prevention"]
    first = claude.run(Mcp(server, "remember_failure", PUSH), prompt="You forgot the tests again")
    assert first[0].count("If this corrects a mistake") == 1
    assert "real_failure_criteria_met" in first[1]
    assert [record["runtime"] for record in records(claude, "incident.capture")] == ["claude-code"]
    assert claude.run(prompt="about to git push my branch")[0].count(rule) == 1
    assert claude.run(prompt=WEATHER)[0].count(rule) == 1  # After a push it would be too late.


def test_a_read_brings_its_grudge_and_an_edit_that_restores_the_bug_is_flagged(claude, server):
    claude.write("cart.py", f"price = tax = 1\n{FIXED}\n")
    claude.run(Mcp(server, "record_grudge", GRUDGE))
    start, read, edited = claude.run(Read("cart.py"), Edit("cart.py", FIXED, BUG))
    assert [request.count(GRUDGE["symptom"]) for request in (start, read, edited)] == [0, 1, 2]
    assert "cart.py:2" not in read
    assert "cart.py:2" in edited


def test_nothing_is_doubled(claude, server):
    claude.run("true")
    offered = json.dumps(claude.model.bodies[0])
    for name in ("failmem", "plugin_failmem_failmem"):
        assert (f"mcp__{name}__remember_failure" in offered) == (name == server)
    assert len(records(claude, "start")) == 1
    claude.failmem("doctor")


@pytest.mark.parametrize("place", ["top", "subfolder", "worktree", "inner repository"])
def test_nothing_is_doubled_by_an_install_for_one_project(claude, place):
    add_plugin(claude)
    claude.failmem("install", "claude-code", "--project")
    if place == "worktree":
        claude.call("git", "worktree", "add", "../other")
        claude.project = claude.project.with_name("other")
    elif place != "top":
        claude.project /= "src"
        claude.project.mkdir()
    if place == "inner repository":
        claude.call("git", "init")
    claude.run("true")
    assert len(records(claude, "start")) == 1
    offered = json.dumps(claude.model.bodies[0])
    servers = ("failmem", "plugin_failmem_failmem")
    assert sum(f"mcp__{name}__remember_failure" in offered for name in servers) == 1


def test_the_plugin_is_valid_and_its_skills_reach_the_model(claude):
    for folder in (CHECKOUT, CHECKOUT / "plugin"):
        assert "Validation passed\n" in claude.call("claude", "plugin", "validate", folder).stdout
    add_plugin(claude)
    (request,) = claude.run()
    for skill in ("record-failure", "grudges", "recall"):
        assert f"failmem:{skill}" in request
