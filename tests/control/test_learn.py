import json
import os
import pty
import shutil
import signal
import subprocess
import sys
import time
from contextlib import closing, suppress
from datetime import datetime

import pytest

from failmem._cli.learn import moment
from failmem._model.errors import FailmemError
from failmem._model.runs import Run
from failmem._model.runtime import Event
from failmem._pipeline.dispatch import dispatch
from failmem._state.plugins import find_runtime
from tests.control.mistakes import PYTHON, PYTHON_CURED, PYTHON_FIXED, SCRIPT, SCRIPT_FIXED, play
from tests.support import DAY, FAILMEM, HOUR, make_repository, stored


def runs(home):
    return [(r["type"], r["data"]["command"]) for r in stored(home, "failure", "success")]


def test_a_past_fix_is_in_the_next_briefing(transcript, failmem, memory, home):
    log = transcript().run(*PYTHON).run(*PYTHON_FIXED)
    assert "python3" in failmem("learn")
    assert "What worked: `python3`" in memory.session("new").start().text
    (failure,) = stored(home, "failure")
    assert (failure["runtime"], failure["session"]) == (log.runtime, "one")
    assert failure["time"] == pytest.approx(log.time - 1)


def test_it_ends_with_the_top_gotchas_and_their_cost(claude, failmem):
    for number in range(4):
        claude(f"s{number}", days_ago=9 - number).run(*PYTHON).run(*PYTHON_FIXED)
    claude("other").run(*SCRIPT).run(*SCRIPT_FIXED)
    output = failmem("learn")
    assert "Read 5 transcripts (claude-code 5) of 1 project." in output
    assert "Learned from 10 new commands, of which 5 failed." in output
    assert "2 gotchas cost 3 repeats" in output
    assert output.index("fix: python3") < output.index("fix: npm run test")
    assert max(map(len, output.splitlines())) <= 80


def test_learning_again_adds_only_what_is_new(transcript, failmem, home, project):
    log = transcript().run(*PYTHON).run(*PYTHON).edit(f"{project}/a.py").run(*PYTHON_FIXED)
    failmem("learn")
    before = stored(home)
    shutil.rmtree(home / "cache")
    assert "0 new commands" in failmem("learn")
    assert stored(home) == before
    log.run(*PYTHON)
    assert "1 new command," in failmem("learn")
    assert len(stored(home, "failure")) == 3
    assert [edit["data"]["files"] for edit in stored(home, "edit")] == [["a.py"]]


def test_what_the_hooks_saw_is_not_counted_again(transcript, failmem, workspace, home, tmp_path):
    log, root = transcript(), str(workspace.project.root)
    runtime = find_runtime(workspace.plugins, log.runtime)
    for command, exit_code, output in (PYTHON, PYTHON, PYTHON_FIXED):
        log.run(command, exit_code, output)
        run = Run(command, exit_code=exit_code, output=output, cwd=root)
        sent = Event(kind="after", session="one", folder=root, run=run, call_id=log.last_call)
        for event in runtime.events(runtime.example(sent, tmp_path)):
            dispatch(workspace, log.runtime, event)
    assert "0 new commands, of which 0 failed. 3 had been seen before." in failmem("learn")
    assert len(runs(home)) == 3


def test_an_edit_that_the_hooks_saw_is_not_counted_again(transcript, failmem, workspace, home):
    root = str(workspace.project.root)
    log = transcript().edit(f"{root}/a.py")
    runtime = find_runtime(workspace.plugins, log.runtime)
    files = (f"{root}/a.py",)
    sent = Event(kind="edited", session="one", folder=root, files=files, call_id=log.last_call)
    for event in runtime.events(runtime.example(sent, home)):
        dispatch(workspace, log.runtime, event)
    log.edit(f"{root}/a.py")
    failmem("learn")
    assert len(stored(home, "edit")) == 2


def test_without_call_ids_a_subagent_counts_and_a_copy_does_not(transcript_of, failmem, home):
    parent, child = (transcript_of("gemini", name).run(*PYTHON) for name in ("one", "helper"))
    shutil.copy(parent.path, parent.path.with_name("session-copy.jsonl"))
    (parent.path.parent / "one").mkdir()
    moved = child.path.rename(parent.path.parent / "one/helper.jsonl")
    moved.write_text(moved.read_text().replace('"kind":"main"', '"kind":"subagent"'))
    failmem("learn")
    assert sorted(failure["agent"] or "" for failure in stored(home, "failure")) == ["", "helper"]


def test_a_session_whose_journal_was_deleted_is_not_counted_again(claude, failmem, memory, home):
    claude(days_ago=40).run(*PYTHON).run(*PYTHON_FIXED)
    failmem("learn")
    memory.session("new").start()
    assert not stored(home, "success")
    assert "0 new commands" in failmem("learn")
    assert "fix: python3" in failmem("list")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_can_be_finished(claude, failmem, listed, home, project, stop):
    for number in range(30):
        log = claude(f"s{number}", days_ago=10 - number / 10).run(*PYTHON).run(*PYTHON_FIXED)
        for step in range(100):
            log.run(f"echo {step}")
    with subprocess.Popen([*FAILMEM, "learn"], cwd=project, stderr=subprocess.PIPE) as process:
        while process.poll() is None and not any(home.glob("projects/*/log.jsonl")):
            time.sleep(0.005)
        process.send_signal(stop)
        assert b"Traceback" not in process.communicate()[1]
    failmem("learn")
    shutil.rmtree(home / "cache")
    assert len({record["id"] for record in stored(home, "failure", "success")}) == 30 * 102
    assert [(item["count"], item["fix"]) for item in listed()] == [(30, "python3")]


def test_older_history_revives_no_retired_gotcha(claude, failmem, listed, monkeypatch, tmp_path):
    first = claude("first", days_ago=9).run(*PYTHON).run(*PYTHON_FIXED).run(*SCRIPT)
    second = claude("second", days_ago=6).run(*PYTHON).run(*SCRIPT).run(*SCRIPT_FIXED)
    third = claude("third", days_ago=3).run(*PYTHON_CURED)
    memories = []
    for order in ([first, second, third], [third, second, first], [second, third, first]):
        monkeypatch.setenv("FAILMEM_HOME", str(tmp_path / f"home-{len(memories)}"))
        for log in order:
            failmem("learn", log.path)
        memories.append(listed("--inactive"))
    assert {item["fix"]: item["state"] for item in memories[0]}["npm run test"] == "active"
    assert sorted(item["state"] for item in memories[0]) == ["active", "retired"]
    assert memories[1] == memories[2] == memories[0]


def test_an_older_failure_keeps_its_fix_and_is_retired_by_a_later_edit(
    claude, failmem, listed, project
):
    missing = ("./check.sh", 127, "bash: ./check.sh: No such file or directory")
    newer = claude("newer", days_ago=1).edit(f"{project}/check.sh").run(*PYTHON_CURED)
    older = claude("older", days_ago=2).run(*PYTHON).run(*PYTHON_FIXED).run(*missing)
    failmem("learn", newer.path)
    failmem("learn", older.path)
    found = {item["fix"]: item["state"] for item in listed("--inactive")}
    assert found == {"python3": "retired", None: "retired"}


def test_a_live_cure_outranks_an_old_transcript(claude, failmem, memory):
    play(memory, "live", PYTHON_CURED)
    claude(days_ago=3).run(*PYTHON).run(*PYTHON_FIXED)
    failmem("learn")
    assert not memory.session("new").start()


def test_each_session_goes_to_its_own_project_even_a_deleted_one(transcript, failmem, listed, user):
    other = make_repository(user / "other")
    transcript("a", folder=other).run(*SCRIPT).run(*SCRIPT_FIXED)
    transcript("b", folder=user / "deleted").run(*PYTHON).run(*PYTHON_FIXED)
    assert "of 2 projects" in failmem("learn")
    assert listed() == []
    found = {item["project"]: item["fix"] for item in listed("--all")}
    assert found == {"other": "npm run test", "deleted": "python3"}
    assert not (user / "deleted").exists()


def test_subagents_are_found(claude, failmem, home):
    parent, child = claude().say("Delegating."), claude()
    child.agent, child.path = "a1", parent.path.with_suffix("") / "subagents/agent-a1.jsonl"
    child.path.parent.mkdir(parents=True)
    child.run(*PYTHON)
    failmem("learn")
    assert [(r["session"], r["agent"]) for r in stored(home, "failure")] == [("one", "a1")]


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ('{"sessionId": "a", "projectHash": "0"}', ".project_root"),
        ('{"role": "user", "content": "", "timestamp": ""}', "`workspace`"),
    ],
)
def test_a_transcript_without_its_project_says_what_to_add(failmem, project, line, remedy):
    (project / "copy.jsonl").write_text(f"{line}\n")
    output = failmem("learn", "copy.jsonl")
    assert remedy in output and "No transcript could be read" in output


def test_transcripts_with_nothing_to_learn_say_so(claude, failmem):
    claude("talk").say("Hello.")
    assert failmem("learn").strip() == "Read 1 transcript, and found no command."


def test_denied_unfinished_and_unknown_records_are_skipped(transcript, failmem, home):
    log = transcript().refused("rm -rf build").write({"type": "novel", "payload": 7}, [], 3)
    log.run(*PYTHON_FIXED)
    assert "failmem:" not in failmem("learn")
    assert runs(home) == [("success", PYTHON_FIXED[0])]


def test_an_interrupted_command_is_skipped(claude, failmem, home):
    log = claude().run("sleep 99", 137, "[Request interrupted by user for tool use]")
    log.tool("Bash", {"command": "make"}, "", {"stdout": "", "interrupted": True})
    failmem("learn")
    assert runs(home) == []


def test_a_damaged_file_is_named_and_the_rest_is_learned(transcript, failmem, home):
    damaged = transcript("a", days_ago=2).run("echo before")
    with damaged.path.open("ab") as file:
        file.write(b'\x00\xff{"type":"user","tool_use\n')
    damaged.run("echo after")
    transcript("b").run("echo other")
    (warning,) = [line for line in failmem("learn").splitlines() if line.startswith("failmem:")]
    assert str(damaged.path) in warning and "is not JSON; the rest was read" in warning
    assert [command for _, command in runs(home)] == ["echo before", "echo after", "echo other"]


def test_an_endless_line_costs_only_itself(claude, failmem, home):
    claude().run("cat big", 0, "x" * (5 << 20)).run("echo after")
    assert "line 2 is over the limit of 8 MiB" in failmem("learn")
    assert runs(home) == [("success", "echo after")]


def test_a_file_saved_on_windows_reads_the_same(transcript, failmem, home):
    path = transcript().run(*PYTHON).run(*PYTHON_FIXED).path
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert "failmem:" not in failmem("learn", path)
    assert runs(home) == [("failure", PYTHON[0]), ("success", PYTHON_FIXED[0])]


def test_injected_text_is_not_learned(transcript, failmem, memory, home):
    play(memory, "live", PYTHON, PYTHON_FIXED)
    briefing = memory.session("next").start().text
    log = transcript().say(briefing).run("cat notes.txt | tail", 0, briefing)
    log.run("failmem list | cat", 0, PYTHON[2]).run("make", 2, f"{briefing}\nmake: *** Error 1")
    failmem("learn")
    _, learned = sorted(stored(home, "failure"), key=lambda record: record["session"])
    assert learned["data"]["excerpt"] == "make: *** Error 1"


def test_secrets_are_not_stored(transcript, failmem, home):
    token = "ghp_" + "a1B2c3D4" * 4
    transcript().run(f"deploy --token {token}", 127, f"{token}\nbash: deploy: command not found")
    assert token not in failmem("learn")
    assert stored(home, "failure")
    assert not any(token.encode() in p.read_bytes() for p in home.rglob("*") if p.is_file())


def test_since_cuts_inside_a_transcript_and_the_rest_can_follow(transcript, failmem, home):
    log = transcript(days_ago=9).run("make")
    log.time += 8 * DAY
    log.run("make")
    assert "1 new command," in failmem("learn", "--since", "3d")
    assert stored(home, "success")[0]["time"] == pytest.approx(log.time)
    failmem("learn")
    times = [record["time"] for record in stored(home, "success")]
    assert times == pytest.approx([log.time - 8 * DAY - 1, log.time], abs=0.01)


@pytest.mark.parametrize("text", ["2026-03-01", "2026/3/1", " 2026.03.01 ", "2026-03-01t00:00"])
def test_since_takes_dates(text):
    assert moment(text, 0) == datetime(2026, 3, 1).timestamp()


@pytest.mark.parametrize(
    ("text", "age"), [("12h", 12 * HOUR), ("30D", 30 * DAY), ("2 weeks ago", 14 * DAY)]
)
def test_since_takes_ages(text, age):
    assert moment(text, 1e9) == 1e9 - age


@pytest.mark.parametrize("text", ["01/02/2026", "3m", "", "2026-13-01"])
def test_since_refuses_what_is_ambiguous(text):
    with pytest.raises(FailmemError, match="year first"):
        moment(text, 0)


def test_a_dry_run_shows_the_result_and_keeps_nothing(claude, failmem, memory, home):
    play(memory, "live", PYTHON)
    claude().run(*PYTHON).run(*PYTHON_FIXED)
    before = stored(home)
    output = failmem("learn", "--dry-run")
    assert "Would learn from 2 new commands" in output and "1 gotcha cost 1 repeat" in output
    assert stored(home) == before


def test_without_transcripts_it_says_what_to_do(failmem, tmp_path):
    assert "failmem learn PATH" in failmem("learn")
    assert "no such file or folder" in failmem("learn", tmp_path / "nowhere", status=1)
    assert "found no transcript" in failmem("learn", ".", status=1)


def test_another_kind_of_file_is_named(claude, failmem, tmp_path):
    other = tmp_path / "data.jsonl"
    other.write_text(json.dumps({"row": 1}))
    output = failmem("learn", other, claude().run("make").path)
    assert f"{other}: skipped" in output and "1 new command," in output


def test_a_terminal_gets_a_progress_bar_and_a_pipe_does_not(claude, failmem, project):
    claude().run("make")
    assert "Learning" not in failmem("learn")
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    subprocess.run([*FAILMEM, "learn"], cwd=project, stderr=theirs, env=environment, check=True)
    os.close(theirs)
    shown = b""
    with closing(open(ours, "rb", buffering=0)) as screen, suppress(OSError):
        while chunk := screen.read(4096):
            shown += chunk
    assert b"Learning" in shown


def test_install_suggests_it(failmem):
    assert "failmem learn" in failmem("install", "claude-code", "--no-mcp")


@pytest.mark.logs("^plugin faulty")
def test_a_plugin_that_fails_is_named(claude, failmem, home, user):
    (user / "faulty.py").write_text(
        "import failmem\n@failmem.hookimpl\ndef failmem_observe():\n    raise KeyError('slip')\n"
    )
    home.mkdir()
    (home / "config.yaml").write_text("plugins:\n  load: [faulty]\n")
    claude().run(*PYTHON).run(*PYTHON_FIXED)
    command = [sys.executable, "-m", "failmem", "learn"]
    done = subprocess.run(command, cwd=user, capture_output=True, text=True, check=True)
    assert "plugin faulty: failmem_observe: KeyError" in done.stderr
    assert "fix: python3" in done.stdout
