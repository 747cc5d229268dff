"""`failmem grudge`, run as its users run it."""

import shutil
from datetime import date, timedelta

import pytest

from tests.faults.test_storage import obey_permissions
from tests.grudges.shop import SYMPTOM
from tests.support import cli


def test_a_query_prints_crucibles_lines(shop):
    files = ["src/cart.py", "gone.py"]
    shop.save(shop.page(files, fixed_in_commit="0123456789abcdef"), "b.md")
    shop.save(shop.page(symptom="older", date_fixed="2026-01-01"), "a.md")
    shop.save(shop.page(["gone.py"]), "c.md")
    done = cli("grudge", "query", "src/cart.py", "--limit", 1, cwd=shop.root)
    assert done.returncode == 0
    assert done.stderr == f"grudge: scanned=3 matched=2 skipped_stale=1 repo={shop.root}\n"
    assert done.stdout.splitlines() == [
        "⚠️  1 grudge(s) held against these files — DO NOT REPEAT:",
        f"  ☠ {SYMPTOM} (fixed 012345678, 2026-03-04)",
        "      root cause: rounded: before tax, see #12",
        "      files: gone.py, src/cart.py",
        "      repro: Buy three.",
        "      why: Two round.",
        "  … and 1 more (raise the limit to see them)",
    ]


def test_no_match_prints_only_the_counts(shop, tmp_path):
    done = cli("grudge", "query", "a.py", "--repo-root", shop.root, cwd=tmp_path)
    counts = f"grudge: scanned=0 matched=0 skipped_stale=0 repo={shop.root}\n"
    assert (done.returncode, done.stdout, done.stderr) == (0, "", counts)


def test_adding_and_asking_from_a_subfolder(shop):
    shop.write("src/a,b.py")
    files = ["--files", "cart.py,src/tax.py", "--files", "a,b.py"]
    done = cli("grudge", "add", "--symptom", "short", *files, cwd=shop.root / "src")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout == f"{next(shop.folder.iterdir())}\n"
    asked = cli("grudge", "query", "cart.py", cwd=shop.root / "src")
    assert "files: src/a,b.py, src/cart.py, src/tax.py" in asked.stdout


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["add", "--symptom", "x"], 2, "give --symptom and --files"),
        (["add", "--symptom", " ", "--files", "a"], 1, "[grudge_append WARN] a grudge needs a sym"),
        (["add", "--symptom", "x", "--files", ","], 1, "[grudge_append WARN] a grudge needs at"),
        (["add", "--from-commit=--all"], 1, "--all is not a commit"),
        (["query", "--limit", "-1"], 2, "whole number"),
    ],
)
def test_refusals(shop, arguments, status, message):
    done = cli("grudge", *arguments, cwd=shop.root)
    assert (done.returncode, done.stdout) == (status, "") and message in done.stderr
    assert not shop.folder.parent.parent.exists()


def test_a_root_that_does_not_exist_is_pointed_out(shop, tmp_path):
    arguments = ("add", "--symptom", "x", "--files", "a", "--repo-root", tmp_path / "typo")
    done = cli("grudge", *arguments, cwd=shop.root)
    assert done.returncode == 0 and f"a does not exist in {tmp_path / 'typo'}" in done.stderr


def test_from_commit_fills_in_the_rest(shop):
    shop.write("src/cart.py", "total = 1\n")
    shop.write("src/é b.py", "new = 2\n")
    (shop.root / "src/tax.py").unlink()
    commit = shop.commit("fix(cart): total was short\n\nDetails.")
    assert cli("grudge", "add", "--from-commit", "HEAD", cwd=shop.root).returncode == 0
    (grudge,) = shop.query("src/cart.py").grudges
    assert (grudge.symptom, grudge.files) == ("total was short", ("src/cart.py", "src/é b.py"))
    assert grudge.commit == commit


def fix(shop, before, after, name="src/cart.py", *options):
    shop.write(name, before)
    shop.commit("Add the bug")
    shop.write(name, after)
    shop.commit("fix: total was short")
    return cli("grudge", "add", "--from-commit", "HEAD", *options, cwd=shop.root)


def test_from_commit_proposes_the_removed_line_and_restoring_it_is_flagged(shop):
    shop.write("tests/test_cart.py", "assert total(3) == 1.01  # as the tax office has it\n")
    shop.commit("Test")
    bug = "# Round it, as the old till did.\nif total:\n    total = round(total) * tax\n"
    shop.write("src/cart.py", bug)
    shop.commit("Add the bug")
    shop.write("tests/test_cart.py", "assert total(3) == 1.02  # as the tax office has it\n")
    shop.write("src/cart.py", "# Round it, as the new till did.\ntotal = round(total * tax)\n")
    shop.commit("fix: total was short")
    done = cli("grudge", "add", "--from-commit", "HEAD", cwd=shop.root)
    assert "its signature is `total = round(total) * tax`" in done.stderr
    session = shop.memory.session()
    assert "brought" not in session.edited(["src/cart.py"]).text
    shop.write("src/cart.py", bug)
    assert "`src/cart.py:3` has" in session.edited(["src/cart.py"]).text


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("total = price\n", "check(price)\ntotal = price\n"),
        ("total = price\nlog(total)\n", "log(total)\nif price:\n    total = price\n"),
        ("total = price\n", "total = price + tax\n"),
        ("x = 1\n", "x = 2\n"),
        (f"token = 'ghp_{'a1B2c3D4e5' * 4}'\n", "token = read()\n"),
    ],
    ids=["added", "moved", "extended", "short", "secret"],
)
def test_from_commit_says_when_it_has_no_signature(shop, before, after):
    done = fix(shop, before, after)
    assert done.returncode == 0 and "it has no signature" in done.stderr
    assert shop.query("src/cart.py").grudges[0].signature == ""


def test_a_proposed_line_with_a_bar_is_not_matched_by_its_half(shop):
    assert "still at" not in fix(shop, "mode = READ | WRITE\n", "mode = READ  # only\n").stderr
    shop.write("src/cart.py", "mode = READ | WRITE\n")
    assert "`src/cart.py:1` has" in shop.memory.session().edited(["src/cart.py"]).text


def test_a_proposed_signature_makes_no_second_grudge_of_one_bug(shop):
    done = fix(shop, "total = round(a)\n", "total = a\n", "src/cart.py", "--signature", "")
    assert done.stderr == ""
    cli("grudge", "add", "--from-commit", "HEAD", cwd=shop.root)
    fix(shop, "total = int(a) + 0\n", "total = a\n")
    (grudge,) = shop.query("src/cart.py").grudges
    assert (grudge.signature, len(grudge.earlier)) == ("total = round(a)", 1)


def test_a_signature_that_is_still_there_is_pointed_out(shop):
    assert "still at src/cart.py:1" in shop.add(signature="price * count").warnings[0]


def test_stats_and_cull(shop):
    today = date.fromisoformat(shop.add(files=["gone.py"]).grudge.date)
    for days in (7, 8, 30, 31):
        page = shop.page(anti_pattern_signature=f"bug{days}", date_fixed=today - timedelta(days))
        shop.save(page, f"{days}.md")
    stats = cli("grudge", "query", "--stats", cwd=shop.root)
    assert stats.stdout == "grudge: 5 held for project; 2 in last 7d, 4 in last 30d\n"
    culled = cli("grudge", "query", "--stats", "--cull", cwd=shop.root)
    assert culled.stderr == "grudge: culled 1 settled grudge(s) for project\n"
    assert culled.stdout.startswith(str(shop.folder))


def test_a_dry_run_of_nothing_is_a_usage_error(shop):
    done = cli("grudge", "query", "--dry-run", cwd=shop.root)
    assert done.returncode == 2 and "--dry-run goes with --cull" in done.stderr


def test_a_query_reads_a_new_grudge_in_a_read_only_home(shop, home):
    shop.save(shop.page())
    shutil.rmtree(home / "cache", ignore_errors=True)
    for path in (home, *home.rglob("*")):
        path.chmod(0o500)
    done = cli("grudge", "query", "src/cart.py", cwd=shop.root, preexec_fn=obey_permissions)
    assert done.returncode == 0 and SYMPTOM in done.stdout
