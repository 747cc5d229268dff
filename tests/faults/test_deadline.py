import json
import os
import subprocess
import sys

import pytest

from tests.core.plugins import logged
from tests.faults.hooking import NOT_FOUND, ran
from tests.support import FAILMEM, cli, stored

PLUGIN = """
import os, re, signal, threading, time
import failmem

@failmem.hookimpl
def failmem_match():
    {}
"""


@pytest.fixture
def hook_with(project, tmp_path):
    def run(body):
        (tmp_path / "unruly.py").write_text(PLUGIN.format(body))
        return subprocess.run(
            [sys.executable, "-m", "failmem", "hook", "claude-code"],
            input=json.dumps(ran(project, "python app.py", NOT_FOUND)),
            env=os.environ | {"PYTHONPATH": str(tmp_path), "FAILMEM_PLUGINS_LOAD": "unruly"},
            capture_output=True,
            text=True,
            timeout=120,
        )

    return run


@pytest.mark.parametrize(
    "body",
    [
        "time.sleep(600)",
        "re.match('(a+)+$', 'a' * 99 + '!')",
        "signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGALRM]); time.sleep(600)",
    ],
    ids=["sleep", "regex", "deaf"],
)
@pytest.mark.logs("stopped after")
def test_a_plugin_that_hangs_is_stopped_and_named(hook_with, project, home, body):
    result = hook_with(body)
    # One that no signal reaches ends with 1, which the installed command line turns into 0.
    assert (result.returncode, result.stdout) == (int("sigmask" in body), "")
    assert len(stored(home, "failure")) == 1
    doctor = cli("doctor", cwd=project)
    assert doctor.returncode == 1
    assert ("stuck.txt" if "sigmask" in body else "unruly") in doctor.stdout
    assert ("unruly" in (home / "stuck.txt").read_text()) == ("sigmask" in body)


@pytest.mark.parametrize(
    "body", ["print('noise')", "threading.Thread(target=time.sleep, args=[600]).start()"]
)
def test_a_plugin_neither_spoils_the_answer_nor_keeps_the_hook_alive(hook_with, body):
    result = hook_with(f"{body}; return [failmem.Hint(id='a', kind='tip', title='', text='hi')]")
    assert json.loads(result.stdout)["hookSpecificOutput"]["additionalContext"].endswith("hi")
    assert logged() == []


@pytest.mark.logs("stopped after")
def test_a_payload_that_never_ends(project):
    command = [*FAILMEM, "hook", "claude-code"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        assert child.wait(120) == 0
        assert child.stdout.read() == b""
    assert "stopped after 2 s" in logged()[0]
