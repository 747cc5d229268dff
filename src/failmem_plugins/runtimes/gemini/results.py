"""What the result of one of Gemini CLI's tools means. No field holds the exit code."""

from __future__ import annotations

import json

from failmem_plugins.runtimes.payloads import Result, block_text, timed_out

SHELL_TOOL = "run_shell_command"
READ_TOOLS = ("read_file",)
EDIT_TOOLS = ("write_file", "replace")

#: The lines that may follow the output, last first. Process ids differ on every run.
_TRAILERS = ("Process Group PGID", "Background PIDs", "Signal", "Exit Code")


def shell_result(content: str) -> Result | None:
    """Exit code and output, or None if the command was blocked, cancelled or goes on."""
    if content.startswith("Output too large."):  # Both ends of the result follow this line.
        content = content.partition("\n")[2]
    if content.startswith("<untrusted_context"):  # our own context may follow the closing tag
        content = content.partition("\n")[2].partition("\n</untrusted_context>")[0]
    if content.startswith("Command was automatically cancelled because it exceeded the timeout"):
        remark, _, output = content.partition("\n")
        return timed_out(remark.partition(" timeout of ")[2].partition(" without")[0], output)
    if not content.startswith("Output: "):
        return None
    output, found = content.removeprefix("Output: "), {}
    for name in _TRAILERS:
        rest, _, last = output.rpartition("\n")
        if last.startswith(f"{name}: ") and rest:
            output, found[name] = rest, last.removeprefix(f"{name}: ")
    output = "" if output == "(empty)" else output
    code, signal = found.get("Exit Code", ""), found.get("Signal", "")
    if code.isdecimal():
        return int(code), output
    if signal:
        return (128 + int(signal) if signal.isdecimal() else None), output
    return 0, output


def mcp_error(message: str) -> str:
    """The server's own words. Gemini CLI wraps them in JSON, behind the call and its values."""
    wrapped = message.rpartition(" with response: ")[2]
    try:
        response = json.loads(wrapped)[0]["functionResponse"]["response"]
        return block_text(response.get("error", response).get("content")) or wrapped
    except (ValueError, LookupError, TypeError, AttributeError):
        return wrapped
