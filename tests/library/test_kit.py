"""The kit fails plugins that are broken."""

import subprocess
import sys
import textwrap

import pytest

HEAD = """
import attrs, pytest, failmem
from failmem.testing import *
from failmem_plugins.runtimes.claude_code import ClaudeCode
from failmem_plugins.stores.jsonl import JsonlStore
"""
STORE = """
class TestIt(StoreSuite):
    @pytest.fixture
    def open_store(self, tmp_path):
        return lambda: Broken(tmp_path / "log")
class Broken(JsonlStore):
    {}
"""
RUNTIME = """
class TestIt(RuntimeSuite):
    @pytest.fixture
    def runtime(self):
        return Broken()
class Broken(ClaudeCode):
    {}
"""
FAMILY = """
class TestIt(FamilySuite):
    @pytest.fixture
    def family(self):
        return failmem.Family(name="quota", patterns={}, advice="Ask.")
    @pytest.fixture
    def failures(self):
        return [failmem.Run("submit", exit_code=1, output="quota used up")]
"""
RAISING = """
@failmem.hookimpl
def failmem_match():
    raise RuntimeError("a slip")

@pytest.fixture
def loaded(failmem_home):
    (failmem_home / "config.yaml").write_text("plugins: {load: [test_it]}")

def test_a_plugin_that_raises(loaded, failmem_memory):
    assert not failmem_memory.session().start()
"""


@pytest.mark.parametrize(
    ("code", "caught_by"),
    [
        (STORE.format("def erase(self, ids): pass"), "only_a_tombstone"),
        (STORE.format("def read(self, cursor): return super().read(None)"), "only_what_is_new"),
        (RUNTIME.format("def answer(self, *_): return {'decision': 'allow'}"), "never_approved"),
        (RUNTIME.format("def events(self, payload): return payload['a']"), "foreign_payload"),
        (FAMILY.format("['quota gone']"), "claims_its_failures"),
        (FAMILY.format("['quota', 'stop']"), "ordinary_output"),
        (FAMILY.format("['quota', '(a|aa)+$']"), "runs_away"),
        (RAISING, "plugin_that_raises"),
    ],
    ids=lambda value: "" if "\n" in value else value,
)
def test_a_fault_is_caught(tmp_path, code, caught_by):
    (tmp_path / "test_it.py").write_text(HEAD + textwrap.dedent(code))
    command = [sys.executable, "-m", "pytest", "-q", "-k", caught_by]
    environment = ["env", "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1"]
    done = subprocess.run(environment + command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1, done.stdout
    assert "NameError" not in done.stdout and "not found" not in done.stdout
