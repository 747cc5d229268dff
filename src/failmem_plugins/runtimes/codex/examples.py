"""The payloads that Codex sends, less the fields that failmem does not read."""

from __future__ import annotations

import json
import shlex
from pathlib import Path

from failmem import Event, Run
from failmem_plugins.runtimes.examples import call_id, common_fields, session_example
from failmem_plugins.runtimes.payloads import Payload


def example(event: Event, scratch: Path) -> Payload | None:
    call = {**common_fields(event), "hook_event_name": "PostToolUse", "tool_use_id": call_id(event)}
    if event.kind == "edited":
        patch = "".join(f"*** Update File: {file}\n" for file in event.files)
        call |= {"tool_name": "apply_patch", "tool_response": "Success. Updated the files."}
        return call | {"tool_input": {"command": f"*** Begin Patch\n{patch}*** End Patch"}}
    # Codex has no tool for reading.
    run = Run(shlex.join(["cat", *event.files]), exit_code=0) if event.kind == "read" else event.run
    if event.kind == "said" or not run:
        return session_example(event, "UserPromptSubmit")
    call |= {"tool_name": "Bash", "tool_input": {"command": run.command}}
    if event.kind == "before":
        return call | {"hook_event_name": "PreToolUse"}
    item = {"type": "CommandExecution", "id": call["tool_use_id"], "exit_code": run.exit_code}
    line = {"type": "event_msg", "payload": {"type": "item_completed", "item": item}}
    transcript = scratch / "rollout.jsonl"
    with transcript.open("a", encoding="utf-8") as file:
        file.write(json.dumps(line) + "\n")
    return call | {"transcript_path": str(transcript), "tool_response": run.output}
