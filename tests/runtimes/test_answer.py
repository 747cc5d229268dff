"""A runtime's payloads, sent through a long-lived memory."""

import subprocess
import sys

import pytest

import failmem
from tests.runtimes.test_payloads import load
from tests.support import make_repository

FAILURE = "claude-code/PostToolUseFailure-Bash-exit-1"


def failures(**which):
    with failmem.Memory(**which) as memory:
        return len(list(memory.workspace.records("failure")))


def test_an_event_goes_to_the_project_of_its_own_folder(project, tmp_path, monkeypatch):
    other = make_repository(tmp_path / "other")
    monkeypatch.chdir(project)
    with failmem.Memory() as memory:
        memory.answer("claude-code", load(FAILURE, cwd=str(other)))
    assert (failures(project=project), failures(project=other)) == (0, 1)


def test_a_memory_that_was_named_takes_every_event(project):
    with failmem.Memory(name="bot") as memory:
        memory.answer("claude-code", load(FAILURE, cwd=str(project)))
    assert (failures(project=project), failures(name="bot")) == (0, 1)


def test_the_answer_is_the_runtimes_own(memory, project):
    session = memory.session()
    session.after("pyton a.py", exit_code=127, output="bash: pyton: command not found")
    session.after("python3 a.py", exit_code=0)
    answer = memory.answer("codex", load("codex/SessionStart", cwd=str(project)))
    assert "What worked" in answer["hookSpecificOutput"]["additionalContext"]


@pytest.mark.logs("^hook ")
@pytest.mark.parametrize(
    ("runtime", "cause"), [("codex", "has no text in"), ("cursor", "there are: claude-code")]
)
def test_a_fault_is_logged_and_not_raised(runtime, cause, memory, home):
    assert memory.answer(runtime, {}) is None
    assert cause in (home / "errors.jsonl").read_text()


def test_only_the_payloads_own_runtime_is_loaded(project):
    code = (
        f"import failmem, sys; failmem.Memory().answer('claude-code', {load(FAILURE)!r});"
        "print(*(name.split('.', 2)[2] for name in sys.modules if '.runtimes.' in name))"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=project, text=True)
    assert set(loaded.split()) == {"base", "payloads", "claude_code", "claude_code.results"}
