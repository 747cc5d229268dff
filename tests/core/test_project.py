import json
import shutil
import time

import pytest

import failmem
from failmem._state.git import normalise_remote
from failmem._state.home import Home
from failmem._state.project import identify, known_projects
from tests.support import git, make_repository


def fail_in(folder, command="boom"):
    with failmem.Memory(folder) as memory:
        memory.session("s").after(command, exit_code=1, output="error: it broke")


def failures(folder):
    with failmem.Memory(folder) as memory:
        return [record.data["command"] for record in memory.workspace.records("failure")]


@pytest.mark.parametrize(
    "url",
    [
        "https://example.com/Acme/Shop.git",
        "https://user:secret@example.com:8443/acme/shop/",
        "git@example.com:acme/shop.git",
        "ssh://git@example.com:2222/acme/shop",
    ],
)
def test_every_spelling_of_a_remote_is_one(url, tmp_path):
    assert normalise_remote(url, tmp_path) == "example.com/acme/shop"


def test_clones_of_one_remote_share_a_memory(tmp_path):
    fail_in(make_repository(tmp_path / "one", "git@example.com:acme/shop.git"))
    assert failures(make_repository(tmp_path / "two", "https://example.com/acme/shop")) == ["boom"]


@pytest.mark.parametrize("remote", [None, "git@example.com:acme/shop.git"])
def test_a_clone_of_a_checkout_shares_its_memory(tmp_path, remote):
    source = make_repository(tmp_path / "source", remote)
    fail_in(source)
    git(tmp_path, "clone", source, "copy")
    fail_in(tmp_path / "copy", "bang")
    assert failures(source) == failures(tmp_path / "copy") == ["boom", "bang"]
    shutil.rmtree(source)
    assert failures(tmp_path / "copy") == ["boom", "bang"]


def test_a_subfolder_and_a_worktree_share_it(project, tmp_path):
    git(project, "commit", "--allow-empty", "-m", "first")
    git(project, "worktree", "add", tmp_path / "other")
    fail_in(project / "not" / "there")
    assert failures(project) == failures(tmp_path / "other") == ["boom"]


def test_two_repositories_with_one_name_share_nothing(tmp_path):
    fail_in(make_repository(tmp_path / "a" / "app"))
    assert failures(make_repository(tmp_path / "b" / "app")) == []


def test_it_survives_a_move_and_then_a_first_remote(project, tmp_path):
    fail_in(project, "first")
    moved = project.rename(tmp_path / "moved")
    fail_in(moved, "second")
    git(moved, "remote", "add", "origin", "git@example.com:acme/shop.git")
    fail_in(moved, "third")
    clone = make_repository(tmp_path / "clone", "git@example.com:acme/shop.git")
    assert failures(clone) == ["first", "second", "third"]
    assert [known.name for known in known_projects(Home())] == ["shop"]


def test_a_new_repository_at_an_old_path_starts_empty(project):
    fail_in(project)
    shutil.rmtree(project)
    assert failures(make_repository(project)) == []


def test_a_plain_folder_keeps_its_memory_after_git_init(tmp_path):
    (folder := tmp_path / "plain").mkdir()
    fail_in(folder)
    assert failures(make_repository(folder)) == ["boom"]


def test_a_folder_that_is_gone_is_still_its_project(project):
    fail_in(project)
    shutil.rmtree(project)
    assert failures(project / "src") == ["boom"]


def test_a_remotes_password_is_not_stored(tmp_path, home):
    fail_in(make_repository(tmp_path / "app", "https://bot:hunter2-xyzzy@example.com/acme/shop"))
    assert not any(b"hunter2" in path.read_bytes() for path in home.rglob("*") if path.is_file())


def test_paths_inside_the_project_are_relative(project, tmp_path):
    found = identify(Home(), project)
    (tmp_path / "link").symlink_to(project)
    assert found.relative(project / "src" / "a.py") == "src/a.py"
    assert found.relative(tmp_path / "link" / "a.py") == "a.py"
    assert found.relative(project) == "."
    assert found.relative(f"{project}-other/a.py") == f"{project}-other/a.py"


@pytest.mark.parametrize("name", ["../../escape", "/tmp/escape", "a\0b", "x" * 5000, "C:\\up\\.."])
def test_a_name_or_session_id_writes_nowhere_else(name, tmp_path, home):
    with failmem.Memory(name=name) as memory:
        memory.session(name, agent=name, runtime=name).after("ls", exit_code=0)
    written = {path for path in tmp_path.rglob("*") if path.is_file()}
    assert all(path.is_relative_to(home) for path in written)
    assert len(list(home.glob("projects/*/journals/*.jsonl"))) == 1


STARTER = "git@example.com:acme/starter.git"


def repoint(folder, name):
    git(folder, "remote", "set-url", "origin", f"git@example.com:acme/{name}.git")


def as_an_earlier_release_left_them(home):
    aliases = [json.loads(line) for line in (home / "aliases.jsonl").read_bytes().splitlines()]
    for alias in aliases:
        alias["data"] = {
            key: value
            for key, value in alias["data"].items()
            if key not in ("until", "remote", "portable")
        }
    (home / "aliases.jsonl").write_text("".join(json.dumps(alias) + "\n" for alias in aliases))


@pytest.mark.parametrize("starter_is", ["a remote", "a checkout"])
def test_two_clones_of_a_starter_part_when_they_are_repointed(tmp_path, home, starter_is):
    starter = make_repository(tmp_path / "starter", STARTER if starter_is == "a remote" else None)
    for name in ("blog", "shop"):
        git(tmp_path, "clone", starter, name)
        if starter_is == "a remote":
            repoint(tmp_path / name, "starter")
        fail_in(tmp_path / name, f"{name} early")
        repoint(tmp_path / name, name)
        fail_in(tmp_path / name, f"{name} late")
    fail_in(starter, "starter")
    for _ in ("kept up", "rebuilt"):
        assert failures(tmp_path / "blog") == ["blog early", "blog late"]
        assert failures(tmp_path / "shop") == ["blog early", "shop early", "shop late"]
        assert failures(starter) == ["blog early", "shop early", "starter"]
        shutil.rmtree(home / "cache")
    assert [known.name for known in known_projects(Home())] == ["blog", "shop", "starter"]


def test_the_parting_dates_from_the_change_and_not_from_the_next_session(tmp_path):
    one, two = (make_repository(tmp_path / name, STARTER) for name in ("one", "two"))
    fail_in(one, "before")
    time.sleep(0.05)  # A file's time is coarser than a record's.
    repoint(one, "blog")
    time.sleep(0.05)
    fail_in(two, "after")
    assert failures(one) == ["before"]


def test_a_renamed_repository_keeps_what_each_clone_learned_before_it_followed(tmp_path):
    one, two = (make_repository(tmp_path / name, STARTER) for name in ("one", "two"))
    for folder in (one, two):
        fail_in(folder, folder.name)
        repoint(folder, "renamed")
        fail_in(folder, f"{folder.name} again")
    assert failures(one) == failures(two) == ["one", "one again", "two", "two again"]
    assert [known.name for known in known_projects(Home())] == ["renamed"]


def test_a_checkout_that_an_earlier_release_saw_repointed_keeps_what_it_saw(tmp_path, home):
    one, two = (make_repository(tmp_path / name, STARTER) for name in ("one", "two"))
    fail_in(one, "first")
    repoint(one, "blog")
    fail_in(one, "second")
    fail_in(two, "seen")
    as_an_earlier_release_left_them(home)
    assert failures(one) == ["first", "second", "seen"]
    fail_in(two, "unseen")
    assert failures(one) == ["first", "second", "seen"]


def test_an_open_memory_loses_nothing_to_a_first_remote(project):
    with failmem.Memory(project) as memory:
        memory.session("s").after("first", exit_code=1, output="error: it broke")
        git(project, "remote", "add", "origin", STARTER)
        fail_in(project, "second")
        memory.session("s").after("third", exit_code=1, output="error: it broke")
    assert failures(project) == ["first", "second", "third"]


@pytest.fixture
def dotfiles(tmp_path):
    """The user's home folder as a repository, with two folders that it does not track."""
    user = make_repository(tmp_path / "user", "git@example.com:me/dotfiles.git")
    for folder in (".config/editor", "notes", "editor"):
        (user / folder).mkdir(parents=True)
    (user / ".config/editor/init.lua").write_text("")
    git(user, "add", ".config")
    return user


@pytest.mark.parametrize("index_version", [2, 4])
def test_a_dotfiles_repository_has_only_the_folders_that_it_tracks(dotfiles, index_version):
    git(dotfiles, "update-index", "--index-version", index_version)
    for folder in (".config/editor", "notes", "editor"):
        fail_in(dotfiles / folder, folder)
    assert failures(dotfiles) == [".config/editor"]
    assert failures(dotfiles / "notes") == ["notes"]
    assert failures(dotfiles / "editor") == ["editor"]


def test_a_folder_keeps_what_it_saw_as_a_part_of_the_dotfiles(dotfiles, home):
    fail_in(dotfiles, "old")
    as_an_earlier_release_left_them(home)
    fail_in(dotfiles / "notes", "notes")
    fail_in(dotfiles, "new")
    assert failures(dotfiles / "notes") == ["old", "notes"]
    assert failures(dotfiles / "editor") == ["old"]
    assert failures(dotfiles) == ["old", "new"]
