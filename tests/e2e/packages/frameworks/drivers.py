"""One scripted run in each framework. Each gives the text of every request that its model got."""

import asyncio
import json

import agents
import pydantic_ai
from agents.testing import ScriptedModel, assistant_message, function_call
from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import FakeMessagesListChatModel
from langchain_core.messages import AIMessage
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import DeltaToolCall, FunctionModel

from failmem.integrations import MemoryCapability, MemoryMiddleware, MemoryRunner

SYSTEM = "You are terse."


class ChatModel(FakeMessagesListChatModel):
    requests: list[str]

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, *arguments, **options):
        self.requests.append("\n".join(message.text for message in messages))
        return super()._generate(messages, *arguments, **options)


def chat_model(calls):
    steps = [
        AIMessage("", tool_calls=[{"name": name, "args": arguments, "id": f"call-{number}"}])
        for number, (name, arguments) in enumerate(calls)
    ]
    return ChatModel(responses=[*steps, AIMessage("done")], requests=[])


async def langchain(memory, tools, calls, *, mode, thread=None, prompt="go", **options):
    model = chat_model(calls)
    middleware = [MemoryMiddleware(memory, **options)]
    agent = create_agent(model, tools, system_prompt=SYSTEM, middleware=middleware)
    run = {"messages": [("user", prompt)]}, {"configurable": {"thread_id": thread}}
    if mode == "sync":
        await asyncio.to_thread(agent.invoke, *run)
    elif mode == "async":
        await agent.ainvoke(*run)
    else:
        async for _ in agent.astream(*run):
            pass
    return model.requests


def scripted_model(calls):
    steps = [
        [function_call(name, arguments, call_id=f"call-{number}")]
        for number, (name, arguments) in enumerate(calls)
    ]
    return ScriptedModel([*steps, [assistant_message("done")]])


def requests_of(model):
    return [
        f"{call.system_instructions}\n{json.dumps(call.input, ensure_ascii=False)}"
        for call in model.calls
    ]


async def openai_agents(memory, tools, calls, *, mode, thread=None, prompt="go", **options):
    model, runner = scripted_model(calls), MemoryRunner(memory, **options)
    tools = [agents.function_tool(tool, strict_mode=False) for tool in tools]
    agent = agents.Agent(name="agent", instructions=SYSTEM, model=model, tools=tools)
    config = agents.RunConfig(group_id=thread)
    if mode == "sync":
        await asyncio.to_thread(runner.run_sync, agent, prompt, run_config=config)
    elif mode == "async":
        await runner.run(agent, prompt, run_config=config)
    else:
        async for _ in runner.run_streamed(agent, prompt, run_config=config).stream_events():
            pass
    return requests_of(model)


def function_model(calls, requests):
    steps = iter(calls)

    def respond(messages, info):
        parts = (getattr(part, "content", "") for message in messages for part in message.parts)
        requests.append("\n".join([info.instructions or "", *map(str, parts)]))
        call = next(steps, None)
        return ModelResponse([ToolCallPart(*call) if call else TextPart("done")])

    async def stream(messages, info):
        (part,) = respond(messages, info).parts
        is_text = isinstance(part, TextPart)
        yield "done" if is_text else {0: DeltaToolCall(part.tool_name, part.args_as_json_str())}

    return FunctionModel(respond, stream_function=stream)


async def pydantic(memory, tools, calls, *, mode, thread=None, prompt="go", **options):
    requests = []
    agent = pydantic_ai.Agent(
        function_model(calls, requests),
        instructions=SYSTEM,
        tools=tools,
        retries=5,
        capabilities=[MemoryCapability(memory, **options)],
    )
    if mode == "sync":
        await asyncio.to_thread(agent.run_sync, prompt, conversation_id=thread)
    elif mode == "async":
        await agent.run(prompt, conversation_id=thread)
    else:
        async with agent.run_stream(prompt, conversation_id=thread) as result:
            await result.get_output()
    return requests


DRIVERS = {"langchain": langchain, "openai-agents": openai_agents, "pydantic-ai": pydantic}
