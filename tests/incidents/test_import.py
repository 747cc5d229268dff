import hashlib
import json
import sqlite3
from contextlib import closing

import pytest

import failmem
from failmem_plugins.incidents import failure_memory, model
from failmem_plugins.incidents.capture import remember
from failmem_plugins.incidents.failure_memory import import_store
from failmem_plugins.incidents.metrics import metrics
from tests.incidents.cases import INVOICE, PUSH, judge, logged, on_disk, report, rules
from tests.support import cli, make_repository

WHEN = "2026-03-04T05:06:07.123456789Z"
TABLES = """
CREATE TABLE event_log (sequence INTEGER PRIMARY KEY, event_id, event_type, occurred_at,
    source_harness, operation_id, payload_json, payload_sha256);
CREATE TABLE lesson_projection (lesson_id, lesson_version_id, signature, title, rule, prevention,
    verification, cause_layer, failure_mode, component, document, state, created_at);
CREATE TABLE lesson_lifecycle_projection (lesson_version_id PRIMARY KEY, state,
    representative_lesson_version_id, updated_at);
CREATE TABLE incident_projection (incident_id, capture_event_id, lesson_id, summary,
    expected_invariant, observed_outcome, material_impact, cause_evidence, created_at);
"""


class Store:
    """A failure-memory store, open as it is while that tool runs."""

    def __init__(self, root):
        self.root = root
        (root / failure_memory.DATABASE).parent.mkdir(parents=True)
        self.db = sqlite3.connect(root / failure_memory.DATABASE, isolation_level=None)
        self.db.executescript(f"PRAGMA journal_mode = WAL; {TABLES}")

    def insert(self, table, *values):
        self.db.execute(f"REPLACE INTO {table} VALUES ({','.join('?' * len(values))})", values)

    def event(self, id, type, payload, operation="op"):
        text = json.dumps(payload)
        checksum = hashlib.sha256(text.encode()).hexdigest()
        self.insert("event_log", None, id, type, WHEN, "codex", operation, text, checksum)

    def lesson(self, name, request, state):
        cause, lesson, observed = request["cause"], request["lesson"], request["observed"]
        capture = {**request, "decision": "accept", "proposed_lesson": lesson}
        self.event(f"event_{name}", "capture_evaluated", capture, name)
        repair = {"recommendation_id": f"repair_{name}"}
        self.event(f"event_{name}_repair", "repair_recommended", repair, name)
        self.insert(
            "lesson_projection",
            *(f"lesson_{name}", f"lessonv_{name}", f"older signature of {name}", lesson["rule"]),
            *lesson.values(),
            *(cause["layer"], cause["failure_mode"], cause["component"]),
            *(observed["outcome"], "proposed", WHEN),
        )
        self.insert(
            "incident_projection",
            *(f"incident_{name}", f"event_{name}", f"lesson_{name}", request["summary"]),
            *(request["expectation"]["invariant"], *observed.values(), cause["evidence"], WHEN),
        )
        self.state(name, state)

    def state(self, name, state, representative=None, when=WHEN):
        versions = f"lessonv_{name}", f"lessonv_{representative or name}"
        self.insert("lesson_lifecycle_projection", versions[0], state, versions[1], when)


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path / "old store #1")
    with closing(store.db):
        store.lesson("push", PUSH, "active")
        store.lesson("invoice", INVOICE, "false_positive")
        yield store


def states(workspace):
    return {lesson.lesson_id: lesson.state for lesson in model.lessons(workspace)}


def test_states_and_ids_are_kept_for_every_project(workspace, store, tmp_path):
    result = import_store(workspace, store.root)
    assert (result["lessons"], result["incidents"], result["damaged_events"]) == (2, 2, [])
    assert states(workspace) == {"lesson_push": "active", "lesson_invoice": "false_positive"}
    assert report(workspace, "repair", "repair_push", "applied")["status"] == "recorded"
    with failmem.Memory(make_repository(tmp_path / "other")) as other:
        assert "lessonv_push" in other.recall("about to git push my branch").text
        assert not other.recall(INVOICE["lesson"]["rule"])


def test_the_store_is_only_read_and_a_second_import_adds_nothing(project, home, store, monkeypatch):
    store.db.close()
    before = {path: path.read_bytes() for path in store.root.rglob("*.*")}
    monkeypatch.setenv("FAILURE_MEMORY_HOME", str(store.root))
    assert cli("incident", "import", cwd=project).returncode == 0
    records = logged(home)
    assert json.loads(cli("incident", "import", cwd=project).stdout)["new_records"] == {}
    assert logged(home) == records
    assert {path: path.read_bytes() for path in store.root.rglob("*.*")} == before


def test_a_later_import_brings_a_new_state_but_keeps_a_verdict_given_here(workspace, store):
    import_store(workspace, store.root)
    judge(workspace, {"lesson_version_id": "lessonv_invoice"}, "confirmed")
    for name in ("push", "invoice"):
        store.state(name, "stale", when="2026-04-01T00:00:00Z")
    import_store(workspace, store.root)
    assert states(workspace) == {"lesson_push": "stale", "lesson_invoice": "active"}


def test_a_later_state_of_the_store_wins_over_its_earlier_false_positive(workspace, store):
    import_store(workspace, store.root)
    store.state("invoice", "active", when="2026-04-01T00:00:00Z")
    import_store(workspace, store.root)
    assert states(workspace)["lesson_invoice"] == "active"


def test_recording_an_imported_failure_again_reuses_its_lesson(workspace, store):
    import_store(workspace, store.root)
    again = remember(workspace, INVOICE)
    assert (again["lesson_id"], again["lesson_state"]) == ("lesson_invoice", "false_positive")


def test_a_superseded_lesson_leads_to_its_successor(workspace, store):
    store.state("invoice", "superseded", "push")
    import_store(workspace, store.root)
    assert rules(workspace, INVOICE["lesson"]["rule"]) == [PUSH["lesson"]["rule"]]


def test_a_store_from_before_the_lifecycle_table(workspace, store):
    store.db.execute("DROP TABLE lesson_lifecycle_projection")
    store.event("event_9", "lesson_superseded", {"lesson_version_id": "lessonv_invoice"})
    import_store(workspace, store.root)
    assert states(workspace) == {"lesson_push": "proposed", "lesson_invoice": "superseded"}


def test_unknown_and_damaged_events_are_kept_redacted(workspace, home, store):
    store.event("event_8", "recall_outcome_observed", {"note": "GITHUB_TOKEN=Zx9Qw7Er5Ty3Ui1Op8"})
    store.insert("event_log", None, "event_9", "capture_evaluated", WHEN, "codex", "x", "{", "0")
    assert import_store(workspace, store.root)["damaged_events"] == ["event_9"]
    assert metrics(workspace)["event_counts"]["recall_outcome_observed"] == 1
    assert {"event_8", "event_9"} <= {record["id"] for record in logged(home)}
    assert b"Zx9Qw7" not in on_disk(home)


def test_a_forgotten_lesson_does_not_come_back(workspace, store):
    import_store(workspace, store.root)
    for item in workspace.items():
        workspace.erase(item.records)
    import_store(workspace, store.root)
    assert states(workspace) == {}


def test_a_garbled_store_imports_nothing(workspace, home, store):
    store.state("push", "active", when="some day")
    with pytest.raises(failmem.FailmemError, match="some day"):
        import_store(workspace, store.root)
    assert not logged(home)


def test_what_is_not_a_store_is_named(workspace, tmp_path):
    with pytest.raises(failmem.FailmemError, match="no failure-memory store"):
        import_store(workspace, tmp_path)
    (tmp_path / "notes.txt").write_text("not a database")
    with pytest.raises(failmem.FailmemError, match=r"notes\.txt: cannot be read"):
        import_store(workspace, tmp_path / "notes.txt")
