"""The forms of transcript that each runtime has written, and the prompts in them."""

import json
import sys

import pytest

from benchmarks.transcripts import ClaudeCode, Codex, Gemini, Gptme
from tests.runtimes.test_payloads import FIXTURES, PROJECT, adapter, events

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

SAID = "From now on, use pnpm."


def found(runtime, kind="after"):
    """The events of one kind in all the transcripts that an adapter finds."""
    reader = adapter(runtime)
    paths = list(reader.transcripts())
    assert all(map(reader.wrote, paths))
    return [event for path in paths for event in reader.history(path) if event.kind == kind]


def runs(some):
    return [(event.run.command, event.run.exit_code, event.run.output) for event in some]


@pytest.fixture
def start(tmp_path):
    return lambda writer: writer(tmp_path / "user", PROJECT, "one", 1e9)


class TestPrompts:
    @pytest.mark.parametrize("entrypoint", ["cli", "sdk-cli"])
    def test_claude_code(self, start, entrypoint):
        log = start(ClaudeCode).run("make")
        for content, flags in [
            (SAID, {}),
            ([{"type": "text", "text": "And sign off."}], {}),
            ("<command-name>/clear</command-name>", {}),
            ("[Request interrupted by user]", {}),
            ("A skill's text.", {"isMeta": True}),
            ("What happened so far.", {"isCompactSummary": True}),
        ]:
            log.write(log.line("user", {"content": content}, **flags) | {"entrypoint": entrypoint})
        prompts = found("claude-code", "prompt")
        assert [event.prompt for event in prompts] == [SAID, "And sign off."]
        assert {event.unattended for event in prompts} == {entrypoint != "cli"}

    def test_codex(self):
        history = adapter("codex").history(FIXTURES / "codex/transcript.jsonl")
        prompts = [(e.prompt, e.unattended) for e in history if e.kind == "prompt"]
        assert prompts == [("Run the checks.", True)]

    def test_gemini(self, start):
        context = {"id": "a", "type": "user", "content": [{"text": "<session_context>Hello"}]}
        content = [{"text": f"<hook_context>Use make.</hook_context>\n\n{SAID}"}]
        start(Gemini).write(context, *[{"id": "b", "type": "user", "content": content}] * 2)
        assert [event.prompt for event in found("gemini", "prompt")] == [SAID]

    def test_gptme(self, start):
        texts = (SAID, "<system>No tool call was made.</system>")
        start(Gptme).write(*({"role": "user", "content": text, "timestamp": ""} for text in texts))
        assert [event.prompt for event in found("gptme", "prompt")] == ["Go.", SAID]


class TestCodex:
    def call(self, log, answer, name="exec_command", **arguments):
        """Write a call as rollouts did before they had items. One with no answer is running."""
        id = log.next_call()
        call = {"type": "function_call", "name": name, "arguments": json.dumps(arguments)}
        log.write(log.line("response_item", call | {"call_id": id}))
        if answer:
            output = {"type": "function_call_output", "call_id": id, "output": answer}
            log.write(log.line("response_item", output))
        return id

    def test_a_long_command_ends_under_write_stdin(self, start):
        log, running = start(Codex), "Process running with session ID 7\nOutput:\n"
        id = self.call(log, f"{running}early\n", cmd="make")
        self.call(log, f"{running}on\n", "write_stdin", session_id=7)
        self.call(log, "Process exited with code 3\nOutput:\nlate\n", "write_stdin", session_id=7)
        assert runs(found("codex")) == [("make", 3, "early\non\nlate\n")]
        assert found("codex")[0].call_id == id

    def test_the_hook_waits_for_an_exit_code_that_comes_late(self, start):
        def hook(command, output):
            id = self.call(log, None, cmd=command)
            call = {"tool_use_id": id, "tool_input": {"command": command}, "tool_response": output}
            return runs(events("codex/PostToolUse-Bash-ok", transcript_path=str(log.path), **call))

        log = start(Codex)
        assert hook("./check", "boom") == []
        self.call(log, "Process exited with code 4\nOutput:\nboom", cmd="./check")
        missing = "bash: pyton: command not found"
        assert hook("pyton", missing) == [("./check", 4, "boom"), ("pyton", None, missing)]

    @pytest.mark.parametrize("permissions", ["use_default", "require_escalated"])
    def test_a_run_outside_the_sandbox(self, start, permissions):
        log = start(Codex)
        log.path.write_text(
            log.path.read_text().replace('"cwd"', '"history_mode":"paginated","cwd"')
        )
        id = self.call(log, None, cmd="make", sandbox_permissions=permissions)
        item = {"type": "CommandExecution", "id": id, "command": "make", "status": "completed"}
        log.write(log.line("event_msg", {"type": "item_completed", "item": item}))
        live = events("codex/PostToolUse-Bash-ok", transcript_path=str(log.path), tool_use_id=id)
        flags = [event.run.unsandboxed for event in (*live, *found("codex"))]
        assert flags == [permissions == "require_escalated"] * 2

    def test_a_blocked_command(self, start):
        self.call(
            start(Codex), "Command blocked by PreToolUse hook: No npm. Command: npm", cmd="npm"
        )
        assert runs(found("codex")) == [("npm", 1, "Blocked by hook: No npm")]

    def test_a_compressed_rollout(self, start):
        path = start(Codex).run("make", 2, "boom").path
        path.with_suffix(".jsonl.zst").write_bytes(zstd.compress(path.read_bytes()))
        path.unlink()
        assert runs(found("codex")) == [("make", 2, "boom")]


class TestGemini:
    def test_a_chat_in_one_json_object(self, start):
        path = start(Gemini).run("make", 2, "boom").path
        header, *messages = map(json.loads, path.read_text().splitlines())
        path.with_suffix(".json").write_text(json.dumps(header | {"messages": messages}, indent=2))
        assert runs(found("gemini")) == [("make", 2, "boom")]
        path.unlink()
        assert runs(found("gemini")) == [("make", 2, "boom")]

    def test_an_output_that_was_too_large(self, start):
        path = start(Gemini).run("make", 2, "boom").path
        remark = "Output too large. Showing first 8,000 and last 32,000 characters.\\n"
        assert '"output":"' in path.read_text()
        path.write_text(path.read_text().replace('"output":"', f'"output":"{remark}'))
        assert runs(found("gemini")) == [("make", 2, "boom")]


def test_learn_finds_the_older_forms_in_a_folder_that_it_is_given(start, tmp_path, command):
    rollout, chat = (start(writer).run("make", 2, "boom").path for writer in (Codex, Gemini))
    rollout.with_suffix(".jsonl.zst").write_bytes(zstd.compress(rollout.read_bytes()))
    header, *messages = map(json.loads, chat.read_text().splitlines())
    chat.with_suffix(".json").write_text(json.dumps(header | {"messages": messages}))
    rollout.unlink()
    chat.rename(chat.with_name("other.json")).write_text("{}")
    said = command("learn", str(tmp_path / "user"))
    assert "Read 2 transcripts" in said and "skipped" not in said
