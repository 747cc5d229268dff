"""The real PowerShell: as Claude Code's tool, and as the judge of how a line is read."""

import json
import os
import shlex
import subprocess

from failmem import Setup
from failmem_plugins.runtimes.claude_code import RUNTIME
from tests.core.powershell_lines import LINES, UNSOUND
from tests.e2e.harness import Tool
from tests.e2e.harness.agents import TOOLS
from tests.e2e.harness.scenes import FAILING, FIXED, fixes
from tests.support import FAILMEM, stored

PWSH = TOOLS / "powershell/bin/pwsh"
#: For each line, the words of each command, or null if PowerShell cannot parse it.
ASK_THE_PARSER = """
using namespace System.Management.Automation.Language
foreach ($line in $env:LINES | ConvertFrom-Json) {
    $errors = $null
    $tree = [Parser]::ParseInput($line, [ref]$null, [ref]$errors)
    $found = $tree.FindAll({ $args[0] -is [CommandAst] }, $true)
    $commands = @($found | Sort-Object { $_.Extent.StartOffset } | ForEach-Object {
        , @($_.CommandElements | ForEach-Object { $_.Value ?? $_.Extent.Text })
    })
    ConvertTo-Json -Compress -EscapeHandling EscapeNonAscii ($errors ? $null : $commands)
}
"""


def test_powershell_reads_the_lines_as_failmem_does(tmp_path):
    (script := tmp_path / "ask.ps1").write_text(ASK_THE_PARSER)
    env = os.environ | {"LINES": json.dumps([*LINES, *UNSOUND])}
    done = subprocess.run([PWSH, "-NoProfile", script], env=env, capture_output=True, check=True)
    read = dict(zip([*LINES, *UNSOUND], map(json.loads, done.stdout.splitlines()), strict=True))
    assert read == LINES | dict.fromkeys(UNSOUND)


def install_as_on_windows(claude):
    """There, Claude Code is given the hook's arguments, and starts it with no shell."""
    setup = Setup(hook=shlex.join([*FAILMEM, "hook", RUNTIME.name]), shell="none")
    hooks = {entry.keys[-1]: [entry.value] for entry in RUNTIME.entries(setup)}
    assert all("args" in groups[0]["hooks"][0] for groups in hooks.values())
    claude.write(claude.home / ".claude/settings.json", json.dumps({"hooks": hooks}))


def test_claude_codes_powershell_tool_is_watched_and_learned(claude):
    def session(*commands):
        calls = [Tool("PowerShell", {"command": command}) for command in commands]
        return claude.run(*calls, arguments=["--allowedTools", "PowerShell"])

    def runs(home):
        found = stored(claude.home.with_name(home), "failure", "success")
        return [(run["type"], *map(run["data"].get, ("command", "shell", "cwd"))) for run in found]

    def listed(env):
        items = json.loads(claude.failmem("list", "--json", env=env).stdout)
        return {item["id"]: item["text"] for item in items}

    claude.env["PATH"] += f":{PWSH.parent}"
    claude.env["CLAUDE_CODE_USE_POWERSHELL_TOOL"] = "1"
    claude.write("web/check.py", "")
    install_as_on_windows(claude)
    hidden, moved = "Get-Content nope.txt; echo done", "Set-Location web; python3 check.py"
    assert fixes(session(FAILING, FIXED, hidden, "python3 check.py", moved)[0]) == 0
    assert runs("failmem") == [
        ("failure", FAILING, "powershell", "."),
        ("success", FIXED, "powershell", "."),
        ("failure", hidden, "powershell", "."),
        ("failure", "python3 check.py", "powershell", "."),
        ("success", moved, "powershell", "."),
    ]
    (briefed,) = session()
    assert fixes(briefed) == 1

    fresh = {"FAILMEM_HOME": str(claude.home.with_name("fresh"))}
    claude.failmem("learn", env=fresh)
    assert runs("fresh") == runs("failmem")
    assert listed(fresh) == listed({})
