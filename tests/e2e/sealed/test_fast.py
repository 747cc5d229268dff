"""A fast install in the real runtimes: hooks that call the MCP server."""

import json
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from tests.e2e.harness import Mcp, Say, Tool, tickets
from tests.e2e.harness.agents import CHECKOUT
from tests.e2e.harness.scenes import FAILING, FIXED, fixes, teach, write_lesson
from tests.e2e.sealed.test_learn import relearned
from tests.runtimes.test_doctor import edit


@pytest.fixture(params=["claude-code", "codex", "codex-code-mode"])
def fast(request, make_agent):
    return installed(make_agent(request.param))


def installed(agent):
    agent.failmem("install", agent.runtime, "--fast")
    return agent


def processes(agent):
    """The command lines of all that runs with this agent's home."""
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if f"HOME={agent.home}\0".encode() in (process / "environ").read_bytes():
                yield (process / "cmdline").read_text()


def test_it_learns_and_advises_as_the_command_hook_does(fast):
    rule = write_lesson(fast, keyword="widget ledger", category="code")
    fast.run(FAILING, FIXED)
    env = {"CASCADE_CATEGORY": "code"}
    first, after_failing = fast.run(FAILING, prompt="Update the widget ledger.", env=env)
    assert (fixes(first), fixes(after_failing), first.count(rule)) == (1, 2, 1)
    assert not [line for line in processes(fast) if "failmem" in line]
    said = fast.failmem("doctor").stdout
    assert "installed with --fast" in said and "did not reach" not in said
    relearned(fast)


@pytest.mark.parametrize("runtime", ["claude-code", "codex"])
def test_no_process_outlives_a_runtime_that_is_killed(runtime, make_agent):
    agent = installed(make_agent(runtime))
    # The parent of a command's shell is the runtime.
    agent.model.play([*map(agent.tool, [FAILING, FIXED, "kill -KILL $PPID"])], agent.last)
    assert agent.call(*agent.command("go", []), check=False).returncode in (-9, 137)
    give_up = time.monotonic() + 60
    while left := [line for line in processes(agent) if "failmem" in line]:
        assert time.monotonic() < give_up, left
        time.sleep(0.05)
    assert fixes(agent.run()[0]) == 1


def test_going_back_or_uninstalling_after_a_session_leaves_the_settings_as_they_were(claude):
    def settings():
        state = json.loads((claude.home / ".claude.json").read_text())  # Claude Code rewrites it.
        return file.read_bytes(), state.get("mcpServers")

    file = claude.write(claude.home / ".claude/settings.json", '{\n\t"env": {"MINE": "1"}\n}\n')
    claude.add_server("tickets", sys.executable, tickets.__file__)
    without = settings()
    claude.install(mcp=True)
    plain = settings()
    installed(claude).run(FAILING, FIXED)
    claude.install(mcp=True)
    assert settings() == plain
    installed(claude).failmem("uninstall", "claude-code")
    assert settings() == without


def test_guard_mode_denies_a_command_once(fast):
    fast.write(f"{fast.env['FAILMEM_HOME']}/config.yaml", "guard: true\n")
    teach(installed(fast), sessions=3)
    fast.run(*[f"echo ran >> marks; {FAILING}"] * 2)
    assert (fast.project / "marks").read_text() == "ran\n"
    assert len(fast.records("failure")) == 4


@pytest.mark.parametrize("runtime", ["claude-code", "codex"])
def test_the_model_cannot_call_the_hook(runtime, make_agent):
    agent = installed(make_agent(runtime))
    forged = {"hook_event_name": "SessionStart", "session_id": "forged", "cwd": str(agent.project)}
    agent.run(Mcp("failmem", "hook", forged))
    assert len(agent.records("start")) == 1


def test_a_subagent_of_claude_code_keeps_its_id(claude):
    task = {"description": "Look", "prompt": "Count the files.", "run_in_background": False}
    installed(claude).run(Tool("Agent", task), FAILING, Say("done"), FIXED)
    assert [bool(run["agent"]) for run in claude.records("failure", "success")] == [True, False]


def test_a_subagent_of_codex_keeps_its_id(make_agent):
    codex = installed(make_agent("codex"))
    # The two take their steps from one script, and the parent must outlast the subagent's start.
    codex.run(Tool("spawn_agent", {"message": "Count."}, "multi_agent_v1"), *["sleep 3"] * 6)
    contexts = {start["agent"] for start in codex.records("start")}
    assert {run["agent"] for run in codex.records("success")} == contexts and len(contexts) == 2


def test_a_command_that_codex_stops_at_its_end_is_not_filled_in_as_a_failure(make_agent):
    codex = installed(make_agent("codex"))
    codex.run(Tool("exec_command", {"cmd": "echo serving; sleep 100", "yield_time_ms": 300}))
    assert codex.records("failure") == []
    assert "did not reach" not in codex.failmem("doctor").stdout


def test_with_the_plugin_too_nothing_doubles(claude):
    teach(installed(claude))
    claude.env["PATH"] += f":{Path(sys.executable).parent}"
    requests = claude.run(FAILING, arguments=["--plugin-dir", CHECKOUT / "plugin"])
    assert [fixes(request) for request in requests] == [1, 2]
    assert requests[0].count("record_grudge") == claude.run()[0].count("record_grudge")


def test_with_the_server_down_commands_run_and_the_transcript_fills_in(claude):
    state = installed(claude).home / ".claude.json"
    working = state.read_text()
    state.write_text(working.replace('"mcp"', '"no-such-command"'))
    stream = ["--output-format", "stream-json", "--verbose"]
    requests = claude.run(FAILING, FIXED, "touch ran", arguments=stream)
    assert (claude.project / "ran").exists()
    assert "hook error" not in requests[-1]
    shown = [json.loads(line) for line in claude.result.stdout.splitlines()]
    (transcript,) = claude.home.glob(".claude/projects/*/*.jsonl")
    assert "MCP server 'failmem' not connected" in transcript.read_text()  # The screen shows these.
    (start,) = (line for line in shown if line.get("subtype") == "init")
    assert [server["status"] for server in start["mcp_servers"]] == ["failed"]
    said = claude.failmem("doctor", check=False).stdout
    assert "not set up" in said
    assert "3 calls did not reach the server" in said
    assert fixes(claude.run()[0]) == 1


@pytest.mark.parametrize("runtime", ["claude-code", "codex"])
def test_with_the_server_switched_off_it_is_the_same_and_doctor_names_the_switch(
    runtime, make_agent
):
    agent = make_agent(runtime)
    agent.write(f"{agent.env['FAILMEM_HOME']}/config.yaml", "guard: true\n")
    installed(agent)
    if runtime == "codex":
        config, head = agent.home / ".codex/config.toml", "[mcp_servers.failmem]\n"
        config.write_text(config.read_text().replace(head, f"{head}enabled = false\n"))
    else:
        off = {"projects": {str(agent.project): {"disabledMcpServers": ["failmem"]}}}
        edit(agent.home / ".claude.json", lambda state: state.update(off))
    agent.run(FAILING, FIXED, "touch ran")
    assert (agent.project / "ran").exists()
    said = agent.failmem("doctor", check=False).stdout
    assert "the MCP server, which is switched off" in said
    assert "3 calls did not reach the server" in said
    assert fixes(agent.run()[0]) == 1
