import json
import os
import re
import subprocess
import sys
import tomllib

import pytest

from failmem._installing.hooklines import hook_commands
from failmem.kit.installing import read_settings
from tests.support import cli, git, stored

RUNTIMES = ["claude-code", "codex", "gemini", "gptme"]
HOOK_FILES = {
    "claude-code": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
}
THEIR_HOOK = {"matcher": "Bash", "hooks": [{"type": "command", "command": "notify 'a // b'"}]}
THEIRS = {"model": "größer", "hooks": {"SessionStart": [THEIR_HOOK], "Stop": [THEIR_HOOK]}}
JSON_FILES = {
    "indented": json.dumps(THEIRS, indent=2) + "\n",
    "tabs": json.dumps(THEIRS, indent="\t", ensure_ascii=False),
    "one line": json.dumps(THEIRS),
    "windows": "\ufeff" + json.dumps(THEIRS, indent=4).replace("\n", "\r\n") + "\r\n",
    "comments": '// mine\n{\n  "a": 1, /* b */\n  "hooks": {\n    // none yet\n  } // end\n}\n',
    "empty containers": '{"hooks": { "SessionStart": [ ] }, "mcpServers": {}}',
    "empty object": "{}\n",
    "empty file": "",
    "blank file": "\n",
}
TOML_FILES = {
    "tables": '# mine\nmodel = "x"\n\n[mcp_servers.other]\ncommand = "other"  # keep\n',
    "no last newline": 'model = "x"',
    "windows": '\ufeffmodel = "x"\r\n\r\n[a]\r\nb = 1\r\n',
    "brackets in values": 'text = """\n[mcp_servers.failmem]\n"""\nrows = [\n[1],\n]\n',
    "empty file": "",
}


def tree(folder):
    paths = (path for path in folder.rglob("*") if ".git" not in path.parts)
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in paths}


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


@pytest.mark.parametrize("runtime", RUNTIMES)
@pytest.mark.parametrize("scope", [[], ["--project"]])
def test_installing_twice_is_once_and_uninstalling_leaves_nothing(
    runtime, scope, command, user, project
):
    assert "would install" in command("install", runtime, *scope, "--dry-run")
    assert (tree(user), tree(project)) == ({}, {})
    command("install", runtime, *scope)
    installed = tree(user), tree(project)
    assert bool(installed[1]) == bool(scope)
    assert "already installed" in command("install", runtime, *scope)
    assert "would uninstall" in command("uninstall", runtime, *scope, "--dry-run")
    assert (tree(user), tree(project)) == installed
    command("uninstall", runtime, *scope)
    assert (tree(user), tree(project)) == ({}, {})
    assert "not installed" in command("uninstall", runtime, *scope)


@pytest.mark.parametrize("runtime", HOOK_FILES)
@pytest.mark.parametrize("form", JSON_FILES)
def test_json_settings_are_kept_and_come_back_byte_for_byte(runtime, form, command, user):
    file = put(user / HOOK_FILES[runtime], JSON_FILES[form])
    before, settings = tree(user), read_settings(file)
    command("install", runtime)
    after = read_settings(file)
    assert hook_commands(after["hooks"]["SessionStart"][-1])
    assert after.get("model") == settings.get("model")
    for event, groups in settings.get("hooks", {}).items():
        assert after["hooks"][event][: len(groups)] == groups
    command("uninstall", runtime)
    assert tree(user) == before


@pytest.mark.parametrize(
    ("runtime", "path"),
    [("codex", ".codex/config.toml"), ("gptme", ".config/gptme/config.local.toml")],
)
@pytest.mark.parametrize("form", TOML_FILES)
def test_toml_settings_are_kept_and_come_back_byte_for_byte(runtime, path, form, command, user):
    file = put(user / path, TOML_FILES[form])
    before = tree(user)
    command("install", runtime)
    assert file.read_bytes().startswith(TOML_FILES[form].encode())
    assert "'-m', 'failmem', 'mcp'" in str(read_settings(file))
    command("uninstall", runtime)
    assert tree(user) == before


def test_what_the_user_changed_since_survives_uninstalling(command, user):
    command("install", "claude-code")
    file = user / HOOK_FILES["claude-code"]
    settings = json.loads(file.read_text())
    settings["theme"] = "dark"
    settings["hooks"]["SessionEnd"][0]["hooks"] += THEIR_HOOK["hooks"]
    file.write_text(json.dumps(settings))
    command("uninstall", "claude-code")
    kept = {"hooks": {"SessionEnd": [{"hooks": THEIR_HOOK["hooks"]}]}, "theme": "dark"}
    assert json.loads(file.read_text()) == kept


def test_a_linked_settings_file_stays_a_link_and_keeps_its_mode(command, user, tmp_path):
    real = put(tmp_path / "dotfiles/settings.json", "{}")
    real.chmod(0o640)
    (user / ".gemini").mkdir()
    (user / HOOK_FILES["gemini"]).symlink_to(real)
    command("install", "gemini")
    assert hook_commands(json.loads(real.read_text()))
    assert real.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"hooks": {', "line 1 column 12"),
        (b"[]", "is not an object"),
        (b'{"hooks": []}', "hooks is not an object"),
        (b'{"hooks": {"SessionEnd": {}}}', "hooks.SessionEnd is not a list"),
        ("{}".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_broken_file_is_named_and_left_alone_and_other_runtimes_are_done(
    content, cause, command, user
):
    file = put(user / HOOK_FILES["claude-code"], "")
    file.write_bytes(content)
    (user / ".gemini").mkdir()
    (line,) = (x for x in command("install", status=1).splitlines() if x.startswith("failmem: "))
    assert str(file) in line and cause in line
    assert file.read_bytes() == content
    assert not (user / ".claude.json").exists()
    assert (user / HOOK_FILES["gemini"]).exists()


def test_a_bare_install_finds_the_runtimes_and_says_what_is_left(command, user):
    assert "found no agent runtime" in command("install", status=1)
    (user / ".claude").mkdir()
    said = command("install")
    assert "New sessions have a memory now" in said and "`failmem learn`" in said
    (user / ".codex").mkdir()
    said = command("install")
    assert "codex: installed" in said and "Hooks need review" in said
    assert "New sessions have a memory now" not in said and "`failmem learn`" in said
    assert not (user / ".gemini").exists()


def test_a_python_that_will_not_last_is_named(command, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "prefix", str(put(tmp_path / "cache/env/CACHEDIR.TAG", "").parent))
    assert "runs from a cache" not in command("install", "gemini")
    put(tmp_path / "cache/CACHEDIR.TAG", "")
    assert "runs from a cache" in command("install", "gemini")


def test_an_unknown_runtime_gets_the_list(command):
    assert "claude-code, codex, copilot, gemini, gptme, opencode" in command(
        "install", "cursor", status=1
    )


@pytest.mark.parametrize(
    ("runtime", "variable", "path"),
    [
        ("claude-code", "CLAUDE_CONFIG_DIR", "settings.json"),
        ("codex", "CODEX_HOME", "hooks.json"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json"),
    ],
)
def test_a_runtimes_own_variable_moves_its_settings(
    runtime, variable, path, command, user, tmp_path, monkeypatch
):
    monkeypatch.setenv(variable, str(tmp_path / "moved"))
    command("install", runtime)
    assert (tmp_path / "moved" / path).exists() and tree(user) == {}


@pytest.mark.parametrize(
    ("runtime", "tool", "unwatched", "before"),
    [
        ("claude-code", "Bash", "TodoWrite", "PreToolUse"),
        ("codex", "Bash", "update_plan", "PreToolUse"),
        ("gemini", "run_shell_command", "glob", "BeforeTool"),
    ],
)
def test_only_guard_mode_has_a_hook_before_commands(
    runtime, tool, unwatched, before, command, user, home
):
    def events_for(name):
        command("install", runtime)
        hooks = json.loads((user / HOOK_FILES[runtime]).read_text())["hooks"]
        watching = ((event, group) for event, groups in hooks.items() for group in groups)
        return [event for event, group in watching if re.search(group.get("matcher", "^$"), name)]

    usual = events_for(tool)
    assert before not in usual
    assert len(usual) == (runtime != "claude-code")  # Its one hook is for a whole batch of calls.
    assert events_for(unwatched) == []
    put(home / "config.yaml", "guard: true\n")
    assert events_for(tool) == [*usual, before]
    put(home / "config.yaml", "guard: false\n")
    assert events_for(tool) == usual


@pytest.mark.parametrize("runtime", HOOK_FILES)
def test_another_interpreter_replaces_the_hook_which_exits_0_once_that_is_gone(
    runtime, command, user, monkeypatch
):
    command("install", runtime)
    assert f"{sys.executable} -E -P -m failmem" in (user / HOOK_FILES[runtime]).read_text()
    monkeypatch.setattr(sys, "executable", str(user / "it's gone/python"))
    command("install", runtime)
    (hook,) = set(hook_commands(json.loads((user / HOOK_FILES[runtime]).read_text())))
    done = subprocess.run(hook, shell=True, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")
    assert "it's gone/python" in done.stderr


def test_the_mcp_server_is_registered_in_every_runtime(command, user):
    for runtime in RUNTIMES:
        command("install", runtime)
    codex = tomllib.loads((user / ".codex/config.toml").read_text())
    gptme = tomllib.loads((user / ".config/gptme/config.local.toml").read_text())
    servers = [
        json.loads((user / ".claude.json").read_text())["mcpServers"]["failmem"],
        codex["mcp_servers"]["failmem"],
        json.loads((user / ".gemini/settings.json").read_text())["mcpServers"]["failmem"],
        *gptme["mcp"]["servers"],
    ]
    assert [[server["command"], *server["args"]] for server in servers] == [
        [sys.executable, "-E", "-P", "-m", "failmem", "mcp", "--runtime", name] for name in RUNTIMES
    ]


def test_without_the_extra_the_hooks_are_installed_and_the_extra_is_named(
    command, user, monkeypatch
):
    monkeypatch.setitem(sys.modules, "mcp", None)
    assert "failmem[mcp]" in command("install", "gemini")
    assert list(json.loads((user / HOOK_FILES["gemini"]).read_text())) == ["hooks"]


def test_no_mcp_takes_the_server_out(command, user):
    command("install", "gemini")
    assert "failmem[mcp]" not in command("install", "gemini", "--no-mcp")
    assert list(json.loads((user / HOOK_FILES["gemini"]).read_text())) == ["hooks"]


def test_a_project_gets_no_second_copy_of_the_hooks(command, project):
    command("install", "claude-code")
    printed = command("install", "claude-code", "--project")
    assert "already installed for all" in printed and "out of git" not in printed
    assert tree(project) == {}


@pytest.mark.parametrize("scope", [[], ["--project"]])
def test_the_suggested_fast_install_replaces_this_one(scope, command):
    (suggested,) = re.findall("`failmem (install .*)`", command("install", "claude-code", *scope))
    assert suggested.split() == ["install", "claude-code", *scope, "--fast"]
    assert "second install" not in command(*suggested.split())


def test_fast_is_not_suggested_without_the_server(command, monkeypatch):
    monkeypatch.setattr("failmem._installing.changes.find_spec", lambda name: None)
    printed = command("install", "claude-code")
    assert "needs the extra `mcp`" in printed and "--fast" not in printed


def test_claude_code_has_one_project_install_for_all_worktrees(command, project, tmp_path, user):
    git(project, "commit", "--allow-empty", "-m", "Begin")
    git(project, "worktree", "add", tmp_path / "branch")
    command("-C", str(tmp_path / "branch"), "install", "claude-code", "--project")
    assert list(json.loads((user / ".claude.json").read_text())["projects"]) == [str(project)]
    command("-C", str(project), "uninstall", "claude-code", "--project")
    assert tree(user) == tree(project) == tree(tmp_path / "branch") == {}


def test_installing_for_all_projects_names_this_projects_own_copy(command):
    command("install", "codex", "--project")
    assert "failmem uninstall codex --project" in command("install", "codex")


@pytest.mark.parametrize(
    ("env", "starts"),
    [
        ({"FAILMEM_PASSED_FAILMEM_DISABLE": "1"}, 0),
        ({"FAILMEM_PASSED_FAILMEM_DISABLE": "${FAILMEM_DISABLE}", "FAILMEM_DISABLE": "1"}, 0),
        ({}, 1),
    ],
)
def test_the_variables_that_gemini_passes_on_count_only_when_filled_in(
    env, starts, command, user, project, home
):
    command("install", "gemini", "--no-mcp")
    (group,) = read_settings(user / HOOK_FILES["gemini"])["hooks"]["SessionStart"]
    unfilled = group["hooks"][0]["env"]
    assert unfilled["FAILMEM_PASSED_FAILMEM_DISABLE"] == "${FAILMEM_DISABLE}"
    payload = {"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(project)}
    cli("hook", "gemini", cwd=project, stdin=payload, env=os.environ | unfilled | env)
    assert len(stored(home, "start")) == starts
