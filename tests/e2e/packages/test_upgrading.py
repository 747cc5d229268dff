"""pip installs a later release while the server of a fast install is answering hooks."""

import json
import re
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from benchmarks.transcripts import ClaudeCode
from failmem.testing.fixtures import faults
from tests.incidents.cases import PUSH
from tests.runtimes.served import Server
from tests.runtimes.test_fast import FIX, SLIP, ran
from tests.support import stored

#: A new version, new words, and a new name that old and new modules do not agree on.
CHANGES = {
    r'__version__ = ".*"': '__version__ = "99"',
    "What worked": "What helped",
    r"\bone_line\b": "single_line",
}


@pytest.fixture
def later_release(source, tmp_path):
    folder = shutil.copytree(source, tmp_path / "later", ignore=shutil.ignore_patterns(".git"))
    for module in folder.glob("src/**/*.py"):
        text = module.read_text("utf-8")
        for old, new in CHANGES.items():
            text = re.sub(old, new, text)
        module.write_text(text, "utf-8")
    return folder


@pytest.mark.logs("^hook claude-code: ", "^plugin ")  # A hook may meet half of a release.
def test_nothing_is_harmed_and_the_new_code_answers(
    environment, wheel, later_release, project, home, tmp_path
):
    def command_hook(name):
        payload = ran(project, FIX) | {"hook_event_name": name, "transcript_path": str(log.path)}
        hook = [environment.bin / "failmem", "hook", "claude-code", "--fast"]
        subprocess.run(hook, input=json.dumps(payload), text=True, check=True)

    def call(*run):
        log.time = time.time() - 1  # Each call moves it on by a second.
        log.run(*run)
        return str(server.hook(ran(project, run, call_id=log.last_call)))

    environment.pip("install", f"{wheel}[mcp]")
    log = ClaudeCode(tmp_path / "user", project, "one", 0)
    with closing(Server("claude-code", project, python=environment.bin / "python")) as server:
        command_hook("SessionStart")
        server.hook(ran(project, SLIP, FIX, session="earlier"))
        assert "What worked: `python3" in call(*SLIP)
        before = {path: path.read_bytes() for path in home.glob("projects/**/*.jsonl")}

        with ThreadPoolExecutor() as pool:
            upgrade = pool.submit(environment.pip, "install", later_release)
            while not upgrade.done():
                call(f"echo {log.calls}", 0, "")
                time.sleep(0.05)
            upgrade.result()

        assert "What helped: `python3" in str(server.hook(ran(project, SLIP, session="later")))
        logged = faults(home)
        refused = server.ask("tools/call", name="remember_failure", arguments=PUSH)["result"]
        assert "was upgraded" in refused["content"][0]["text"]
        command_hook("SessionEnd")

    assert all(path.read_bytes().startswith(content) for path, content in before.items())
    commands = [run["data"]["command"] for run in stored(home, "success")]
    assert commands == [FIX[0], *(f"echo {number}" for number in range(1, log.calls))]
    assert "pyton" in environment.run("failmem", "list", cwd=project)
    assert faults(home) == logged
