"""Claude Code's PostToolBatch, which gives each result as bare text, and the same in `learn`."""

import pytest

from benchmarks.transcripts import ClaudeCode
from tests.runtimes.test_payloads import PROJECT, adapter, events, load, write_lines
from tests.support import stored

FILE = {"file_path": f"{PROJECT}/src/app.py"}
MAKE = {"command": "make"}
BLOCK = "PreToolUse:Bash hook error: "
TOO_LARGE = "File content (2.9MB) exceeds maximum allowed size (256KB)"
TIMEOUT = "Command did not complete within its 2m timeout and was moved to the background (ID: b1)."
#: The tool, its arguments, its result, whether that is an error, and the run that it comes to.
CALLS = {
    "success": ("Bash", MAKE, "built", False, ("make", 0, "built")),
    "silence": ("Bash", MAKE, "(Bash completed with no output)", False, ("make", 0, "")),
    "no answer": ("Bash", {"command": "a && grep b c"}, "", False, ("a && grep b c", None, "")),
    "failure": ("Bash", MAKE, "Exit code 2\nboom", True, ("make", 2, "boom")),
    "timeout": (
        "Bash",
        MAKE,
        f"up\n{TIMEOUT}",
        False,
        ("make", 124, "Command timed out after 2m\nup"),
    ),
    "background": ("Bash", MAKE, "Command running in background with ID: b1.", False, None),
    "hook's exit": (
        "Bash",
        MAKE,
        f"{BLOCK}[sh h.sh]: Use just.\n",
        True,
        ("make", 1, "Blocked by hook: Use just."),
    ),
    "hook's denial": (
        "Bash",
        MAKE,
        f"{BLOCK}Use just.",
        True,
        ("make", 1, "Blocked by hook: Use just."),
    ),
    "guard mode": ("Bash", MAKE, f"{BLOCK}⚠️ KNOWN:\n  • `make` fails.", True, None),
    "denied": (
        "Bash",
        MAKE,
        "Permission to use Bash with command make has been denied.",
        True,
        None,
    ),
    "declined": ("Bash", MAKE, "The user doesn't want to proceed with this tool use.", True, None),
    "malformed": ("Bash", {}, "<tool_use_error>InputValidationError</tool_use_error>", True, None),
    "refused edit": (
        "Edit",
        FILE,
        "<tool_use_error>String not found.\nString: secret</tool_use_error>",
        True,
        ("Edit src/app.py", 1, "String not found."),
    ),
    "blocked edit": (
        "Write",
        FILE,
        "PreToolUse:Write hook error: Generated.",
        True,
        ("Write src/app.py", 1, "Blocked by hook: Generated."),
    ),
    "large file": (
        "Read",
        FILE,
        f"{TOO_LARGE}. Use offset and limit.",
        True,
        ("Read src/app.py", 1, TOO_LARGE),
    ),
    "missing file": ("Read", FILE, "File does not exist.", True, None),
    "another tool": ("Grep", {"pattern": "a"}, "Exit code 2", False, None),
}


def batch(*calls, **changes):
    listed = [
        {"tool_name": tool, "tool_input": given, "tool_response": text, "tool_use_id": f"t{number}"}
        for number, (tool, given, text) in enumerate(calls)
    ]
    return events("claude-code/PostToolBatch", **{"tool_calls": listed, "cwd": PROJECT, **changes})


def runs(found):
    return [(event.run.command, event.run.exit_code, event.run.output) for event in found]


@pytest.mark.parametrize("name", CALLS)
def test_the_hook_and_the_transcript_read_a_result_alike(name, tmp_path):
    tool, arguments, text, is_error, run = CALLS[name]
    log = ClaudeCode(tmp_path, PROJECT, "one", 0).tool(tool, arguments, text, error=is_error)
    expected = [run] if run else []
    assert runs(batch((tool, arguments, text))) == expected
    assert runs(adapter("claude-code").history(log.path)) == expected


def test_calls_keep_their_order_and_the_folder_that_each_started_in():
    found = batch(
        ("Bash", {"command": "ls"}, "sub"),
        ("Bash", {"command": "cd sub && ls"}, "a.py"),
        ("Bash", {"command": "cd .. && false"}, "Exit code 1"),
        cwd=f"{PROJECT}/sub",
    )
    assert [event.call_id for event in found] == ["t0", "t1", "t2"]
    assert [event.run.cwd for event in found] == [PROJECT, PROJECT, f"{PROJECT}/sub"]


def test_a_command_that_timed_out_can_still_end():
    (event,) = batch(("Bash", MAKE, TIMEOUT))
    assert event.call_id != "t0"


def test_a_long_output_has_its_real_ending(tmp_path):
    (saved := tmp_path / "tool-results/b1.txt").parent.mkdir()
    saved.write_text("line\n" * 50_000 + "error: the cause")
    text = f"<persisted-output>\nOutput too large. Full output saved to: {saved}\n\n"
    (event,) = batch(("Bash", MAKE, f"{text}Preview (first 2KB):\nfirst\n...\n</persisted-output>"))
    assert event.run.output.startswith("first\n") and event.run.output.endswith("the cause")


@pytest.mark.parametrize("denied", [False, True])
def test_in_a_headless_run_the_transcript_tells_a_denial_from_output(denied, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "sdk-cli")
    result = {"type": "tool_result", "tool_use_id": "t0", "is_error": denied}
    path = write_lines(tmp_path / "log", {"message": {"content": [result]}})
    found = batch(("Bash", MAKE, "A nested command can't be checked"), transcript_path=path)
    assert [event.unattended for event in found] == ([] if denied else [True])


def test_a_failed_mcp_call_is_not_also_a_success(memory, project, home):
    call = {"tool_name": "mcp__tickets__search", "tool_input": {}, "tool_use_id": "t0"}
    failed = load(
        "claude-code/PostToolUseFailure-Read", cwd=str(project), error="Error: no", **call
    )
    memory.answer("claude-code", failed)
    calls = [call | {"tool_response": "Error: no"}]
    memory.answer("claude-code", failed | {"hook_event_name": "PostToolBatch", "tool_calls": calls})
    assert [record["type"] for record in stored(home, "failure", "success")] == ["failure"]


def test_a_run_outside_the_sandbox_is_stored_as_one(memory, project, home):
    payload = load("claude-code/PostToolUse-Bash-ok", cwd=str(project))
    payload["tool_input"]["dangerouslyDisableSandbox"] = True
    memory.answer("claude-code", payload)
    assert stored(home, "success")[0]["data"]["unsandboxed"] is True
