"""The extra `semantic`, with the real model from the hub."""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy
import pytest

from failmem_plugins.incidents import clusters, semantic
from failmem_plugins.incidents.capture import remember
from failmem_plugins.incidents.usage import recall
from tests.incidents.cases import INVOICE, PUSH, WEATHER, changed, judge, rules
from tests.support import FAILMEM, cli

REWORDED = "calculate the payment amount in dollars"
RULE = INVOICE["lesson"]["rule"]


@pytest.fixture(scope="module")
def hub_cache(tmp_path_factory):
    """Filled as a user's is, by the first recall."""
    folder = tmp_path_factory.mktemp("hub")
    env = {"HF_HUB_CACHE": str(folder), "FAILMEM_HOME": str(folder / "home")}
    env = os.environ | env | {"FAILMEM_INCIDENTS_SEMANTIC": "true"}
    done = cli("incident", "recall", cwd=folder, stdin={"text": "x"}, env=env)
    assert json.loads(done.stdout)["semantic_status"] == "ready", done.stderr
    return folder


@pytest.fixture(autouse=True)
def model(home, hub_cache, monkeypatch):
    (folder,) = hub_cache.glob("models--*/snapshots/*")
    monkeypatch.setenv("FAILMEM_INCIDENTS_SEMANTIC", "true")
    monkeypatch.setenv("FAILMEM_INCIDENTS_MODEL", str(folder))
    return folder


@pytest.fixture
def dead_hub(monkeypatch, tmp_path):
    """A hub that hangs up, in place of the folder. Gives the paths that it was asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            self.close_connection = True

        do_GET = do_HEAD

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.delenv("FAILMEM_INCIDENTS_MODEL")
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "empty"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield asked
        server.shutdown()


def incident(project, action, request):
    return json.loads(cli("incident", action, cwd=project, stdin=request, check=True).stdout)


def test_vectors_have_length_one_and_a_long_text_is_cut(workspace):
    embed = semantic.load(workspace).embed
    assert numpy.linalg.norm(embed("")) == pytest.approx(1)
    assert embed("push " * 300) @ embed("push " * 300 + WEATHER * 50) == pytest.approx(1)


def test_a_task_that_shares_no_word_finds_its_lesson(workspace):
    remember(workspace, PUSH)
    recorded = remember(workspace, INVOICE)
    assert rules(workspace, REWORDED, mode="lexical") == []
    (found,) = recall(workspace, {"text": REWORDED})["lessons"]
    assert (found["rule"], found["retrieval_reasons"]) == (RULE, ["semantic"])
    assert rules(workspace, WEATHER) == rules(workspace, WEATHER, mode="semantic") == []
    judge(workspace, recorded, "false_positive")
    assert rules(workspace, REWORDED) == []


@pytest.mark.parametrize("on", [True, False])
def test_a_reworded_lesson_is_proposed_as_related(workspace, monkeypatch, on):
    monkeypatch.setenv("FAILMEM_INCIDENTS_SEMANTIC", str(on))
    remember(workspace, INVOICE)
    reworded = changed(
        PUSH,
        cause={"layer": "application_logic", "failure_mode": "incorrectly_implemented"}
        | {"component": "billing"},
        lesson={
            "rule": "Never calculate a bill in fractional dollars",
            "prevention": "Use pennies",
        },
    )
    status = remember(workspace, reworded)["deduplication_status"]
    assert status == ("related_pending_generalization" if on else "distinct")
    run = clusters.propose(workspace)
    assert (run["semantic"], run["proposal_count"]) == (on, on)


def test_clusters_go_by_meaning(workspace):
    remember(workspace, PUSH)
    remember(workspace, INVOICE)
    other = {"component": "bills", "layer": "unknown"}
    remember(
        workspace, changed(INVOICE, cause=other, lesson={"rule": "Sum bills in whole pennies"})
    )
    assert clusters.propose(workspace, 0.01)["clusters"] == []
    (cluster,) = clusters.propose(workspace, 0.4)["clusters"]
    assert len(cluster["lesson_version_ids"]) == 2


def test_a_hook_never_loads_it(workspace, project):
    remember(workspace, INVOICE)
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": str(project)}
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *FAILMEM[1:], "hook", "claude-code"],
        input=json.dumps(payload | {"prompt": "fix the invoice totals"}),
        capture_output=True,
        text=True,
    )
    assert RULE in done.stdout
    assert "sqlite3" in done.stderr
    assert "numpy" not in done.stderr
    assert "onnxruntime" not in done.stderr


def test_once_it_is_fetched_the_hub_is_not_asked_again(project, hub_cache, dead_hub, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(hub_cache))
    assert incident(project, "remember", INVOICE)["semantic_status"] == "ready"
    assert incident(project, "recall", {"text": REWORDED})["candidate_count"] == 1
    assert dead_hub == []


@pytest.mark.logs("cannot load all-MiniLM")
def test_without_the_hub_words_still_find_it_and_doctor_tells(project, dead_hub):
    assert incident(project, "remember", INVOICE)["semantic_status"] == "index_pending"
    assert sum(path.endswith("tokenizer.json") for path in dead_hub) == 1
    assert incident(project, "recall", {"text": "invoice totals"})["candidate_count"] == 1
    assert "incidents.model" in cli("doctor", cwd=project).stdout


@pytest.mark.logs("cannot load all-MiniLM")
def test_a_folder_without_the_model_is_named(workspace, tmp_path, monkeypatch):
    monkeypatch.setenv("FAILMEM_INCIDENTS_MODEL", str(tmp_path))
    assert remember(workspace, INVOICE)["status"] == "recorded"
    (error,) = workspace.home.errors.recent(600)
    assert "has no tokenizer.json" in error.message
