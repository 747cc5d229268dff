"""What an episode keeps, and what is drawn from episodes and from the records of release 0.1."""

import json
import shutil

import pytest

import failmem
from tests.gotchas.agent import NO_PYTHON, NO_STAT
from tests.support import HOUR, stored

NO_TSX = "sh: 1: tsx: not found"
MODIFIED = "ruff format....Failed\n- hook id: ruff-format\n- files were modified by this hook"
BRANCH = "pre-push: a branch must be called feat/NAME or fix/NAME\nerror: failed to push some refs"


def test_an_episode_keeps_no_look_heredoc_message_or_edited_file(agent, home):
    one = agent()
    one.fails("npm test", NO_TSX, 127)
    one.runs("cat looked-at.md && git status")
    one.runs("cat > written.txt <<EOF\nthe body\nEOF")
    one.runs("sed -i s/a/b/ changed.txt")
    one.edits("edited.ts")
    one.runs(f"npm ci --loglevel '{'a long word ' * 10}'")
    one.runs("npm test")
    (episode,) = stored(home, "episode")
    assert episode["data"]["steps"] == ["npm ci --loglevel '…'"] and episode["data"]["edited"]
    for text in ("looked", "written", "body", "changed", "edited.ts", "long"):
        assert text not in json.dumps(episode)


def test_forgetting_a_gotcha_erases_its_episodes(agent, workspace, home):
    agent().learns_python3()
    workspace.erase(workspace.items()[0].records)
    assert not stored(home, "episode") and not agent().briefing


def test_a_cure_retires_it_and_a_return_makes_it_a_standing_need(agent):
    for standing in (False, True):
        one = agent()
        one.fails("npm test", NO_TSX, 127)
        one.runs("npm ci && npm test")
        assert ("`npm ci` first" in agent().briefing.text) == standing
    agent().runs("npm test")
    assert "`npm ci` first" in agent().briefing.text


def test_a_hook_that_changes_files_is_one_lesson_whichever_it_is(agent):
    for hook in ("ruff-format", "markdownlint"):
        one = agent()
        one.fails("git add a.py && git commit -m Add", MODIFIED.replace("ruff-format", hook))
        one.runs("git add a.py && git commit -m Add")
    (hint,) = agent().briefing.hints
    assert hint.text.startswith("[2x] `git commit` is refused") and "`git add …` first" in hint.text
    assert not agent().asks("git commit -m Other")


def test_a_branch_rule_is_told_with_the_step_that_obeyed_it(agent):
    one = agent()
    one.fails("git push -u origin HEAD; git status", BRANCH, 0)
    one.runs("git branch -m feat/cart && git push -u origin HEAD")
    text = agent().briefing.text
    assert "must be called feat/NAME" in text and "`git branch -m feat/cart` first" in text


@pytest.mark.parametrize(
    ("blocked", "reason", "then", "told"),
    [
        ("npm install", "This project uses pnpm, not npm.", "pnpm install", True),
        ("cat .env", "Do not read secrets.", "head .env", False),
        ("cat .env", "Do not read secrets.", "cat ./.env", False),
    ],
)
def test_a_block_is_told_with_what_obeys_it_only(agent, blocked, reason, then, told):
    for _ in range(2):
        one = agent()
        one.fails(blocked, f"Blocked by hook: {reason}")
        one.runs(then)
    text = agent().briefing.text
    assert reason.rstrip(".") in text and ("What worked" in text) == told


def test_a_slot_is_filled_from_the_error_in_hand(agent):
    error = "fatal: The current branch {} has no upstream branch."
    one = agent()
    one.fails("git push", error.format("cart"), 128)
    one.runs("git push -u origin cart")
    (hint,) = agent().fails("git push", error.format("tax"), 128).hints
    assert hint.fix == "git push -u origin tax"


def test_of_an_address_only_the_name_is_told(agent):
    one = agent()
    one.fails("python3 app.py", "KeyError: 'API_URL'")
    one.runs("API_URL=https://api.example.test python3 app.py")
    two = agent()
    assert "setting `API_URL`." in two.briefing.text and two.fix_for("python3 app.py") is None


def test_a_success_outside_the_sandbox_shows_nothing(agent, memory, clock):
    agent().fails(
        "git add -A", "fatal: Unable to create '.git/index.lock': Operation not permitted"
    )
    clock.advance(5)
    call = {"command": "git add -A", "dangerouslyDisableSandbox": True}
    payload = {"hook_event_name": "PostToolUse", "session_id": "other", "tool_name": "Bash"}
    payload |= {"tool_input": call, "tool_response": {"stdout": ""}, "tool_use_id": "1"}
    memory.answer("claude-code", payload | {"cwd": str(memory.workspace.project.root)})
    assert [record.data.get("unsandboxed") for record in memory.workspace.records("success")] == [
        True
    ]
    assert "index.lock" in agent().briefing.text
    agent().runs("git add -A")
    assert not agent().briefing


def test_a_file_too_large_to_read_is_briefed_and_failing_edits_are_a_loop(agent):
    one = agent()
    error = "File content (2.9MB) exceeds maximum allowed size (256KB)"
    one.fails("Read dump.sql", error, tool="Read")
    one.runs("Read other.sql", tool="Read")
    one.fails("Edit a.py", "String to replace not found in file.", tool="Edit")
    assert (
        "LOOP" in one.fails("Edit a.py", "String to replace not found in file.", tool="Edit").text
    )
    (hint,) = agent().briefing.hints
    assert "`Read dump.sql`" in hint.text and "worked" not in hint.text


def test_a_gotcha_goes_with_the_folder_of_its_fix(agent, project):
    (project / "core").mkdir()
    one = agent()
    one.fails(
        "cargo build", "error: could not find `Cargo.toml` in `/shop` or any parent directory"
    )
    one.runs("cd core && cargo build")
    assert "`core`" in agent().briefing.text
    shutil.rmtree(project / "core")
    assert not agent().briefing


def test_a_fix_reaches_into_the_quotes_of_a_wrapper(agent):
    agent().learns_python3()
    assert agent().fix_for("bash -c 'ls && python a.py'") == "bash -c 'ls && python3 a.py'"
    assert not agent().asks("docker exec api python a.py")


@pytest.mark.parametrize(
    ("failed", "error", "edit", "fixed"),
    [
        ("python a.py", NO_PYTHON, {"old": ["python"], "new": ["python3"]}, "python3 a.py"),
        ("gh pr diff --stat", NO_STAT, {"old": ["--stat"]}, "gh pr diff"),
        ("curl a/?b=1", "zsh: no matches found: a/?b=1", {"quote": True}, "curl 'a/?b=1'"),
        ("npm test", 'npm error Missing script: "test"', {"folder": "ui"}, "cd ui && npm test"),
        (
            "ruff check",
            "bash: ruff: command not found",
            {"first": "nvm use"},
            "nvm use && ruff check",
        ),
        ("./purge --dry", "error: unknown flag: --dry", {"old": ["--dry"]}, None),
        ("make seed", "No rule to make target 'seed'", {"old": ["seed"], "new": ["unseed"]}, None),
    ],
)
def test_an_earlier_releases_fix_holds_under_todays_policy(
    agent, workspace, failed, error, edit, fixed
):
    agent().fails(failed, error)
    (failure,) = workspace.records("failure")
    data = {"failures": [failure.id], "edit": edit, "sure": True}
    workspace.append([workspace.record("fix", data)])
    assert agent().fix_for(failed) == fixed


def test_few_projects_tell_the_user_log_of_one_fact(agent, tmp_path, clock, home):
    for number in range(6):
        (folder := tmp_path / f"other-{number}").mkdir()
        clock.advance(HOUR)
        with failmem.Memory(folder, clock=clock) as other:
            agent(other).learns_python3()
    assert (home / "user" / "log.jsonl").read_text().count('"sighting"') == 4
    assert agent().fix_for("python x.py") == "python3 x.py"


def test_a_named_part_has_the_id_that_an_earlier_release_gave_it(agent):
    agent().learns_python3()
    assert agent().briefing.hints[0].id == "9be89e2979f6"


def test_quotes_spread_to_the_other_projects_of_a_machine(agent, tmp_path, clock):
    for name in "ab":
        (folder := tmp_path / name).mkdir()
        with failmem.Memory(folder, clock=clock) as other:
            one = agent(other)
            one.fails("gh api a?b=1", "zsh: no matches found: a?b=1")
            one.runs("gh api 'a?b=1'")
    assert agent().fix_for("grep -r x --include=*.py") == "grep -r x '--include=*.py'"
