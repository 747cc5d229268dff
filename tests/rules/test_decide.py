"""Exporting unknown errors, and measuring a decider on them."""

import json
import sys

import pytest

from failmem_plugins.deciders import formats
from failmem_plugins.deciders.evaluation import Decider, Limits, evaluate
from tests.rules.site import append
from tests.support import cli

QUESTION = {"id": "q", "options": ["a", "b"]}
LADDER = {"direction": "raise-only", "question": QUESTION | {"ladder": True}}
MODEL = {"method": "local-model", "provider": {"id": "p", "model_served": "m-1"}}
DECIDER = """
import hashlib, json, sys
asked = json.load(sys.stdin)
print(json.dumps({
    "schema": "hpp.decision/v1", "question": asked["question"], "authority": "advisory",
    "state_sha256": hashlib.sha256(asked["state"].encode()).hexdigest(),
    "direction": "informational", "method": "regex",
    "outcome": {"status": "recommendation", "value": "fatal", "confidence": None}}))
"""


def record(state="s", value="a", outcome=(), **changes):
    status = "recommendation" if value else "abstention"
    return {
        "schema": "hpp.decision/v1",
        "question": QUESTION,
        "state_sha256": formats.sha256(state),
        "authority": "advisory",
        "direction": "informational",
        "method": "replay",
        "outcome": {"status": status, "value": value, "confidence": None} | dict(outcome),
    } | changes


def suite(*cases):
    cases = [{"id": f"c{n}", "state": "s", "expected": "a"} | c for n, c in enumerate(cases)]
    return {"schema": "hpp.decision-suite/v1", "name": "n", "question": QUESTION, "cases": cases}


def report(content, command=None, timeout=60):
    return evaluate(formats.suite(content), Decider(command, timeout, None), Limits(0.9, 0, 0))


def decide(folder, action, content, *more):
    (folder / "input.json").write_text("\ufeff" + json.dumps(content), encoding="utf-8")
    return cli("decide", action, "input.json", *more, cwd=folder)


def test_export_label_measure_and_replay(site):
    unknown = {"family": "unknown", "error": "widget exploded"}
    append(site.store / "failures.archive.jsonl", site.line(**unknown), site.line())
    for error in (" widget exploded\n", " ", "token: expired", "x [REDACTED:jwt:40]", "café ☕"):
        site.log(family="unknown", error=error)
    site.log(**unknown, dedupe_key="tool_use:t1")
    site.fail(output="widget exploded", call_id="t1")
    site.fail(output="widget exploded", call_id="t2")
    site.fail(output="AssertionError: 1 != 2")
    assert cli("gotchas", "--export-unknown", "s.json", cwd=site.root).returncode == 0
    exported = json.loads((site.root / "s.json").read_bytes())
    first, second = exported["cases"]
    assert second["state"] == "café ☕" and len(exported["question"]["options"]) == 8
    assert first == {
        "id": "unknown-fc8d302fbf51",
        "stratum": "store-unknown",
        "expected": None,
        "count": 4,
        "state": "widget exploded",
    }
    assert cli("gotchas", "--export-unknown", "s.json", cwd=site.root).returncode == 2
    unlabelled = cli("decide", "eval", "s.json", cwd=site.root)
    assert unlabelled.returncode == 2 and "unlabelled" in unlabelled.stderr

    first["expected"], second["expected"] = "fatal", " Fatal"
    command = ("--decider-command", json.dumps([sys.executable, "-c", DECIDER]))
    asked = decide(site.root, "eval", exported, *command, "--records", "kept")
    replayed = decide(site.root, "eval", exported, "--records", "kept")
    assert asked.returncode == replayed.returncode == 0
    assert json.loads(asked.stdout)["metrics"] == json.loads(replayed.stdout)["metrics"]
    valid = cli("decide", "validate", "kept/unknown-fc8d302fbf51.json", cwd=site.root)
    assert json.loads(valid.stdout)["effective"]["value"] == "fatal"


def test_with_no_unknown_error_nothing_is_written(site):
    assert cli("gotchas", "--export-unknown", "s.json", cwd=site.root).returncode == 0
    assert not (site.root / "s.json").exists()


def test_a_questions_hash_is_gotcha_memorys():
    assert formats.question(QUESTION)["sha256"].startswith("dd28e255ef7cc09b")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"schema": "other"}, "schema"),
        ({"authority": "binding"}, "authority"),
        ({"state_sha256": "abc"}, "state_sha256"),
        ({"direction": "raise-only"}, "ladder"),
        ({"question": QUESTION | {"sha256": "0" * 64}}, "question.sha256"),
        ({"question": {"id": "q", "options": ["a", "abstain"]}}, "abstain"),
        ({"question": {"id": "q", "options": ["a", "a"]}}, "unique"),
        ({"question": {"id": "q", "options": ["a"]}}, "2 to 255"),
        ({"value": "c"}, "outcome.value"),
        ({"outcome": {"status": "abstention"}}, "only for a recommendation"),
        ({"value": None, "outcome": {"status": "instrument-failure"}}, "outcome.error"),
        ({"outcome": {"confidence": True}}, "outcome.confidence"),
        ({"outcome": {"confidence": 0.9}, "method": "regex"}, "null for regex"),
        ({"outcome": {"probabilities": {"a": 1}}}, "every option"),
        ({"outcome": {"probabilities": {"a": 0.5, "b": 0.4}}}, "sum to 1"),
        ({"method": "panel"}, "raw_response_sha256"),
        (MODEL, "raw_response_sha256"),
        ({"method": "external-model"}, "provider"),
        (MODEL | {"provider": {"id": "p", "model_served": "m-Latest"}}, "alias"),
    ],
)
def test_an_invalid_record_names_its_field(changes, cause):
    with pytest.raises(formats.Invalid, match=cause):
        formats.decision(record(**changes))


@pytest.mark.parametrize("value", [None, 7, [], {}, [[]], {"a": []}, "", True])
def test_a_field_of_any_type_is_refused_or_read_and_never_crashes(value):
    whole = record(**MODEL, raw_response_sha256="0" * 64, declared="a")
    spoilt = [whole | {name: value} for name in whole]
    for part in ("question", "outcome", "provider"):
        names = (*whole[part], "criteria", "probabilities", "kind")
        spoilt += [whole | {part: whole[part] | {name: value}} for name in names]
    rows = report(suite(*({"record": one} for one in spoilt)))["cases"]
    assert all(row["status"] == "recommendation" or row["error"] for row in rows)
    assert rows[0]["status"] == "instrument-failure"


@pytest.mark.parametrize(
    ("changes", "value", "action"),
    [
        ({}, "a", "advised"),
        ({"value": None}, None, "none"),
        (LADDER, "a", "advised"),
        (LADDER | {"declared": "a", "value": "b"}, "b", "raised"),
        (LADDER | {"declared": "b"}, "b", "kept"),
        (LADDER | {"declared": "b", "value": None}, "b", "kept"),
    ],
)
def test_advice_can_only_raise(changes, value, action):
    found = formats.effective(formats.decision(record(**changes)))
    assert found == {"value": value, "declared": changes.get("declared"), "action": action}


def test_metrics():
    sure = {"confidence": 0.8, "probabilities": {"a": 0.8, "b": 0.2}}
    found = report(
        suite(
            {"record": record(outcome=sure)},
            {"record": record(outcome=sure), "expected": "b"},
            {"record": record(outcome={"confidence": 0.55}), "expected": "abstain"},
            {"record": record(value=None), "expected": "abstain"},
            {"record": record(state="another")},
        )
    )
    curve = found["metrics"].pop("coverage_curve")
    assert found["metrics"] == {
        "total": 5,
        "decided": 3,
        "abstained": 1,
        "failed": 1,
        "coverage": 0.6,
        "selective_accuracy": 1 / 3,
        "correct_abstentions": 1,
        "missed_abstentions": 1,
        "confident_errors": 1,
        "errors_by_expected": {"abstain": 1, "b": 1},
        "brier": pytest.approx((0.08 + 1.28) / 2),
    }
    assert [point["decided"] for point in curve] == [3, 2, 2, 2, 0]
    assert [row["correct"] for row in found["cases"]] == [True, False, False, True, None]
    assert not found["gate"]["passed"] and found["gate"]["reason"].count(";") == 2


def test_deciding_nothing_does_not_pass(project):
    done = decide(project, "eval", suite({"record": record(value=None)}))
    metrics = json.loads(done.stdout)["metrics"]
    assert done.returncode == 1 and metrics["brier"] == metrics["coverage_curve"] == "not-measured"


@pytest.mark.parametrize(
    ("program", "timeout", "cause"),
    [
        ("import time; time.sleep(60)", 0.2, "timed out"),
        ("raise SystemExit('DB_PASSWORD=hunter22')", 60, "exited with 1: DB_PASSWORD=[REDACTED"),
        ("print('yes')", 60, "not JSON"),
        ("while True: print('y' * 9999)", 60, "limit of 1 MiB"),
        (f"print({json.dumps(record(question=QUESTION | {'id': 'r'}))!r})", 60, "another question"),
        (None, 60, "did not start"),
    ],
    ids=range(6),
)
def test_a_decider_that_fails_is_an_instrument_failure(program, timeout, cause):
    command = [sys.executable, "-c", program] if program else ["no-such-decider"]
    (row,) = report(suite({}), command, timeout)["cases"]
    assert row["status"] == "instrument-failure" and cause in row["error"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (suite({"id": "x"}, {"id": "x"}), "duplicate"),
        (suite({"state": "DB_PASSWORD=hunter22"}), "secret"),
        (suite({"expected": "c"}), "expected must be one of"),
        (suite({"id": "../x"}), "name of a record's file"),
        (suite(), "at least one case"),
    ],
)
def test_a_bad_suite_exits_2(project, content, cause):
    done = decide(project, "eval", content, "--records", "kept")
    assert (done.returncode, done.stdout) == (2, "") and cause in done.stderr
    assert "hunter22" not in done.stderr and not (project / "kept").exists()


def test_an_invalid_record_exits_2(project):
    assert decide(project, "validate", record(value="c")).returncode == 2
