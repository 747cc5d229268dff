"""Corrections as an agent would send them, and short ways to send them."""

import json

from failmem_plugins.incidents import clusters, usage

PUSH = {
    "summary": "A push went out untested",
    "classification": "real_failure",
    "expectation": {
        "invariant": "Tests pass before a push",
        "source": "CONTRIBUTING.md",
        "evidence": "The section is a year old",
    },
    "observed": {"outcome": "The trunk stopped building", "impact": "Two people were blocked"},
    "cause": {
        "layer": "hook_policy",
        "failure_mode": "missing",
        "component": "pre-push hook",
        "evidence": "The hooks folder holds only samples",
        "recommended_change": "Add a pre-push hook",
        "verification": "A red suite stops the push",
    },
    "lesson": {
        "rule": "Run the tests before pushing",
        "prevention": "Run make check, and push only if it passes",
        "verification": "The last check is green",
    },
}
INVOICE = {
    "summary": "Invoice totals were computed in floats",
    "classification": "real_failure",
    "expectation": {
        "invariant": "Money is held in whole cents",
        "source": "docs/billing.md",
        "evidence": "It was read at the start of the task",
    },
    "observed": {"outcome": "Totals were a cent off", "impact": "Forty invoices were reissued"},
    "cause": {
        "layer": "application_logic",
        "failure_mode": "incorrectly_implemented",
        "component": "invoice totals",
        "evidence": "sum() is given floats",
        "recommended_change": "Sum integers",
        "verification": "The rounding case passes",
    },
    "lesson": {
        "rule": "Compute invoice totals in integer cents",
        "prevention": "Convert prices to cents on the way in",
        "verification": "No float reaches a total",
    },
}
WEATHER = "The weather is mild today, and there will be some rain in the hills by the evening."


def changed(request, **changes):
    """A copy. A group's changes are merged into it, and None removes a group."""
    merged = dict(request)
    for name, value in changes.items():
        merged[name] = request.get(name, {}) | value if isinstance(value, dict) else value
    return {name: value for name, value in merged.items() if value is not None}


PUSH_AGAIN = changed(PUSH, lesson={"rule": "Push only after the whole test suite has run"})
GENERAL = {
    "rule": "Publish only what has been checked",
    "prevention": "Run make check first",
    "verification": "The check is green",
    "cause_layer": "hook_policy",
    "failure_mode": "missing",
    "component": "git hooks",
}


def rules(workspace, text, **fields):
    found = usage.recall(workspace, {"text": text, **fields})
    return [lesson["rule"] for lesson in found["lessons"]]


def report(workspace, target_type, target_id, outcome, **fields):
    request = {"target_type": target_type, "target_id": target_id, "outcome": outcome}
    return usage.report(workspace, {"evidence_code": "user_said", **request, **fields})


def judge(workspace, recorded, outcome, **fields):
    return report(workspace, "lesson", recorded["lesson_version_id"], outcome, **fields)


def review_of(run, decision, **fields):
    return {
        "run_id": run["run_id"],
        "cluster_key": "cluster-1",
        "decision": decision,
        "rationale_code": "same_cause",
        "supporting_lesson_version_ids": run["clusters"][0]["lesson_version_ids"],
        **({"generalized_lesson": GENERAL} if decision == "accept" else {}),
        **fields,
    }


def settle(workspace, decision, **fields):
    return clusters.review(workspace, review_of(clusters.propose(workspace), decision, **fields))


def on_disk(home):
    """Every byte that failmem has written, the index included."""
    return b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())


def logged(home):
    lines = (line for path in home.rglob("log.jsonl") for line in path.read_bytes().splitlines())
    return [record for record in map(json.loads, lines) if record["type"].startswith("incident.")]
