import re

import pytest

import failmem
from failmem import FailmemError
from failmem_plugins.incidents import model
from failmem_plugins.incidents.capture import remember
from failmem_plugins.incidents.requests import LAYERS
from failmem_plugins.incidents.usage import recall
from tests.incidents.cases import (
    INVOICE,
    PUSH,
    PUSH_AGAIN,
    changed,
    judge,
    logged,
    on_disk,
    rules,
    settle,
)
from tests.support import make_repository

BAD_LAYER = changed(PUSH, cause={"layer": "hooks"})


def test_a_real_failure_is_recorded_under_the_known_signature(workspace):
    result = remember(workspace, PUSH)
    assert (result["status"], result["decision"]) == ("recorded", "accept")
    assert result["reason_codes"] == ["real_failure_criteria_met"]
    assert result["deduplication_status"] == "distinct"
    assert result["semantic_status"] == "vector_fallback_nonsemantic"
    prefixes = {
        "operation_id": "record",
        "capture_event_id": "event",
        "incident_id": "incident",
        "lesson_id": "lesson",
        "lesson_version_id": "lessonv",
        "repair_recommendation_id": "repair",
    }
    for name, prefix in prefixes.items():
        assert re.fullmatch(f"{prefix}_[0-9a-f]{{31}}", result[name])
    (lesson,) = model.lessons(workspace)
    assert lesson.signature == "6556612757e6290bd106d07fc9cea2f9158a6a6757da3b772aece1632791c13a"
    assert lesson.state == "proposed"


@pytest.mark.parametrize(
    ("classification", "status", "decision", "code"),
    [
        ("requirement_update", "not_failure", "reject", "not_preexisting_requirement"),
        ("requirement_clarification", "not_failure", "reject", "not_preexisting_requirement"),
        ("preference_update", "not_failure", "reject", "not_preexisting_requirement"),
        ("ordinary_refinement", "not_failure", "reject", "not_preexisting_requirement"),
        ("uncertain", "deferred", "defer", "uncertain_classification"),
        ("insufficient_evidence", "deferred", "defer", "uncertain_classification"),
        ("mixed", "deferred", "defer", "mixed_failure_not_separated"),
        ("oops", "deferred", "defer", "invalid_classification"),
    ],
)
def test_other_classifications_are_logged_and_leave_no_lesson(
    workspace, home, classification, status, decision, code
):
    result = remember(workspace, changed(PUSH, classification=classification))
    assert (result["status"], result["decision"]) == (status, decision)
    assert (result["reason_codes"], result["deduplication_status"]) == ([code], "not_run")
    assert [record["id"] for record in logged(home)] == [result["capture_event_id"]]
    assert result.get("retryable", False) == (code == "invalid_classification")


@pytest.mark.parametrize(
    ("changes", "codes"),
    [
        ({"expectation": {"source": " "}}, ["prior_expectation_evidence_missing"]),
        ({"observed": None}, ["inspectable_mismatch_or_impact_missing"]),
        ({"cause": {"evidence": "", "layer": "x"}}, ["controllable_cause_evidence_missing"]),
        ({"lesson": {"prevention": None}}, ["durable_lesson_missing"]),
        (
            {"expectation": None, "cause": {"layer": "x", "failure_mode": "y"}, "lesson": None},
            [
                "prior_expectation_evidence_missing",
                "cause_layer_invalid",
                "failure_mode_invalid",
                "durable_lesson_missing",
            ],
        ),
    ],
)
def test_missing_evidence_defers_with_every_code_and_no_retry(workspace, changes, codes):
    result = remember(workspace, changed(PUSH, **changes))
    assert (result["status"], result["reason_codes"]) == ("deferred", codes)
    assert "retryable" not in result
    assert not model.lessons(workspace)


def test_only_the_failure_portion_of_a_mixed_case_is_kept(workspace, home):
    mixed = changed(
        PUSH,
        classification="mixed",
        summary="Untested push, and they now want a zebra theme",
        failure_portion="Untested push",
    )
    assert remember(workspace, mixed)["status"] == "recorded"
    assert b"zebra" not in on_disk(home)
    assert b"Untested push" in on_disk(home)


def test_an_invalid_value_gets_one_retry(workspace):
    first = remember(workspace, BAD_LAYER)
    id = first["capture_event_id"]
    assert first["retryable"] is True
    assert first["correction"] == {
        "correction_of_capture_event_id": id,
        "allowed_values": {"cause.layer": list(LAYERS)},
    }
    retry = changed(PUSH, correction_of_capture_event_id=id)
    assert remember(workspace, retry)["status"] == "recorded"


def test_there_is_never_a_second_retry(workspace):
    first = remember(workspace, BAD_LAYER)["capture_event_id"]
    second = remember(workspace, changed(BAD_LAYER, correction_of_capture_event_id=first))
    assert second["reason_codes"] == ["cause_layer_invalid"]
    assert not {"retryable", "correction"} & second.keys()
    for id in (first, second["capture_event_id"]):
        with pytest.raises(FailmemError, match="one retry has been used"):
            remember(workspace, changed(PUSH, correction_of_capture_event_id=id))


@pytest.mark.parametrize("field", ["prior_recall_id", "correction_of_capture_event_id"])
def test_an_unknown_id_is_refused_and_nothing_is_stored(workspace, home, field):
    with pytest.raises(FailmemError, match=f"^{field}: no "):
        remember(workspace, changed(PUSH, **{field: "event_123"}))
    assert not logged(home)


def test_a_known_recall_can_be_named(workspace):
    attempt = recall(workspace, {"text": "push"})["attempt_id"]
    assert remember(workspace, changed(PUSH, prior_recall_id=attempt))["status"] == "recorded"


def test_the_same_failure_reuses_its_lesson(workspace):
    first = remember(workspace, PUSH)
    again = remember(workspace, changed(PUSH, lesson={"rule": " run THE  tests before pushing"}))
    assert again["deduplication_status"] == "exact_reuse"
    same = {name for name in first if name.endswith("_id") and first[name] == again[name]}
    assert same == {"lesson_id", "lesson_version_id"}


def test_a_better_prevention_becomes_a_new_version_and_the_old_one_stays(workspace, home):
    first = remember(workspace, PUSH)
    again = remember(workspace, changed(PUSH, lesson={"prevention": "Use make ship"}))
    assert (again["deduplication_status"], again["lesson_id"]) == (
        "exact_reuse",
        first["lesson_id"],
    )
    (lesson,) = recall(workspace, {"text": PUSH["lesson"]["rule"]})["lessons"]
    assert lesson["prevention"] == "Use make ship"
    versions = [record["id"] for record in logged(home) if record["type"] == model.VERSION]
    assert versions == [first["lesson_version_id"], again["lesson_version_id"]]


def test_a_false_positive_stays_hidden_until_it_is_confirmed(workspace):
    first = remember(workspace, PUSH)
    judge(workspace, first, "false_positive")
    assert remember(workspace, PUSH)["lesson_state"] == "false_positive"
    remember(workspace, changed(PUSH, lesson={"prevention": "Use make ship"}))
    judge(workspace, first, "needs_generalization")
    assert rules(workspace, PUSH["lesson"]["rule"]) == []
    judge(workspace, first, "confirmed")
    assert rules(workspace, PUSH["lesson"]["rule"]) == [PUSH["lesson"]["rule"]]


def test_a_related_lesson_is_kept_apart(workspace):
    first, second = remember(workspace, PUSH), remember(workspace, PUSH_AGAIN)
    assert second["deduplication_status"] == "related_pending_generalization"
    assert "cluster propose" in second["generalization_hint"]
    assert second["lesson_id"] != first["lesson_id"]
    assert [lesson.state for lesson in model.lessons(workspace)] == ["proposed"] * 2


def test_a_layer_and_mode_alone_do_not_relate_two_lessons(workspace):
    remember(workspace, PUSH)
    other = changed(INVOICE, cause={"layer": "hook_policy", "failure_mode": "missing"})
    assert remember(workspace, other)["deduplication_status"] == "distinct"


def test_values_are_stored_in_their_canonical_spelling(workspace, home):
    cause = {
        "layer": "Tool_Contract",
        "failure_mode": "NOT LOADED",
        "confidence": "High",
        "diagnosis_state": "supported_hypothesis",
        "repair_surface": "anything at all",
    }
    remember(workspace, changed(PUSH, cause=cause))
    stored = logged(home)[-1]["data"]["cause"]
    assert [stored[name] for name in cause] == [
        *("tool_contract", "not_loaded", "high", "supported_hypothesis", "anything at all")
    ]


@pytest.mark.parametrize(
    ("given", "stored"), [(0.8, "high"), ("0.5", "medium"), (0, "low"), ("unknown", "unknown")]
)
def test_confidence_as_a_number(workspace, home, given, stored):
    remember(workspace, changed(PUSH, cause={"confidence": given}))
    assert logged(home)[-1]["data"]["cause"]["confidence"] == stored


@pytest.mark.parametrize(
    ("rule", "title"),
    [
        ("Test first. Then push", "Test first"),
        ("先测试。再推送", "先测试"),
        ("ab " * 50, "ab " * 32),
    ],
)
def test_the_default_title(workspace, rule, title):
    remember(workspace, changed(PUSH, lesson={"rule": rule}))
    assert model.lessons(workspace)[0].wording["title"] == title.strip()


def test_text_is_cut_to_4000_bytes_between_characters(workspace):
    remember(workspace, changed(PUSH, lesson={"prevention": "a" + "é" * 3000}))
    assert model.lessons(workspace)[0].wording["prevention"] == "a" + "é" * 1999


SECRET = "Zx9Qw7Er5Ty3Ui1Op8As6Df4"


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        (f"Authorization: Bearer {SECRET}", SECRET),
        (f"postgres://app:{SECRET}@db.example/app", SECRET),
        ("AKIA" + "Q3ZR7K2M5XW4TB6N", "Q3ZR7K2M5XW4TB6N"),
        (f'{{"password": "{SECRET}"}}', SECRET),
        (f"GITHUB_TOKEN={SECRET}", SECRET),
        (f"-----BEGIN PRIVATE KEY-----\n{SECRET * 2}\n-----END PRIVATE KEY-----", SECRET),
    ],
)
def test_no_secret_is_stored_by_any_operation(workspace, home, text, secret):
    first = remember(workspace, changed(PUSH, summary=text, cause={"evidence": text}))
    remember(workspace, changed(PUSH_AGAIN, lesson={"applicability": text}))
    recall(workspace, {"text": text})
    judge(workspace, first, "confirmed", evidence_code=text, idempotency_key=text, source=text)
    general = {"rule": "Check first", "prevention": text, "verification": "It is green"}
    general |= {"cause_layer": "unknown", "failure_mode": "unknown", "component": "git"}
    settle(workspace, "accept", generalized_lesson=general, rationale_code=text)
    assert secret.lower().encode() not in on_disk(home).lower()


def test_a_lesson_is_for_its_project_unless_it_is_for_all(workspace, tmp_path):
    remember(workspace, PUSH)
    remember(workspace, changed(INVOICE, scope="all"))
    with failmem.Memory(make_repository(tmp_path / "other")) as other:
        assert not other.recall(PUSH["lesson"]["rule"])
        assert "integer cents" in other.recall("fix the invoice totals").text
        remember(workspace, changed(PUSH, scope="all"))
        assert other.recall(PUSH["lesson"]["rule"])
    assert len(model.lessons(workspace)) == 2


def test_a_verdict_on_a_lesson_for_all_holds_everywhere(workspace, tmp_path):
    recorded = remember(workspace, changed(INVOICE, scope="all"))
    with failmem.Memory(make_repository(tmp_path / "other")) as other:
        judge(other.workspace, recorded, "false_positive")
    assert rules(workspace, "fix the invoice totals") == []
