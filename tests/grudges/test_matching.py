"""Which grudges a query finds, wherever the checkout and its files have gone."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

import failmem
from failmem_plugins.grudges import changes, queries
from tests.grudges.shop import SYMPTOM
from tests.support import DAY, cli, git


def seen_from(folder, file="src/cart.py"):
    with failmem.Memory(folder) as memory:
        return [hint.title for hint in memory.session().read([file]).hints]


@pytest.mark.parametrize(
    ("entry", "file", "matches"),
    [
        ("src/cart.py", "src/tax.py", False),
        ("pages/[id].js", "pages/[id].js", True),
        ("src/*", "src/cart.py", True),
        ("src/*", "src/x/a.py", False),
        ("src/**", "src/x/a.py", False),
        ("*/c?rt.py", "src/cart.py", True),
        ("src/*.py", "src/A.PY", False),
        ("src/", "src/x/a.py", True),
        ("src", "src2/a.py", False),
        ("src/x/../cart.py", "./src/../src/cart.py", True),
    ],
)
def test_entries(shop, entry, file, matches):
    shop.write(file)
    shop.add(files=[entry])
    assert shop.query(file).matched == matches
    assert bool(shop.memory.recall(files=[file])) == matches


@pytest.mark.parametrize("file", ["../outside.py", "/etc/hosts", "src/../.."])
def test_a_path_outside_the_repository_is_refused(shop, file):
    with pytest.raises(failmem.FailmemError, match="below"):
        shop.add(files=["src/cart.py", file])


def test_a_worktree_sees_them(shop, tmp_path):
    shop.save(shop.page())
    git(shop.root, "worktree", "add", "-q", tmp_path / "branch")
    assert seen_from(tmp_path / "branch") == [SYMPTOM]


def test_they_outlive_the_worktree_that_recorded_them(shop, tmp_path):
    git(shop.root, "worktree", "add", "-q", tmp_path / "branch")
    changes.record(shop.workspace.at(tmp_path / "branch"), symptom="there", files=["src/cart.py"])
    git(shop.root, "worktree", "remove", tmp_path / "branch")
    assert seen_from(shop.root) == ["there"]


@pytest.mark.parametrize("known_by", ["project", "alias", "commit"])
def test_a_moved_checkout_keeps_them(shop, tmp_path, known_by):
    if known_by == "project":
        shop.add()
    elif known_by == "alias":
        shop.save(shop.page())
        shop.query()
    else:
        shop.save(shop.page(fixed_in_commit=shop.commit("Fix")))
    shutil.move(shop.root, tmp_path / "moved")
    assert seen_from(tmp_path / "moved") == [SYMPTOM]


def test_a_repointed_clone_keeps_what_it_had_and_gets_nothing_later(shop, tmp_path):
    def add(folder, symptom):
        arguments = ("--symptom", symptom, "--files", "src/cart.py")
        assert cli("grudge", "add", *arguments, cwd=folder).returncode == 0

    git(shop.root, "clone", "-q", ".", clone := tmp_path / "clone")
    git(shop.root, "remote", "add", "origin", "https://example.com/a/starter")
    git(clone, "remote", "set-url", "origin", "https://example.com/a/starter")
    add(shop.root, "before")
    assert seen_from(clone) == ["before"]
    git(clone, "remote", "set-url", "origin", "https://example.com/b/own")
    add(clone, "its own")
    add(shop.root, "after")
    assert sorted(seen_from(clone)) == ["before", "its own"]
    assert sorted(seen_from(shop.root)) == ["after", "before"]


def test_a_vanished_checkout_of_another_project_is_not_adopted(shop, tmp_path):
    shop.save(shop.page(repo_root=tmp_path / "gone" / "project", fixed_in_commit="abcdef12345"))
    assert seen_from(shop.root) == []


def test_renames_are_followed_staged_and_committed(shop):
    shop.add()
    assert seen_from(shop.root) == [SYMPTOM]
    git(shop.root, "mv", "src/cart.py", "src/basket.py")
    assert seen_from(shop.root, "src/basket.py") == [SYMPTOM]
    shop.commit("Rename")
    git(shop.root, "mv", "src", "lib")
    shop.commit("Move")
    assert seen_from(shop.root, "lib/basket.py") == shop.symptoms("lib/basket.py") == [SYMPTOM]
    assert shop.symptoms("lib/tax.py") == [] and changes.cull(shop.workspace) == []


def test_a_bug_that_comes_back_in_a_renamed_file_is_one_grudge(shop, clock):
    shop.add(commit="aaaaaaa")
    git(shop.root, "mv", "src/cart.py", "src/basket.py")
    clock.advance(DAY)
    shop.add(files=["src/basket.py"], commit=shop.commit("Rename"))
    (grudge,) = shop.query("src/basket.py").grudges
    assert [fix["commit"] for fix in grudge.earlier] == ["aaaaaaa"]


def test_a_stale_grudge_is_counted_and_skipped_even_for_signatures(shop):
    shop.add(files=["gone.py"], signature="RATE")
    found = shop.query("gone.py", "src/tax.py", with_signatures=True)
    assert (found.scanned, found.matched, found.stale) == (1, 0, 1)
    assert [item.state for item in shop.workspace.items()] == ["stale"]


def test_culling_sets_aside_only_what_is_on_no_branch(shop):
    git(shop.root, "checkout", "-q", "-b", "feature")
    shop.write("new.py")
    shop.commit("Add")
    git(shop.root, "checkout", "-q", "main")
    kept = [shop.add(files=["new.py"]).path, shop.save(shop.page(files_touched="[oops"))]
    gone = shop.add(files=["gone.py"]).path
    text = gone.read_text()
    assert changes.cull(shop.workspace, dry_run=True) == [str(gone)] and gone.exists()
    assert changes.cull(shop.workspace) == [str(gone)]
    assert sorted(shop.folder.iterdir()) == sorted(kept)
    assert (shop.folder.parent / "culled" / gone.name).read_text() == text


@pytest.mark.parametrize(
    ("signature", "code", "matches"),
    [
        (r"round\(\w+\)", "x = round(total)", True),
        ("total(x)", "y = total(x)", True),
        ("items[", "items[0]", True),
        ("Round", "round", False),
        ("a || b", "anything", False),
        ("late", " " * 262_144 + "late", False),
    ],
    ids=lambda value: str(value)[:20],
)
def test_signatures(shop, signature, code, matches):
    shop.add(signature=signature)
    shop.write("other.py", code)
    assert shop.query("other.py", "missing.py", with_signatures=True).matched == matches
    assert shop.query("other.py").matched == 0


def test_patterns_work_off_the_main_thread_and_share_one_limit(shop, monkeypatch):
    monkeypatch.setattr(queries, "SECONDS_A_QUERY", 0.05)
    shop.write("other.py", "round(total)\n" + "a" * 60 + "!")
    shop.save(shop.page(), "0.md")
    for name in "12":
        slow = json.dumps(f"(a|aa)+{name}?$")
        shop.save(shop.page(symptom="slow", anti_pattern_signature=slow), f"{name}.md")
    with ThreadPoolExecutor() as pool:
        found = pool.submit(shop.query, "other.py", with_signatures=True).result()
    assert [grudge.symptom for grudge in found.grudges] == [SYMPTOM]
    assert "no answer within" in found.warnings[0] and "used up the time" in found.warnings[1]


def test_a_query_for_a_folder_finds_the_grudges_below_it(shop):
    shop.write("sr/other.py")
    shop.add()
    assert shop.symptoms("src") == shop.symptoms("src/") == shop.symptoms(".") == [SYMPTOM]
    assert shop.query(".").warnings == []
    assert shop.symptoms("sr") == shop.symptoms(".", cwd=str(shop.root / "sr")) == []
    assert shop.symptoms("") == shop.symptoms(" ") == []
