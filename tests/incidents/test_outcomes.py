import pytest

from failmem import FailmemError
from failmem_plugins.incidents import model
from failmem_plugins.incidents.capture import remember
from failmem_plugins.incidents.requests import Outcome
from failmem_plugins.incidents.usage import outcome_data, recall
from tests.incidents.cases import INVOICE, PUSH, judge, logged, report


@pytest.fixture
def push(workspace):
    return remember(workspace, PUSH)


def state(workspace):
    return model.lessons(workspace)[0].state


def test_the_default_key():
    request = Outcome(
        target_type="lesson",
        target_id="lessonv_1",
        outcome="false_positive",
        evidence_code="user_said",
    )
    assert outcome_data(request)["key"].startswith("a373b029936ceb6a")


@pytest.mark.parametrize(
    ("outcome", "expected", "hides"),
    [
        ("confirmed", "active", False),
        ("needs_generalization", "proposed", False),
        ("false_positive", "false_positive", True),
        ("stale", "stale", True),
        ("superseded", "superseded", True),
    ],
)
def test_a_verdict_sets_the_state(workspace, push, outcome, expected, hides):
    result = judge(workspace, push, outcome, source="explicit_user", evidence_kind="user_feedback")
    assert state(workspace) == expected
    assert (result["status"], result["lesson_id"]) == ("recorded", push["lesson_id"])
    assert result.get("retrieval_status") == ("ready" if hides else None)


def test_a_repeat_counts_once(workspace, push, home):
    attempt = recall(workspace, {"text": PUSH["lesson"]["rule"]})["attempt_id"]
    for target in [
        ("recall", attempt, "applied"),
        ("repair", push["repair_recommendation_id"], "applied"),
        ("lesson", push["lesson_version_id"], "stale"),
    ]:
        first, before = report(workspace, *target), logged(home)
        again = report(workspace, *target)
        assert "duplicate" not in first
        assert (again["event_id"], again["duplicate"]) == (first["event_id"], True)
        assert logged(home) == before


def test_a_verdict_given_again_after_another_is_no_duplicate(workspace, push, clock):
    for outcome in ["false_positive", "confirmed"] * 2 + ["false_positive"]:
        clock.advance(-3600)
        assert "duplicate" not in judge(workspace, push, outcome)
        assert state(workspace) == {"confirmed": "active"}.get(outcome, outcome)


def test_a_callers_key_is_for_one_outcome(workspace, push):
    first = judge(workspace, push, "stale", idempotency_key="k")
    judge(workspace, push, "confirmed")
    assert judge(workspace, push, "stale", idempotency_key="k")["event_id"] == first["event_id"]
    assert state(workspace) == "active"
    with pytest.raises(FailmemError, match=r"^idempotency_key"):
        judge(workspace, push, "false_positive", idempotency_key="k")


@pytest.mark.parametrize(
    ("target", "outcome"), [("recall", "applied"), ("repair", "applied"), ("lesson", "stale")]
)
def test_the_target_must_exist_and_be_of_its_type(workspace, push, target, outcome):
    for id in ("nothing", push["capture_event_id"], model.lessons(workspace)[0].signature):
        with pytest.raises(FailmemError, match=r"^target_id"):
            report(workspace, target, id, outcome)


def test_the_outcome_must_suit_the_target(workspace, push):
    with pytest.raises(FailmemError, match=r"^outcome: for a lesson, use one of confirmed"):
        judge(workspace, push, "applied")


def test_listed_lessons_must_have_been_returned(workspace, push):
    other = remember(workspace, INVOICE)["lesson_version_id"]
    attempt = recall(workspace, {"text": PUSH["lesson"]["rule"]})["attempt_id"]
    with pytest.raises(FailmemError, match=r"^lesson_version_ids"):
        report(workspace, "recall", attempt, "applied", lesson_version_ids=[other])
