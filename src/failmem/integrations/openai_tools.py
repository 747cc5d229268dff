"""The outcomes that the OpenAI Agents SDK does not show to a run's hooks."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from subprocess import CompletedProcess
from typing import Any

from agents import FunctionTool, ModelBehaviorError, ShellTool
from agents.tool import (
    default_tool_error_function,
    maybe_invoke_function_tool_failure_error_function,
    resolve_function_tool_failure_error_function,
    set_function_tool_failure_error_function,
)
from jsonschema import Draft202012Validator

from failmem.integrations.recording import TIMED_OUT, Outcome

#: The one argument of a call whose arguments are no JSON object.
NOT_JSON = "INVALID_JSON"
#: Takes a call's context and its error.
Listener = Callable[[Any, BaseException | str], Awaitable[None]]


def show_errors(tool: FunctionTool, tell: Listener) -> None:
    """Have the exceptions of a tool with a failure handler of its own pass by the run.

    The SDK shows a run only those that its default handler takes. The tool's handler still decides
    what follows, so the tool behaves as before, in this run and in others.
    """
    handler = resolve_function_tool_failure_error_function(tool)
    if handler is default_tool_error_function or vars(tool).get("_failmem_shows_errors"):
        return
    untouched = copy.copy(tool)

    async def on_failure(context: Any, error: Exception) -> Any:
        await tell(context, error)
        return await maybe_invoke_function_tool_failure_error_function(
            function_tool=untouched, context=context, error=error
        )

    set_function_tool_failure_error_function(tool, on_failure)
    vars(tool)["_failmem_shows_errors"] = True


def show_mcp_errors(server: Any, tell: Listener) -> None:
    """The same for a result that an MCP server flags as an error. Only its extractor sees that."""
    theirs = getattr(server, "custom_data_extractor", None)
    if getattr(theirs, "_failmem_shows_errors", False):
        return

    async def extract(result: Any) -> Any:
        if result.is_error:
            output = result.tool_output
            parts = output if isinstance(output, list) else [output]
            text = "\n".join(p if isinstance(p, str) else p.get("text", "") for p in parts)
            await tell(result.run_context, text)
        data = theirs(result) if theirs else None
        return await data if inspect.isawaitable(data) else data

    vars(extract)["_failmem_shows_errors"] = True
    server.custom_data_extractor = extract


def explained(
    error: BaseException | str | None, tool: FunctionTool, arguments: Mapping[str, Any]
) -> BaseException | str | None:
    """What is wrong with refused arguments. The SDK says only that they are invalid."""
    if not (isinstance(error, ModelBehaviorError) and str(error).startswith("Invalid JSON input")):
        return error
    if NOT_JSON in arguments:
        return "Error: invalid arguments: expected a JSON object"
    faults = list(Draft202012Validator(tool.params_json_schema).iter_errors(dict(arguments)))
    # A strict schema requires even the arguments that have defaults, so those come second.
    faults = [fault for fault in faults if fault.path] or faults
    texts = (
        f"{fault.path[0]}: {fault.message}" if fault.path else fault.message for fault in faults
    )
    return f"Error: invalid arguments: {'; '.join(texts)}" if faults else error


class ShellCalls:
    """Pairs the commands for a local `ShellTool` with their results, which hooks get as text."""

    def __init__(self) -> None:
        self._waiting: dict[str, tuple[Any, str, list[str]]] = {}

    def expect(self, context: Any, agent: Any, response: Iterable[Any]) -> None:
        tool = next((t for t in agent.tools if isinstance(t, ShellTool) and t.executor), None)
        for item in response:
            fields = item if isinstance(item, dict) else item.model_dump()
            if tool and fields.get("type") == "shell_call":
                self._waiting[fields["call_id"]] = context, tool.name, fields["action"]["commands"]

    def finished(self, items: Iterable[Any]) -> Iterator[tuple[str, Outcome]]:
        for item in items:
            if item.get("type") == "shell_call_output" and item["call_id"] in self._waiting:
                context, tool, commands = self._waiting.pop(item["call_id"])
                if context.is_tool_approved(tool, item["call_id"]) is False:
                    continue
                # An executor may stop at the first failure, or give one text for all commands.
                results = [*map(_process, item["output"])]
                if len(results) == 1 and not results[0].returncode:
                    commands = ["\n".join(commands)]
                for command, result in zip(commands, results, strict=False):
                    yield item["call_id"], Outcome("shell", {"command": command}, result)


def _process(output: Any) -> CompletedProcess[str]:
    outcome = output["outcome"]
    exit_code = TIMED_OUT if outcome["type"] == "timeout" else outcome.get("exit_code") or 0
    return CompletedProcess("", exit_code, output["stdout"], output["stderr"])
