"""`learn` with transcripts whose folder is gone."""

import shutil

import pytest

from tests.control.mistakes import SCRIPT, SCRIPT_FIXED
from tests.support import git, make_repository, stored


@pytest.fixture
def shop(tmp_path):
    shop = make_repository(tmp_path / "code/shop", "https://example.invalid/team/shop.git")
    (shop / "web").mkdir()
    git(shop, "commit", "--allow-empty", "-m", "Start")
    git(shop, "branch", "fix/cart")
    return shop


def mistake(transcript):
    return transcript.run(*SCRIPT).run(*SCRIPT_FIXED)


def places(home):
    """The name of each failure's project, and its folder in that."""
    failures = stored(home, "failure")
    return {(r["project"].rpartition("-")[0], r["data"].get("cwd")) for r in failures}


@pytest.mark.parametrize(
    "folder",
    [
        "code/shop/.claude/worktrees/calm-otter",
        "code/shop.worktrees/calm-otter",
        "code/shop-cart",
        "code/shop-fix-cart",
        "user/.codex/worktrees/1f2e/shop",
        "user/conductor/workspaces/shop/oslo",
    ],
)
def test_a_deleted_worktree_is_known_by_its_name(claude, failmem, shop, tmp_path, home, folder):
    mistake(claude("gone", 3, tmp_path / folder / "web"))
    claude("later", 1, shop).run("ls")
    assert "of 1 project." in failmem("learn")
    assert places(home) == {("shop", "web")}


def test_git_remembers_a_worktree_that_was_deleted_by_hand(claude, failmem, shop, tmp_path, home):
    git(shop, "worktree", "add", tmp_path / "scratch")
    shutil.rmtree(tmp_path / "scratch")
    mistake(claude("gone", 3, tmp_path / "scratch"))
    failmem("learn", cwd=shop)
    assert places(home) == {("shop", ".")}


def test_another_transcript_shows_it_being_made(claude, failmem, shop, tmp_path, home):
    mistake(claude("gone", 3, tmp_path / "scratch"))
    claude("maker", 1, shop).run("git worktree add -b try ../../scratch main")
    failmem("learn")
    assert places(home) == {("shop", ".")}


def test_codex_names_the_remote(transcript_of, failmem, shop, tmp_path, home, user):
    mistake(transcript_of("codex", folder=tmp_path / "scratch"))
    (path,) = user.rglob("rollout-*.jsonl")
    about = '"git": {"repository_url": "git@example.invalid:team/shop"}, "cwd"'
    path.write_text(path.read_text().replace('"cwd"', about, 1))
    failmem("learn", cwd=shop)
    assert places(home) == {("shop", ".")}


def test_into_takes_what_nothing_explains_and_that_lasts(
    claude, failmem, listed, shop, tmp_path, project
):
    for session, folder in (("a", "code/shop-api"), ("b", "scratch")):
        mistake(claude(session, 3, tmp_path / folder))
    claude("live", 2, project).run("gti", 127, "bash: gti: command not found").run("git")
    assert "Kept apart: 2 deleted folders" in failmem("learn", cwd=shop)
    assert "Filed 2 deleted folders" in failmem("learn", "--into", shop)
    assert "Kept apart" not in failmem("learn")
    found = [(item["project"], item["count"]) for item in listed("--all")]
    assert found == [("project", 1), ("shop", 2)]
    assert "--into needs a project's folder" in failmem("learn", "--into", "nowhere", status=1)


def test_a_repository_that_is_switched_off_gets_nothing(claude, failmem, shop, tmp_path, home):
    (shop / ".failmem.yaml").write_text("disable: true\n")
    mistake(claude("gone", 3, tmp_path / "code/shop-cart"))
    failmem("learn")
    assert places(home) == set()
