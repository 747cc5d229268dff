"""Pydantic AI, as a capability."""

from __future__ import annotations

import asyncio
import copy
import dataclasses
from collections.abc import Callable
from typing import Any, Self

from pydantic import ValidationError
from pydantic_ai import RunContext, ToolReturn, exceptions
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.messages import ModelMessage, ModelRequest, ToolCallPart, UserPromptPart

from failmem.integrations.recording import Call, Integration, joined

_NOT_FAILURES = (exceptions.ApprovalRequired, exceptions.CallDeferred, exceptions.SkipToolExecution)
_WRAPPERS = (
    exceptions.ToolRetryError,
    exceptions.ToolFailedError,
    exceptions.UnexpectedModelBehavior,  # once the retries are used up
)


class MemoryCapability(Integration, AbstractCapability[Any]):
    """Briefs the model, learns from tool calls, and sends advice along with their results."""

    _runtime = "pydantic-ai"
    _briefing = ""
    #: What has been said since the last request.
    _advice = ""

    @classmethod
    def get_serialization_name(cls) -> None:
        """A live memory cannot be written in an agent's spec."""

    async def for_run(self, ctx: RunContext[Any]) -> Self:
        return copy.copy(self)

    def get_instructions(self) -> Callable[[RunContext[Any]], Any]:
        async def briefing(ctx: RunContext[Any]) -> str | None:
            return self._briefing or None

        return briefing

    async def wrap_run(self, ctx: RunContext[Any], *, handler: Any) -> Any:
        parts = [ctx.prompt] if isinstance(ctx.prompt, str) else ctx.prompt or []
        prompt = "\n".join(part for part in parts if isinstance(part, str))
        self._briefing = await asyncio.to_thread(self._recorder.begin, _thread(ctx), prompt)
        try:
            return await handler()
        finally:
            await asyncio.to_thread(self._recorder.end, _thread(ctx))

    async def process_history(
        self, ctx: RunContext[Any], messages: list[ModelMessage]
    ) -> list[ModelMessage]:
        """Add advice to a request that goes out anyway. `ctx.enqueue` would force one."""
        if not (self._advice and messages and isinstance(last := messages[-1], ModelRequest)):
            return messages
        advice, self._advice = UserPromptPart(self._advice), ""
        return [*messages[:-1], dataclasses.replace(last, parts=[*last.parts, advice])]

    async def wrap_tool_validate(
        self, ctx: RunContext[Any], *, call: ToolCallPart, tool_def: Any, args: Any, handler: Any
    ) -> Any:
        try:
            return await handler(args)
        except (ValidationError, exceptions.ModelRetry, exceptions.ToolFailed) as error:
            await self._record(ctx, call, error=_cause(error))
            raise

    async def wrap_tool_execute(
        self, ctx: RunContext[Any], *, call: ToolCallPart, tool_def: Any, args: Any, handler: Any
    ) -> Any:
        planned = Call(call.tool_name, call.args_as_dict())
        if reason := await asyncio.to_thread(self._recorder.denial, _thread(ctx), planned):
            raise exceptions.ToolFailed(reason)  # unlike ModelRetry, it uses up no retry
        try:
            result = await handler(args)
        except Exception as error:
            if not isinstance(error, _NOT_FAILURES):
                await self._record(ctx, call, error=_cause(error))
            raise
        value = result.return_value if isinstance(result, ToolReturn) else result
        await self._record(ctx, call, result=value)
        return result

    async def _record(self, ctx: RunContext[Any], call: ToolCallPart, **ending: Any) -> None:
        finished = Call(call.tool_name, call.args_as_dict(), **ending)
        advice = await asyncio.to_thread(self._recorder.called, _thread(ctx), finished)
        self._advice = joined(self._advice, advice)


def _thread(ctx: RunContext[Any]) -> str:
    return str(ctx.conversation_id or ctx.run_id)


def _cause(error: BaseException) -> BaseException | str:
    if isinstance(error, _WRAPPERS) and error.__cause__ is not None:
        error = error.__cause__
    if isinstance(error, exceptions.ModelRetry | exceptions.ToolFailed):
        return f"Error: {error.message}"
    return error
