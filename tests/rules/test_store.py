"""gotcha-memory's folder: found, read and copied to, with nothing counted twice."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import attrs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import failmem
from failmem_plugins.rules.gotcha_memory import failures
from failmem_plugins.rules.gotcha_memory.folder import locate
from tests.rules.site import REFUSED, append, entries
from tests.support import cli, make_repository


def test_its_failures_are_read_and_classified_afresh(site):
    site.log(error="Exit code 128\nfatal: not a git repository", family="fatal")
    (record,) = site.counted()
    assert (record.data["command"], record.data["description"]) == ("make html", "Build docs")
    assert (record.data["family"], record.data["exit_code"]) == ("path", 128)
    assert record.time == site.clock() and "tracked" not in record.data


def test_a_failure_is_copied_in_its_format_and_counts_once(site, home):
    site.fail(description="Build docs", call_id="t1")
    (record,), (line,) = site.counted(), entries(site.failures)
    assert line == site.line(error=REFUSED, dedupe_key="tool_use:t1", ts=record.time) | {
        "context": {"cmd": "make html", "failmem": f"{record.project}/{record.id}"}
    }
    site.memory.close()
    shutil.rmtree(home / "cache")
    assert site.counted() == [record]
    assert [path.name for path in site.store.iterdir()] == ["failures.jsonl"]


def test_a_copy_keeps_the_cause_of_a_long_output_and_no_secret(site):
    frames = '  File "app.py", line 403, in main\n' * 200
    output = f"GITHUB_TOKEN=abcd1234efgh\n{frames}ModuleNotFoundError: No module named 'yaml'"
    site.fail(command="DB_PASSWORD=hunter22 python app.py", output=output)
    (line,) = entries(site.failures)
    assert line["error"].endswith("named 'yaml'") and len(line["error"]) <= 500
    assert (line["family"], line["strategy"]) == ("dependency", "recovery_workflow")
    assert "hunter22" not in str(line) and "abcd1234" not in str(line)


def test_secrets_that_it_let_through_are_not_taken_in(site):
    site.log(error="DB_PASSWORD=hunter22 refused", context={"cmd": "GITHUB_TOKEN=abcd1234efgh gh"})
    (record,) = site.counted()
    assert "hunter22" not in record.to_json() and "abcd1234" not in record.to_json()


def test_only_the_shells_failures_are_copied(site):
    site.fail(command="search(query: str)", tool="search")
    site.memory.session("one").after("make html", exit_code=0)
    assert not site.failures.exists()


@pytest.mark.parametrize("theirs", ["first", "first, and read", "second"])
def test_a_run_that_both_hooks_log_counts_once(site, theirs):
    if theirs != "second":
        site.log(dedupe_key="tool_use:t1")
    if theirs == "first, and read":
        site.counted()
    site.fail(call_id="t1")
    if theirs == "second":
        site.log(dedupe_key="tool_use:t1")
    assert [record.session for record in site.counted()] == ["one"]
    assert len(entries(site.failures)) == 1 + (theirs == "second")


def test_a_transcript_of_runs_that_it_logged_counts_them_once(site, tmp_path):
    for number in range(3):
        site.log(dedupe_key=f"tool_use:t{number}")
    assert len(site.counted()) == 3
    head = {"sessionId": "old", "cwd": str(site.root), "parentUuid": None}
    for number in range(2):
        call = {"type": "tool_use", "id": f"t{number}", "name": "Bash"}
        result = {"type": "tool_result", "tool_use_id": f"t{number}", "is_error": True}
        call["input"], result["content"] = {"command": "make html"}, f"Exit code 2\n{REFUSED}"
        for role, block in (("assistant", call), ("user", result)):
            line = {"type": role, "uuid": f"{role}{number}", "message": {"content": [block]}}
            append(tmp_path / "old.jsonl", head | line)
    cli("learn", tmp_path / "old.jsonl", cwd=site.root)
    assert sorted(str(record.session) for record in site.counted()) == ["None", "old", "old"]
    assert len(entries(site.failures)) == 3


def test_equal_lines_count_each_unless_they_share_a_key(site):
    append(site.failures, *[site.line()] * 150, *[site.line(dedupe_key="k")] * 2)
    assert len(site.counted()) == 151


@pytest.mark.parametrize(
    "bad",
    [
        b"[1]",
        b'{"task_key":"a","ts":1700000000000}',
        b'{"task_key":"a","ts":null}',
        b"\xff\xfe",
        b'{"ts":NaN,"task_key":"a"}',
        b"x" * 3_000_000,
    ],
    ids=range(6),
)
def test_a_bad_line_costs_only_itself(site, bad):
    for path, good in ((site.failures, site.line()), (site.curated, {"prevention": "Be brief."})):
        bad = bad if path == site.failures else bad[:100]
        path.write_bytes(b"\xef\xbb\xbf" + b"\r\n".join([json.dumps(good).encode(), bad, b"", b""]))
    site.log()
    assert len(site.counted()) == 2 and site.preamble("ls") == ["[rule] Be brief."]
    assert "skipped 1 bad line" in cli("doctor", cwd=site.root).stdout
    assert "curated.jsonl: line 2" in site.problems()[0]


def test_a_half_written_line_is_waited_for_and_never_joined(site):
    text = json.dumps(site.line())
    site.failures.write_text(text[:30])
    assert site.counted() == []
    with site.failures.open("a") as file:
        file.write(text[30:])
    assert len(site.counted()) == 1
    site.fail()
    assert len(site.counted()) == len(entries(site.failures)) == 2


def test_its_rotation_doubles_nothing_and_a_deletion_is_followed(site):
    for _ in range(3):
        site.log()
    site.counted()
    oldest, *rest = entries(site.failures)
    append(site.store / "failures.archive.jsonl", oldest)
    site.failures.unlink()
    append(site.failures, *rest, site.line())
    assert len(site.counted()) == 4
    site.failures.write_text(json.dumps(rest[0]) + "\n")
    assert len(site.counted()) == 1
    shutil.rmtree(site.store)
    assert site.counted() == []


def test_writers_at_once_lose_no_line(site):
    def write(number):
        if number % 2:
            return site.log(dedupe_key=f"tool_use:theirs{number}")
        with failmem.Memory(site.root) as memory:
            return memory.session(f"s{number}").after("make", exit_code=2, output=REFUSED)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, range(16)))
    assert len(entries(site.failures)) == len(site.counted()) == 16


def test_what_git_tracks_is_marked_and_never_written(site):
    site.log()
    append(site.curated, {"key": "docs", "prevention": "Build clean."})
    site.track()
    before = site.failures.read_bytes(), site.curated.read_bytes()
    site.fail()
    site.seed("deploy")
    assert [record.data.get("tracked") for record in site.counted()] == [True, None]
    assert {r.data["key"] for r in site.workspace.records("rule") if "tracked" in r.data} == {
        "docs"
    }
    site.workspace.erase([record.id for record in site.counted()])
    assert site.counted() == []
    assert (site.failures.read_bytes(), site.curated.read_bytes()) == before


def test_forgetting_takes_a_run_out_of_the_file(site):
    site.log(dedupe_key="tool_use:t1")
    site.fail(call_id="t1")
    site.fail(call_id="t2")
    site.log(task_key="Stays")
    site.workspace.erase([record.id for record in site.counted() if record.session])
    assert [line["task_key"] for line in entries(site.failures)] == ["Stays"]
    assert len(site.counted()) == 1


def test_a_shared_store_keeps_projects_apart(site, tmp_path, monkeypatch):
    monkeypatch.setenv("GOTCHA_STORE_DIR", str(tmp_path / "shared"))
    site.fail()
    assert len(entries(tmp_path / "shared" / "failures.jsonl")) == 1
    with failmem.Memory(make_repository(tmp_path / "other")) as other:
        assert list(other.workspace.records("failure")) == []
    with failmem.Memory(site.root, home=tmp_path / "new home") as again:
        assert len(list(again.workspace.records("failure"))) == 1


@pytest.mark.parametrize("link", [".claude/gotchas", ".claude/gotchas/failures.jsonl"])
def test_a_link_in_the_repository_leads_nowhere(site, tmp_path, link):
    append(target := tmp_path / "outside" / "failures.jsonl", site.line())
    if link.endswith("gotchas"):
        site.store.rmdir()
    (site.root / link).symlink_to(target.parent if link.endswith("gotchas") else target)
    site.fail()
    assert len(entries(target)) == len(site.counted()) == 1
    assert "behind a link" in site.problems()[0]


@pytest.mark.parametrize(
    ("profile", "text", "store"),
    [
        ("operator-profile.yaml", "paths:\n  gotcha_store: a\ngotchas:\n  store_dir: b", "a"),
        ("operator-profile.yml", "\ufeffgotchas:\r\n  store_dir: b\r\n", "b"),
        ("operator-kit/operator-profile.yaml", "paths: {gotcha_store: ../a}", "a"),
        ("staging/operator-kit/operator-profile.yml", "", "staging/operator-kit/.claude/gotchas"),
        ("src/operator-profile.yaml", "other: 1", "src/.claude/gotchas"),
        ("../operator-profile.yaml", "paths: {gotcha_store: a}", ".claude/gotchas"),
    ],
)
def test_the_profile_names_the_store(site, monkeypatch, profile, text, store):
    (site.root / "src" / "deep").mkdir(parents=True)
    monkeypatch.chdir(site.root / "src" / "deep")
    (site.root / profile).parent.mkdir(parents=True, exist_ok=True)
    (site.root / profile).write_bytes(text.encode())
    assert locate(site.workspace).folder == str(site.root / store)


def test_variables_come_before_the_profile(site, tmp_path, monkeypatch):
    (site.root / "app").mkdir()
    (tmp_path / "mine.yaml").write_text("paths: {gotcha_store: kept}")
    for name, value, store in [
        ("CLAUDE_PROJECT_DIR", tmp_path, site.store),
        ("CLAUDE_PROJECT_DIR", site.root / "app", site.root / "app/.claude/gotchas"),
        ("OPERATOR_PROFILE", tmp_path / "mine.yaml", tmp_path.resolve() / "kept"),
        ("GOTCHA_STORE_DIR", tmp_path / "named", tmp_path / "named"),
    ]:
        monkeypatch.setenv(name, str(value))
        assert locate(site.workspace).folder == str(store)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("paths: {gotcha_store: ../outside}", "outside the project"),
        ("paths: {gotcha_store: [a]}", "one path"),
        ("gotchas: {top: many}", "gotchas.top: expected a whole number"),
        ("gotchas:\n\ttop: 1", "line 2"),
        ("paths:\n  gotcha_store:\xa0a", "`paths` must hold"),
        ("- a list", "name: value"),
    ],
)
def test_a_bad_profile_gives_the_defaults_and_is_named(site, text, cause):
    (site.root / "operator-profile.yaml").write_text(text, encoding="utf-8")
    site.fail()
    assert len(entries(site.failures)) == 1 and site.workspace.settings["gotchas.top"] == 5
    done = cli("gotchas", "--preamble", "ls", cwd=site.root)
    assert done.returncode == 0 and cause in done.stderr


scalars = st.none() | st.floats() | st.integers() | st.text(max_size=5) | st.just([1])
names = st.sampled_from(["ts", "task_key", "error", "context", "family", "dedupe_key"])


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    st.dictionaries(names, scalars | st.dictionaries(st.sampled_from(["cmd", "failmem"]), scalars))
)
def test_any_line_is_a_whole_failure_or_none(fields):
    if failure := failures.parse(json.dumps({"ts": 1, "task_key": "a"} | fields).encode()):
        assert all(isinstance(part, str) for part in attrs.astuple(attrs.evolve(failure, time="")))
        assert failure.time - failure.time == 0 and failures.Namer().id(failure).isalnum()


def test_made_up_failures_stay_out_of_the_store(site, monkeypatch):
    monkeypatch.setenv("GOTCHA_STORE_DIR", str(site.store))
    assert cli("install", "claude-code", cwd=site.root).returncode == 0
    assert "learned a test fix" in cli("doctor", cwd=site.root).stdout
    assert cli("demo", cwd=site.root).returncode == 0
    assert not any(site.store.iterdir())
