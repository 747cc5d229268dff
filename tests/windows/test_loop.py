"""From install to uninstall on Windows, with each hook started as its runtime starts it."""

import json
import subprocess
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import failmem
from failmem import Event, Run
from failmem_plugins.runtimes import claude_code, codex, gemini
from tests.support import FAILMEM, cli, stored

STORE_STUB = (
    "Python was not found; run without arguments to install from the Microsoft Store, or disable "
    "this shortcut from Settings > Apps > Advanced app settings > App execution aliases.\r\n"
)
FAILING = Run("python3 café.py", exit_code=1, output=STORE_STUB, shell="powershell")
FIXED = Run("python café.py", exit_code=0, shell="powershell")
ADAPTERS = {"claude-code": claude_code, "codex": codex, "gemini": gemini}
HOOK_FILES = {
    "claude-code": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
}


def succeeds(*arguments, cwd, **options):
    done = cli(*arguments, cwd=cwd, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def start(command, stdin=""):
    options = {"capture_output": True, "creationflags": subprocess.CREATE_NO_WINDOW}
    return subprocess.run(command, input=stdin.encode(), timeout=120, **options)


class Installed:
    def __init__(self, runtime, project):
        self.runtime, self.project = runtime, project
        self.file = Path.home() / HOOK_FILES[runtime]
        succeeds("install", runtime, "--no-mcp", cwd=project)
        hook = json.loads(self.file.read_bytes())["hooks"]["SessionStart"][0]["hooks"][0]
        if runtime == "claude-code":
            self.command = [hook["command"], *hook["args"]]
        else:
            self.command = ["pwsh", "-NoProfile", "-NonInteractive", "-Command", hook["command"]]

    def send(self, session, run=None):
        fields = {"kind": "after", "run": run} if run else {"kind": "start"}
        event = Event(session=session, folder=str(self.project), call_id=uuid.uuid4().hex, **fields)
        payload = ADAPTERS[self.runtime].RUNTIME.example(event, self.project.parent)
        done = start(self.command, json.dumps(payload, ensure_ascii=False))
        assert (done.returncode, done.stderr) == (0, b"")
        return (
            json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]
            if done.stdout
            else ""
        )


@pytest.mark.parametrize("runtime", ADAPTERS)
def test_from_install_to_uninstall(runtime, project, home):
    hook = Installed(runtime, project)
    assert hook.send("one") == ""
    hook.send("one", FAILING)
    hook.send("one", FIXED)
    assert "What worked: `python" in hook.send("two")
    (failure,) = stored(home, "failure")
    assert (failure["data"]["command"], failure["data"]["shell"]) == (FAILING.command, "powershell")
    assert "the hook learned a test fix and gave it back" in succeeds("doctor", cwd=project)

    (item,) = json.loads(succeeds("list", "--json", cwd=project))
    succeeds("forget", item["id"], cwd=project)
    assert stored(home, "failure") == []
    assert hook.send("three") == ""

    succeeds("uninstall", runtime, cwd=project)
    assert not hook.file.exists()


@pytest.mark.parametrize("runtime", ["copilot", "opencode"])
def test_doctor_runs_the_hook_of(runtime, project):
    succeeds("install", runtime, "--no-mcp", cwd=project)
    assert "the hook learned a test fix and gave it back" in succeeds("doctor", cwd=project)


def test_a_hook_whose_python_is_gone_exits_0_and_doctor_says_so(project):
    hook = Installed("gemini", project)
    hook.file.write_bytes(hook.file.read_bytes().replace(b"python.exe", b"gone.exe"))
    assert start([part.replace("python.exe", "gone.exe") for part in hook.command]).returncode == 0
    doctor = cli("doctor", cwd=project)
    assert doctor.returncode == 1
    assert "the hook did not answer a test event" in doctor.stdout


def test_parallel_writers_lose_nothing(project, home):
    script = (
        "import failmem, sys\n"
        "with failmem.Memory(sys.argv[1]) as memory:\n"
        "    session = memory.session(sys.argv[2])\n"
        "    for number in range(25):\n"
        "        session.after(f'tool{number}', exit_code=1, output='Access is denied.')\n"
    )
    commands = [[FAILMEM[0], "-c", script, str(project), f"writer-{n}"] for n in range(4)]
    with ThreadPoolExecutor(len(commands)) as pool:
        assert [done.stderr for done in pool.map(start, commands)] == [b""] * len(commands)
    succeeds("list", cwd=project)  # stores what a writer left for later
    assert len({record["id"] for record in stored(home, "failure")}) == 100


def test_forget_waits_for_a_reader_of_the_log(memory, home):
    memory.session("one").after(FAILING.command, exit_code=1, output=STORE_STUB)
    (failure,) = stored(home, "failure")
    (log,) = home.glob("projects/*/log.jsonl")
    with log.open("rb") as reader:
        threading.Timer(0.5, reader.close).start()
        memory.workspace.erase([failure["id"]])
    assert stored(home, "failure") == []


def test_forget_while_another_process_has_the_index_open(memory, project, home):
    session = memory.session("one")
    session.after("deploy hunter2-secret", exit_code=1, output="Access is denied.")
    succeeds("forget", "--text", "hunter2-secret", cwd=project)
    assert not session.start()
    memory.close()
    files = [path for path in home.rglob("*") if path.is_file()]
    assert [path for path in files if b"hunter2" in path.read_bytes()] == []


def spellings(folder):
    """A folder as PowerShell, Git Bash and other programs write it."""
    slashed = folder.as_posix()
    return [str(folder), str(folder).lower(), slashed, f"/{slashed[0].lower()}{slashed[2:]}"]


def test_each_spelling_of_a_path_lies_in_the_project(workspace, project):
    assert {workspace.project.relative(path) for path in spellings(project / "web")} == {"web"}


@pytest.mark.parametrize(("shell", "spelling"), [("powershell", 0), ("", 2), ("", 3)])
def test_a_folder_is_learned_without_its_drive(project, shell, spelling):
    folder = spellings(project / "web")[spelling]
    error = (
        f"npm error path {project}\\package.json\r\nnpm error enoent Could not read package.json: "
        f"Error: ENOENT: no such file or directory, open '{project}\\package.json'\r\n"
    )
    with failmem.Memory(project) as memory:
        session = memory.session("one")
        session.after("npm test", exit_code=1, output=error, cwd=project, shell=shell)
        session.after(f"cd '{folder}'; npm test", exit_code=0, cwd=project, shell=shell)
        briefing = memory.session("two").start().text
    assert "web" in briefing.partition("What worked")[2]
    assert "My Projects" not in briefing


def test_run_learns_from_cmd(project, home):
    assert cli("run", "--", "pyton --version", cwd=project).returncode
    assert "Python 3" in succeeds("run", "--", "python --version", cwd=project)
    runs = stored(home, "failure", "success")
    assert [(run["type"], run["data"]["shell"]) for run in runs] == [
        ("failure", "cmd"),
        ("success", "cmd"),
    ]


def test_the_commands_that_present_the_memory(memory, project):
    session = memory.session("one")
    session.after(FAILING.command, exit_code=1, output=STORE_STUB, shell="powershell")
    session.after(FIXED.command, exit_code=0, shell="powershell")
    (item,) = json.loads(succeeds("list", "--json", cwd=project))
    assert "café.py" in succeeds("show", item["id"], cwd=project)
    assert "python3" in succeeds("list", cwd=project)
    assert "python3" in succeeds("export", item["id"], "-o", "-", cwd=project)
    assert succeeds("report", cwd=project)
