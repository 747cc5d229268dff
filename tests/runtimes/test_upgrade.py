"""The hooks that release 0.1 installed still run."""

import json
import re
import subprocess
import sys

import pytest

from tests.runtimes.test_install import HOOK_FILES, put
from tests.runtimes.test_payloads import FIXTURES, load
from tests.support import stored

PAYLOADS = {
    "claude-code": ["SessionStart-startup", "PostToolUseFailure-Bash-exit-1", "PostToolUse-Edit"],
    "codex": ["SessionStart", "PostToolUse-Bash-exit-1", "PostToolUse-apply_patch"],
    "gemini": ["SessionStart", "AfterTool-shell-exit-1", "AfterTool-replace"],
}


def install_as_before(runtime, user):
    (old,) = (FIXTURES / "installed-by-0.1" / runtime).iterdir()
    return put(user / HOOK_FILES[runtime], old.read_text().replace("PYTHON", sys.executable))


@pytest.mark.parametrize("runtime", PAYLOADS)
def test_they_record_as_they_did(runtime, user, project, home):
    hooks = json.loads(install_as_before(runtime, user).read_text())["hooks"]
    for name in PAYLOADS[runtime]:
        payload = load(f"{runtime}/{name}", cwd=str(project))
        (group,) = hooks[payload["hook_event_name"]]
        assert re.search(group.get("matcher", ""), payload.get("tool_name", ""))
        command = group["hooks"][0]["command"]
        subprocess.run(command, shell=True, input=json.dumps(payload), text=True, check=True)
    kept = stored(home, "start", "failure", "edit")
    assert [record["type"] for record in kept] == ["start", "failure", "edit"]


@pytest.mark.parametrize("runtime", PAYLOADS)
def test_doctor_finds_no_fault_and_uninstall_finds_them(runtime, user, command):
    file = install_as_before(runtime, user)
    assert "learned a test fix and gave it back" in command("doctor")
    command("uninstall", runtime)
    assert not file.exists() or "failmem" not in file.read_text()


@pytest.mark.parametrize("runtime", ["claude-code", "gemini"])
def test_doctor_suggests_installing_again_which_replaces_them(runtime, user, command):
    file = install_as_before(runtime, user)
    assert f"this one sees more\n        -> failmem install {runtime}" in command("doctor")
    command("install", runtime, "--no-mcp")
    assert "PostToolUse" not in json.loads(file.read_text())["hooks"]
    assert "earlier release" not in command("doctor")
