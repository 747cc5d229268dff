"""What each adapter makes of payloads that were captured from its runtime."""

import json
from pathlib import Path

import pytest

from failmem import Advice, FailmemError
from failmem_plugins.runtimes import failmem_runtimes
from tests.support import cli, make_repository, stored

FIXTURES = Path(__file__).parent / "fixtures"
PROJECT = "/home/user/project"
TRACEBACK = (
    'Traceback (most recent call last):\n  File "<string>", line 1, in <module>\n'
    "ModuleNotFoundError: No module named 'yaml_missing'"
)

RUNS = {
    "claude-code/PostToolUse-Bash-ok": (0, "hello"),
    "claude-code/PostToolUse-Bash-failure-piped-to-tail": (0, TRACEBACK),
    "claude-code/PostToolUse-Bash-failure-piped-to-grep": (
        1,
        TRACEBACK.replace("yaml_missing", "nope"),
    ),
    "claude-code/PostToolUse-Bash-grep-no-match": (1, ""),
    "claude-code/PostToolUseFailure-Bash-exit-1": (1, f"{TRACEBACK}\nstarting"),
    "claude-code/PostToolUseFailure-Bash-exit-127": (
        127,
        "/bin/bash: line 1: nosuchcmd: command not found",
    ),
    "claude-code/PostToolUseFailure-Bash-no-output": (1, ""),
    "claude-code/PostToolUseFailure-Bash-timeout": (143, "Command timed out after 1s\nstarted"),
    "claude-code/PostToolUse-Bash-timeout-backgrounded": (
        124,
        "Command timed out after 1s\nstarted",
    ),
    "claude-code/PostToolBatch-Bash-blocked-by-a-hook": (
        1,
        "Blocked by hook: This project uses pnpm. Run pnpm, not npm.",
    ),
    "codex/PostToolUse-Bash-ok": (0, "hello"),
    "codex/PostToolUse-Bash-exit-1": (1, f"{TRACEBACK}\nstarting"),
    "codex/PostToolUse-Bash-failure-piped-to-tail": (0, TRACEBACK),
    "codex/PostToolUse-Bash-grep-no-match": (None, ""),  # it is not in the transcript
    "gemini/AfterTool-shell-ok": (0, "hello"),
    "gemini/AfterTool-shell-exit-1": (1, f"{TRACEBACK}\nstarting"),
    "gemini/AfterTool-shell-failure-piped-to-tail": (0, TRACEBACK),
    "gemini/AfterTool-shell-grep-no-match": (1, ""),
    "gemini/AfterTool-shell-timeout": (124, "Command timed out after 0.1 minutes\nstarted"),
    "gptme/post-shell-ok": (0, "hello"),
    "gptme/post-shell-exit-1": (1, f"starting\n{TRACEBACK}"),
    "gptme/post-shell-exit-2-markdown": (2, "ls: cannot access '/nope': No such file or directory"),
    "gptme/post-shell-failure-piped-to-tail": (0, TRACEBACK),
    "gptme/post-shell-grep-no-match": (1, ""),
    "gptme/post-shell-multiline": (1, ""),
    "gptme/post-shell-timeout": (124, "Command timed out after 2.0s\nstarted\nTerminated"),
}
KINDS = {
    "start": [
        *("claude-code/SessionStart-startup", "claude-code/SessionStart-compact"),
        *("claude-code/SubagentStart", "codex/SessionStart", "gemini/SessionStart"),
        "gptme/session-start",
    ],
    "resume": ["claude-code/SessionStart-resume"],
    "prompt": ["claude-code/UserPromptSubmit", "codex/UserPromptSubmit", "gemini/BeforeAgent"],
    "before": ["claude-code/PreToolUse-Bash", "codex/PreToolUse-Bash", "gemini/BeforeTool-shell"],
    "after": [
        *RUNS,
        "claude-code/PostToolUseFailure-Bash-long-output",
        "claude-code/PostToolUseFailure-Bash-subagent",
        "codex/PostToolUse-Bash-polled-last-chunk",
        *("claude-code/PostToolBatch", "claude-code/PostToolBatch-Edit-rejected"),
        "claude-code/PostToolUseFailure-Read-too-large",
    ],
    "read": ["claude-code/PostToolUse-Read"],
    "edited": [
        *("claude-code/PostToolUse-Edit", "claude-code/PostToolUse-Write"),
        *("codex/PostToolUse-apply_patch", "gemini/AfterTool-replace"),
        "gemini/AfterTool-write_file",
    ],
    "end": ["claude-code/SessionEnd", "gemini/SessionEnd"],
}
CAPTURED = sorted(f"{path.parent.name}/{path.stem}" for path in FIXTURES.glob("*/*.json"))


def load(name, **changes):
    payload = json.loads((FIXTURES / f"{name}.json").read_text())
    if name.startswith("codex/"):
        payload["transcript_path"] = str(FIXTURES / "codex/transcript.jsonl")
    if name.startswith("gemini/"):
        payload["transcript_path"] = None
    if name.startswith("gptme/"):
        payload.setdefault("logdir", "/logs/run-1")
    return payload | changes


def adapter(name):
    return failmem_runtimes(name.partition("/")[0])[0]


def events(name, **changes):
    return list(adapter(name).events(load(name, **changes)))


def write_lines(path, *lines):
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return str(path)


@pytest.mark.parametrize("name", CAPTURED)
def test_a_payload_is_its_event_or_none(name):
    found = events(name)
    calls = len(load(name).get("tool_calls", [0]))
    assert [e.kind for e in found] == [kind for kind in KINDS if name in KINDS[kind]] * calls
    for event in found:
        assert event.folder.startswith(PROJECT)
        assert event.prompt == ("Run the checks." if event.kind == "prompt" else "")
        assert event.files == ((f"{PROJECT}/app.py",) if event.kind in ("read", "edited") else ())
        assert (event.agent is not None) == ("subagent" in name.lower())


@pytest.mark.parametrize("name", RUNS)
def test_exit_code_and_output_come_without_the_runtimes_wrapping(name):
    (event,) = events(name)
    assert (event.run.exit_code, event.run.output.rstrip("\n")) == RUNS[name]
    assert json.dumps(event.run.command) in json.dumps(load(name))


def test_every_runtime_gives_one_failure_the_same_fingerprint(home, project):
    for name in filter(lambda name: name.endswith("exit-1"), RUNS):
        payload = load(name, cwd=str(project), workspace=str(project))
        assert cli("hook", adapter(name).name, cwd=project, stdin=payload).returncode == 0
    failures = stored(home, "failure")
    assert len({failure["runtime"] for failure in failures}) == 4
    assert len({failure["data"]["fingerprint"] for failure in failures}) == 1


@pytest.mark.parametrize("name", [name for names in KINDS.values() for name in names[:4]])
def test_a_field_of_the_wrong_type_is_a_clear_error_at_worst(name):
    for field in load(name):
        for value in (None, 7, [7], {"command": 7}):
            try:
                events(name, **{field: value})
            except FailmemError as error:
                assert "\n" not in str(error)


@pytest.mark.parametrize("runtime", ["claude-code", "codex", "gemini", "gptme"])
@pytest.mark.parametrize(
    ("stdin", "cause"),
    [
        ("", "is empty"),
        ('{"session_id": "s", "cw', "not JSON"),
        ("[]", "not a JSON object"),
        ("{}", "has no text in"),
        (
            '{"hook_event_name": "New", "hook": "New", "session_id": "s", "cwd": "/",'
            ' "workspace": "/", "logdir": "/s"}',
            "'New' that failmem knows",
        ),
    ],
)
@pytest.mark.logs("^hook ")
def test_bad_input_is_logged_and_does_no_harm(runtime, stdin, cause, home, project):
    done = cli("hook", runtime, cwd=project, stdin=stdin)
    assert (done.returncode, done.stdout) == (0, "")
    assert cause in (home / "errors.jsonl").read_text()


@pytest.mark.parametrize("name", [name for names in KINDS.values() for name in names])
@pytest.mark.parametrize("deny", [False, True])
def test_an_answer_never_approves_and_blocks_only_a_command_that_has_not_run(name, deny):
    answer = json.dumps(adapter(name).answer(load(name), Advice(text="ADVICE", deny=deny)))
    assert "allow" not in answer and "block" not in answer
    assert ('"deny"' in answer) == (deny and name in KINDS["before"])
    unheard = name in KINDS["end"] or (name == "gemini/BeforeTool-shell" and not deny)
    assert ("ADVICE" in answer) != unheard


def test_a_project_is_the_repository_that_a_command_ran_in(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(tmp_path / "started"))
    other = str(make_repository(tmp_path / "other"))
    name = "claude-code/PostToolUse-Bash-ok"
    assert events(name, cwd=other)[0].folder == other
    assert events(name, cwd=str(tmp_path))[0].folder == str(tmp_path / "started")


@pytest.mark.parametrize("server", ["tickets", "failmem"])
def test_a_failed_mcp_call_has_one_shape_everywhere_and_no_values(server):
    arguments, error = {"query": "Initech", "limit": 5}, "Error: no project for Initech"
    content = {"error": {"content": [{"type": "text", "text": error}]}}
    wrapped = json.dumps([{"functionResponse": {"response": content}}])
    found = [
        *events(
            "claude-code/PostToolUseFailure-Read",
            tool_name=f"mcp__{server}__search",
            tool_input=arguments,
            error=error,
        ),
        *events(
            "gemini/AfterTool-read_file-error",
            tool_name=f"mcp_{server}_search",
            tool_input=arguments,
            mcp_context={"server_name": server, "tool_name": "search"},
            tool_response={"error": {"message": f"It failed with response: {wrapped}"}},
        ),
        *events(
            "gptme/post-shell-ok",
            tool_use={"tool": f"{server}.search", "content": json.dumps(arguments)},
            result_msgs=[{"content": error}],
        ),
    ]
    runs = [(e.run.command, e.run.exit_code, e.run.output) for e in found if e.kind == "after"]
    shape = ("mcp__tickets__search(limit: int, query: str)", 1, "Error: no project for <query>")
    assert runs == ([shape] * 3 if server == "tickets" else [])


class TestClaudeCode:
    def call(self, id, command, cwd=PROJECT):
        block = {"type": "tool_use", "id": id, "name": "Bash", "input": {"command": command}}
        return {"type": "assistant", "cwd": cwd, "message": {"content": [block]}}

    def test_a_background_command_counts_when_it_ends(self, tmp_path):
        name = "claude-code/UserPromptSubmit-background-failed"
        (tmp_path / "out").write_text("boom\n")
        prompt = load(name)["prompt"]
        captured = prompt.partition("<output-file>")[2].partition("<")[0]
        (event,) = events(
            name,
            prompt=prompt.replace(captured, str(tmp_path / "out")),
            transcript_path=write_lines(tmp_path / "log", self.call("toolu_0006", "make all")),
        )
        assert (event.kind, event.call_id) == ("after", "toolu_0006")
        assert (event.run.command, event.run.exit_code, event.run.output) == (
            "make all",
            3,
            "boom\n",
        )

    @pytest.mark.parametrize("logged", [False, True])
    def test_a_command_that_changed_folder_ran_where_it_started(self, logged, tmp_path):
        lines = [self.call("toolu_0001", "cd sub && make")] * logged
        (event,) = events(
            "claude-code/PostToolUse-Bash-ok",
            cwd=f"{PROJECT}/sub",
            tool_input={"command": "cd sub && make"},
            transcript_path=write_lines(tmp_path / "log", *lines),
        )
        assert event.run.cwd == PROJECT

    def test_long_output_keeps_its_real_ending(self, tmp_path):
        (tmp_path / "full").write_text("line\n" * 50_000 + "error: the cause")
        response = {"stdout": "line\n" * 10, "persistedOutputPath": str(tmp_path / "full")}
        (event,) = events("claude-code/PostToolUse-Bash-ok", tool_response=response)
        assert event.run.output.endswith("error: the cause")

    @pytest.mark.parametrize(
        "change",
        [
            {"is_interrupt": True},
            {"error": "Permission to use Bash has been denied."},
            {"error": "Exit code 137\n[Request interrupted by user for tool use]"},
            {"cursor_version": "2.0"},
        ],
    )
    def test_what_is_no_result_of_a_command_is_not_learned(self, change):
        assert events("claude-code/PostToolUseFailure-Bash-exit-1", **change) == []


class TestCodex:
    def test_a_polled_command_has_its_whole_output(self, tmp_path):
        name = "codex/PostToolUse-Bash-polled-last-chunk"
        item = {"id": load(name)["tool_use_id"], "exit_code": 3, "aggregated_output": "early\nlate"}
        line = {"payload": {"type": "item_completed", "item": item}}
        later = [{"payload": {"text": "x" * 1000}}] * 200
        (event,) = events(name, transcript_path=write_lines(tmp_path / "log", line, *later))
        assert (event.run.exit_code, event.run.output) == (3, "early\nlate")

    def test_failed_mcp_calls_come_with_the_next_that_works(self, tmp_path):
        def line(id, status, **outcome):
            call = {"server": "tickets", "tool": "search", "arguments": {"query": "Initech"}}
            item = {"type": "McpToolCall", "id": id, "status": status, **call, **outcome}
            return {"payload": {"type": "item_completed", "item": item, "completed_at_ms": 5000}}

        result = {"content": [{"type": "text", "text": "no project for Initech"}]}
        lines = [
            line("told", "failed", result=result),
            line("worked", "completed", result=result),
            line("declined", "failed", error={"message": "cancelled"}),
            line("wrong", "failed", result=result),
            line("right", "completed", result=result),
        ]
        wrong, right = events(
            "codex/PostToolUse-Bash-ok",
            tool_name="mcp__tickets__search",
            tool_use_id="right",
            transcript_path=write_lines(tmp_path / "log", *lines),
        )
        assert (wrong.call_id, wrong.time, wrong.run.output) == (
            "wrong",
            5,
            "no project for <query>",
        )
        assert (right.call_id, right.run.exit_code) == ("right", 0)

    def test_a_patch_that_failed_changed_nothing(self):
        assert events("codex/PostToolUse-apply_patch", tool_response="Failed to find lines") == []


class TestGemini:
    def test_a_prompt_loses_the_briefing_in_front_of_it(self):
        prompt = "<hook_context>use python3</hook_context>\n\nDeploy."
        assert events("gemini/BeforeAgent", prompt=prompt)[0].prompt == "Deploy."

    def test_a_cleared_session_is_briefed_at_its_first_prompt(self, tmp_path):
        def kinds():
            return [e.kind for e in events("gemini/BeforeAgent", transcript_path=str(transcript))]

        assert events("gemini/SessionStart", source="clear") == []
        (transcript := tmp_path / "log").write_text('{"sessionId":"s"}\n')
        assert kinds() == ["resume", "prompt"]
        transcript.write_text('{"sessionId":"s"}\n{"id":"1","type":"gemini"}\n')
        assert kinds() == ["prompt"]

    def test_the_model_is_told_that_angle_brackets_get_escaped(self):
        def said(text):
            return str(adapter("gemini").answer(load("gemini/SessionStart"), Advice(text=text)))

        assert "&gt;" in said("run `make 2>&1`")
        assert "&gt;" not in said("run `make`")

    def test_output_that_looks_like_a_status_line_is_output(self):
        content = "Output: Exit Code: 3\ndone\nProcess Group PGID: 5"
        (event,) = events("gemini/AfterTool-shell-ok", tool_response={"llmContent": content})
        assert (event.run.exit_code, event.run.output) == (0, "Exit Code: 3\ndone")
