import json
import os
import random
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import failmem
from failmem.testing.fixtures import faults
from failmem_plugins.incidents import model
from failmem_plugins.incidents.capture import remember
from failmem_plugins.incidents.clusters import propose
from failmem_plugins.incidents.metrics import metrics
from failmem_plugins.incidents.requests import Recall, Remember
from failmem_plugins.incidents.schema import INPUT_LIMIT, parse, structure
from tests.incidents.cases import (
    INVOICE,
    PUSH,
    PUSH_AGAIN,
    changed,
    judge,
    logged,
    review_of,
    settle,
)
from tests.support import cli


@pytest.fixture
def incident(project):
    def run(*words, stdin=""):
        done = cli("incident", *words, cwd=project, stdin=stdin)
        assert (done.returncode, done.stderr) == (0, "")
        (line,) = done.stdout.splitlines()
        return json.loads(line)

    return run


def test_every_action_prints_one_line_of_json(incident):
    recorded = incident(
        "remember", stdin="\ufeff" + json.dumps(PUSH, indent=1).replace("\n", "\r\n")
    )
    incident("remember", stdin=PUSH_AGAIN)
    assert incident("recall", stdin={"text": "about to git push my branch"})["candidate_count"] == 1
    verdict = {"target_type": "lesson", "outcome": "confirmed", "evidence_code": "seen"}
    verdict["target_id"] = recorded["lesson_version_id"]
    assert incident("outcome", stdin=verdict)["status"] == "recorded"
    run = incident("cluster", "propose", "--threshold", "0.3")
    assert incident("cluster", "review", stdin=review_of(run, "accept"))["status"] == "recorded"
    assert incident("metrics")["counts"]["lessons"] == 3
    assert "summary" in incident("remember", "--schema")["required"]


def test_a_deferral_exits_0(incident):
    assert incident("remember", stdin=changed(PUSH, lesson=None))["status"] == "deferred"


@pytest.mark.parametrize(
    ("stdin", "message"),
    [
        ("{'summary': 1}", "not valid JSON"),
        (changed(PUSH, cause={"layr": "x"}), "cause: unknown field layr"),
        (changed(PUSH, summary="x" * INPUT_LIMIT), "1 MiB"),
    ],
    ids=["json", "field", "size"],
)
def test_bad_input_is_one_line_and_stores_nothing(project, home, stdin, message):
    done = cli("incident", "remember", cwd=project, stdin=stdin)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert message in done.stderr
    assert not logged(home)


def test_usage_exits_2(project):
    assert cli("incident", "cluster", cwd=project).returncode == 2


@pytest.mark.parametrize(
    ("kind", "text", "message"),
    [
        (Recall, "", "empty"),
        (Recall, "[]", "one JSON object"),
        (Recall, "{} {}", "not valid JSON"),
        (Recall, "```json\n{}\n```", "line 1, column 1, in ```` ```json ````"),
        (Recall, '{"text": "a" "b"}', 'in `{"text": "a" "b"}`'),
        (Recall, "[" * 100_000, "nested too deeply"),
        (Recall, "{}", "text: is required"),
        (Recall, '{"text": 5}', "text: must be a string"),
        (Recall, '{"text": "a", "top_k": 4}', "top_k: must be one of 1, 2, 3"),
        (Recall, '{"text": "a", "top_k": true}', "top_k: must be one of"),
        (Recall, '{"text": "a", "mode": "fuzzy"}', "mode: must be one of auto"),
        (Recall, '{"text": "a", "min_relevance": NaN}', "min_relevance: must be a number"),
        (Remember, '{"summary": "a", "cause": "b"}', "cause: must be an object"),
        (Remember, '{"summary": "a", "cause": {"confidence": 2}}', "cause.confidence: must be"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_error_names_the_field_or_the_cause(kind, text, message):
    with pytest.raises(failmem.FailmemError, match=message):
        structure(parse(text.encode()), kind)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_as_editors_save_it(encoding):
    assert parse('{"text": "café"}\r\n\r\n'.encode(encoding)) == {"text": "café"}


def test_writers_at_once_make_one_lesson(incident):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: incident("remember", stdin=PUSH), range(4)))
    assert len({result["lesson_version_id"] for result in results}) == 1


@pytest.mark.logs("not a database")
def test_a_corrupt_index_stops_nothing(incident, home):
    incident("remember", stdin=PUSH)
    for action, stdin, name, expected in [
        ("remember", PUSH, "deduplication_status", "exact_reuse"),
        ("recall", {"text": PUSH["lesson"]["rule"]}, "candidate_count", 1),
    ]:
        for index in (home / "cache/index").glob("*.sqlite3"):
            index.write_bytes(b"rubbish" * 1000)
        assert incident(action, stdin=stdin)[name] == expected


@pytest.mark.skipif(os.name == "nt", reason="POSIX modes")
def test_files_are_private_and_an_existing_folder_keeps_its_mode(workspace, home):
    home.mkdir(exist_ok=True)
    home.chmod(0o755)
    remember(workspace, changed(PUSH, scope="all"))
    assert home.stat().st_mode & 0o777 == 0o755
    assert (home / "user/log.jsonl").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("seed", range(4))
def test_a_rebuilt_index_agrees_whatever_the_order_of_records(workspace, home, seed):
    first = remember(workspace, INVOICE)
    for outcome in ("false_positive", "confirmed", "stale", "confirmed"):
        judge(workspace, first, outcome)
    for request in (changed(INVOICE, lesson={"prevention": "Use Money"}), PUSH, PUSH_AGAIN):
        remember(workspace, request)
    settle(workspace, "accept")
    kept_up = model.lessons(workspace)
    workspace.close()
    (log,) = home.glob("projects/*/log.jsonl")
    lines = log.read_bytes().splitlines(keepends=True)
    random.Random(seed).shuffle(lines)
    shutil.rmtree(home / "cache")
    log.write_bytes(b"")
    for line in lines:
        with log.open("ab") as file:
            file.write(line)
        workspace.refresh()
    assert model.lessons(workspace) == kept_up


def test_a_prompt_imports_no_more_than_it_needs(workspace, project):
    script = (
        "import sys, failmem; failmem.Memory('.').session('s').prompt(sys.argv[1]);"
        "print(*sys.modules)"
    )

    def imported(prompt="push the branch"):
        return set(
            subprocess.check_output([sys.executable, "-c", script, prompt], cwd=project).split()
        )

    ours = {name for name in imported() if name.startswith(b"failmem_plugins.incidents.")}
    assert ours == {b"failmem_plugins.incidents.reminder"}
    remember(workspace, PUSH)
    heavy = {b"failmem_plugins.incidents.semantic", b"cattrs", b"numpy", b"mcp"}
    assert not heavy & imported()


@pytest.mark.parametrize(
    "type", [model.CAPTURE, model.VERSION, model.OUTCOME, model.REVIEW, model.RECALL]
)
@pytest.mark.parametrize("data", [{}, {"lessons": 7}, {"step": "x"}, {"states": []}], ids=str)
@pytest.mark.logs("is garbled")
def test_a_garbled_record_takes_no_lesson_with_it(memory, workspace, home, type, data):
    remember(workspace, PUSH)
    (lesson,) = model.lessons(workspace)
    workspace.append([workspace.record(type, {"lessons": [lesson.signature]} | data)])
    for _ in ("kept up", "rebuilt"):
        assert memory.recall("push the branch")
        assert [item.hint.kind for item in workspace.items()] == ["incident"]
        assert remember(workspace, PUSH)["deduplication_status"] == "exact_reuse"
        assert metrics(workspace)["counts"]["lessons"] == 1
        assert propose(workspace)["lesson_count"] == 1
        assert any("is garbled" in fault for fault in faults(home))
        workspace.close()
        shutil.rmtree(home / "cache")


def test_the_id_that_a_hint_shows_names_its_lesson(workspace, project):
    version = remember(workspace, PUSH)["lesson_version_id"]
    assert PUSH["lesson"]["prevention"] in cli("show", version, cwd=project).stdout
