"""`metrics`: counts over the records, under the names that failure-memory gives them."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from failmem import Record, Workspace
from failmem_plugins.incidents import model
from failmem_plugins.incidents.model import sound_records
from failmem_plugins.incidents.operation import Result
from failmem_plugins.incidents.requests import OUTCOMES

_TYPES = (
    *(model.CAPTURE, model.VERSION, model.RECALL, model.OUTCOME),
    *(model.PROPOSAL, model.REVIEW, model.EVENT),
)
_PHASES = ("hydration", "index_sync", "search")


def metrics(workspace: Workspace) -> Result:
    workspace.refresh()
    records = list(sound_records(workspace, *_TYPES))
    of = {type: [record for record in records if record.type == type] for type in _TYPES}
    lessons = model.lessons(workspace)
    events = Counter(name for record in records for name in _events(record))
    outcomes = {
        target: [r.data for r in of[model.OUTCOME] if r.data["target_type"] == target]
        for target in OUTCOMES
    }
    targets = {
        "lesson": {record.id for record in of[model.VERSION]},
        "recall": {record.id for record in of[model.RECALL]},
        "repair": {id for r in of[model.CAPTURE] if (id := r.data.get("repair_recommendation_id"))},
    }
    return {
        "store_id": f"store_{workspace.project.id}",
        "counts": {
            "events": events.total(),
            "incidents": events["incident_recorded"],
            "lessons": len(lessons),
            "captures": len(of[model.CAPTURE]),
            "corrections": sum(bool(r.data.get("correction_of")) for r in of[model.CAPTURE]),
            "recalls": len(of[model.RECALL]),
        },
        "event_counts": dict(sorted(events.items())),
        "outcome_counts": {
            target: Counter(data["outcome"] for data in found) for target, found in outcomes.items()
        },
        "outcome_coverage": {
            target: _coverage(ids, {data["target_id"] for data in outcomes[target]})
            for target, ids in targets.items()
        },
        "recall_performance": _performance([record.data for record in of[model.RECALL]]),
        "lesson_lifecycle": dict.fromkeys(model.STATES, 0) | Counter(x.state for x in lessons),
        "generalization_backlog": _backlog(lessons, of),
        "harness_usage": _usage(records),
    }


def _events(record: Record) -> list[str]:
    """The events that failure-memory logs for what one record holds."""
    data = record.data
    if record.type == model.CAPTURE:
        recorded, duplication = "incident_id" in data, data.get("deduplication_status")
        found = {
            "capture_evaluated": 1,
            "recording_completed": 1,
            "incident_recorded": recorded,
            "repair_recommended": "repair_recommendation_id" in data,
            "lesson_proposed": recorded and duplication != "exact_reuse",
            "lesson_reused": duplication == "exact_reuse",
            "generalization_review_proposed": duplication == "related_pending_generalization",
            "recall_failed_to_prevent": recorded and bool(data.get("prior_recall_id")),
        }
    elif record.type == model.RECALL:
        found = {"recall_attempted": 1, "recall_completed": 1}
        found["recall_candidate_observed"] = len(data["returned"])
    elif record.type == model.PROPOSAL:
        found = {"lesson_cluster_proposed": 1}
        found["generalization_proposal_created"] = len(data["clusters"])
    elif record.type == model.REVIEW:
        accepted = data["decision"] == "accept"
        found = {"generalization_proposal_reviewed": 1, "lesson_generalized": accepted}
        found["lesson_superseded"] = accepted * len(set(data["supporting_lesson_version_ids"]))
    elif record.type == model.EVENT:
        found = {data["event_type"]: 1}
    else:
        found = {"memory_outcome_observed": record.type == model.OUTCOME}
    return list(Counter(found).elements())


def _coverage(eligible: set[str], observed: set[str]) -> Result:
    count = len(eligible & observed)
    rate = count / max(len(eligible), 1)
    return {"coverage_rate": rate, "eligible": len(eligible), "observed": count}


def _performance(recalls: Sequence[Mapping[str, Any]]) -> Result:
    def total(name: str) -> Any:
        return sum(recall.get(name, 0) for recall in recalls)

    def latency(*phases: str) -> Result:
        times = sorted(sum(r.get(f"{phase}_latency_ms", 0) for phase in phases) for r in recalls)
        shares = {"max": 1, "p50": 0.5, "p95": 0.95}
        return {k: times[math.ceil(s * len(times)) - 1] if times else 0 for k, s in shares.items()}

    count = max(len(recalls), 1)
    averaged = ("collapsed_by_cluster", "filtered_below_threshold", "trimmed_by_adaptive_limit")
    return {
        "attempts": len(recalls),
        "abstentions": sum(bool(recall.get("abstention_reason")) for recall in recalls),
        "zero_result_rate": sum(not recall["returned"] for recall in recalls) / count,
        "average_returned": sum(len(recall["returned"]) for recall in recalls) / count,
        "average_retrieved": total("retrieved_count") / count,
        "average_min_relevance": total("applied_min_relevance") / count,
        **{f"average_{name}": total(name) / count for name in averaged},
        "latency_ms": latency(*_PHASES),
        "phase_latency_ms": {phase: latency(phase) for phase in _PHASES},
        "request_bytes": total("request_bytes"),
        "response_bytes": total("response_bytes"),
        "total_io_bytes": total("request_bytes") + total("response_bytes"),
    }


def _backlog(lessons: Sequence[model.Lesson], of: Mapping[str, Sequence[Record]]) -> Result:
    visible = {lesson.signature: lesson for lesson in lessons if lesson.visible}
    versions = {record.id: record for record in of[model.VERSION]}
    suggested = [
        versions[lesson.first_version_id].time
        for lesson in visible.values()
        if lesson.related_to in visible
    ]
    settled = {
        frozenset(record.data["supporting_lesson_version_ids"])
        for record in of[model.REVIEW]
        if record.data["decision"] != "defer"
    }
    current = {lesson.version_id for lesson in visible.values()}
    proposed: dict[frozenset[str], float] = {}
    for run in of[model.PROPOSAL]:
        for cluster in run.data["clusters"]:
            if (ids := frozenset(cluster["lesson_version_ids"])) <= current and ids not in settled:
                proposed.setdefault(ids, run.time)
    times = [*suggested, *proposed.values()]
    return {
        "online_suggestions": len(suggested),
        "cluster_proposals_pending": len(proposed),
        "pending": len(times),
        "oldest_pending_at": _moment(min(times)) if times else "",
    }


def _usage(records: Sequence[Record]) -> Result:
    by_runtime: dict[str, list[Record]] = defaultdict(list)
    for record in records:
        by_runtime[record.runtime or "generic"].append(record)
    counted = {"captures": model.CAPTURE, "recalls": model.RECALL, "outcomes": model.OUTCOME}
    return {
        runtime: {
            **{name: sum(r.type == type for r in used) for name, type in counted.items()},
            "events": sum(len(_events(record)) for record in used),
            "first_used_at": _moment(used[0].time),
            "last_used_at": _moment(used[-1].time),
        }
        for runtime, used in by_runtime.items()
    }


def _moment(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).isoformat().replace("+00:00", "Z")
