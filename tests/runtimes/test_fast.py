"""A fast install: its settings, and its hooks through the real MCP server."""

import json
import os
import signal
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from benchmarks.transcripts import ClaudeCode, Codex
from failmem import Event, Run
from tests.runtimes.served import Server, as_sent
from tests.runtimes.test_doctor import configure, edit
from tests.runtimes.test_install import HOOK_FILES, put, tree
from tests.runtimes.test_payloads import adapter
from tests.support import cli, make_repository, stored

SLIP = ("pyton a.py", 127, "bash: pyton: command not found")
FIX = ("python3 a.py", 0, "")
LESSON = '---\nmatch:\n  keywords: ["{0}"]\n---\n# On {0}\n{1}\n'
HANGING = """import failmem, re
@failmem.hookimpl
def failmem_match(situation):
    if situation.run and situation.run.command == "hang":
        re.match("(a+)+$", "a" * 60 + "b")
"""
#: It keeps the server's own process busy for as long as a file is there.
BUSY = """import failmem, os, sys
@failmem.hookimpl
def failmem_settings():
    while "mcp" in sys.argv and os.path.exists("busy"):
        pass
"""


class TestInstalling:
    @pytest.mark.parametrize("runtime", ["claude-code", "codex"])
    def test_going_back_or_uninstalling_leaves_the_settings_as_they_were(
        self, runtime, command, user
    ):
        put(user / HOOK_FILES[runtime], '{\n\t"model": "mine"\n}\n')
        without = tree(user)
        assert f"failmem install {runtime} --fast" in command("install", runtime)
        plain = tree(user)
        assert "To spare" not in command("install", runtime, "--fast")
        hooks = json.loads((user / HOOK_FILES[runtime]).read_text())["hooks"]
        commands = {name for name, (group,) in hooks.items() if "command" in group["hooks"][0]}
        assert commands == {"SessionStart", "SubagentStart", "SessionEnd"}
        assert "already installed" in command("install", runtime, "--fast")
        assert "installed with --fast" in command("doctor")
        command("install", runtime)
        assert tree(user) == plain
        command("install", runtime, "--fast")
        command("uninstall", runtime)
        assert tree(user) == without

    def test_without_the_extra_it_is_named(self, command, user, monkeypatch):
        monkeypatch.setitem(sys.modules, "mcp", None)
        assert "failmem[mcp]" in command("install", "claude-code", "--fast", status=1)
        assert tree(user) == {}

    def test_a_runtime_that_cannot_is_named(self, command, user):
        assert "gemini cannot call" in command("install", "gemini", "--fast", status=1)
        assert tree(user) == {}

    def test_doctor_sees_a_server_that_is_switched_off_or_gone(self, command, user, project):
        command("install", "claude-code", "--fast")
        off = {"projects": {str(project): {"disabledMcpServers": ["failmem"]}}}
        edit(user / ".claude.json", lambda state: state.update(off, mcpServers={}))
        said = command("doctor", status=1)
        assert "switched off in this project" in said
        assert "not set up\n        -> failmem install claude-code --fast" in said


def ran(folder, *calls, session="one", **fields):
    """The payload of a batch."""
    payloads = [
        adapter("claude-code").example(
            Event(
                kind="after",
                session=session,
                folder=str(folder),
                **fields,
                run=Run(command, exit_code=code, output=output),
            ),
            None,
        )
        for command, code, output in calls
    ]
    return payloads[0] | {"tool_calls": [one["tool_calls"][0] for one in payloads]}


@pytest.fixture
def server(project):
    with closing(Server("claude-code", project)) as server:
        yield server


@contextmanager
def busy_server(project, home, site):
    """A server in the middle of the call "slow", which lasts until the file `busy` is removed."""
    (site.packages / "slow.py").write_text(BUSY)
    configure(home, "plugins: {load: [slow]}")
    with closing(Server("claude-code", project, python=site.python)) as server:
        (project / "busy").touch()
        call = {"name": "query_grudges", "arguments": {"files": ["a.py"]}}
        server.send(id="slow", method="tools/call", params=call)
        yield server


class TestServing:
    def test_the_tool_is_unlisted(self, server):
        assert "hook" not in [tool["name"] for tool in server.ask("tools/list")["result"]["tools"]]

    @pytest.mark.parametrize("scope", [[], ["--project"]], ids=["user", "project"])
    def test_a_plain_server_has_it_only_after_a_fast_install(self, scope, command, project, home):
        command("install", "claude-code", *scope)
        with closing(Server("claude-code", project, fast=False)) as plain:
            arguments = as_sent("claude-code", ran(project, FIX))
            assert "error" in plain.ask("tools/call", name="hook", arguments=arguments)
            command("install", "claude-code", "--fast", *scope)
            plain.hook(ran(project, FIX))
        assert len(stored(home, "success")) == 1

    def test_an_event_keeps_its_own_folder_and_subagent(self, server, tmp_path, home):
        server.hook(ran(make_repository(tmp_path / "other"), SLIP, agent="helper"))
        (failure,) = stored(home, "failure")
        assert (failure["project"][:5], failure["agent"]) == ("other", "helper")

    def test_changed_lessons_and_settings_count_at_the_next_event(self, server, project, home):
        def said(session):
            return str(server.hook(ran(project, ("echo ledger", 0, ""), session=session)))

        assert "Sort it." not in said("one")
        put(project / "lessons/a.md", LESSON.format("ledger", "Sort it."))
        assert "Sort it." in said("two")
        configure(home, "plugins: {disable: [lessons]}")
        assert "Sort it." not in said("three")
        configure(home, "disable: true")
        said("four")
        assert len(stored(home, "success")) == 3

    @pytest.mark.logs("stopped after 2 s in plugin hanging")
    def test_a_plugin_that_hangs_costs_only_its_own_event(self, project, home, site):
        (site.packages / "hanging.py").write_text(HANGING)
        configure(home, "plugins: {load: [hanging]}")
        with closing(Server("claude-code", project, python=site.python)) as server:
            server.hook(ran(project, SLIP, FIX, session="earlier"))
            assert "What worked" in str(server.hook(ran(project, SLIP, ("hang", 0, ""))))
            assert "What worked" in str(server.hook(ran(project, SLIP, session="later")))
        assert "hang" in [record["data"]["command"] for record in stored(home, "success")]
        assert "stopped after 2 s" in (home / "errors.jsonl").read_text()

    def test_a_slow_tool_call_holds_up_no_hook(self, project, home, site):
        with busy_server(project, home, site) as server:
            server.hook(ran(project, SLIP, FIX, session="earlier"))
            assert "What worked" in str(server.hook(ran(project, SLIP)))
            (project / "busy").unlink()
            assert json.loads(server.process.stdout.readline())["id"] == "slow"

    def test_a_tool_call_that_hangs_does_not_keep_the_server_alive(self, project, home, site):
        with busy_server(project, home, site) as server:
            server.hook(ran(project, FIX))
        assert server.process.returncode == 0

    def test_hooks_go_on_after_an_upgrade_that_took_python_away_for_a_while(
        self, project, home, site
    ):
        with closing(Server("claude-code", project, python=site.python)) as server:
            server.hook(ran(project, FIX))
            away = site.python.rename(site.python.with_name("away"))
            (site.packages / "newly_installed").mkdir()
            assert [server.hook(ran(project, SLIP)) for _ in range(2)] == [{}, {}]
            away.rename(site.python)
            server.hook(ran(project, FIX))
        assert len(stored(home, "success")) == 2

    @pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
    def test_an_upgrade_or_a_crash_gets_a_new_child_and_none_outlives_the_server(
        self, project, home, site
    ):
        def child_after_event():
            server.hook(ran(project, FIX))
            (child,) = server.children()
            return child

        with closing(Server("claude-code", project, python=site.python)) as server:
            first = child_after_event()
            assert child_after_event() == first
            (site.packages / "newly_installed").mkdir()
            second = child_after_event()
            assert second != first
            os.kill(second, signal.SIGKILL)
            while "zombie" not in Path(f"/proc/{second}/status").read_text():
                time.sleep(0.01)
            last = child_after_event()
        assert not Path(f"/proc/{last}").exists()
        assert len(stored(home, "success")) == 4


class TestTheRuntimesLimit:
    """Each lesson is 6,000 bytes, and a runtime with a limit passes on 10,000."""

    @pytest.fixture(autouse=True)
    def lessons(self, project):
        for name in ("alpha", "beta"):
            put(project / f"lessons/{name}.md", LESSON.format(name, f"{name}: {'字' * 2000}"))

    @pytest.mark.parametrize(
        ("runtime", "whole"), [("claude-code", 1), ("codex", 1), ("gemini", 2)]
    )
    def test_it_is_counted_in_bytes(self, runtime, whole, memory, project, tmp_path):
        event = Event(kind="prompt", session="one", folder=str(project), prompt="alpha and beta")
        answer = memory.answer(runtime, adapter(runtime).example(event, tmp_path))
        assert str(answer).count("字" * 2000) == whole

    def test_the_calls_of_a_batch_share_it_and_only_what_fits_counts_as_shown(
        self, memory, project, home
    ):
        names = [f"topic{letter}" for letter in "abcdefghij"]
        for name in names:
            put(project / f"lessons/{name}.md", LESSON.format(name, "word " * 300))
        calls = [(f"echo {name}", 0, "") for name in ("alpha", "beta", *names)]
        answer = memory.answer("claude-code", ran(project, *calls))
        text = answer["hookSpecificOutput"]["additionalContext"]
        assert len(text.encode()) <= 10_000
        hints = [hint for record in stored(home, "decision") for hint in record["data"]["hints"]]
        assert "budget: the runtime's limit" in [hint["reason"] for hint in hints]
        assert sum(hint["shown"] for hint in hints) == text.count("# On ")


class TestFillingIn:
    @pytest.fixture
    def session(self, project, tmp_path):
        """Starts a session with the command hook, and gives its transcript and a way to end it."""

        def hook(log, name):
            payload = {
                "session_id": log.session,
                "cwd": log.project,
                "transcript_path": str(log.path),
            }
            sent = payload | {"hook_event_name": name}
            return cli("hook", "claude-code", "--fast", cwd=project, stdin=sent).stdout

        def start(name):
            log = ClaudeCode(tmp_path / "user", project, name, 0)
            log.briefing, log.end = hook(log, "SessionStart"), lambda: hook(log, "SessionEnd")
            log.time = time.time() - 0.99  # Each call moves it on by a second.
            return log

        return start

    @pytest.mark.parametrize("ends", [True, False])
    def test_the_next_start_knows_what_the_server_missed(self, ends, session, command, home):
        command("install", "claude-code", "--fast")
        log = session("one").run(*SLIP).run(*FIX)
        if ends:
            log.end()
        later = session("two")
        assert "What worked" in later.briefing
        assert "2 calls did not reach the server" in command("doctor")
        later.end()
        assert "did not reach" not in command("doctor")
        assert len(stored(home, "failure", "success")) == 2

    def test_a_session_that_is_being_served_is_left_alone(self, session, server, project, home):
        log = session("one").run(*FIX)
        server.hook(ran(project, FIX, call_id=log.last_call))
        log.run(*SLIP)
        session("two")
        assert stored(home, "failure") == []
        log.end()
        assert len(stored(home, "failure", "success")) == 2

    def test_what_ran_while_failmem_was_off_stays_out(self, session, server, project, home):
        log = session("one").run(*SLIP)
        configure(home, "disable: true")
        server.hook(ran(project, SLIP, call_id=log.last_call))
        configure(home, "")
        log.end()
        assert stored(home, "failure") == []

    @pytest.mark.parametrize("end", ["task_complete", "turn_aborted"])
    def test_what_codex_itself_stopped_stays_out(self, end, project, tmp_path):
        log = Codex(tmp_path, project, "one", 0).run("stopped", -1)
        log.write(log.line("event_msg", {"type": end})).run("killed", 137).run("late", 1)
        log.write(log.line("event_msg", {"type": "task_started"})).run("too big", 137)
        events = adapter("codex").history(log.path)
        assert [event.run.command for event in events] == ["late", "too big"]
