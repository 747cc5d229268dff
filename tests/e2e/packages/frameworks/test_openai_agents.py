import asyncio
import subprocess
import sys
from pathlib import Path

import agents
import pytest
from agents.mcp import MCPServerStdio
from agents.testing import ScriptedModel, assistant_message

from failmem.integrations import MemoryRunner
from tests.e2e.packages.frameworks.drivers import requests_of, scripted_model
from tests.e2e.packages.frameworks.test_every_framework import (
    RIGHT,
    SLIP,
    WRONG,
    bash,
    search,
    teach,
)
from tests.support import stored


def run(memory, model, tools, **options):
    agent = agents.Agent(name="agent", model=model, tools=tools)
    asyncio.run(MemoryRunner(memory).run(agent, "go", **options))
    return requests_of(model)


def burn() -> str:
    raise OSError("the disk is on fire")


def test_the_error_that_the_sdk_hides_is_learned_and_stays_hidden(memory, home):
    requests = run(memory, scripted_model([("burn", {})]), [agents.function_tool(burn)])
    assert "on fire" not in requests[1]
    assert [f["data"]["excerpt"] for f in stored(home, "failure")] == [
        "OSError: the disk is on fire"
    ]


def test_a_tools_own_handler_still_decides(memory, home):
    tool = agents.function_tool(burn, failure_error_function=lambda context, error: "try later")
    for _ in range(2):
        assert "try later" in run(memory, scripted_model([("burn", {})]), [tool])[1]
    plain = scripted_model([("burn", {})])
    asyncio.run(agents.Runner.run(agents.Agent(name="agent", model=plain, tools=[tool]), "go"))
    assert "try later" in requests_of(plain)[1]
    assert [record["type"] for record in stored(home, "failure", "success")] == ["failure"] * 2


def test_a_tool_without_a_handler_still_ends_the_run(memory, home):
    tool = agents.function_tool(burn, failure_error_function=None)
    with pytest.raises(agents.UserError):
        run(memory, scripted_model([("burn", {})]), [tool])
    assert len(stored(home, "failure")) == len(stored(home, "summary")) == 1


def test_the_users_hooks_filter_and_formatter_are_kept(memory):
    seen = []

    class Hooks(agents.RunHooks):
        async def on_agent_start(self, *_):
            seen.append("agent")

        async def on_llm_end(self, *_):
            seen.append("model")

        async def on_tool_end(self, *_):
            seen.append("tool")

    def shout(data):
        data.model_data.instructions = "SHOUT"
        return data.model_data

    config = agents.RunConfig(call_model_input_filter=shout, tool_error_formatter=lambda _: "oops")
    model = scripted_model([("burn", {})])
    requests = run(memory, model, [agents.function_tool(burn)], hooks=Hooks(), run_config=config)
    assert seen == ["agent", "model", "tool", "model"]
    assert requests[1].startswith("SHOUT") and "oops" in requests[1]


def test_the_sdks_session_is_the_session_and_keeps_no_advice(memory, home):
    tools = [agents.function_tool(search)]
    run(memory, scripted_model([WRONG, RIGHT]), tools)
    session = agents.SQLiteSession("ticket-7")
    assert "limit: int" in run(memory, scripted_model([WRONG]), tools, session=session)[1]
    assert stored(home, "failure")[-1]["session"] == "ticket-7"
    assert "⚠" not in str(asyncio.run(session.get_items()))


def test_an_mcp_tool_called_wrongly_is_learned(memory, home):
    async def both_runs():
        script = str(Path(__file__).with_name("search_server.py"))
        parameters = {"command": sys.executable, "args": [script]}
        async with MCPServerStdio(parameters, client_session_timeout_seconds=120) as server:
            for calls in ([WRONG, RIGHT], []):
                agent = agents.Agent(name="a", model=scripted_model(calls), mcp_servers=[server])
                await MemoryRunner(memory).run(agent, "go")
        return requests_of(agent.model)

    assert "limit: int" in asyncio.run(both_runs())[0]
    (failure,) = stored(home, "failure")
    assert "valid integer" in failure["data"]["excerpt"] and "seven" not in str(failure)


def execute(request):
    outputs = []
    for command in request.data.action.commands:
        done = subprocess.run(["bash", "-c", command], capture_output=True, text=True)
        outcome = agents.ShellCallOutcome("exit", done.returncode)
        outputs.append(agents.ShellCommandOutput(done.stdout, done.stderr, outcome))
    return agents.ShellResult(outputs)


def shell_model(*calls):
    call = {"type": "shell_call", "status": "completed"}
    steps = [
        [{**call, "id": f"s{n}", "call_id": f"c{n}", "action": {"commands": lines}}]
        for n, lines in enumerate(calls)
    ]
    return ScriptedModel([*steps, [assistant_message("done")]])


def test_the_sdks_shell_tool_is_watched_command_by_command(memory, home):
    tools = [agents.ShellTool(executor=execute)]
    run(memory, shell_model(["true", "gti --version"], ["git --version"]), tools)
    ran = [
        (r["data"]["command"], r["data"]["exit_code"]) for r in stored(home, "failure", "success")
    ]
    assert ran == [("true", 0), ("gti --version", 127), ("git --version", 0)]
    opening, after = run(memory, shell_model(["gti --version"]), tools)
    assert "`git" in opening and after.count("⚠️") == 2


def test_a_rejected_shell_call_is_no_failure(memory, home):
    tool = agents.ShellTool(
        executor=execute, needs_approval=True, on_approval=lambda *_: {"approve": False}
    )
    assert len(run(memory, shell_model(["true"]), [tool])) == 2
    assert stored(home, "failure", "success") == []


def test_guard_mode_stops_the_sdks_shell_tool_once(memory, home, monkeypatch, tmp_path):
    monkeypatch.setenv("FAILMEM_GUARD", "1")
    teach(memory)
    call = [f"echo ran >> {tmp_path}/log", "gti --version"]
    opening, denied, _ = run(memory, shell_model(call, call), [agents.ShellTool(executor=execute)])
    assert (tmp_path / "log").read_text() == "ran\n"
    assert denied.count("`git") > opening.count("`git")


def test_guard_mode_leaves_a_result_that_is_the_answer(memory, monkeypatch):
    monkeypatch.setenv("FAILMEM_GUARD", "1")
    teach(memory)
    agent = agents.Agent(
        name="agent",
        model=scripted_model([SLIP]),
        tools=[agents.function_tool(bash)],
        tool_use_behavior="stop_on_first_tool",
    )
    assert MemoryRunner(memory).run_sync(agent, "go").final_output == bash("gti --version")


@pytest.mark.parametrize("on_stream", [None, lambda event: None], ids=["plain", "streamed"])
def test_an_agent_that_serves_as_a_tool_is_watched_and_briefed(memory, home, on_stream):
    class Hooks(agents.AgentHooks):
        ended = 0

        async def on_tool_end(self, *_):
            self.ended += 1

    def delegate(calls):
        tools = [agents.function_tool(search)]
        inner = agents.Agent(name="clerk", model=scripted_model(calls), tools=tools, hooks=Hooks())
        tool = inner.as_tool("ask", "Ask the clerk.", on_stream=on_stream)
        outer = run(memory, scripted_model([("ask", {"input": "find it"})]), [tool])
        return inner, outer

    inner, _ = delegate([WRONG, RIGHT])
    assert inner.hooks.ended == 2
    assert [(r["type"], r.get("agent")) for r in stored(home, "failure", "success")] == [
        ("failure", "clerk"),
        ("success", "clerk"),
        ("success", None),
    ]
    inner, outer = delegate([WRONG])
    assert [request.count("⚠️") for request in requests_of(inner.model)] == [1, 2]
    assert [request.count("⚠️") for request in outer] == [1, 1]


def test_a_streamed_run_that_raises_ends_its_session(memory, home):
    async def stream():
        tools = [agents.function_tool(search)]
        agent = agents.Agent(name="agent", model=scripted_model([WRONG, RIGHT]), tools=tools)
        with pytest.raises(agents.MaxTurnsExceeded):
            async for _ in (
                MemoryRunner(memory).run_streamed(agent, "go", max_turns=2).stream_events()
            ):
                pass

    asyncio.run(stream())
    assert [summary["data"]["runs"] for summary in stored(home, "summary")] == [2]
