"""The real runtimes off the usual path: calls that do not run, odd outputs and odd settings."""

import json

import pytest

from tests.e2e.harness import Edit, Read, Tool
from tests.e2e.harness.agents import TOOLS
from tests.e2e.harness.scenes import fixes, teach
from tests.e2e.sealed.test_learn import relearned

ONLY_PNPM = """grep -q '"command":"npm ' && echo "This project uses pnpm." >&2 && exit 2; exit 0"""


def block_npm(claude):
    hook = {"type": "command", "command": f"sh {claude.write('.claude/only-pnpm.sh', ONLY_PNPM)}"}
    claude.write(
        ".claude/settings.json", json.dumps({"hooks": {"PreToolUse": [{"hooks": [hook]}]}})
    )


def failures(agent):
    return {r["data"]["command"]: r["data"]["excerpt"] for r in agent.records("failure")}


def test_claude_code_gives_blocks_refused_edits_large_reads_and_timeouts(claude):
    claude.install()
    block_npm(claude)
    claude.write("cart.py", "total = 0\n")
    claude.write("dump.sql", "select 1;\n" * 300_000)
    slow = "python3 -c 'import time; time.sleep(60)'"
    wrong = Edit("cart.py", "sum = 0", "sum = 1")
    hang = Tool("Bash", {"command": slow, "timeout": 1000})
    claude.run("npm test", Read("cart.py"), wrong, Read("dump.sql"), Read("missing"), hang)
    assert failures(claude) == {
        "npm test": "Blocked by hook: This project uses pnpm.",
        "Edit cart.py": "String to replace not found in file.",
        "Read dump.sql": "File content (2.9MB) exceeds maximum allowed size (256KB)",
        slow: "Command timed out after 1s",
    }
    assert claude.records("edit") == []
    relearned(claude)


def test_a_command_that_a_headless_claude_code_denies_is_no_success(claude):
    claude.install()
    claude.allowed = "Read"
    claude.run(
        "make all",
        "echo $(make all)",
        "touch a",
        "echo all is well",
        arguments=["--permission-mode", "default"],
    )
    ran = claude.records("success", "failure")
    assert [record["data"]["command"] for record in ran] == ["echo all is well"]


def test_install_from_gptmes_environment_registers_no_server_that_would_die(make_agent):
    gptme = make_agent("gptme")
    said = gptme.call(TOOLS / "gptme/bin/python", "-m", "failmem", "install", "gptme").stdout
    assert "cannot use the mcp 1." in said
    assert "mcp" not in (gptme.home / ".config/gptme/config.local.toml").read_text()


@pytest.mark.parametrize("runtime", ["claude-code", "codex", "gemini", "gptme"])
@pytest.mark.logs("^settings: ")
def test_a_notice_is_for_the_user_and_not_the_model(runtime, make_agent):
    agent = make_agent(runtime)
    agent.install()
    agent.write(f"{agent.env['FAILMEM_HOME']}/config.yaml", "guard: true\n\tdisable: true\n")
    stream = ["--output-format", "stream-json", "--verbose"] if runtime == "claude-code" else []
    requests = agent.run("true", arguments=stream)
    shown = " ".join((agent.result.stdout + agent.result.stderr).split())
    # `codex exec` prints no notice, only whether it took the answer.
    assert ("SessionStart Completed" if runtime == "codex" else "records nothing") in shown
    assert "records nothing" not in requests[-1]


def test_gemini_passes_the_variables_on_in_github_actions(make_agent):
    gemini = make_agent("gemini")
    gemini.install()
    teach(gemini)
    assert fixes(gemini.run(env={"GITHUB_SHA": "0" * 40})[0]) == 1
    assert fixes(gemini.run(env={"GITHUB_SHA": "0" * 40, "FAILMEM_DISABLE": "1"})[0]) == 0


def test_an_output_that_gemini_cuts_is_learned_alike(make_agent):
    gemini = make_agent("gemini")
    gemini.install()
    gemini.run("seq 1 20000; pyton a.py")
    assert list(failures(gemini)) == ["seq 1 20000; pyton a.py"]
    relearned(gemini)
