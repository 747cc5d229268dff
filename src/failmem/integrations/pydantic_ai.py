"""Pydantic AI, as a capability."""

from __future__ import annotations

import asyncio
import copy
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Self

from pydantic import ValidationError
from pydantic_ai import RunContext, ToolReturn, exceptions
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.messages import ToolCallPart

from failmem.integrations.recording import Outcome, Predicate, Recorder

if TYPE_CHECKING:
    from failmem.memory import Memory

_NOT_FAILURES = (exceptions.ApprovalRequired, exceptions.CallDeferred, exceptions.SkipToolExecution)
_WRAPPERS = (
    exceptions.ToolRetryError,
    exceptions.ToolFailedError,
    exceptions.UnexpectedModelBehavior,  # once the retries are used up
)


class MemoryCapability(AbstractCapability[Any]):
    """Briefs the model, learns from tool calls, and sends advice along with their results.

    `shells` maps a shell tool's name to the argument that holds its command line. `failed` says
    whether what a tool returned is an error.
    """

    def __init__(
        self,
        memory: Memory,
        *,
        category: str | None = None,
        shells: Mapping[str, str] | None = None,
        failed: Predicate | None = None,
    ) -> None:
        self._recorder = Recorder(
            memory=memory, runtime="pydantic-ai", category=category, shells=shells, failed=failed
        )
        self._briefing = ""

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
