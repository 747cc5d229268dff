"""`failmem incident`: one JSON object in, one line of JSON out."""

from __future__ import annotations

import json
import os
import sys
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from pathlib import Path
from typing import Any

from failmem import Command, FailmemError, Workspace
from failmem_plugins.incidents import capture, clusters, requests, usage
from failmem_plugins.incidents.failure_memory import import_store
from failmem_plugins.incidents.metrics import metrics
from failmem_plugins.incidents.schema import INPUT_LIMIT, json_schema, parse

_REMEMBER = """{"summary": "...", "classification": "real_failure",
 "expectation": {"invariant": "...", "source": "...", "evidence": "..."},
 "observed": {"outcome": "...", "impact": "..."},
 "cause": {"layer": "project_instruction", "failure_mode": "ignored", "component": "...",
           "evidence": "...", "recommended_change": "...", "verification": "..."},
 "lesson": {"rule": "...", "prevention": "...", "verification": "..."}}"""
_OUTCOME = """{"target_type": "lesson", "target_id": "lessonv_...", "outcome": "false_positive",
 "evidence_code": "user_said"}"""
_REVIEW = """{"run_id": "cluster_...", "cluster_key": "cluster-1", "decision": "accept",
 "rationale_code": "same_cause", "supporting_lesson_version_ids": ["lessonv_...", "lessonv_..."],
 "generalized_lesson": {"rule": "...", "prevention": "...", "verification": "...",
   "cause_layer": "hook_policy", "failure_mode": "missing", "component": "..."}}"""


def _configure(parser: ArgumentParser) -> None:
    def add(group: Any, name: str, help: str, example: str = "") -> Any:
        action = group.add_parser(
            name,
            help=help,
            description=help,
            epilog=example and f"It reads one JSON object on standard input, such as:\n\n{example}",
            formatter_class=RawDescriptionHelpFormatter,
        )
        action.set_defaults(action=name)
        if example:
            action.add_argument("--schema", action="store_true", help="print the input's schema")
        return action

    actions = parser.add_subparsers(required=True, metavar="ACTION")
    add(actions, "remember", "judge a correction, and keep its lesson", _REMEMBER)
    add(actions, "recall", "find the lessons for a task", '{"text": "about to push my branch"}')
    add(actions, "outcome", "report what came of a recall, repair or lesson", _OUTCOME)
    cluster = add(actions, "cluster", "propose and review groups of related lessons")
    steps = cluster.add_subparsers(required=True, metavar="STEP")
    add(steps, "propose", "list groups of near lessons; this changes none").add_argument(
        "--threshold", type=float, metavar="DISTANCE", help="cosine distance, 0 to 2 (default 0.18)"
    )
    add(steps, "review", "accept, reject or defer a proposed group", _REVIEW)
    add(actions, "metrics", "count captures, lessons, recalls and outcomes")
    importing = add(actions, "import", "copy in a failure-memory store, which is only read")
    importing.add_argument("path", nargs="?", type=Path, help="its root, a backup or the database")
    importing.add_argument(
        "--scope", choices=["all", "project"], default="all", help="whom it is for (default all)"
    )


def _run(arguments: Namespace, workspace: Workspace) -> int:
    print(json.dumps(_result(arguments, workspace)))
    return 0


def _result(arguments: Namespace, workspace: Workspace) -> object:
    runtime = os.environ.get("FAILURE_MEMORY_HARNESS")
    if arguments.action == "metrics":
        return metrics(workspace)
    if arguments.action == "import":
        return import_store(workspace, arguments.path, arguments.scope)
    if arguments.action == "propose":
        distance = clusters.DISTANCE if arguments.threshold is None else arguments.threshold
        return clusters.propose(workspace, distance, runtime)
    operation, request = {
        "remember": (capture.remember, requests.Remember),
        "recall": (usage.recall, requests.Recall),
        "outcome": (usage.report, requests.Outcome),
        "review": (clusters.review, requests.Review),
    }[arguments.action]
    if arguments.schema:
        return json_schema(request)
    if sys.stdin.isatty():
        raise FailmemError("give one JSON object on standard input; --help has an example")
    return operation(workspace, parse(sys.stdin.buffer.read(INPUT_LIMIT + 1)), runtime)


COMMAND = Command(
    name="incident",
    help="record corrections, and recall their lessons",
    run=_run,
    configure=_configure,
)
