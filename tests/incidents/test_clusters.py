import pytest

from failmem import FailmemError
from failmem_plugins.incidents import model
from failmem_plugins.incidents.capture import remember
from failmem_plugins.incidents.clusters import propose, review
from failmem_plugins.incidents.metrics import metrics
from failmem_plugins.incidents.usage import recall
from tests.incidents.cases import (
    GENERAL,
    INVOICE,
    PUSH,
    PUSH_AGAIN,
    judge,
    logged,
    report,
    review_of,
    rules,
    settle,
)


@pytest.fixture
def pair(workspace):
    remember(workspace, INVOICE)
    return [remember(workspace, PUSH), remember(workspace, PUSH_AGAIN)]


def test_a_proposal_changes_no_lesson(workspace, pair):
    before = model.lessons(workspace)
    run = propose(workspace)
    ids = sorted(recorded["lesson_version_id"] for recorded in pair)
    assert run["clusters"] == [{"key": "cluster-1", "lesson_version_ids": ids}]
    assert (run["lesson_count"], run["proposal_count"], run["semantic"]) == (3, 1, False)
    assert model.lessons(workspace) == before


@pytest.mark.parametrize(("distance", "sizes"), [(0, []), (0.5, [2]), (2, [3])])
def test_the_threshold(workspace, pair, distance, sizes):
    groups = propose(workspace, distance)["clusters"]
    assert [len(group["lesson_version_ids"]) for group in groups] == sizes


def test_accepting_supersedes_the_members_and_deletes_nothing(workspace, pair, home):
    before = logged(home)
    result = settle(workspace, "accept")
    assert logged(home)[: len(before)] == before
    states = {lesson.version_id: lesson.state for lesson in model.lessons(workspace)}
    assert states[result["lesson_version_id"]] == "active"
    assert {states[member["lesson_version_id"]] for member in pair} == {"superseded"}
    assert rules(workspace, PUSH["lesson"]["rule"]) == [GENERAL["rule"]]


def test_rejecting_parts_the_lessons_for_good(workspace, pair):
    settle(workspace, "reject")
    assert len(rules(workspace, "run tests, then push", top_k=3)) == 2
    assert propose(workspace, 0.5)["clusters"] == []


@pytest.mark.parametrize("decision", ["accept", "reject"])
def test_only_deferring_is_not_final(workspace, pair, decision):
    run = propose(workspace)
    review(workspace, review_of(run, "defer"))
    review(workspace, review_of(run, decision))
    with pytest.raises(FailmemError, match="final"):
        review(workspace, review_of(run, "defer"))


@pytest.mark.parametrize(
    "wrong",
    [
        {"run_id": "cluster_1"},
        {"cluster_key": "cluster-9"},
        {"rationale_code": " "},
        {"supporting_lesson_version_ids": []},
        {"counterexample_lesson_version_ids": ["lessonv_1"]},
        {"generalized_lesson": None},
        {"generalized_lesson": GENERAL | {"rule": ""}},
        {"generalized_lesson": GENERAL | {"cause_layer": "hooks"}},
    ],
)
def test_a_wrong_review_names_its_field_and_stores_nothing(workspace, pair, home, wrong):
    run = propose(workspace)
    before = logged(home)
    with pytest.raises(FailmemError, match=f"^{next(iter(wrong))}"):
        review(workspace, review_of(run, "accept") | wrong)
    assert logged(home) == before


def test_a_false_positive_does_not_return_through_an_older_proposal(workspace, pair):
    run = propose(workspace)
    judge(workspace, pair[0], "false_positive")
    with pytest.raises(FailmemError, match="propose again"):
        review(workspace, review_of(run, "accept"))


def test_metrics(workspace, pair):
    attempt = recall(workspace, {"text": "fix the invoice totals"})["attempt_id"]
    recall(workspace, {"text": "bake a cake"})
    report(workspace, "recall", attempt, "applied")
    remember(workspace, {"summary": "Also CSV", "classification": "requirement_update"})
    assert metrics(workspace)["generalization_backlog"]["online_suggestions"] == 1
    settle(workspace, "accept")
    found = metrics(workspace)
    counts = {"incidents": 3, "lessons": 4, "captures": 4, "corrections": 0, "recalls": 2}
    assert found["counts"] == counts | {"events": sum(found["event_counts"].values())}
    assert found["outcome_counts"] == {"recall": {"applied": 1}, "repair": {}, "lesson": {}}
    assert found["outcome_coverage"]["recall"]["coverage_rate"] == 0.5
    assert found["recall_performance"]["zero_result_rate"] == 0.5
    assert found["generalization_backlog"]["pending"] == 0
    states = {"active": 1, "proposed": 1, "superseded": 2, "stale": 0, "false_positive": 0}
    assert found["lesson_lifecycle"] == states
