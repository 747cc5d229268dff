"""What the report counts. tests/e2e/sealed/test_report.py looks at the page in a browser."""

from datetime import date, timedelta

import pytest

from failmem import Memory
from failmem_plugins.report import charts
from failmem_plugins.report.counting import Audience, Span, count
from tests.control.mistakes import PYTHON, PYTHON_FIXED, RED_TEST, SCRIPT, SCRIPT_FIXED, play
from tests.support import DAY, HOUR, make_repository


def write_lesson(folder, keyword="deploy"):
    front = f"match:\n  keywords: [{keyword}]\n  session_categories: [code]"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{keyword}.md").write_text(f"---\n{front}\n---\n# About {keyword}\nTag first.\n")


def test_repeats_are_split_at_the_first_showing(claude, failmem, memory, workspace, clock):
    for number in range(3):
        claude(f"past-{number}", days_ago=5 - number).run(*PYTHON).run(*PYTHON_FIXED)
    failmem("learn")
    (unshown,) = count([workspace]).gotchas
    assert (unshown.first_shown, unshown.repeats) == (None, 2)
    first = clock()
    for number, runs in enumerate([[PYTHON_FIXED], [PYTHON, PYTHON_FIXED]]):
        play(memory, f"live-{number}", *runs)
        clock.advance(HOUR)
    (gotcha,) = count([workspace]).gotchas
    assert gotcha.first_shown == pytest.approx(first, abs=0.01)
    assert (gotcha.before, gotcha.after) == (Span(repeats=2, sessions=3), Span(1, 2))


def test_characters_are_counted_only_where_failmem_ran(claude, failmem, memory, workspace):
    play(memory, "quiet", ("ls", 0, ""))
    claude().run(*PYTHON).run(*PYTHON_FIXED)
    failmem("learn")
    briefing = play(memory, "briefed")
    counts = count([workspace])
    assert dict(counts.characters) == {"quiet": 0, "briefed": len(briefing.text)}
    assert len(counts.sessions) == 3


def test_a_mended_red_test_is_a_failure_but_no_gotcha(memory, workspace, clock):
    for session in "ab":
        play(memory, session, RED_TEST, RED_TEST, (RED_TEST[0], 0, ""))
    clock.advance(2 * DAY)
    counts = count([workspace])
    assert counts.gotchas == []
    assert counts.failures == {(date.fromtimestamp(clock() - 2 * DAY), "code"): 4}


def test_lessons_count_once_a_session_by_runtime_and_category(memory, workspace, project):
    write_lesson(project / "lessons")
    audiences = [("codex", "code"), ("codex", "code"), ("gemini", "cleanup")]
    for number, (runtime, category) in enumerate(audiences):
        session = memory.session(f"s{number}", runtime=runtime, category=category)
        session.prompt("deploy it")
        session.prompt("deploy it again")
    found = {key: (row.shown, row.held) for key, row in count([workspace]).deliveries.items()}
    assert found == {
        Audience("lesson", "codex", "code"): (2, {}),
        Audience("lesson", "gemini", "cleanup"): (0, {"category": 1}),
    }


def test_old_gotchas_and_unused_lessons_are_stale(memory, workspace, project, clock):
    write_lesson(project / "lessons", "deploy")
    write_lesson(project / "lessons", "kubernetes")
    play(memory, "old", SCRIPT, SCRIPT_FIXED)
    assert count([workspace]).stale == []
    clock.advance(100.5 * DAY)
    for number in range(50):
        session = memory.session(f"s{number}", category="code")
        session.start()
        session.prompt("deploy it")
    gotcha, lesson = count([workspace]).stale
    assert "npm run tests" in gotcha[0].item.hint.title and "100 days" in gotcha[1]
    assert lesson[0].item.hint.title == "About kubernetes"


def test_all_adds_projects_up_and_counts_a_users_lesson_once(memory, workspace, user):
    write_lesson(user / ".agents/lessons")
    play(memory, "here", PYTHON, PYTHON_FIXED, PYTHON)
    with Memory(make_repository(user / "other")) as other:
        play(other, "there", SCRIPT, SCRIPT_FIXED)
    counts = count(workspace.projects())
    assert [(row.name, row.runs, row.failures, row.repeats) for row in counts.projects] == [
        ("project", 3, 2, 1),
        ("other", 2, 1, 0),
    ]
    assert sorted(counts.kinds.values()) == ["lesson"]


@pytest.mark.parametrize(
    ("days", "unit"), [(0, "day"), (61, "day"), (62, "week"), (500, "month"), (20_000, "month")]
)
def test_the_timeline_loses_no_failure_at_any_span(days, unit):
    last = date(2026, 3, 1)
    failures = {(last, f"family-{number}"): number for number in range(1, 11)}
    chart = charts.timeline(failures | {(last - timedelta(days), "old"): 100})
    assert chart.unit == unit
    assert chart.legend[0] == ("old", 100) and chart.legend[-1] == ("4 other families", 10)
    assert chart.svg.count("<title>") == len(chart.legend) == 8


def test_the_page_goes_where_it_is_told(failmem, memory, project):
    play(memory, "one", PYTHON, PYTHON_FIXED)
    assert (project / "failmem-report.html").as_uri() in failmem("report")
    failmem("report", "--output", "out/page.html")
    page = (project / "out/page.html").read_text()
    assert page.strip() == failmem("report", "-o", "-").strip()
    assert page.startswith("<!doctype html>") and "python3" in page
    assert "out/page.html/x" in failmem("report", "-o", "out/page.html/x", status=1)


def test_an_error_is_not_repeated_in_its_heading(failmem, memory, project):
    for session in "ab":
        play(memory, session, ("acme sync", 1, "acme: error: missing required argument: region"))
    failmem("report", "--output", "page.html")
    page = (project / "page.html").read_text(encoding="utf-8")
    assert "<code>acme sync</code>" in page and "has failed" not in page


def test_an_empty_report_says_what_to_do(failmem, project):
    assert "failmem learn" in failmem("report")
    assert "Nothing has been counted yet" in (project / "failmem-report.html").read_text()
