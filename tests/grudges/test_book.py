"""The files of the book, as failmem writes them and as people and crucible save them."""

import json
import shutil
from pathlib import Path

import pytest

import failmem
from failmem_plugins.grudges import queries
from failmem_plugins.grudges.model import Grudge, split_file
from failmem_plugins.grudges.paths import tidy
from tests.grudges.shop import SYMPTOM
from tests.support import DAY, git, make_repository

SECRET = "ghp_" + "a1B2c3D4e5" * 4


@pytest.mark.parametrize(
    ("files", "discriminator", "expected"),
    [
        (["src/cart.py"], "total ignores discounts", "7fa25d7ccfa6"),
        (["/srv/shop/src/tax.py", "./src/cart.py"], "total ignores discounts", "d8ab5f7c2766"),
        (["src/cart.py", "src/tax.py"], r"round\(total\)", "7bcf9a5b49e8"),
        (["docs/café.md", "Makefile"], "naïve sort", "30001e44606e"),
    ],
)
def test_hashes_are_crucibles(files, discriminator, expected):
    grudge = Grudge(discriminator, tuple(tidy(file, "/srv/shop") for file in files)).cleaned()
    assert grudge.hash("/srv/shop") == expected


def test_the_file_has_crucibles_layout(shop, clock):
    clock.time = 1772625600.0
    shop.write("café.py")
    path = shop.add(
        " checkout: short ", ["src/tax.py", "café.py"], signature=r"round\(é\)", commit="0123"
    ).path
    assert path.parent == shop.folder
    assert path.read_text(encoding="utf-8") == (
        f"---\nschema: 1\nhash: {path.stem}\nrepo: project\nrepo_root: {shop.root}\n"
        "fixed_in_commit: 0123\nsymptom: checkout: short\nroot_cause: \n"
        'files_touched: ["caf\\u00e9.py", "src/tax.py"]\n'
        'anti_pattern_signature: "round\\\\(\\u00e9\\\\)"\ndate_fixed: 2026-03-04\n'
        f"project: {shop.workspace.project.id}\nrecorded_at: 2026-03-04T12:00:00+00:00\n"
        "---\n## Repro\n\n\n## Why this kept happening\n\n"
    )


SAVED = {
    "clean": lambda text: text,
    "bom": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "trailing blanks": lambda text: text.replace("\n", " \t\n"),
    "hard space": lambda text: text.replace("## Why", "##\xa0Why"),
    "no last newline": str.rstrip,
    "capitals": lambda text: text.replace("symptom", "Symptom").replace("## Repro", "## REPRO"),
    "repeated key": lambda text: text.replace("schema: 1", "symptom: old\nno colon\nextra: 1"),
    "dotted path": lambda text: text.replace("src/cart.py", "./src/x/../cart.py"),
    "single quotes": lambda text: text.replace('["src/cart.py"]', "['src/cart.py']"),
    "bare list": lambda text: text.replace('["src/cart.py"]', "[src/cart.py]"),
    "last comma": lambda text: text.replace('["src/cart.py"]', '["src/cart.py",]'),
    "slashed date": lambda text: text.replace("2026-03-04", "2026/3/4"),
    "quoted date": lambda text: text.replace("2026-03-04", '"2026-03-04"'),
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_a_file_as_people_save_it_reads_the_same(shop, save):
    shop.save(save(shop.page()))
    assert shop.query("src/cart.py").grudges == [
        Grudge(
            symptom=SYMPTOM,
            files=("src/cart.py",),
            root_cause="rounded: before tax, see #12",
            signature=r"round\(total\)",
            commit="0000000",
            date="2026-03-04",
            repro="Buy three.",
            why="Two round.",
            name="a.md",
        )
    ]
    assert queries.problems(shop.workspace) == []


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda shop: shop.page().encode("utf-16"), "not UTF-8"),
        (lambda shop: b"\xff\xfe\x80 notes", "header"),
        (lambda shop: shop.page(files=None), "files_touched"),
        (lambda shop: shop.page(files_touched="[" * 100_000), "files_touched"),
        (lambda shop: shop.page(files=["../outside.py"]), "files_touched"),
        (lambda shop: shop.page(repo_root=None), "repo_root"),
        (lambda shop: shop.page() + "x" * 300_000, "256 KiB"),
    ],
)
def test_a_bad_file_is_named_and_costs_only_itself(shop, monkeypatch, spoil, cause):
    monkeypatch.chdir(shop.root)
    shop.save(shop.page(symptom="good", anti_pattern_signature=None), "good.md")
    bad = shop.save(spoil(shop), "bad.md")
    assert shop.symptoms("src/cart.py") == ["good"]
    (problem,) = queries.problems(shop.workspace)
    assert str(bad) in problem and cause in problem


def test_a_date_that_could_be_two_days_is_named(shop):
    shop.save(shop.page(date_fixed="03/04/2026"))
    assert shop.symptoms("src/cart.py") == [SYMPTOM]
    (problem,) = queries.problems(shop.workspace)
    assert "03/04/2026" in problem and "YYYY-MM-DD" in problem


def test_a_byte_that_is_not_utf8_costs_one_character(shop):
    shop.save(shop.page(symptom="café").encode("latin-1"))
    assert shop.symptoms("src/cart.py") == ["caf\ufffd"]


def test_a_dead_end_is_read(shop):
    bug = dict.fromkeys(["symptom", "root_cause", "date_fixed", "fixed_in_commit"])
    end = {"kind": '"dead_end"', "approach": "floats", "reason_failed": "drift"}
    shop.save(shop.page(**bug, **end, date="2026-01-02"))
    assert "☠ floats (dead end 2026-01-02)\n      reason: drift" in shop.query("src/cart.py").text


def test_a_newline_cannot_add_keys_or_end_the_header(shop):
    path = shop.add("one\n---\nrepo_root: /x", root_cause="a\r\nb\u2028schema: 9").path
    header, _ = split_file(path.read_text())
    assert header["symptom"] == "one --- repo_root: /x"
    assert (header["repo_root"], header["root_cause"]) == (str(shop.root), "a b schema: 9")


def test_secrets_are_neither_written_nor_passed_on(shop, home):
    shop.add(f"leaks {SECRET}", root_cause=SECRET, repro=SECRET, why=SECRET, signature=SECRET)
    assert SECRET not in shop.query("src/cart.py").text
    theirs = shop.save(shop.page(symptom=f"theirs {SECRET}"))
    assert "theirs [REDACTED" in shop.memory.session().read(["src/cart.py"]).text
    files = (path for path in home.rglob("*") if path.is_file())
    assert [path for path in files if SECRET.encode() in path.read_bytes()] == [theirs]


@pytest.mark.parametrize("inside", ["project", "other"])
def test_a_write_into_any_repository_is_refused(shop, tmp_path, monkeypatch, inside):
    make_repository(tmp_path / "other")
    (tmp_path / "link").symlink_to(tmp_path / inside)
    monkeypatch.setenv("CRUCIBLE_GRUDGE_DIR", str(tmp_path / "link" / "book"))
    with pytest.raises(failmem.FailmemError, match="inside the repository"):
        shop.add()
    assert not (tmp_path / inside / "book").exists()


@pytest.mark.parametrize("name", ["../escape", "..", "a/b", "a\\b", ""])
def test_the_repo_name_is_one_folder(shop, name):
    with pytest.raises(failmem.FailmemError, match="one folder"):
        shop.add(repo=name)


def test_an_existing_book_is_used_in_place(shop, tmp_path, monkeypatch):
    shop.add("first")
    usual = Path.home() / ".claude" / "crucible" / "grudge"
    usual.mkdir(parents=True)
    assert shop.add("second").path.is_relative_to(usual)
    assert sorted(shop.symptoms("src/cart.py")) == ["first", "second"]
    monkeypatch.setenv("CRUCIBLE_GRUDGE_DIR", str(tmp_path / "named"))
    assert shop.add("third").path.is_relative_to(tmp_path / "named")


def test_a_checkout_with_the_same_name_shares_nothing(shop, tmp_path):
    shop.save(shop.page(repo_root=make_repository(tmp_path / "elsewhere" / "project")))
    assert shop.query("src/cart.py").scanned == 0


def test_a_bug_that_came_back_keeps_its_earlier_fix(shop, clock):
    first = shop.add(commit="aaaaaaa", root_cause="rounding", why="two modules")
    clock.advance(9 * DAY)
    assert shop.add(commit="bbbbbbb").path == first.path
    text = shop.query("src/cart.py").text
    assert f"came back: once, after aaaaaaa {first.grudge.date}" in text
    assert "fixed bbbbbbb" in text and "root cause: rounding" in text and "why: two modules" in text


def test_one_fix_recorded_twice_has_not_come_back(shop):
    shop.add()
    shop.add(commit="aaaaaaa")
    assert shop.add(commit="aaaaaaa111").grudge.earlier == ()


def test_an_edited_or_deleted_file_is_followed(shop):
    path = shop.save(shop.page())
    assert shop.symptoms("src/cart.py") == [SYMPTOM]
    shop.save(shop.page(symptom="reworded"))
    assert shop.symptoms("src/cart.py") == ["reworded"]
    shop.save(shop.page())
    assert shop.symptoms("src/cart.py") == [SYMPTOM]
    path.unlink()
    assert shop.symptoms("src/cart.py") == []


def test_an_event_notices_an_edit_in_place_and_a_book_that_went(shop, home):
    path = shop.save(shop.page())
    assert SYMPTOM in shop.memory.session("one").read(["src/cart.py"]).text
    path.write_text(shop.page(symptom="edited in place"), encoding="utf-8")
    text = shop.memory.session("two").read(["src/cart.py"]).text
    assert "edited in place" in text and SYMPTOM not in text
    shutil.rmtree(home / "grudges")
    assert not shop.memory.session("three").read(["src/cart.py"])


def test_a_book_that_is_no_longer_named_is_no_longer_read(shop, tmp_path, monkeypatch):
    monkeypatch.setenv("CRUCIBLE_GRUDGE_DIR", str(tmp_path / "named"))
    shop.add()
    monkeypatch.delenv("CRUCIBLE_GRUDGE_DIR")
    assert shop.symptoms("src/cart.py") == []


def test_a_dotfiles_repository_at_home_refuses_no_grudge(shop):
    git(Path.home(), "init", "-q")
    (usual := Path.home() / ".claude/crucible/grudge").mkdir(parents=True)
    assert shop.add().path.is_relative_to(usual)


def test_a_rebuilt_index_holds_the_same(shop, home, clock):
    shop.add(commit="aaaaaaa")
    clock.advance(DAY)
    shop.add(commit="bbbbbbb")
    before = shop.workspace.items()
    shop.memory.close()
    shutil.rmtree(home / "cache")
    assert shop.workspace.items() == before and before[0].count == 2


def test_forgetting_deletes_the_file(shop):
    path = shop.add().path
    (item,) = shop.workspace.items()
    assert item.hint.source == str(path)
    shop.workspace.erase(item.records)
    assert not path.exists() and shop.workspace.items() == []


def test_a_large_book_is_read_in_steps(shop):
    for number in range(70):
        shop.save(shop.page(anti_pattern_signature=json.dumps(f"bug{number}")), f"{number}.md")
    assert shop.query("src/cart.py").matched == 70


def test_a_grudge_from_another_machine_needs_no_file(shop):
    data = {"symptom": "from afar", "files": ["src/cart.py", 7], "earlier": "junk", "date": 3}
    shop.workspace.append([shop.workspace.record("grudge", data)])
    shop.add()
    assert shop.symptoms("src/cart.py") == [SYMPTOM, "from afar"]
