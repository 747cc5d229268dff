"""The quick look, which keeps gotchas from slowing the commands that concern none."""

import subprocess
import sys

import pytest

from tests.gotchas.agent import NO_NUMPY, NO_STAT

#: A failure, another command that meets it, and one that only has words in common with it.
CASES = [
    ("gh pr diff --stat", NO_STAT, "gh pr diff 4 --stat=80 | head", "stat a.py"),
    ("cat -A a", "cat: illegal option -- A", "cat -vA b", "cat -v b"),
    ("python3 -c 'import numpy'", NO_NUMPY, "python3 <<E\nimport numpy\nE", "python3 -V"),
    (
        "grep -r a --include=*.py",
        "zsh: no matches found: --include=*.py",
        "bash -c 'true' && pip install a[b]",
        "ls src/*.py",
    ),
]
SUCCEEDS = """
import sys, failmem
failmem.Memory(".").session("later").after(sys.argv[1], exit_code=0)
print("failmem_plugins.gotchas.episodes" in sys.modules)
"""


@pytest.mark.parametrize(("failed", "error", "alike", "unlike"), CASES)
def test_only_a_command_that_may_have_the_part_loads_the_learner(
    agent, clock, project, failed, error, alike, unlike
):
    def loads_it(command):
        script = [sys.executable, "-c", SUCCEEDS, command]
        return subprocess.check_output(script, cwd=project, text=True).strip() == "True"

    clock.advance(-60)
    agent().fails(failed, error)
    assert agent().asks(alike)
    assert not loads_it(unlike)
    assert loads_it(alike)


def test_a_step_that_failed_with_two_subcommands_is_found_by_either(agent):
    for verb in ("plan", "plan", "apply", "apply"):
        agent().fails(f"acme {verb}", "acme: error: missing required argument: region", 2)
    assert agent().asks("acme plan") and agent().asks("acme apply")
