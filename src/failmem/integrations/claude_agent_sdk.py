"""The Claude Agent SDK, as hooks that run in the program's own process."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from typing import Any

import anyio.to_thread
from claude_agent_sdk import ClaudeAgentOptions, HookMatcher

from failmem._pipeline.memory import Memory
from failmem._pipeline.payloads import guarding
from failmem.integrations.recording import harmless, joined

_EVENTS = (
    "SessionStart",
    "SubagentStart",
    "UserPromptSubmit",
    "PostToolUseFailure",
    "PostToolBatch",
    "Stop",
)
#: The SDK denies a command whose hook overruns its own limit of a minute, so ours gives up first.
_DEADLINE_SECONDS = 5


def with_memory(
    options: ClaudeAgentOptions, memory: Memory, *, category: str | None = None
) -> ClaudeAgentOptions:
    """A copy of `options` whose sessions are briefed from `memory`, and teach it.

    The user's own hooks stay. Those that `failmem install` has added keep silent in these sessions.
    """
    started: set[str] = set()
    source = "resume" if options.resume or options.continue_conversation else "startup"

    def answer(payload: dict[str, Any]) -> dict[str, Any]:
        def send(**changes: str) -> Mapping[str, Any]:
            marked = payload | {"failmem_in_process": True} | changes
            return memory.answer("claude-code", marked, category=category) or {}

        # The SDK reports neither the start of a session nor its end.
        event, session = payload["hook_event_name"], payload["session_id"]
        if event == "Stop":
            send(hook_event_name="SessionEnd")
            return {}
        is_first = event == "UserPromptSubmit" and session not in started
        started.add(session)
        answers = [send(hook_event_name="SessionStart", source=source)] if is_first else []
        return _merged(event, [*answers, send()])

    async def hook(payload: Any, call_id: str | None, context: object) -> Any:
        with harmless("answer a hook"), anyio.move_on_after(_DEADLINE_SECONDS):
            return await anyio.to_thread.run_sync(answer, payload, abandon_on_cancel=True)
        return {}

    hooks: dict[Any, list[HookMatcher]] = dict(options.hooks or {})
    for event in (*_EVENTS, "PreToolUse") if guarding(memory._workspace) else _EVENTS:
        hooks[event] = [*hooks.get(event, ()), HookMatcher(hooks=[hook])]
    return dataclasses.replace(options, hooks=hooks, env={**options.env, "FAILMEM_IN_PROCESS": "1"})


def _merged(event: str, answers: list[Mapping[str, Any]]) -> dict[str, Any]:
    """One answer to `event` that holds the context of all."""
    merged = {key: value for answer in answers for key, value in answer.items()}
    contexts = [answer.get("hookSpecificOutput", {}).get("additionalContext") for answer in answers]
    if context := joined(*contexts):
        merged["hookSpecificOutput"] = {"hookEventName": event, "additionalContext": context}
    return merged
