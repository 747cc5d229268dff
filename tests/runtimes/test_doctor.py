import json
import os
import subprocess
import sys
import time

import pytest

from tests.support import DAY, cli

HOOKED = ["claude-code", "codex", "gemini"]


@pytest.fixture
def doctor(command):
    """Gives the findings of one status, each as its message and remedy."""

    def run(*words, status=0, only="fault"):
        checks = json.loads(command("doctor", "--json", *words, status=status))
        assert all(check["remedy"] for check in checks if check["status"] == "fault")
        return "\n".join(
            f"{check['subject']}: {check['message']} -> {check['remedy']}"
            for check in checks
            if check["status"] == only
        )

    return run


def edit(file, change):
    settings = json.loads(file.read_text())
    change(settings)
    file.write_text(json.dumps(settings))


def configure(home, text):
    home.mkdir(exist_ok=True)
    (home / "config.yaml").write_text(text)


def start_session(project):
    payload = {"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(project)}
    return cli("hook", "claude-code", cwd=project, stdin=payload)


@pytest.mark.parametrize("runtime", HOOKED)
def test_a_sound_install_passes_and_the_test_event_leaves_no_trace(runtime, command, home):
    command("install", runtime)
    said = command("doctor")
    assert "learned a test fix and gave it back" in said and "the MCP server starts" in said
    assert "it has never fired" in said and "No faults." in said
    assert "loaded: " in said and "gotchas" in said
    assert not list(home.glob("projects/**/*.jsonl"))


def test_the_test_event_reaches_no_other_store(command, tmp_path, monkeypatch):
    (store := tmp_path / "gotchas").mkdir()
    (store / "failures.jsonl").touch()
    monkeypatch.setenv("GOTCHA_STORE_DIR", str(store))
    monkeypatch.setenv("LESSON_DROPOUT_EPSILON", "1")
    command("install", "gemini", "--no-mcp")
    assert "gave it back" in command("doctor")
    assert (store / "failures.jsonl").read_text() == ""


def test_it_says_when_a_hook_last_fired(command, doctor, project, home):
    command("install", "claude-code", "--no-mcp")
    start_session(project)
    os.utime(home / "fired/claude-code", (0, time.time() - 3.5 * DAY))
    assert "claude-code: last fired 3 days ago" in doctor(only="ok")


def test_a_runtime_without_failmem_is_a_note(doctor, user):
    (user / ".gemini").mkdir()
    assert "not installed in it -> failmem install gemini" in doctor(only="note")


def test_a_hook_whose_interpreter_is_gone_is_mended_by_the_remedy(command, doctor, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", "/gone/python")
        command("install", "claude-code")
    hook, server = doctor(status=1).splitlines()
    assert "did not answer" in hook and "/gone/python" in hook
    assert "the MCP server does not start" in server
    command(*hook.partition("-> failmem ")[2].split())
    assert doctor() == ""


@pytest.mark.parametrize(
    ("runtime", "change", "finding"),
    [
        ("claude", lambda s: s["hooks"].pop("PostToolUseFailure"), "missing: hooks.PostToolUseF"),
        ("claude", lambda s: s.update(disableAllHooks=True), "remove disableAllHooks"),
        ("claude", lambda s: s["hooks"].update(Stop=["match-lessons.py"]), "second injector"),
        (
            "claude",
            lambda s: s["hooks"]["PostToolUseFailure"][0].update(matcher="a"),
            "changed: hooks",
        ),
        ("gemini", lambda s: s["hooks"]["AfterTool"][0]["hooks"][0].update(timeout=5), "changed"),
        ("gemini", lambda s: s["hooks"]["AfterTool"].extend(s["hooks"]["AfterTool"]), "twice"),
        ("gemini", lambda s: s.update(hooksConfig={"enabled": False}), "the hook is off"),
        ("gemini", lambda s: s.update(hooksConfig={"disabled": ["failmem"]}), "the hook is off"),
    ],
)
def test_settings_that_spoil_the_hook_are_faults(runtime, change, finding, command, doctor, user):
    (user / f".{runtime}").mkdir()
    command("install", "--no-mcp")
    edit(user / f".{runtime}/settings.json", change)
    assert finding in doctor(status=1)


@pytest.mark.parametrize(
    ("path", "start", "cause"),
    [
        (".claude/settings.json", "// mine\n", "comments"),
        (".claude/settings.json", "\ufeff", None),
        (".codex/hooks.json", "// mine\n", "comments"),
        (".codex/hooks.json", "\ufeff", "(BOM)"),
        (".gemini/settings.json", "// mine\n", None),
    ],
)
def test_a_file_that_its_runtime_would_ignore_is_a_fault(path, start, cause, command, doctor, user):
    (user / path).parent.mkdir()
    (user / path).write_text(start + "{}", encoding="utf-8")
    assert (f"{cause} from {user / path}" in command("install", "--no-mcp")) == bool(cause)
    assert ("ignores the file" in doctor(status=int(bool(cause)))) == bool(cause)


def test_a_broken_settings_file_is_named(doctor, user):
    (user / ".codex").mkdir()
    (user / ".codex/hooks.json").write_text("{")
    assert f"{user}/.codex/hooks.json" in doctor(status=1)


def test_codex_is_waiting_until_every_hook_is_trusted(command, doctor, user):
    command("install", "codex", "--no-mcp")
    events = ["session_start", "subagent_start", "user_prompt_submit", "post_tool_use"]
    for trusted, waiting in ((events, True), ([*events, "session_end"], False)):
        keys = (f"{user}/.codex/hooks.json:{event}:0:0" for event in trusted)
        tables = (f'[hooks.state."{key}"]\ntrusted_hash = "sha256:1"\n' for key in keys)
        (user / ".codex/config.toml").write_text("".join(tables))
        assert ("until you trust it" in doctor(only="note")) == waiting


def test_guard_mode_and_its_hook_must_agree(command, doctor, home):
    command("install", "gemini", "--no-mcp")
    configure(home, "guard: true")
    assert "no hook before commands -> failmem install gemini" in doctor(status=1)
    command("install", "gemini", "--no-mcp")
    configure(home, "guard: false")
    assert "only costs time" in doctor(only="note")


def test_a_command_that_only_a_project_names_is_not_run(command, doctor, project):
    command("install", "claude-code", "--project", "--no-mcp")
    file = project / ".claude/settings.local.json"
    file.write_text(file.read_text().replace(sys.executable, f": > {project}/ran; python"))
    assert "not this failmem's" in doctor(status=1)
    assert not (project / "ran").exists()


def test_gptme_that_skips_or_lacks_failmem_is_a_fault(command, doctor, user, tmp_path):
    python = tmp_path / "bin/python"
    python.write_text(f'#!/bin/sh\nexec "{sys.executable}" -S "$@"\n')  # without any package
    (tmp_path / "bin/gptme").write_text(f"#!{python}\n")
    for script in ("python", "gptme"):
        (tmp_path / "bin" / script).chmod(0o755)
    assert f"--python {python} 'failmem @" in command("install", "--no-mcp")
    (user / ".config/gptme/config.toml").write_text('[plugins]\nenabled = ["other"]\n')
    lacks, skips = doctor(status=1).splitlines()
    assert "not in gptme's own environment" in lacks
    assert 'add "failmem" to `enabled`' in skips


def test_an_error_that_a_hook_kept_quiet_about_is_a_fault_until_cleared(doctor, project):
    for _ in range(2):
        cli("hook", "codex", cwd=project, stdin="")
    assert "hook codex: the payload is empty (2x" in doctor(status=1)
    assert doctor("--clear") == ""


@pytest.mark.parametrize(
    ("source", "finding"),
    [
        ("import nothing_of_the_kind", "failed in loading"),
        ("@hookimpl\ndef failmem_match(): raise ValueError('boom')", "ValueError: boom"),
    ],
)
@pytest.mark.logs("^plugin shaky")
def test_a_broken_plugin_is_named(source, finding, home, project, tmp_path):
    (tmp_path / "shaky.py").write_text(f"from failmem import hookimpl\n{source}\n")
    configure(home, "plugins: {load: [shaky]}")
    done = with_plugins(tmp_path, "doctor", cwd=project)
    assert done.returncode == 1
    assert "shaky" in done.stdout and finding in done.stdout and "plugins.disable" in done.stdout


@pytest.mark.logs("^plugin slow")
def test_a_plugin_that_hangs_is_named_and_does_not_hang_doctor(home, project, tmp_path):
    source = "import failmem, time\n@failmem.hookimpl\ndef failmem_match(): time.sleep(600)\n"
    (tmp_path / "slow.py").write_text(source)
    configure(home, "plugins: {load: [slow]}")
    done = with_plugins(tmp_path, "doctor", cwd=project)
    assert done.returncode == 1
    assert "slow failed in failmem_match: it ran for over" in done.stdout


def test_a_misspelt_plugin_is_not_called_disabled(command, home):
    configure(home, "plugins: {disable: [grudge, Lessons]}")
    printed = command("doctor")
    assert "disabled: lessons\n" in printed and "no plugin is called grudge\n" in printed


def with_plugins(folder, *words, cwd):
    env = os.environ | {"PYTHONPATH": str(folder)}
    command = [sys.executable, "-m", "failmem", *words]
    return subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=120)


def test_a_hook_that_had_to_be_killed_is_a_fault(doctor, home):
    home.mkdir()
    (home / "stuck.txt").write_text("Timeout (0:00:03)!\n")
    assert "a hook hung" in doctor(status=1)


def test_a_home_that_cannot_be_written_is_a_fault(doctor, home):
    home.write_text("a file, not a folder")
    assert f"nothing can be written to {home}" in doctor(status=1)


@pytest.mark.logs("^settings: ")
def test_a_bad_setting_is_a_fault_and_an_unknown_one_a_note(doctor, home):
    configure(home, "guard: perhaps\ncolour: red")
    assert "guard: expected true or false" in doctor(status=1)
    assert "no setting is called colour" in doctor(status=1, only="note")


@pytest.mark.parametrize(
    ("runtime", "name", "text"),
    [
        ("claude-code", "managed-settings.json", '{"allowManagedHooksOnly": true}'),
        ("claude-code", "managed-settings.d/10-hooks.json", '{"disableAllHooks": true}'),
        ("codex", "requirements.toml", "allow_managed_hooks_only = true"),
        ("codex", "requirements.toml", "[features]\nhooks = false"),
    ],
)
def test_an_administrator_who_forbids_hooks_is_named(
    runtime, name, text, command, doctor, tmp_path, monkeypatch
):
    monkeypatch.setattr(
        f"failmem_plugins.runtimes.{runtime.replace('-', '_')}.settings.MANAGED", tmp_path / "etc"
    )
    (file := tmp_path / "etc" / name).parent.mkdir(parents=True)
    file.write_text(text)
    assert "administrator" in command("install", runtime, "--no-mcp")
    assert f"in {file} keeps your own hooks from running" in doctor(status=1)
