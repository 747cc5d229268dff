"""The hooks that `install` writes on Windows. `make windows` runs them there."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from failmem import Event, Run, Setup
from failmem._installing.hooklines import hook_commands, hook_line
from failmem_plugins.runtimes import claude_code, codex

ARGUMENTS = [r"C:\Zoë's O’Hara $x\python.exe", "-E", "-m", "failmem", "hook", "claude-code"]


@pytest.mark.parametrize(
    ("shell", "line"),
    [
        (
            "powershell",
            r"& 'C:\Zoë''s O’’Hara $x\python.exe' -E -m failmem hook claude-code; exit 0",
        ),
        ("cmd", r""""C:\Zoë's O’Hara $x\python.exe" -E -m failmem hook claude-code || exit 0"""),
    ],
)
def test_a_line_is_quoted_for_its_shell_and_found_again(shell, line):
    assert hook_line(ARGUMENTS, shell) == line
    assert hook_commands({"command": line}) == [line]


@pytest.fixture
def windows_settings():
    setup = Setup(hook=hook_line(ARGUMENTS, "none"), shell="none", guard=True)
    return {"hooks": {e.keys[-1]: [e.value] for e in claude_code.RUNTIME.entries(setup)}}


def test_claude_code_is_given_arguments_and_they_are_found_again(windows_settings):
    (guard,) = windows_settings["hooks"]["PreToolUse"]
    assert guard["matcher"] == "Bash|PowerShell"
    assert [guard["hooks"][0]["command"], *guard["hooks"][0]["args"]] == ARGUMENTS
    assert set(hook_commands(windows_settings)) == {hook_line(ARGUMENTS, "none")}


@pytest.mark.skipif(not shutil.which("sh"), reason="needs a POSIX shell")
def test_the_plugin_stands_down_for_them(windows_settings, project, home, monkeypatch):
    def fire():
        event = Event(kind="start", session="one", folder=str(project))
        payload = json.dumps(claude_code.RUNTIME.example(event, project))
        script = Path(__file__).parents[2] / "plugin/hooks/run.sh"
        subprocess.run(["sh", script], input=payload.encode(), cwd=project, check=True)
        return home.exists()

    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    (settings := Path.home() / ".claude/settings.json").parent.mkdir()
    settings.write_text(json.dumps(windows_settings, indent=2), newline="\r\n")
    assert not fire()
    settings.unlink()
    assert fire()


@pytest.mark.parametrize("kind", ["before", "after"])
def test_claude_codes_powershell_tool_gives_runs_in_powershell(kind, project):
    run = Run("Get-Item x", exit_code=1 if kind == "after" else None, shell="powershell")
    event = Event(kind=kind, session="one", folder=str(project), run=run)
    (seen,) = claude_code.RUNTIME.events(claude_code.RUNTIME.example(event, project))
    assert (seen.run.command, seen.run.shell) == (run.command, "powershell")


@pytest.mark.parametrize(
    ("started", "shell"),
    [
        ([r"C:\Program Files\PowerShell\7\pwsh.exe", "-NoProfile", "-Command"], "powershell"),
        ([r"C:\Windows\System32\cmd.exe", "/c"], "cmd"),
        (["/bin/bash", "-lc"], ""),
    ],
)
def test_a_codex_transcript_says_which_shell_ran_a_command(started, shell, project):
    item = {"type": "CommandExecution", "status": "failed", "command": [*started, "a && b"]}
    lines = [
        {"type": "session_meta", "payload": {"id": "one", "cwd": str(project)}},
        {"type": "event_msg", "payload": {"type": "item_completed", "item": item}},
    ]
    (rollout := project / "rollout.jsonl").write_text("".join(json.dumps(x) + "\n" for x in lines))
    (event,) = codex.RUNTIME.history(rollout)
    assert (event.run.command, event.run.shell) == ("a && b", shell)
