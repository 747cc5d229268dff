import pytest
from langchain.agents import create_agent
from langchain.tools import ToolRuntime, tool
from langchain_core.messages import ToolMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command, interrupt

from failmem.integrations import MemoryMiddleware
from tests.e2e.packages.frameworks.drivers import chat_model
from tests.e2e.packages.frameworks.test_every_framework import (
    RIGHT,
    SLIP,
    WRONG,
    bash,
    search,
    teach,
)
from tests.support import stored

GO = {"messages": [("user", "go")]}
THREAD = {"configurable": {"thread_id": "thread-1"}}


def test_a_graph_built_by_hand_learns_and_is_briefed(memory, home):
    def run(calls):
        model, middleware = chat_model(calls), MemoryMiddleware(memory)
        briefing = memory.session("thread-1").start().text

        def agent(state):
            return {"messages": [model.invoke([("system", briefing), *state["messages"]])]}

        graph = StateGraph(MessagesState).add_node(agent).add_edge(START, "agent")
        graph.add_node("tools", ToolNode([search], wrap_tool_call=middleware.wrap_tool_call))
        graph.add_conditional_edges("agent", tools_condition).add_edge("tools", "agent")
        graph.compile().invoke(GO, THREAD)
        return model.requests

    run([WRONG, RIGHT])
    assert [failure["session"] for failure in stored(home, "failure")] == ["thread-1"]
    assert "limit: int" in run([])[0]


def test_an_interrupt_is_no_failure_and_the_run_goes_on(memory, home):
    def refund(amount: int) -> str:
        """Ask first."""
        return interrupt("may I?")

    model = chat_model([("refund", {"amount": 5})])
    middleware = [MemoryMiddleware(memory)]
    agent = create_agent(model, [refund], middleware=middleware, checkpointer=InMemorySaver())
    assert "__interrupt__" in agent.invoke(GO, THREAD)
    assert stored(home, "failure", "success") == []
    result = agent.invoke(Command(resume="yes"), THREAD)
    assert [record["type"] for record in stored(home, "failure", "success")] == ["success"]
    assert result.keys() == {"messages"}


def test_a_tools_exception_ends_the_run_unchanged(memory):
    error = OSError("disk on fire")

    def burn() -> str:
        """Burn."""
        raise error

    agent = create_agent(chat_model([("burn", {})]), [burn], middleware=[MemoryMiddleware(memory)])
    with pytest.raises(OSError) as raised:
        agent.invoke(GO)
    assert raised.value is error


def test_the_briefing_is_not_kept_in_the_messages(memory):
    for calls in ([WRONG, RIGHT], []):
        model = chat_model(calls)
        result = create_agent(model, [search], middleware=[MemoryMiddleware(memory)]).invoke(GO)
    assert "limit: int" in model.requests[0]
    assert [message.text for message in result["messages"]] == ["go", "done"]


def test_an_error_inside_a_command_is_a_failure_and_gets_advice(memory, home):
    def book(day: str, runtime: ToolRuntime) -> Command:
        """Book a room."""
        text, status = ("booked", "success") if day[0].isdigit() else ("invalid day", "error")
        reply = ToolMessage(text, status=status, tool_call_id=runtime.tool_call_id)
        return Command(update={"messages": [reply]})

    wrong, right = ("book", {"day": "Tuesday"}), ("book", {"day": "2027-01-05"})
    for calls in ([wrong, right], [wrong]):
        agent = create_agent(chat_model(calls), [book], middleware=[MemoryMiddleware(memory)])
        messages = agent.invoke(GO)["messages"]
    types = [record["type"] for record in stored(home, "failure", "success")]
    assert types == ["failure", "success", "failure"]
    assert messages[2].text.startswith("invalid day") and "day: iso-date" in messages[2].text


@pytest.mark.parametrize("guard", ["0", "1"])
def test_a_direct_answer_is_left_alone(memory, home, guard, monkeypatch):
    monkeypatch.setenv("FAILMEM_GUARD", guard)
    teach(memory)
    tools, middleware = [tool(bash, return_direct=True)], [MemoryMiddleware(memory)]
    result = create_agent(chat_model([SLIP]), tools, middleware=middleware).invoke(GO)
    assert result["messages"][-1].text == bash("gti --version")
    assert len(stored(home, "failure")) == 3
