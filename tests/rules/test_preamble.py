"""`failmem gotchas --preamble`, and what gotcha-memory got wrong about a failure."""

import pytest

import failmem
from tests.rules.site import REFUSED
from tests.support import DAY, cli


def marks(lines):
    return [line.partition(" ")[0] for line in lines]


@pytest.mark.parametrize("error", ["ETIMEDOUT", "AssertionError: 1 != 2", "widget exploded"])
@pytest.mark.parametrize("logged_by", ["failmem", "gotcha-memory", "both"])
def test_three_failures_in_a_day_give_3x_whatever_the_family(site, error, logged_by):
    for number in range(3):
        if logged_by == "failmem" or (logged_by == "both" and number):
            site.fail(output=error, description="Build docs")
        else:
            site.log(error=error)
    assert marks(site.preamble("Build docs")) == marks(site.preamble("make html")) == ["[3x]"]
    assert site.preamble("ls") == []


def test_two_failures_or_old_ones_give_nothing(site):
    for _ in range(2):
        site.log(error="widget exploded")
    assert site.preamble("Build docs") == []
    site.clock.advance(DAY)
    site.log(error="widget exploded")
    assert site.preamble("Build docs") == []


def test_a_line_has_the_error_whatever_the_wording_and_success_clears_it(site):
    for description in ("Build docs", "Make the manual", "Render HTML"):
        site.fail(description=description)
    (line,) = site.preamble("make html")
    assert line.startswith("[3x]") and REFUSED in line
    site.clock.advance(1)
    site.memory.session("one").after("make html", exit_code=0)
    assert site.preamble("make html") == []


def test_rules_and_gotchas_are_ordered_by_severity(site):
    site.seed("docs", "Mild.", severity=5)
    site.seed("docs", "Grave.")
    for _ in range(3):
        site.log()
    lines = site.preamble("Build docs")
    assert marks(lines) == ["[rule]", "[3x]", "[rule]"] and lines[0] == "[rule] Grave."


def test_the_profiles_limits_hold(site):
    profile = site.root / "operator-profile.yaml"
    profile.write_text("gotchas: {min_count: 2, top: 2, window_hours: 72}")
    for prevention in ("One.", "Two."):
        site.seed("docs", prevention, severity=1)
    for _ in range(2):
        site.log(error="widget exploded", ts=site.clock() - 2 * DAY)
    heading, *lines = cli(
        "gotchas", "--preamble", "Build", "docs", cwd=site.root
    ).stdout.splitlines()
    assert heading.startswith("⚠️ GOTCHAS") and marks(x[4:] for x in lines) == ["[2x]", "[rule]"]


def test_no_match_prints_nothing(site):
    done = cli("gotchas", "--preamble", "ls", cwd=site.root)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


@pytest.mark.parametrize(
    ("output", "wrong"),
    [
        ("fatal: not a git repository (or any of the parent directories): .git", "fatal"),
        ("error at line 403", "config"),
        ("TimeoutError", "unknown"),
        ("error: the database is corrupted", "unknown"),
    ],
)
def test_its_misreadings_are_not_repeated(output, wrong):
    assert failmem.classify("./task", exit_code=1, output=output).family != wrong


def test_a_status_of_200_is_no_failure(site):
    payload = {"hook_event_name": "PostToolUse", "session_id": "s", "cwd": str(site.root)}
    payload |= {"tool_name": "Bash", "tool_input": {"command": "curl localhost"}}
    cli("hook", "claude-code", cwd=site.root, stdin=payload | {"tool_response": {"status": 200}})
    assert site.counted() == [] and list(site.workspace.records("success"))


@pytest.mark.parametrize("arguments", [[], ["--self-test"], ["-t"]])
def test_the_example_and_self_test_touch_no_store(site, home, monkeypatch, arguments):
    monkeypatch.setenv("GOTCHA_STORE_DIR", str(site.store))
    done = cli("gotchas", *arguments, cwd=site.root)
    assert done.returncode == 0 and ("self-test OK" if arguments else "[3x]") in done.stdout
    assert not any(site.store.iterdir()) and not (home / "projects").exists()


def test_a_self_test_fails_when_a_part_is_missing(site, monkeypatch):
    monkeypatch.setenv("FAILMEM_PLUGINS_DISABLE", "gotchas")
    done = cli("gotchas", "--self-test", cwd=site.root)
    assert done.returncode == 1 and "FAILED a repeated failure" in done.stdout
