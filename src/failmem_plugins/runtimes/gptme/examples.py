"""The payloads that `plugin` makes of gptme's hook calls."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from failmem import Event
from failmem_plugins.runtimes.payloads import Payload


def example(event: Event, scratch: Path) -> Payload | None:
    if event.agent:
        return None  # a subagent is a conversation of its own
    place: dict[str, Any] = {"logdir": str(scratch / event.session), "workspace": event.folder}
    match event.kind:
        case "start" | "resume":
            return place | {"hook": "session.start", "resumed": event.kind == "resume"}
        case "end":
            return place | {"hook": "session.end"}
        case "prompt" | "said":
            role = "user" if event.kind == "prompt" else "assistant"
            return place | {"hook": "step.pre", "role": role, "content": event.prompt}
    if run := event.run:
        place["cwd"] = run.cwd
        tool, arguments = "shell", {"command": run.command}
        output = f"```stdout\n{run.output}\n```\n\n" if run.output else "No output\n"
        status = f"Return code: {run.exit_code}\n" if run.exit_code else ""
        result = f"Ran command:\n```bash\n{run.command}\n```\n\n{output}{status}"
    else:
        tool, arguments = "read" if event.kind == "read" else "save", {"path": event.files[0]}
        result = f"```{event.files[0]}\n```" if tool == "read" else f"Saved to {event.files[0]}"
    place["tool_use"] = {"tool": tool, "kwargs": arguments, "call_id": event.call_id}
    if event.kind == "before":
        return place | {"hook": "tool.confirm"}
    return place | {"hook": "tool.execute.post", "result_msgs": [{"content": result}]}
