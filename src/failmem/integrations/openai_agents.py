"""The OpenAI Agents SDK, as a stand-in for its `Runner`."""

from __future__ import annotations

import asyncio
import copy
import dataclasses
import inspect
import json
import uuid
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from agents import Agent, FunctionTool, RunConfig, RunHooks, Runner, RunResult, RunResultStreaming
from agents.run_config import CallModelData, ModelInputData, ToolErrorFormatterArgs
from agents.tool import (
    default_tool_error_function,
    maybe_invoke_function_tool_failure_error_function,
    resolve_function_tool_failure_error_function,
    set_function_tool_failure_error_function,
)
from agents.tool_context import ToolContext

from failmem.integrations.recording import Outcome, Predicate, Recorder, harmless, joined

if TYPE_CHECKING:
    from failmem.memory import Memory


class MemoryRunner:
    """Runs agents as `Runner` does, with the same arguments, and with a memory.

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
            memory=memory, runtime="openai-agents", category=category, shells=shells, failed=failed
        )

    async def run(self, starting_agent: Agent[Any], input: Any, **options: Any) -> RunResult:
        run = _Run(self._recorder, options)
        try:
            return await Runner.run(starting_agent, input, **run.options)
        finally:
            await asyncio.to_thread(run.end)

    def run_sync(self, starting_agent: Agent[Any], input: Any, **options: Any) -> RunResult:
        run = _Run(self._recorder, options)
        try:
            return Runner.run_sync(starting_agent, input, **run.options)
        finally:
            run.end()

    def run_streamed(
        self, starting_agent: Agent[Any], input: Any, **options: Any
    ) -> RunResultStreaming:
        return Runner.run_streamed(starting_agent, input, **_Run(self._recorder, options).options)


class _Run(RunHooks[Any]):
    """One run's hooks and, when called, its input filter. Both pass on to the user's own."""

    def __init__(self, recorder: Recorder, options: Mapping[str, Any]) -> None:
        config = options.get("run_config") or RunConfig()
        config = RunConfig(**config) if isinstance(config, dict) else config
        self._recorder = recorder
        self._thread: str = (
            getattr(options.get("session"), "session_id", None)
            or options.get("conversation_id")
            or config.group_id
            or uuid.uuid4().hex
        )
        self._their_hooks = options.get("hooks") or RunHooks()
        self._their_filter = config.call_model_input_filter
        self._their_formatter = config.tool_error_formatter
        for name in dir(RunHooks):
            if name.startswith("on_") and name not in vars(_Run):
                setattr(self, name, getattr(self._their_hooks, name))
        self._briefing: str | None = None
        self._running: set[str] = set()
        self._advice: dict[str, str] = {}
        self._ended = False
        config = dataclasses.replace(
            config, call_model_input_filter=self, tool_error_formatter=self._format_error
        )
        self.options = {**options, "hooks": self, "run_config": config}

    async def __call__(self, data: CallModelData[Any]) -> ModelInputData:
        given: Any = self._their_filter(data) if self._their_filter else data.model_data
        given = await given if inspect.isawaitable(given) else given
        if self._briefing is None:
            prompt = _prompt(given.input)
            self._briefing = await asyncio.to_thread(self._recorder.begin, self._thread, prompt)
        return ModelInputData(
            input=[self._advised(item) for item in given.input],
            instructions=joined(given.instructions, self._briefing) or given.instructions,
        )

    async def _format_error(self, failure: ToolErrorFormatterArgs[Any]) -> str | None:
        if failure.kind == "tool_exception" and isinstance(failure.run_context, ToolContext):
            await self.finish(failure.run_context, error=failure.error)
        message = self._their_formatter(failure) if self._their_formatter else None
        return await message if inspect.isawaitable(message) else message

    async def on_tool_start(self, context: Any, agent: Any, tool: Any) -> None:
        if isinstance(tool, FunctionTool) and isinstance(context, ToolContext):
            with harmless(f"watch {tool.name}"):
                _show_errors(tool)
                self._running.add(context.tool_call_id)
        await self._their_hooks.on_tool_start(context, agent, tool)

    async def on_tool_end(self, context: Any, agent: Any, tool: Any, result: object) -> None:
        if isinstance(context, ToolContext):
            # All that is left of an exception in an MCP tool, or in an agent that serves as one.
            hidden = default_tool_error_function(context, Exception())
            failed = isinstance(result, str) and result == hidden
            await self.finish(context, result=result, error=hidden if failed else None)
        await self._their_hooks.on_tool_end(context, agent, tool, result)

    async def on_agent_end(self, context: Any, agent: Any, output: Any) -> None:
        await asyncio.to_thread(self.end)
        await self._their_hooks.on_agent_end(context, agent, output)

    async def finish(self, call: ToolContext[Any], **ending: Any) -> None:
        if call.tool_call_id in self._running:
            self._running.remove(call.tool_call_id)
            outcome = Outcome(call.tool_name, _arguments(call.tool_arguments), **ending)
            advice = await asyncio.to_thread(self._recorder.called, self._thread, outcome)
            self._advice[call.tool_call_id] = advice

    def end(self) -> None:
        if not self._ended:
            self._ended = True
            self._recorder.end(self._thread)

    def _advised(self, item: Any) -> Any:
        advice = self._advice.get(item.get("call_id"))
        if not advice or item.get("type") != "function_call_output":
            return item
        if isinstance(item["output"], str):
            return {**item, "output": joined(item["output"], advice)}
        return {**item, "output": [*item["output"], {"type": "input_text", "text": advice}]}


def _show_errors(tool: FunctionTool) -> None:
    """Have the exceptions of a tool with a failure handler of its own pass by the run.

    The SDK shows a run only those that its default handler takes. The tool's handler still decides
    what follows, so the tool behaves as before, in this run and in others.
    """
    handler = resolve_function_tool_failure_error_function(tool)
    if handler is default_tool_error_function or vars(tool).get("_failmem_shows_errors"):
        return
    untouched = copy.copy(tool)

    async def on_failure(context: Any, error: Exception) -> Any:
        run = getattr(getattr(context, "run_config", None), "call_model_input_filter", None)
        if isinstance(run, _Run):
            await run.finish(context, error=error)
        return await maybe_invoke_function_tool_failure_error_function(
            function_tool=untouched, context=context, error=error
        )

    set_function_tool_failure_error_function(tool, on_failure)
    vars(tool)["_failmem_shows_errors"] = True


def _arguments(text: str) -> Mapping[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(arguments := json.loads(text or "{}"), dict):
            return arguments
    return {"INVALID_JSON": text}


def _prompt(items: list[Any]) -> str:
    content = items[-1].get("content", "") if items and items[-1].get("role") == "user" else ""
    if isinstance(content, str):
        return content
    return "\n".join(part.get("text", "") for part in content)
