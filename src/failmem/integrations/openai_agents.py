"""The OpenAI Agents SDK, as a stand-in for its `Runner`."""

from __future__ import annotations

import asyncio
import dataclasses
import inspect
import json
import uuid
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from agents import Agent, FunctionTool, RunConfig, RunHooks, Runner, RunResult, RunResultStreaming
from agents.run_config import CallModelData, ModelInputData, ToolErrorFormatterArgs
from agents.tool import default_tool_error_function
from agents.tool_context import ToolContext

from failmem.integrations.openai_tools import (
    NOT_JSON,
    ShellCalls,
    explained,
    show_errors,
    show_mcp_errors,
)
from failmem.integrations.recording import Integration, Outcome, Recorder, harmless, joined


class MemoryRunner(Integration):
    """Runs agents as `Runner` does, with the same arguments, and with a memory."""

    _runtime = "openai-agents"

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
        self._running: dict[str, FunctionTool] = {}
        self._advice: dict[str, str] = {}
        self._shell_calls = ShellCalls()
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
        with harmless("record a shell call"):
            for call_id, outcome in self._shell_calls.finished(given.input):
                await self._record(call_id, outcome)
        return ModelInputData(
            input=[self._advised(item) for item in given.input],
            instructions=joined(given.instructions, self._briefing) or given.instructions,
        )

    async def _format_error(self, failure: ToolErrorFormatterArgs[Any]) -> str | None:
        if failure.kind == "tool_exception" and isinstance(failure.run_context, ToolContext):
            await self.finish(failure.run_context, error=failure.error)
        message = self._their_formatter(failure) if self._their_formatter else None
        return await message if inspect.isawaitable(message) else message

    async def on_llm_end(self, context: Any, agent: Any, response: Any) -> None:
        with harmless("watch a shell call"):
            self._shell_calls.expect(context, agent, response.output)
        await self._their_hooks.on_llm_end(context, agent, response)

    async def on_tool_start(self, context: Any, agent: Any, tool: Any) -> None:
        if isinstance(tool, FunctionTool) and isinstance(context, ToolContext):
            with harmless(f"watch {tool.name}"):
                show_errors(tool, _finish)
                for server in getattr(agent, "mcp_servers", ()):
                    show_mcp_errors(server, _finish)
                self._running[context.tool_call_id] = tool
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

    async def finish(
        self,
        call: ToolContext[Any],
        result: object = None,
        error: BaseException | str | None = None,
    ) -> None:
        if tool := self._running.pop(call.tool_call_id, None):
            arguments = _arguments(call.tool_arguments)
            with harmless(f"check the arguments of {tool.name}"):
                error = explained(error, tool, arguments)
            await self._record(call.tool_call_id, Outcome(call.tool_name, arguments, result, error))

    async def _record(self, call_id: str, outcome: Outcome) -> None:
        advice = await asyncio.to_thread(self._recorder.called, self._thread, outcome)
        self._advice[call_id] = joined(self._advice.get(call_id), advice)

    def end(self) -> None:
        if not self._ended:
            self._ended = True
            self._recorder.end(self._thread)

    def _advised(self, item: Any) -> Any:
        advice = self._advice.get(item.get("call_id"))
        if advice and item.get("type") == "shell_call_output":
            *earlier, last = item["output"]
            return {
                **item,
                "output": [*earlier, {**last, "stdout": joined(last["stdout"], advice)}],
            }
        if not advice or item.get("type") != "function_call_output":
            return item
        if isinstance(item["output"], str):
            return {**item, "output": joined(item["output"], advice)}
        return {**item, "output": [*item["output"], {"type": "input_text", "text": advice}]}


async def _finish(call: Any, error: BaseException | str) -> None:
    """Tell of an error, if the call belongs to a run with a memory."""
    run = getattr(getattr(call, "run_config", None), "call_model_input_filter", None)
    if isinstance(run, _Run):
        await run.finish(call, error=error)


def _arguments(text: str) -> Mapping[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(arguments := json.loads(text or "{}"), dict):
            return arguments
    return {NOT_JSON: text}


def _prompt(items: list[Any]) -> str:
    content = items[-1].get("content", "") if items and items[-1].get("role") == "user" else ""
    if isinstance(content, str):
        return content
    return "\n".join(part.get("text", "") for part in content)
