"""Pydantic AI, as a capability."""

from __future__ import annotations

import asyncio
import copy
from collections.abc import Callable
from typing import Any, Self

from pydantic import ValidationError
from pydantic_ai import RunContext, ToolReturn, exceptions
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.messages import ToolCallPart

from failmem.integrations.recording import Integration, Outcome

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
        outcome = Outcome(call.tool_name, call.args_as_dict(), **ending)
        if advice := await asyncio.to_thread(self._recorder.called, _thread(ctx), outcome):
            ctx.enqueue(advice)


def _thread(ctx: RunContext[Any]) -> str:
    return str(ctx.conversation_id or ctx.run_id)


def _cause(error: BaseException) -> BaseException | str:
    if isinstance(error, _WRAPPERS) and error.__cause__ is not None:
        error = error.__cause__
    if isinstance(error, exceptions.ModelRetry | exceptions.ToolFailed):
        return f"Error: {error.message}"
    return error
