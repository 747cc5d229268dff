"""Every shape of result that gotcha-memory's hook took for a failure is one here too."""

import pytest

from failmem_plugins.runtimes.claude_code import RUNTIME


def results(event, **fields):
    call = {"tool_name": "Bash", "tool_input": {"command": "make"}}
    payload = {"hook_event_name": event, "session_id": "s", "cwd": "/srv", **call, **fields}
    return [(event.run.exit_code, event.run.output) for event in RUNTIME.events(payload)]


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        ("Exit code 2\nboom", [(2, "boom")]),
        ("Error: Exit code 2\nboom", [(2, "boom")]),
        ("spawn E2BIG", [(1, "spawn E2BIG")]),
        ({"message": "boom"}, [(1, "boom")]),
        ({"error": "boom"}, [(1, "boom")]),
        ("Permission to use Bash has been denied", []),
        ("Error: PreToolUse:Bash hook error: no", []),
        ("Exit code 137\n[Request interrupted by user for tool use]", []),
    ],
)
def test_an_error(error, expected):
    assert results("PostToolUseFailure", error=error) == expected


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        ("Error: Exit code 2\nboom", (2, "boom")),
        ("fine", (0, "fine")),
        ({"exitCode": 2, "stderr": "boom"}, (2, "boom")),
        ({"exit_code": 0, "status": 3}, (3, "")),
        ({"isError": True}, (1, "")),
        ({"error": "boom"}, (1, "boom")),
        ({"status": 200}, (0, "")),
        ({"exit_code": True, "is_error": "no", "error": " "}, (0, "")),
    ],
)
def test_a_response(response, expected):
    assert results("PostToolUse", tool_response=response) == [expected]
