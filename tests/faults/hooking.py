"""Driving the real hook command, as Claude Code does."""

import json

from tests.support import cli

NOT_FOUND = "Exit code 127\nbash: line 1: python: command not found"


def payload(project, event, session="s", **fields):
    return {"hook_event_name": event, "session_id": session, "cwd": str(project), **fields}


def ran(project, command, error=None, session="s", **fields):
    call = {"tool_name": "Bash", "tool_input": {"command": command}, **fields}
    if error:
        return payload(project, "PostToolUseFailure", session, error=error, **call)
    response = {"stdout": "", "stderr": ""}
    return payload(project, "PostToolUse", session, tool_response=response, **call)


def hook(project, sent, **options):
    """What reaches the model. Whatever happens, the hook exits 0 with no traceback."""
    result = cli("hook", "claude-code", cwd=project, stdin=sent, **options)
    assert result.returncode == 0
    assert "Traceback" not in result.stderr
    answer = json.loads(result.stdout or "{}")
    return answer.get("hookSpecificOutput", {}).get("additionalContext", "")


def teach(project):
    hook(project, ran(project, "python app.py", NOT_FOUND))
    hook(project, ran(project, "python3 app.py"))


def briefing(project, session="next", **options):
    return hook(project, payload(project, "SessionStart", session, source="startup"), **options)
