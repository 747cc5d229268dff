"""The OpenAI Agents SDK, as a stand-in for its `Runner`."""

from __future__ import annotations

import asyncio
import copy
import dataclasses
import inspect
import json
import uuid
from collections.abc import Awaitable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from subprocess import CompletedProcess
from typing import Any, TypeVar

import agents
import attrs
from agents import Agent, FunctionTool, RunConfig, RunResult, RunResultStreaming
from agents.run_config import CallModelData, ModelInputData, ToolErrorFormatterArgs
from agents.tool import (
    default_tool_error_function,
    maybe_invoke_function_tool_failure_error_function,
    resolve_function_tool_failure_error_function,
    set_function_tool_failure_error_function,
)
from agents.tool_context import ToolContext
from jsonschema import Draft202012Validator

from failmem.integrations.recording import (
    TIMED_OUT,
    Call,
    Integration,
    Recorder,
    harmless,
    joined,
)

T = TypeVar("T")

#: The one argument of a call whose arguments are no JSON object.
_NOT_JSON = "INVALID_JSON"
#: Set on each function that failmem has put in place of one of the user's.
_WRAPPED = "_failmem_wrapped"
#: The conversation that the current task belongs to. Outside one, failmem's wrappers do nothing.
_CURRENT: ContextVar[_Conversation | None] = ContextVar("failmem_conversation", default=None)


class MemoryRunner(Integration):
    """Runs agents as `Runner` does, with the same arguments, and with a memory."""

    _runtime = "openai-agents"

    async def run(self, starting_agent: Agent[Any], input: Any, **options: Any) -> RunResult:
        with self._conversation(starting_agent, options) as conversation:
            try:
                return await agents.Runner.run(starting_agent, input, **options)
            finally:
                await asyncio.to_thread(conversation.end)

    def run_sync(self, starting_agent: Agent[Any], input: Any, **options: Any) -> RunResult:
        with self._conversation(starting_agent, options) as conversation:
            try:
                return agents.Runner.run_sync(starting_agent, input, **options)
            finally:
                conversation.end()

    def run_streamed(
        self, starting_agent: Agent[Any], input: Any, **options: Any
    ) -> RunResultStreaming:
        with self._conversation(starting_agent, options) as conversation:
            result = agents.Runner.run_streamed(starting_agent, input, **options)
        if result.run_loop_task:  # a run that raises or is cancelled calls no hook at its end
            result.run_loop_task.add_done_callback(lambda _: conversation.end())
        return result

    @contextmanager
    def _conversation(self, agent: Agent[Any], options: dict[str, Any]) -> Iterator[_Conversation]:
        """Begin a run's conversation, and put failmem's hooks and filter into `options`."""
        config = options.get("run_config") or RunConfig()
        config = RunConfig(**config) if isinstance(config, dict) else config
        thread = (
            getattr(options.get("session"), "session_id", None)
            or options.get("conversation_id")
            or config.group_id
            or uuid.uuid4().hex
        )
        conversation = _Conversation(self._recorder, thread, agent)

        async def filter_input(data: CallModelData[Any]) -> ModelInputData:
            theirs = config.call_model_input_filter
            given = await _resolved(theirs(data)) if theirs else data.model_data
            return await (_CURRENT.get() or conversation).of(data.agent).request(given)

        async def format_error(failure: ToolErrorFormatterArgs[Any]) -> str | None:
            if failure.kind == "tool_exception":
                await _finish(failure.run_context, error=failure.error)
            theirs = config.tool_error_formatter
            return await _resolved(theirs(failure)) if theirs else None

        options["hooks"] = _RunHooks(options.get("hooks") or agents.RunHooks(), conversation)
        options["run_config"] = dataclasses.replace(
            config, call_model_input_filter=filter_input, tool_error_formatter=format_error
        )
        _wrap_shells(agent, self._recorder)  # a resumed run calls its tools before any filter
        token = _CURRENT.set(conversation)
        try:
            yield conversation
        finally:
            _CURRENT.reset(token)


@attrs.define(eq=False)
class _Conversation:
    """What one model sees: that of the run itself, or of an agent that serves it as a tool."""

    recorder: Recorder
    thread: str
    agent: Agent[Any]
    parent: _Conversation | None = None
    briefing: str | None = None
    ended: bool = False
    #: The function tools that are running, by their name and their call's id.
    running: dict[tuple[str, str], FunctionTool] = attrs.Factory(dict)
    #: By the id of the call that it is about.
    advice: dict[str, str] = attrs.Factory(dict)
    children: dict[str, _Conversation] = attrs.Factory(dict)

    @property
    def subagent(self) -> str | None:
        return self.agent.name if self.parent else None

    def of(self, agent: Agent[Any]) -> _Conversation:
        """The conversation of an agent whose model is about to be called. It becomes current."""
        found = self
        if self.running and agent is not self.agent:  # only a tool's own agent speaks during it
            child = _Conversation(self.recorder, self.thread, agent, self)
            found = self.children.setdefault(agent.name, child)
        # The run's hooks do not reach into an agent that serves as a tool.
        if found.parent and not isinstance(agent.hooks, _AgentHooks):
            agent.hooks = _AgentHooks(agent.hooks or agents.AgentHooks())
        found.agent = agent
        _wrap_shells(agent, self.recorder)
        _CURRENT.set(found)
        return found

    async def request(self, given: ModelInputData) -> ModelInputData:
        """A request with the briefing and the advice so far. The SDK saves neither."""
        prompt = _prompt(given.input)
        if self.briefing is None or (self.parent and prompt):
            begin = self.recorder.begin
            self.briefing = await asyncio.to_thread(begin, self.thread, prompt, self.subagent)
        return ModelInputData(
            input=[_advised(item, self.advice) for item in given.input],
            instructions=joined(given.instructions, self.briefing) or given.instructions,
        )

    async def denial(self, call: Call) -> str:
        if self.agent.tool_use_behavior != "run_llm_again":
            return ""  # the reason could become the run's answer
        return await asyncio.to_thread(self.recorder.denial, self.thread, call, self.subagent)

    async def record(self, call_id: str, call: Call) -> None:
        advice = await asyncio.to_thread(self.recorder.called, self.thread, call, self.subagent)
        self.advice[call_id] = joined(self.advice.get(call_id), advice)

    def end(self) -> None:
        if not self.ended:
            self.ended = True
            self.recorder.end(self.thread)


class _ToolHooks:
    """The hooks that see function tools run. These, and all others, go on to the user's own."""

    def __init__(self, theirs: Any) -> None:
        self._theirs = theirs
        for name in dir(theirs):
            if name.startswith("on_") and name not in vars(type(self)) | vars(_ToolHooks):
                setattr(self, name, getattr(theirs, name))

    async def on_tool_start(self, context: Any, agent: Any, tool: Any) -> None:
        if (conversation := _CURRENT.get()) and isinstance(tool, FunctionTool):
            with harmless(f"watch {tool.name}"):
                _show_errors(tool)
                for server in getattr(agent, "mcp_servers", ()):
                    _show_mcp_errors(server)
                conversation.running[context.tool_name, context.tool_call_id] = tool
        await self._theirs.on_tool_start(context, agent, tool)

    async def on_tool_end(self, context: Any, agent: Any, tool: Any, result: object) -> None:
        # All that is left of an exception in an MCP tool, or in an agent that serves as one.
        hidden = default_tool_error_function(context, Exception())
        failed = isinstance(result, str) and result == hidden
        await _finish(context, result, hidden if failed else None)
        await self._theirs.on_tool_end(context, agent, tool, result)


class _AgentHooks(_ToolHooks, agents.AgentHooks[Any]):
    def __getattr__(self, name: str) -> Any:
        """These take the place of the user's hooks, whose attributes must stay in reach."""
        return getattr(object.__getattribute__(self, "_theirs"), name)


class _RunHooks(_ToolHooks, agents.RunHooks[Any]):
    def __init__(self, theirs: Any, conversation: _Conversation) -> None:
        super().__init__(theirs)
        self._conversation = conversation

    async def on_agent_end(self, context: Any, agent: Any, output: Any) -> None:
        await asyncio.to_thread(self._conversation.end)
        await self._theirs.on_agent_end(context, agent, output)


async def _finish(
    context: object, result: object = None, error: BaseException | str | None = None
) -> None:
    """Record a function tool's call, on the first of the several reports of its end."""
    conversation = _CURRENT.get()
    while conversation and isinstance(context, ToolContext):
        if tool := conversation.running.pop((context.tool_name, context.tool_call_id), None):
            arguments = _arguments(context.tool_arguments)
            with harmless(f"check the arguments of {tool.name}"):
                error = _explained(error, tool, arguments)
            call = Call(context.tool_name, arguments, result, error)
            await conversation.record(context.tool_call_id, call)
            return
        conversation = conversation.parent


def _show_errors(tool: FunctionTool) -> None:
    """The SDK shows a run only the exceptions that its default handler takes, so wrap any other."""
    handler = resolve_function_tool_failure_error_function(tool)
    if handler is default_tool_error_function or hasattr(handler, _WRAPPED):
        return
    untouched = copy.copy(tool)

    async def on_failure(context: Any, error: Exception) -> Any:
        await _finish(context, error=error)
        return await maybe_invoke_function_tool_failure_error_function(
            function_tool=untouched, context=context, error=error
        )

    setattr(on_failure, _WRAPPED, True)
    set_function_tool_failure_error_function(tool, on_failure)


def _show_mcp_errors(server: Any) -> None:
    """Only a server's extractor sees that a result is flagged as an error."""
    theirs = getattr(server, "custom_data_extractor", None)
    if hasattr(theirs, _WRAPPED):
        return

    async def extract(result: Any) -> Any:
        if result.is_error:
            output = result.tool_output
            parts = output if isinstance(output, list) else [output]
            text = "\n".join(p if isinstance(p, str) else p.get("text", "") for p in parts)
            await _finish(result.run_context, error=text)
        return await _resolved(theirs(result)) if theirs else None

    setattr(extract, _WRAPPED, True)
    server.custom_data_extractor = extract


def _wrap_shells(agent: Agent[Any], recorder: Recorder) -> None:
    """Watch a local `ShellTool`. In guard mode, also guard each function that is a shell."""
    with harmless("watch the shell tools"):
        for tool in agent.tools:
            if isinstance(tool, agents.ShellTool):
                if tool.executor and not hasattr(tool.executor, _WRAPPED):
                    tool.executor = _watched(tool.executor)
            elif isinstance(tool, FunctionTool) and recorder.guards(tool.name):
                theirs = tool.tool_input_guardrails or []
                tool.tool_input_guardrails = theirs if _guard in theirs else [*theirs, _guard]


@agents.tool_input_guardrail(name="failmem")
async def _guard(data: agents.ToolInputGuardrailData) -> agents.ToolGuardrailFunctionOutput:
    call = Call(data.context.tool_name, _arguments(data.context.tool_arguments))
    if (conversation := _CURRENT.get()) and (reason := await conversation.denial(call)):
        return agents.ToolGuardrailFunctionOutput.reject_content(reason)
    return agents.ToolGuardrailFunctionOutput.allow()


def _watched(executor: agents.ShellExecutor) -> agents.ShellExecutor:
    async def execute(request: agents.ShellCommandRequest) -> Any:
        if not (conversation := _CURRENT.get()):
            return await _resolved(executor(request))
        call_id, commands = request.data.call_id, request.data.action.commands
        reasons = [await conversation.denial(_shell_call([command])) for command in commands]
        if any(reasons):
            denied = agents.ShellCallOutcome("exit", 1)
            return agents.ShellResult([agents.ShellCommandOutput("", joined(*reasons), denied)])
        try:
            result = await _resolved(executor(request))
        except Exception as error:
            await conversation.record(call_id, _shell_call(commands, error=error))
            raise
        with harmless("record a shell call"):
            for call in _shell_calls(commands, result):
                await conversation.record(call_id, call)
        return result

    setattr(execute, _WRAPPED, True)
    return execute


def _shell_call(commands: list[str], **ending: Any) -> Call:
    return Call("shell", {"command": "\n".join(commands)}, **ending)


def _shell_calls(commands: list[str], result: object) -> list[Call]:
    """An executor may stop at the first failure, or give one result for all commands."""
    if not isinstance(result, agents.ShellResult):
        return [_shell_call(commands, result=result)]
    outputs = result.output
    codes = [TIMED_OUT if each.status == "timeout" else each.exit_code or 0 for each in outputs]
    groups = [commands] if codes == [0] else [[command] for command in commands]
    return [
        _shell_call(group, result=CompletedProcess("", code, output.stdout, output.stderr))
        for group, code, output in zip(groups, codes, outputs, strict=False)
    ]


def _explained(
    error: BaseException | str | None, tool: FunctionTool, arguments: Mapping[str, Any]
) -> BaseException | str | None:
    """What is wrong with refused arguments. The SDK says only that they are invalid."""
    refused = isinstance(error, agents.ModelBehaviorError)
    if not (refused and str(error).startswith("Invalid JSON input")):
        return error
    if _NOT_JSON in arguments:
        return "Error: invalid arguments: expected a JSON object"
    faults = list(Draft202012Validator(tool.params_json_schema).iter_errors(dict(arguments)))
    # A strict schema requires even the arguments that have defaults, so those come second.
    faults = [fault for fault in faults if fault.path] or faults
    texts = (
        f"{fault.path[0]}: {fault.message}" if fault.path else fault.message for fault in faults
    )
    return f"Error: invalid arguments: {'; '.join(texts)}" if faults else error


def _advised(item: Any, advice_by_call: Mapping[str, str]) -> Any:
    advice = advice_by_call.get(item.get("call_id"))
    if advice and item.get("type") == "shell_call_output" and item["output"]:
        *earlier, last = item["output"]
        return {**item, "output": [*earlier, {**last, "stdout": joined(last["stdout"], advice)}]}
    if not advice or item.get("type") != "function_call_output":
        return item
    if isinstance(item["output"], str):
        return {**item, "output": joined(item["output"], advice)}
    return {**item, "output": [*item["output"], {"type": "input_text", "text": advice}]}


def _arguments(text: str) -> Mapping[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(arguments := json.loads(text or "{}"), dict):
            return arguments
    return {_NOT_JSON: text}


def _prompt(items: list[Any]) -> str:
    content = items[-1].get("content", "") if items and items[-1].get("role") == "user" else ""
    if isinstance(content, str):
        return content
    return "\n".join(part.get("text", "") for part in content)


async def _resolved(value: Awaitable[T] | T) -> T:
    return await value if inspect.isawaitable(value) else value
