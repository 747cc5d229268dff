"""What the example payloads of Claude Code, Codex and Gemini CLI have in common."""

from __future__ import annotations

import os
from typing import Any

from failmem import Event


def common_fields(event: Event) -> dict[str, Any]:
    agent = {"agent_id": event.agent} if event.agent else {}
    cwd = event.run.cwd if event.run else None
    return {"session_id": event.session, "cwd": cwd or event.folder, **agent}


def call_id(event: Event) -> str:
    return event.call_id or f"call_{os.urandom(8).hex()}"


def session_example(event: Event, prompt_event: str) -> dict[str, Any] | None:
    """The payload for an event that is not about a tool."""
    start = "SubagentStart" if event.agent else "SessionStart"
    fields = {
        "start": {"hook_event_name": start, "source": "startup"},
        "resume": {"hook_event_name": "SessionStart", "source": "resume"},
        "prompt": {"hook_event_name": prompt_event, "prompt": event.prompt},
        "end": {"hook_event_name": "SessionEnd", "reason": "other"},
    }.get(event.kind)
    return common_fields(event) | fields if fields else None
