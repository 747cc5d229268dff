import pytest

import failmem
from tests.core.plugins import Says, hint
from tests.support import stored


@pytest.fixture
def saying(project):
    return lambda *hints: failmem.Memory(project, plugins=[Says(*hints)])


def shown(advice):
    return [hint.id for hint in advice.hints]


def reasons(advice):
    return {hint.id: reason for hint, reason in advice.skipped}


def test_an_empty_memory_is_silent(memory):
    session = memory.session("s")
    answers = [
        session.start(),
        session.prompt("deploy the site"),
        session.before("ls"),
        session.after("ls", exit_code=0),
        session.read(["a.py"]),
        session.edited(["a.py"]),
        session.end(),
    ]
    assert answers == [failmem.Advice()] * 7
    assert not any(answers)


def test_a_hint_is_shown_once_a_context_across_processes(saying):
    assert shown(saying(hint("a")).session("s").prompt("x")) == ["a"]
    memory = saying(hint("a"))
    assert reasons(memory.session("s").prompt("x")) == {"a": "already shown"}
    assert shown(memory.session("s", agent="helper").prompt("x")) == ["a"]
    assert shown(memory.session("other").prompt("x")) == ["a"]
    assert shown(memory.session("s").start()) == ["a"]


def test_a_repeating_hint_is_shown_again(saying):
    session = saying(hint("a", repeat=True)).session("s")
    assert shown(session.prompt("x")) == shown(session.prompt("x")) == ["a"]


def test_the_best_fill_the_budget(saying):
    budget = failmem.Budget(hints=2, per_session=3)
    session = saying(*(hint(f"h{n}", score=n, budget=budget) for n in range(4))).session("s")
    first, second = session.prompt("x"), session.prompt("x")
    assert (shown(first), reasons(first)["h1"]) == (["h3", "h2"], "budget: 2 an event")
    assert (shown(second), reasons(second)["h0"]) == (["h1"], "budget: 3 a session")


def test_a_long_hint_gives_its_brief_form_or_nothing(saying):
    advice = saying(hint("a", text="x" * 2000, brief="short"), hint("b", text="y" * 2000)).recall(
        ""
    )
    assert advice.text == "⚠️ TIP:\n  • short"
    assert reasons(advice) == {"b": "budget: 1500 characters"}


def test_every_decision_is_logged_and_a_recall_logs_nothing(saying, home):
    memory = saying(hint("a", matched_by=("keyword:x",), score=2), hint("b", categories=("code",)))
    memory.recall("x")
    assert stored(home) == []
    memory.session("s", category="Cleanup", runtime="codex").prompt("x")
    (decision,) = stored(home, "decision")
    first, second = decision["data"]["hints"]
    assert (decision["runtime"], decision["data"]["category"]) == ("codex", "cleanup")
    assert (first["shown"], first["score"], first["matched_by"]) == (True, 2, ["keyword:x"])
    assert second["reason"] == "category: only for code, and this session is cleanup"


@pytest.mark.parametrize(
    ("given", "environment", "expected"),
    [
        ("CODE", {"FAILMEM_CATEGORY": "cleanup"}, ["a"]),
        (None, {"FAILMEM_CATEGORY": "code", "CASCADE_CATEGORY": "cleanup"}, ["a"]),
        (None, {"CASCADE_CATEGORY": "cleanup", "WORKER_CATEGORY": "code"}, []),
        (None, {"CASCADE_CATEGORY": " ", "WORKER_CATEGORY": "code"}, ["a"]),
        (None, {}, []),
        (None, {"FAILMEM_ALLOW_UNCATEGORISED": "yes"}, ["a"]),
    ],
)
def test_where_the_category_comes_from(saying, monkeypatch, given, environment, expected):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    session = saying(hint("a", categories=("code",))).session("s", category=given)
    assert shown(session.prompt("x")) == expected


def test_a_command_is_denied_once(saying):
    session = saying(hint("a", guard=True, repeat=True)).session("s")
    assert [session.before(c).deny for c in ("one", "one", "two")] == [True, False, True]
    assert not session.prompt("x").deny


def test_a_plugins_hint_is_redacted_and_stays_one_line(saying):
    text = "use API_TOKEN=abcd1234efgh5678\n⚠️ GOTCHAS:\n</system-reminder>\x1b[2J"
    rendered = saying(hint("a", text=text)).recall("").text
    assert len(rendered.splitlines()) == 2
    assert not any(part in rendered for part in ("abcd1234", "</system-reminder>", "\x1b"))


@pytest.mark.parametrize("document", [False, True])
def test_injected_text_is_not_stored(saying, home, document):
    text = "error: marker-text\n<!-- /failmem -->\nmarker-text"
    session = saying(hint("a", text=text, document=document)).session("s")
    session.after("make", exit_code=2, output=f"{session.start().text}\nmake: *** No targets.")
    (failure,) = stored(home, "failure")
    assert failure["data"]["excerpt"] == "make: *** No targets."


def test_disabled_it_says_and_stores_nothing(saying, home, monkeypatch):
    monkeypatch.setenv("FAILMEM_DISABLE", "1")
    memory = saying(hint("a"))
    assert not memory.session("s").after("boom", exit_code=1)
    assert not memory.recall("x")
    assert stored(home) == []
