"""What the commands and tools take. The descriptions are what a model reads in the schemas."""

# ruff: noqa: RUF009 - these calls make attrs fields and immutable defaults
from typing import Any, Literal

import attrs

from failmem_plugins.incidents.schema import Confidence, Name, Share, Word, about

FAILURES = ("real_failure", "mixed")
NOT_FAILURES = (
    "requirement_update",
    "requirement_clarification",
    "preference_update",
    "ordinary_refinement",
)
UNCERTAIN = ("uncertain", "insufficient_evidence")
CLASSIFICATIONS = (*FAILURES, *NOT_FAILURES, *UNCERTAIN)
LAYERS = (
    "skill_instruction",
    "agent_instruction",
    "project_instruction",
    "system_instruction",
    "hook_policy",
    "plugin_manifest",
    "tool_contract",
    "application_logic",
    "adapter_runtime",
    "schema_migration",
    "test_evaluation_gap",
    "harness_limitation",
    "model_behavior",
    "external_dependency",
    "unknown",
)
FAILURE_MODES = (
    "missing",
    "ambiguous",
    "conflicting",
    "not_loaded",
    "not_triggered",
    "ignored",
    "incorrectly_implemented",
    "insufficient_validation",
    "uninspectable",
    "unknown",
)
#: For each type of target, its outcomes and how far each speaks for or against the lesson.
OUTCOMES = {
    "recall": {
        "applied": 1,
        "not_applicable": -1,
        "already_known": 0,
        "contradicted": -2,
        "prevented_recurrence": 2,
        "failed_to_prevent": -1,
        "ignored": 0,
        "unknown": 0,
    },
    "repair": {
        "applied": 1,
        "partially_applied": 0,
        "rejected": -1,
        "verified_effective": 2,
        "verified_ineffective": -1,
        "recurrence_observed": -1,
        "superseded": 0,
    },
    "lesson": {
        "confirmed": 1,
        "needs_generalization": 0,
        "false_positive": 0,
        "stale": 0,
        "superseded": 0,
    },
}


def _needed(description: str, **schema: Any) -> Any:
    """A field whose absence defers the capture, and is no input error."""
    return about(description, "", needed=True, **schema)


@attrs.frozen(kw_only=True)
class Expectation:
    invariant: str = _needed("What should have held")
    source: str = _needed("Where that was laid down")
    evidence: str = _needed("What shows that it was known before the work began")


@attrs.frozen(kw_only=True)
class Observed:
    outcome: str = _needed("What happened instead")
    impact: str = _needed("What it cost")
    recurrence_risk: str = ""


@attrs.frozen(kw_only=True)
class RootCause:
    layer: Word = _needed("The deepest layer that the evidence reaches", enum=list(LAYERS))
    failure_mode: Word = _needed("How that layer failed", enum=list(FAILURE_MODES))
    component: str = _needed("The file, hook, tool or instruction at fault")
    evidence: str = _needed("What you saw that shows this cause")
    recommended_change: str = _needed("The lasting repair")
    verification: str = _needed("How to tell that the repair works")
    confidence: Confidence = Confidence("")
    diagnosis_state: Literal["confirmed", "supported_hypothesis", "unknown"] | None = None
    repair_surface: str = about("Where the repair belongs: instruction, hook, test, ...", "")


@attrs.frozen(kw_only=True)
class Wording:
    rule: str = _needed("One sentence, in the words that a later task would use")
    prevention: str = _needed("What to do next time")
    verification: str = _needed("How to check that it was done")
    title: str = ""
    applicability: str = about("The tasks that it is for", "")
    counterexamples: str = about("Where it does not apply", "")


@attrs.frozen(kw_only=True)
class Remember:
    summary: str = about("What was corrected, in a sentence")
    classification: Word = _needed(
        "Only real_failure and mixed need the four groups", enum=list(CLASSIFICATIONS)
    )
    failure_portion: str = about("For mixed: the failure alone, without what is new", "")
    expectation: Expectation = Expectation()
    observed: Observed = Observed()
    cause: RootCause = RootCause()
    lesson: Wording = Wording()
    scope: Literal["project", "all"] = about("all, if it holds in every project", "project")
    prior_recall_id: Name = about("The attempt_id of a recall that did not prevent this", "")
    correction_of_capture_event_id: Name = about("Only on the one retry that a result offers", "")


@attrs.frozen(kw_only=True)
class Recall:
    text: str = about("The task in hand")
    expected_invariant: str = ""
    controllable_cause: str = ""
    prevention_action: str = ""
    component: str = ""
    mode: Literal["auto", "hybrid", "exact", "lexical", "semantic"] = "auto"
    top_k: Literal[1, 2, 3] | None = None
    min_relevance: Share = about("0 takes the default", 0.0)


@attrs.frozen(kw_only=True)
class Outcome:
    target_type: Literal["recall", "repair", "lesson"]
    target_id: Name = about("An attempt_id, repair_recommendation_id or lesson_version_id")
    outcome: Word = about(
        ". ".join(f"For a {target}: {', '.join(names)}" for target, names in OUTCOMES.items()),
        enum=list({name: None for names in OUTCOMES.values() for name in names}),
    )
    evidence_code: str = about("A few words for what shows it, such as user_said")
    lesson_version_ids: tuple[Name, ...] = about("For a recall: which of its lessons", ())
    confidence: Share = Share(0)
    idempotency_key: Name = Name("")
    source: str = about("Who says so, such as explicit_user", "")
    evidence_kind: str = about("Such as user_feedback", "")


@attrs.frozen(kw_only=True)
class GeneralWording(Wording):
    cause_layer: Word
    failure_mode: Word
    component: str


@attrs.frozen(kw_only=True)
class Review:
    run_id: Name
    cluster_key: Name
    decision: Literal["accept", "reject", "defer"]
    rationale_code: str
    supporting_lesson_version_ids: tuple[Name, ...]
    counterexample_lesson_version_ids: tuple[Name, ...] = ()
    generalized_lesson: GeneralWording | None = None


def blanks(group: Any) -> list[str]:
    """The names of the fields of `group` that must hold text and do not."""
    return [
        field.name
        for field in attrs.fields(type(group))
        if field.metadata.get("needed", field.default is attrs.NOTHING)
        and getattr(group, field.name) == ""
    ]
