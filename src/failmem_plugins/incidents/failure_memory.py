"""`import`: a failure-memory store, only read, as records that keep its ids."""

from __future__ import annotations

import hashlib
import json
import os
import sqlite3
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import Any

import attrs
import platformdirs

from failmem import FailmemError, Record, Workspace
from failmem.kit import stable_id
from failmem_plugins.incidents import model
from failmem_plugins.incidents.capture import STATUSES
from failmem_plugins.incidents.operation import Operation, Result, signature_of
from failmem_plugins.incidents.requests import Outcome
from failmem_plugins.incidents.schema import clean, structure
from failmem_plugins.incidents.usage import outcome_data

DATABASE = "adapters/event-store/sqlite/v1/events.sqlite3"

Row = dict[str, Any]


@attrs.frozen
class ForeignStore:
    """Its rows, redacted. An event has a parsed `payload`, and is `damaged` if its hash is off."""

    path: Path
    events: list[Row]
    lessons: list[Row]
    lifecycle: list[Row]
    incidents: list[Row]


def locate(given: Path | None) -> Path:
    """The database, from its own path, the store's root, a backup's folder or the usual place."""
    name = "FailureMemory" if sys.platform == "win32" else "failure-memory"
    usual = os.environ.get("FAILURE_MEMORY_HOME") or platformdirs.user_data_path(name, False)
    root = Path(given or usual).expanduser()
    for path in (root, root / DATABASE, root / "events.sqlite3"):
        if path.is_file():
            return path.resolve()
    raise FailmemError(f"{root}: no failure-memory store is there (looked for {DATABASE})")


def read(path: Path) -> ForeignStore:
    # Even to read, SQLite makes -wal and -shm files, unless it is told that nobody is writing.
    mode = "mode=ro" if os.path.exists(f"{path}-wal") else "immutable=1"
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?{mode}", uri=True)) as db:
            db.row_factory = sqlite3.Row
            db.execute("BEGIN")  # one moment of a store that may be in use
            tables = {row["name"] for row in db.execute("SELECT name FROM sqlite_master")}

            def rows(table: str) -> list[Row]:
                found = db.execute(f"SELECT * FROM {table}") if table in tables else ()
                return [_redacted(dict(row)) for row in found]

            events = [
                _event(dict(r)) for r in db.execute("SELECT * FROM event_log ORDER BY sequence")
            ]
            names = ("lesson", "lesson_lifecycle", "incident")
            return ForeignStore(path, events, *(rows(f"{name}_projection") for name in names))
    except (sqlite3.Error, KeyError) as error:
        raise FailmemError(f"{path}: cannot be read as a failure-memory store: {error}") from None


def _event(row: Row) -> Row:
    text = str(row.pop("payload_json"))
    try:
        payload = json.loads(text)
    except ValueError:
        payload = None
    row["damaged"] = hashlib.sha256(text.encode()).hexdigest() != row.pop("payload_sha256")
    row["payload"] = payload if isinstance(payload, dict) else {"text": text}
    return dict(_redacted(row))


def _redacted(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _redacted(part) for name, part in value.items() if part is not None}
    if isinstance(value, list):
        return [*map(_redacted, value)]
    return clean(value) if isinstance(value, str) else value


#: Events whose content is in the record of their operation, or in a projection.
_ABSORBED = {
    "recording_completed",
    "repair_recommended",
    "incident_recorded",
    "lesson_proposed",
    "lesson_reused",
    "generalization_review_proposed",
    "recall_failed_to_prevent",
    "recall_candidate_observed",
    "recall_completed",
    "generalization_proposal_created",
    "lesson_generalized",
    "lesson_superseded",
}


def import_store(workspace: Workspace, path: Path | None, scope: str = "all") -> Result:
    store = read(locate(path))
    try:
        records = list(_Conversion(workspace, store, scope).records())
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise FailmemError(f"{store.path}: a row lacks or garbles {error}") from None
    with Operation(workspace).exclusive():
        new = workspace.append(records, to="user" if scope == "all" else "log")
    return {
        "status": "imported",
        "path": str(store.path),
        "events": len(store.events),
        "lessons": len(store.lessons),
        "incidents": len(store.incidents),
        "new_records": Counter(record.type.removeprefix("incident.") for record in new),
        "damaged_events": [event["event_id"] for event in store.events if event["damaged"]],
    }


class _Conversion:
    def __init__(self, workspace: Workspace, store: ForeignStore, scope: str) -> None:
        self._workspace, self._store, self._scope = workspace, store, scope
        self._signatures = {row["lesson_version_id"]: row["signature"] for row in store.lessons}
        self._versions = {row["lesson_id"]: row["lesson_version_id"] for row in store.lessons}
        self._incidents = {row["capture_event_id"]: row for row in store.incidents}
        #: The versions that each recall, repair and lesson is about.
        self._about = {id: [id] for id in self._signatures}
        self._payloads: dict[tuple[str, str], list[Row]] = defaultdict(list)
        for event in store.events:
            self._payloads[event.get("operation_id", ""), event["event_type"]].append(
                event["payload"]
            )

    def records(self) -> Iterator[Record]:
        yield from self._lessons()
        converters = {
            "capture_evaluated": self._capture,
            "recall_attempted": self._recall,
            "memory_outcome_observed": self._outcome,
            "lesson_cluster_proposed": self._proposal,
            "generalization_proposal_reviewed": self._review,
        }
        for event in self._store.events:
            if event["event_type"] not in _ABSORBED:
                try:
                    type, id, data = converters[event["event_type"]](event)
                except (KeyError, FailmemError):  # of another release, or damaged
                    type, id, data = self._verbatim(event)
                record = self._record(type, id, data, event["occurred_at"])
                yield attrs.evolve(record, runtime=event.get("source_harness"))
        for id, row in self._incidents.items():  # migrated from a store that logged no captures
            data = {"decision": "accept", "status": "recorded", **self._incident(row)}
            yield self._record(model.CAPTURE, id or row["incident_id"], data, row["created_at"])

    def _record(self, type: str, id: str, data: Row, moment: str) -> Record:
        time = datetime.fromisoformat(moment).timestamp()
        return self._workspace.record(type, data, id=id, time=time)

    def _linked(self, version_ids: list[str]) -> Row:
        return {"lessons": [self._signatures[id] for id in version_ids if id in self._signatures]}

    def _lessons(self) -> Iterator[Record]:
        # Before schema 4 there is no lifecycle table, and only this event changes a state.
        lifecycle = {
            event["payload"].get("lesson_version_id"): event["payload"]
            | {"state": "superseded", "updated_at": event["occurred_at"]}
            for event in self._store.events
            if event["event_type"] == "lesson_superseded"
        } | {row["lesson_version_id"]: row for row in self._store.lifecycle}
        invariants = {row["lesson_id"]: row["expected_invariant"] for row in self._store.incidents}
        for row in self._store.lessons:
            id, signature = row["lesson_version_id"], row["signature"]
            now = lifecycle.get(id, {"state": row["state"], "updated_at": row["created_at"]})
            invariant: str = invariants.get(row["lesson_id"]) or row["rule"]
            other = self._signatures.get(now.get("representative_lesson_version_id"))
            other = None if other == signature else other
            wording = {name: row.get(name, "") for name in model.WORDING}
            context = [
                line for line in row["document"].splitlines() if line not in wording.values()
            ]
            version = {
                "lessons": [signature],
                "lesson_id": row["lesson_id"],
                **wording,
                "context": "\n".join(context),
                "scope": self._scope,
                "related_to": other if now["state"] != "superseded" else None,
                # A migrated lesson's signature is not the one that recording it again would give.
                "same_as": signature_of(invariant, wording),
            }
            yield self._record(model.VERSION, id, version, row["created_at"])
            # With no step, so that a verdict given here outlasts a later import.
            state: Row = {"lessons": [signature], "states": {signature: now["state"]}}
            state["successor"] = other if now["state"] == "superseded" else None
            state_id = stable_id(model.STATE, id, now["state"], now["updated_at"])
            yield self._record(model.STATE, state_id, state, now["updated_at"])

    def _beside(self, event: Row, type: str) -> list[Row]:
        return self._payloads[event["operation_id"], type]

    def _incident(self, row: Row) -> Row:
        version = self._versions.get(row["lesson_id"], "")
        return {
            "summary": row["summary"],
            "expectation": {"invariant": row["expected_invariant"]},
            "observed": {"outcome": row["observed_outcome"], "impact": row["material_impact"]},
            "cause": {"evidence": row["cause_evidence"]},
            "incident_id": row["incident_id"],
            "lesson_id": row["lesson_id"],
            "lesson_version_id": version,
            **self._linked([version]),
        }

    def _capture(self, event: Row) -> tuple[str, str, Row]:
        data: dict[str, Any] = dict(event["payload"])
        data |= {"operation_id": event["operation_id"], "status": STATUSES[data["decision"]]}
        data["correction_of"] = data.pop("correction_of_capture_event_id", "")
        data["lesson"] = data.pop("proposed_lesson", {})
        portion = data.pop("failure_portion", "")
        data["summary"] = portion if data["classification"] == "mixed" else data["summary"]
        for completed in self._beside(event, "recording_completed"):
            data["deduplication_status"] = completed.get("deduplication")
        if row := self._incidents.pop(event["event_id"], None):
            data = self._incident(row) | data
        for repair in self._beside(event, "repair_recommended"):
            data["repair_recommendation_id"] = repair["recommendation_id"]
            self._about[repair["recommendation_id"]] = [data.get("lesson_version_id", "")]
        return model.CAPTURE, event["event_id"], data

    def _recall(self, event: Row) -> tuple[str, str, Row]:
        id, candidates = (
            event["payload"]["attempt_id"],
            self._beside(event, "recall_candidate_observed"),
        )
        self._about[id] = [c["lesson_version_id"] for c in candidates if c.get("selected", True)]
        data = {"mode": event["payload"].get("mode"), "returned": self._about[id]}
        for completed in self._beside(event, "recall_completed"):
            data = completed | data
        return model.RECALL, id, data

    def _outcome(self, event: Row) -> tuple[str, str, Row]:
        data = outcome_data(structure(event["payload"], Outcome))
        about = data["lesson_version_ids"] or self._about.get(data["target_id"], [])
        return model.OUTCOME, event["event_id"], data | self._linked(about)

    def _proposal(self, event: Row) -> tuple[str, str, Row]:
        data = dict(event["payload"])
        data["clusters"] = [
            {"key": found["cluster_key"], "lesson_version_ids": found["supporting_lesson_versions"]}
            for found in self._beside(event, "generalization_proposal_created")
        ]
        return model.PROPOSAL, data.pop("run_id"), data

    def _review(self, event: Row) -> tuple[str, str, Row]:
        payload = event["payload"]
        data = {name: payload[name] for name in ("run_id", "cluster_key", "decision")}
        linked = self._linked(payload["supporting_lesson_version_ids"])
        return model.REVIEW, event["event_id"], payload | data | linked

    def _verbatim(self, event: Row) -> tuple[str, str, Row]:
        payload = event["payload"]
        about = payload.get("lesson_version_id") or self._versions.get(payload.get("lesson_id"), "")
        data = {"event_type": event["event_type"], "payload": payload, **self._linked([about])}
        return model.EVENT, event["event_id"], data
