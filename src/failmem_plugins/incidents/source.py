"""From records to lessons. A lesson is worked out afresh from all of its records whenever one
arrives, so neither their order nor an erased one matters."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence

import attrs

from failmem import Record, Workspace
from failmem.kit import Topics
from failmem_plugins.incidents import model
from failmem_plugins.incidents.model import Lesson, is_sound

#: The fields, beside `lessons`, by whose value a record is looked up.
_NAMES = ("repair_recommendation_id", "correction_of", "key", "run_id", "same_as")
#: Such a command in plain words: "before you push", "never commit".
_AT_A_CHANGE = (
    r"\b(?:before|prior to|when(?:ever)?|never|not|don't) (?:(?:you|we|an?|any|each|every|the) )?"
    r"(?:force[- ])?(?:push|commit|merg(?:e|ing)|deploy|releas(?:e|ing)|publish)(?:t?ing|e?s)?\b"
)
_WEIGHTS = {
    "title": 1.0,
    "rule": 2.0,
    "component": 2.0,
    "applicability": 2.0,
    "prevention": 1.0,
    "verification": 0.5,
    "counterexamples": 0.25,
    "cause_layer": 0.25,
    "failure_mode": 0.25,
}


def learn(workspace: Workspace, records: Sequence[Record]) -> None:
    touched: set[str] = set()
    for record in records:
        if not is_sound(record):
            workspace.report("incidents", f"the record {record.id} is garbled, and is skipped")
            continue
        signatures = record.data.get("lessons", [])
        names = [*signatures, *filter(None, map(record.data.get, _NAMES))]
        workspace.db.executemany(
            "INSERT OR IGNORE INTO incident_names VALUES (?, ?)", [(n, record.id) for n in names]
        )
        touched.update(signatures)
    for signature in touched:
        if lesson := _assemble(signature, model.named(workspace, signature)):
            _index(workspace, lesson)


def fields(wording: dict[str, str], context: str) -> list[tuple[str, float]]:
    """What is searched. What a lesson says counts for more than how it came about."""
    weighted = [(wording[name], weight) for name, weight in _WEIGHTS.items()]
    return [*weighted, (context, 0.5)]


def _assemble(signature: str, records: list[Record]) -> Lesson | None:
    records = [record for record in records if signature in record.data.get("lessons", ())]
    changes = [(r, state) for r in records if (state := r.data.get("states", {}).get(signature))]
    versions = [record for record in records if record.type == model.VERSION]
    if not versions:
        return None
    first, last = versions[0], versions[-1]
    state, changed_by = "proposed", first
    for record, wanted in changes:
        if wanted in model.STATES and (state != "false_positive" or wanted in ("active", state)):
            state, changed_by = wanted, record
    related_to = first.data.get("related_to")
    for record in records:
        if record.data.get("decision") == "reject" and related_to in record.data["lessons"]:
            related_to = None
    return Lesson(
        signature=signature,
        lesson_id=first.data["lesson_id"],
        first_version_id=first.id,
        version_id=last.id,
        wording={name: last.data[name] for name in model.WORDING},
        context=last.data["context"],
        scope="all" if any(version.data["scope"] == "all" for version in versions) else "project",
        state=state,
        changed_by=changed_by.id,
        step=max(record.data.get("step", 0) for record in records),
        successor=changed_by.data.get("successor") if state == "superseded" else None,
        related_to=related_to,
        merit=sum(record.data.get("merit", 0) for record in records),
    )


def _subject(lesson: Lesson) -> set[str]:
    """The stems that a lesson keeps to: in its rule, in its component, and in one more place."""
    said = lesson.wording
    rest = [said["prevention"], said["verification"], said["applicability"], lesson.context]
    return set(Topics.words(said["rule"])).intersection(
        Topics.words(said["component"]), Topics.words(" ".join(rest))
    )


def _is_about_a_change(workspace: Workspace, lesson: Lesson) -> bool:
    """Whether a lesson is tied to a command that changes things, after which it is too late."""
    tools, said = workspace.tools, lesson.wording
    texts = (said["rule"], f"when {said['applicability']}")
    return any(
        re.search(_AT_A_CHANGE, text.lower())
        or any(tools.effect(step) == "changes" for step in tools.commands_in(text))
        for text in texts
    )


def _index(workspace: Workspace, lesson: Lesson) -> None:
    db, signature = workspace.db, lesson.signature
    briefed = lesson.visible and _is_about_a_change(workspace, lesson)
    row = (signature, json.dumps(attrs.astuple(lesson)), briefed)
    db.execute("REPLACE INTO incident_lessons VALUES (?, ?, ?)", row)
    for table in ("incident_phrases", "incident_subjects"):
        db.execute(f"DELETE FROM {table} WHERE signature = ?", (signature,))
    # A lesson with a successor is still searched: its particular words lead to the general one.
    if lesson.visible or lesson.successor:
        phrases = {
            model.normalised(lesson.wording[name]) for name in ("title", "rule", "prevention")
        }
        phrases.add(model.normalised(lesson.wording["component"]))
        db.executemany(
            "INSERT INTO incident_phrases VALUES (?, ?)", [(signature, p) for p in phrases]
        )
        db.executemany(
            "INSERT INTO incident_subjects VALUES (?, ?)",
            [(signature, s) for s in _subject(lesson)],
        )
        Topics(workspace, "incidents").add(signature, fields(lesson.wording, lesson.context))
    else:
        Topics(workspace, "incidents").remove(signature)
