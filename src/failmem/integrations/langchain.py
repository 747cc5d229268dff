"""LangChain's `create_agent`, and LangGraph's `ToolNode`."""

from __future__ import annotations

import asyncio
import re
import uuid
from collections.abc import Awaitable, Callable, Mapping
from typing import Annotated, Any, NotRequired

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain.agents.middleware.types import PrivateStateAttr
from langchain_core.messages import HumanMessage, SystemMessage, ToolMessage
from langgraph.config import get_config
from langgraph.errors import GraphBubbleUp
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import Command

from failmem.integrations.recording import Integration, Outcome, joined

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
        try:
            result = handler(request)
        except Exception as error:
            self._raised(request, error)
            raise
        return self._returned(request, result)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[ToolResult]]
    ) -> ToolResult:
        try:
            result = await handler(request)
        except Exception as error:
            await asyncio.to_thread(self._raised, request, error)
            raise
        return await asyncio.to_thread(self._returned, request, result)

    def _raised(self, request: ToolCallRequest, error: Exception) -> None:
        if not isinstance(error, GraphBubbleUp):  # an interrupt is a pause, not a failure
            self._record(request, error=error)

    def _returned(self, request: ToolCallRequest, result: ToolResult) -> ToolResult:
        if not isinstance(result, ToolMessage):
            self._record(request)
            return result
        if result.status == "error":
            cause = re.sub(_WRAPPING, "", result.text).removeprefix("Error: ")
            advice = self._record(request, error=f"Error: {cause}")
        else:
            advice = self._record(request, result=result.content)
        if not advice:
            return result
        return result.model_copy(update={"content": _extended(result.content, advice)})

    def _record(self, request: ToolCallRequest, **ending: Any) -> str:
        outcome = Outcome(request.tool_call["name"], request.tool_call["args"], **ending)
        return self._recorder.called(self._session(request.state), outcome, _subgraph())

    def _session(self, state: object) -> str:
        begun = state.get("failmem_session") if isinstance(state, Mapping) else None
        return begun or _thread() or self._recorder.spare_thread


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
