"""The Claude Code plugin's files. tests/e2e/sealed/test_written_memory.py loads them for real."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from failmem import __version__
from failmem_plugins.incidents import requests
from failmem_plugins.runtimes.claude_code.settings import HOOKS
from failmem_plugins.server.tools import TOOLS
from tests.support import cli, stored

PLUGIN = Path(__file__).parents[2] / "plugin"
SKILLS = {path.parent.name: path.read_text("utf-8") for path in PLUGIN.glob("skills/*/SKILL.md")}
SYSTEM = "/usr/bin:/bin"
posix = pytest.mark.skipif(os.name == "nt", reason="needs sh")


def read(name):
    return json.loads((PLUGIN / name).read_text())


@pytest.fixture
def fire(project):
    """Runs the plugin's hook as Claude Code does."""

    def run(event="SessionStart", path=f"{Path(sys.executable).parent}:{SYSTEM}", **env):
        command = read("hooks/hooks.json")["hooks"][event][0]["hooks"][0]["command"]
        payload = {"hook_event_name": event, "session_id": "s", "cwd": str(project)}
        env |= {"PATH": path, "CLAUDE_PLUGIN_ROOT": str(PLUGIN), "CLAUDE_PROJECT_DIR": str(project)}
        done = subprocess.run(
            command,
            shell=True,
            cwd=project,
            env=os.environ | env,
            input=json.dumps(payload),
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0
        return done.stdout

    return run


def test_it_has_the_version_and_the_events_of_the_package():
    assert read(".claude-plugin/plugin.json")["version"] == __version__
    hooks = read("hooks/hooks.json")["hooks"]
    assert {event: group.get("matcher") for event, (group,) in hooks.items()} == HOOKS


@posix
def test_a_module_in_the_project_does_not_stand_in(fire, project, home):
    (project / "failmem.py").write_text("raise SystemExit(2)")
    fire(PYTHONPATH=".")
    assert len(stored(home, "start")) == 1


@posix
@pytest.mark.parametrize("scope", [[], ["--project"]], ids=["user", "project"])
def test_the_hook_stands_down_while_failmem_is_installed(fire, project, home, scope):
    cli("install", "claude-code", *scope, cwd=project, check=True)
    fire()
    assert not stored(home, "start")
    cli("uninstall", "claude-code", *scope, cwd=project, check=True)
    fire()
    assert stored(home, "start")


@posix
def test_without_the_command_the_user_is_told_at_the_start_only(fire):
    assert "not on PATH" in json.loads(fire(path=SYSTEM))["systemMessage"]
    assert fire("PostToolBatch", path=SYSTEM) == ""


@posix
def test_a_broken_command_blocks_nothing(fire, tmp_path):
    (tmp_path / "failmem").write_text("#!/bin/sh\nexit 2\n")
    (tmp_path / "failmem").chmod(0o755)
    assert fire("UserPromptSubmit", path=f"{tmp_path}:{SYSTEM}") == ""


def test_the_skills_name_every_tool_and_classification():
    assert {yaml.safe_load(text.split("---")[1])["name"] for text in SKILLS.values()} == {*SKILLS}
    for name in (*(tool.name for tool in TOOLS), *requests.CLASSIFICATIONS):
        assert f"`{name}`" in "".join(SKILLS.values())


@pytest.mark.parametrize("skill", sorted(SKILLS))
def test_the_commands_of_a_skill_exist(skill, project):
    commands = re.findall(r"(?m)(?:^|`)failmem ([^`\n]+)", SKILLS[skill])
    assert commands
    for command in commands:
        assert cli(*shlex.split(command), cwd=project).returncode != 2, command
