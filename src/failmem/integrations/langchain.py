"""LangChain's `create_agent`, and LangGraph's `ToolNode`."""

from __future__ import annotations

import asyncio
import re
import uuid
from collections.abc import Awaitable, Callable, Iterator, Mapping
from typing import Annotated, Any, NotRequired

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain.agents.middleware.types import PrivateStateAttr
from langchain_core.messages import HumanMessage, SystemMessage, ToolMessage
from langgraph.config import get_config
from langgraph.errors import GraphBubbleUp
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import Command

from failmem.integrations.recording import Call, Integration, joined

ToolResult = ToolMessage | Command[Any]

# ToolNode's words round an error, which repeat every argument and say nothing of the cause.
_WRAPPING = r"(?s)^Error \w+ tool '[^']*' with kwargs .*? with error:\n |\n Please fix [^\n]*$"


class MemoryState(AgentState[Any]):
    failmem_session: NotRequired[Annotated[str, PrivateStateAttr]]
    failmem_briefing: NotRequired[Annotated[str, PrivateStateAttr]]


class MemoryMiddleware(Integration, AgentMiddleware[MemoryState, Any]):
    """Briefs the model, learns from tool calls, and adds advice to their results."""

    state_schema = MemoryState
    _runtime = "langchain"

    def before_agent(self, state: MemoryState, runtime: object) -> dict[str, Any]:
        thread = _thread() or uuid.uuid4().hex
        last = state["messages"][-1] if state["messages"] else None
        prompt = last.text if isinstance(last, HumanMessage) else ""
        briefing = self._recorder.begin(thread, prompt, _subgraph())
        return {"failmem_session": thread, "failmem_briefing": briefing}

    async def abefore_agent(self, state: MemoryState, runtime: object) -> dict[str, Any]:
        return await asyncio.to_thread(self.before_agent, state, runtime)

    def after_agent(self, state: MemoryState, runtime: object) -> None:
        self._recorder.end(self._session(state), _subgraph())

    async def aafter_agent(self, state: MemoryState, runtime: object) -> None:
        await asyncio.to_thread(self.after_agent, state, runtime)

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse]
    ) -> ModelResponse:
        return handler(_briefed(request))

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse]],
    ) -> ModelResponse:
        return await handler(_briefed(request))

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], ToolResult]
    ) -> ToolResult:
        if denial := self._denial(request):
            return denial
        try:
            result = handler(request)
        except Exception as error:
            self._raised(request, error)
            raise
        return self._returned(request, result)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[ToolResult]]
    ) -> ToolResult:
        if denial := await asyncio.to_thread(self._denial, request):
            return denial
        try:
            result = await handler(request)
        except Exception as error:
            await asyncio.to_thread(self._raised, request, error)
            raise
        return await asyncio.to_thread(self._returned, request, result)

    def _raised(self, request: ToolCallRequest, error: Exception) -> None:
        if not isinstance(error, GraphBubbleUp):  # an interrupt is a pause, not a failure
            self._record(request, error=error)

    def _denial(self, request: ToolCallRequest) -> ToolMessage | None:
        if _answers_directly(request):
            return None
        name, id = request.tool_call["name"], request.tool_call["id"]
        call = Call(name, request.tool_call["args"])
        reason = self._recorder.denial(self._session(request.state), call, _subgraph())
        return ToolMessage(reason, name=name, tool_call_id=id, status="error") if reason else None

    def _returned(self, request: ToolCallRequest, result: ToolResult) -> ToolResult:
        replies = {message.tool_call_id: message for message in _messages(result)}
        reply = replies.get(request.tool_call["id"] or "")
        if reply and reply.status == "error":
            cause = re.sub(_WRAPPING, "", reply.text).removeprefix("Error: ")
            advice = self._record(request, error=f"Error: {cause}")
        else:
            advice = self._record(request, result=reply and reply.content)
        if reply and advice and not _answers_directly(request):
            reply.content = _extended(reply.content, advice)
        return result

    def _record(self, request: ToolCallRequest, **ending: Any) -> str:
        call = Call(request.tool_call["name"], request.tool_call["args"], **ending)
        return self._recorder.called(self._session(request.state), call, _subgraph())

    def _session(self, state: object) -> str:
        begun = state.get("failmem_session") if isinstance(state, Mapping) else None
        return begun or _thread() or self._recorder.spare_thread


def _answers_directly(request: ToolCallRequest) -> bool:
    """Whether the tool's result is the agent's answer, which failmem must leave alone."""
    return bool(request.tool and request.tool.return_direct)


def _messages(result: object) -> Iterator[ToolMessage]:
    """A tool's messages. In a `Command` they are under any key of the state's update."""
    if isinstance(result, ToolMessage):
        yield result
    elif isinstance(result, Command):
        update = getattr(result.update, "__dict__", result.update)
        yield from _messages([*update.values()] if isinstance(update, dict) else update)
    elif isinstance(result, list | tuple):
        for part in result:
            yield from _messages(part)


def _thread() -> str | None:
    thread = get_config().get("configurable", {}).get("thread_id")
    return None if thread is None else str(thread)


def _subgraph() -> str | None:
    """An agent inside another graph shares its thread, but has a context of its own."""
    namespace: str = get_config().get("configurable", {}).get("checkpoint_ns", "")
    return namespace.rpartition("|")[0] or None


def _briefed(request: ModelRequest[Any]) -> ModelRequest[Any]:
    briefing = request.state.get("failmem_briefing")
    if not briefing:
        return request
    system = request.system_message or SystemMessage("")
    content = _extended(system.content, str(briefing))
    return request.override(system_message=system.model_copy(update={"content": content}))


def _extended(content: str | list[Any], text: str) -> str | list[Any]:
    if isinstance(content, str):
        return joined(content, text)
    return [*content, {"type": "text", "text": text}]
