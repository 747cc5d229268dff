"""Simulated fleets, through real sessions. Only the agent is made up."""

import json
import random

import pytest

import failmem
from failmem_plugins.lessons import estimates
from failmem_plugins.lessons.effect import effects
from failmem_plugins.lessons.estimates import Observation
from failmem_plugins.lessons.outcomes import set_score
from tests.lessons.files import held, lesson, shown
from tests.support import DAY

NAMES = ("helpful", "harmful", "harmless", "mixed")


@pytest.fixture
def fleet(project, clock, monkeypatch):
    """Gives a memory that withholds with some chance."""
    for name in NAMES:
        lesson(project, name, f"{name}word")
    opened = []

    def fleet(chance):
        monkeypatch.setenv("LESSON_DROPOUT_EPSILON", str(chance))
        monkeypatch.setenv("FAILMEM_LESSONS_PER_EVENT", "4")
        opened.append(failmem.Memory(project, clock=clock))
        return opened[-1]

    yield fleet
    for memory in opened:
        memory.close()


def work(memory, clock, numbers):
    """Hard sessions, and those that clean up, go worse. `harmless` fires mostly in hard ones."""
    for number in numbers:
        draw = random.Random(number)
        category, hard = draw.choice(["code", "cleanup"]), draw.random() < 0.5
        runtime = draw.choice(["codex", "gptme"])
        session = memory.session(f"s{number}", category=category, runtime=runtime)
        session.start()
        chances = {"harmless": 0.9 if hard else 0.1}
        words = [f"{name}word" for name in NAMES if draw.random() < chances.get(name, 0.7)]
        got = shown(session.prompt(" ".join(words)))
        outcome = 0.6 - 0.2 * hard - 0.1 * (category == "cleanup") + draw.gauss(0, 0.05)
        outcome += 0.15 * (("helpful" in got) - ("harmful" in got))
        outcome += 0.15 * ("mixed" in got) * (1 if category == "code" else -1)
        set_score(memory.workspace, session.id, min(1, max(0, outcome)))
        clock.advance(60)


def measured(memory):
    return {effect.id: effect for effect in effects(memory.workspace)}


def test_planted_lessons_are_found_and_a_harmless_one_is_cleared(fleet, clock, run, project):
    work(memory := fleet(0.4), clock, range(500))
    files = {path: path.read_bytes() for path in project.glob("lessons/*")}
    found = measured(memory)
    for name, verdict, planted, suggestion in [
        ("helpful", "helps", 0.15, None),
        ("harmful", "harms", -0.15, "status: deprecated"),
        ("harmless", "no clear effect", 0, None),
    ]:
        overall = found[name].overall
        assert (overall.verdict, found[name].suggestion) == (verdict, suggestion)
        assert overall.low < planted < overall.high
        assert not found[name].notes
    assert {one.verdict for one in found["helpful"].by_runtime.values()} == {"helps"}
    mixed = {name: one.verdict for name, one in found["mixed"].by_category.items()}
    assert mixed == {"cleanup": "harms", "code": "helps"}
    assert found["mixed"].suggestion == "session_categories: [code]"
    printed = run("lessons", "effect")[1]
    assert "suggestion: session_categories: [code]" in printed
    assert "runtime gptme" in printed
    (only,) = json.loads(run("lessons", "effect", "harmf", "--json")[1])
    assert only["overall"]["difference"] == found["harmful"].overall.difference
    assert files == {path: path.read_bytes() for path in files}


def test_without_withholding_hard_sessions_get_no_lesson_blamed(fleet, clock, run):
    work(memory := fleet(0), clock, range(200))
    harmless = measured(memory)["harmless"]
    assert harmless.overall.high < 0  # which a plain comparison would call harm
    assert (harmless.overall.verdict, harmless.suggestion) == ("not randomised", None)
    assert "LESSON_DROPOUT_EPSILON" in run("lessons", "effect")[1]


def test_sessions_from_before_withholding_do_not_count(fleet, clock):
    early = fleet(0)
    for number in range(100):
        early.session(f"e{number}").prompt("harmlessword")
        set_score(early.workspace, f"e{number}", 0)
    late = fleet(0.5)
    for number in range(80):
        late.session(f"l{number}").prompt("harmlessword")
        set_score(late.workspace, f"l{number}", 0.8 + number % 3 / 100)
    overall = measured(late)["harmless"].overall
    assert (overall.shown + overall.withheld, overall.verdict) == (80, "no clear effect")


def test_too_little_data(fleet, clock, run):
    assert "Too little data" in run("lessons", "effect")[1]
    work(memory := fleet(0.4), clock, range(30))
    assert {(e.overall.verdict, e.suggestion) for e in measured(memory).values()} == {
        ("too little data", None)
    }
    assert "A verdict takes 50 sessions" in run("lessons", "effect")[1]


def test_without_a_score_the_failure_rate_counts_and_outlives_the_journals(fleet, clock):
    memory, draw = fleet(0.5), random.Random(0)
    for number in range(70):
        session = memory.session(f"s{number}")
        chance = 0.1 if session.prompt("helpfulword") else 0.6
        for _ in range(4):
            session.after("pytest", exit_code=int(draw.random() < chance), output="1 failed")
    before = measured(memory)["helpful"]
    assert (before.measures, before.overall.verdict) == (["failure rate"], "helps")
    clock.advance(40 * DAY)
    for _ in range(10):
        memory.session("later").start()
    assert memory.workspace.db.execute("SELECT count(*) FROM journals").fetchone()[0] < 70
    assert measured(memory)["helpful"] == before


def test_a_gotcha_is_judged_by_whether_it_recurs(fleet, clock):
    memory = fleet(0.5)

    def trip(session):
        session.after("python x.py", exit_code=127, output="bash: python: command not found")
        session.after("python3 x.py", exit_code=0)

    for number in range(70):
        session = memory.session(f"s{number}")
        if not session.start() or number % 10 == 0:
            trip(session)
        clock.advance(60)
    (gotcha,) = [effect for effect in measured(memory).values() if effect.kind == "gotcha"]
    assert (gotcha.measures, gotcha.overall.verdict) == (["recurrence"], "helps")
    assert gotcha.overall.difference > 0.7


def test_a_holdout_gives_a_comparison(fleet, clock, monkeypatch):
    work(fleet(0), clock, range(90))
    monkeypatch.setenv("HOLDOUT_LESSONS", "helpful")
    work(memory := fleet(0), clock, range(90, 180))
    helpful = measured(memory)["helpful"]
    assert (helpful.basis, helpful.overall.verdict) == ("holdout", "helps")


def test_a_lesson_that_one_runtime_never_gets_is_flagged(fleet, project):
    lesson(project, "limited", "limitedword", session_categories=["code"])
    lesson(project, "meant", "meantword", more="metadata: {harness: gptme}")
    memory = fleet(0)
    for number in range(12):
        for runtime, category, words in [
            ("gptme", "code", "limitedword meantword helpfulword harmlessword"),
            ("codex", None, "limitedword meantword harmlessword"),
        ]:
            memory.session(f"{runtime}{number}", category=category, runtime=runtime).prompt(words)
    found = measured(memory)
    assert found["limited"].notes == [
        "fires in gptme (12 sessions), but in none of 12 in codex, which have no category:"
        " set FAILMEM_CATEGORY there"
    ]
    assert "never matches" in found["helpful"].notes[0]
    assert found["meant"].notes == found["harmless"].notes == []


def test_the_latest_score_counts_on_any_scale(fleet, run):
    memory = fleet(0.5)
    for number in range(60):
        session = memory.session(f"s{number}")
        set_score(memory.workspace, session.id, 0)
        good = bool(session.prompt("helpfulword"))
        set_score(memory.workspace, session.id, 100 if good else 50)
    assert run("lessons", "score", "s0", "-0") == (0, "Scored s0: -0\n")
    assert "knows no such session" in run("lessons", "score", "typo", "1")[1]
    assert measured(memory)["helpful"].overall.difference == pytest.approx(0.5, abs=0.05)


def test_a_session_keeps_its_draw_when_the_chance_changes(fleet):
    assert fleet(0).session("early").prompt("helpfulword")
    assert held(fleet(1).session("late").prompt("helpfulword")) == {"helpful": "withheld"}
    assert held(fleet(0).session("late", agent="sub").prompt("helpfulword")) == {
        "helpful": "withheld"
    }
    assert fleet(1).session("early", agent="sub").prompt("helpfulword")
    assert fleet(1).recall("helpfulword")


@pytest.mark.logs("LESSON_DROPOUT_EPSILON")
def test_an_invalid_chance_is_none(fleet):
    assert fleet("often").session().prompt("helpfulword")


def null_trial(draw, sessions=80):
    strata = [draw.randrange(4) for _ in range(sessions)]
    return estimates.estimate(
        Observation(s, draw.random() < 0.75, float(draw.random() < 0.2 + s * 0.2)) for s in strata
    )


def test_the_interval_covers_the_truth_as_often_as_it_says():
    draw = random.Random(0)
    covered = sum(one.low <= 0 <= one.high for one in (null_trial(draw) for _ in range(1000)))
    assert 940 <= covered <= 990


def test_many_harmless_lessons_seldom_give_one_verdict():
    draw, fooled = random.Random(0), 0
    for _ in range(40):
        estimates.judge(found := [null_trial(draw) for _ in range(40)])
        fooled += any(one.verdict in ("helps", "harms") for one in found)
    assert fooled <= 3
