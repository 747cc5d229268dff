"""Every test gets a home of its own, and none of the developer's settings."""

import os
import re

import pytest

import failmem
from failmem.testing.fixtures import faults
from tests.support import Clock, make_repository

INHERITED = (
    *("FAILMEM_", "GIT_", "XDG_", "CLAUDE", "CODEX", "GEMINI_", "GPTME_", "CASCADE_", "LESSON_"),
    *("GOTCHA_", "OPERATOR_PROFILE", "CRUCIBLE_", "FAILURE_MEMORY_", "HOLDOUT_LESSONS"),
    *("GRADE_CATEGORY", "WORKER_CATEGORY", "COPILOT_", "NO_COLOR", "FORCE_COLOR", "COLUMNS"),
)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """FAILMEM_HOME. HOME is the empty folder `user` beside it."""
    for name in list(os.environ):
        if name.startswith(INHERITED) and not name.startswith("FAILMEM_E2E"):
            monkeypatch.delenv(name)
    (tmp_path / "user").mkdir(exist_ok=True)
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    monkeypatch.setenv("USERPROFILE", str(tmp_path / "user"))
    monkeypatch.setenv("FAILMEM_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("FAILMEM_INCIDENTS_SEMANTIC", "false")  # else a test could fetch the model
    return tmp_path / "home"


@pytest.fixture(autouse=True)
def no_unexpected_faults(request, tmp_path):
    """A session hides a plugin's crash, so a test of silence would pass without this.

    A test that causes a fault on purpose says so: `@pytest.mark.logs("pattern", ...)`.
    """
    yield
    expected = [pattern for mark in request.node.iter_markers("logs") for pattern in mark.args]
    homes = {log.parent for log in tmp_path.rglob("errors*.jsonl")}
    logged = [fault for home in homes for fault in faults(home)]
    if unexpected := [f for f in logged if not any(re.search(p, f) for p in expected)]:
        pytest.fail("failmem logged faults:\n" + "\n".join(unexpected), pytrace=False)


@pytest.fixture
def project(tmp_path):
    """An empty git repository."""
    return make_repository(tmp_path / "project")


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def memory(project, clock):
    with failmem.Memory(project, clock=clock) as memory:
        yield memory


@pytest.fixture
def workspace(memory):
    """The workspace that plugins are handed in `memory`."""
    return memory.workspace
