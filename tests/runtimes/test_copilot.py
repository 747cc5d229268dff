"""Copilot CLI's adapter, with payloads and a transcript that were captured from it."""

import json
from pathlib import Path

import pytest

import failmem
from failmem_plugins.runtimes.copilot import RUNTIME
from tests.support import stored

CAPTURED = Path(__file__).parent / "fixtures/ports/copilot"
#: Each payload's events: the kind, and for a run its tool, exit code and the end of its output.
EVENTS = {
    "sessionStart": ["start"],
    "sessionStart-resume": ["start"],
    "subagentStart": ["start"],
    "userPromptSubmitted": ["prompt"],
    "userPromptSubmitted-subagent": ["prompt"],
    "preToolUse-bash": [("before", "shell", None, "")],
    "postToolUse-bash-ok": [("after", "shell", 0, "err")],
    "postToolUse-bash-exit-1": [("after", "shell", 1, "'yaml_missing'")],
    "postToolUse-bash-exit-127": [("after", "shell", 127, "found")],
    "postToolUse-bash-failure-piped-to-tail": [("after", "shell", 0, "'yaml_missing'")],
    "postToolUse-bash-grep-no-match": [("after", "shell", 1, "")],
    "postToolUse-bash-long-output": [("after", "shell", 3, "152")],
    "postToolUse-bash-subagent": [("after", "shell", 1, "'yaml_missing'")],
    "postToolUse-view": ["read"],
    "postToolUse-edit": ["edited"],
    "postToolUse-create": ["edited"],
    "postToolUse-mcp": [("after", "mcp__probe__recall", 0, "")],
    "postToolUseFailure-mcp": [("after", "mcp__probe__recall", 1, "table")],
    "postToolUseFailure-edit": [("after", "Edit", 1, "found")],
    "postToolUseFailure-view": [("after", "Read", 1, "exist")],
    "sessionEnd": ["end"],
}


def captured(name):
    return json.loads((CAPTURED / f"{name}.json").read_text())


def names(pattern):
    return sorted(path.stem for path in CAPTURED.glob(f"{pattern}.json"))


def outline(event):
    if not (run := event.run):
        return event.kind
    return event.kind, run.tool, run.exit_code, "".join(run.output.split()[-1:])


@pytest.mark.parametrize("name", sorted(set(names("*")) - set(names("claude-style-*"))))
def test_a_payload_gives_its_events(name):
    assert [*map(outline, RUNTIME.events(captured(name)))] == EVENTS.get(name, [])


@pytest.mark.parametrize("name", names("*subagent*")[:2])
def test_a_subagent_belongs_to_its_parents_session(name):
    payload = captured(name)
    (event,) = RUNTIME.events(payload)
    assert (event.session, event.agent) == (payload["parentAgentId"], payload["agentId"])


def test_what_it_sends_to_claude_codes_hooks_is_not_counted(project, home):
    with failmem.Memory(project) as memory:
        for name in names("claude-style-*"):
            assert memory.answer("claude-code", captured(name)) is None
        memory.answer("copilot", captured("postToolUse-bash-exit-1"))
    records = stored(home, "start", "success", "failure")
    assert [(record["type"], record["runtime"]) for record in records] == [("failure", "copilot")]


def test_a_patch_is_plain_text_and_older_arguments_are_json():
    payload = captured("postToolUse-edit")
    patch = {"toolName": "apply_patch", "toolArgs": "*** Begin Patch\n*** Update File: a.txt\n"}
    for change in (patch, {"toolArgs": json.dumps(payload["toolArgs"])}):
        (event,) = RUNTIME.events(payload | change)
        assert event.files == ("/home/user/project/a.txt",)


def test_an_output_cannot_name_just_any_file_to_be_read(tmp_path):
    (secret := tmp_path / "private.txt").write_text("the diary")
    payload = captured("postToolUse-bash-long-output")
    text = f"Output too large to read at once (1 KB). Saved to: {secret}\n"
    payload["toolResult"]["textResultForLlm"] = f"{text}<shellId: 0 completed with exit code 1>"
    (event,) = RUNTIME.events(payload)
    assert "the diary" not in event.run.output


def test_only_the_first_hook_after_a_compaction_opens_a_context(user):
    compact, prompt = captured("preCompact"), captured("userPromptSubmitted")
    prompt["sessionId"] = compact["sessionId"]
    (folder := user / ".copilot/session-state" / compact["sessionId"]).mkdir(parents=True)
    kinds = [[event.kind for event in RUNTIME.events(p)] for p in (compact, prompt, prompt)]
    assert kinds == [[], ["start", "prompt"], ["prompt"]]
    assert list(folder.iterdir()) == []


def test_its_transcript_is_read_without_what_hooks_added():
    assert RUNTIME.wrote(CAPTURED / "transcript.jsonl")
    assert not RUNTIME.wrote(CAPTURED.with_name("opencode") / "transcript.jsonl")
    events = list(RUNTIME.history(CAPTURED / "transcript.jsonl"))
    assert [*map(outline, events)] == [
        "prompt",
        ("after", "shell", 1, "'yaml_missing'"),
        ("after", "shell", 0, "'yaml_missing'"),
        ("after", "shell", 1, "MARK_reason_PreToolUse"),
        ("after", "shell", 0, "ok"),
    ]
    assert events[0].prompt == "Run the checks."
    assert {event.folder for event in events} == {"/home/user/project"}


def test_doctor_notices_that_hooks_are_switched_off(command, user):
    (user / ".copilot").mkdir(parents=True)
    assert "copilot: installed" in command("install", "--no-mcp")
    (user / ".copilot/settings.json").write_text('{"disableAllHooks": true}')
    assert "disableAllHooks" in command("doctor", status=1)
