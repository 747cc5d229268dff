"""`list`, `show`, `mute`, `unmute` and `forget`."""

import json
import os
import shutil

import pytest

from failmem import Hint, Item, Memory, hookimpl
from tests.control.mistakes import PYTHON, PYTHON_CURED, PYTHON_FIXED, SCRIPT, SCRIPT_FIXED, play
from tests.support import make_repository

LESSON = "---\nmatch:\n  keywords: [deploy]\n---\n# Deploy with care\nTag first.\n"
# Redaction cannot know that this is a secret.
LEAK = "correcthorsebattery"


@pytest.fixture
def gotcha(memory, listed):
    """The id of a gotcha that was met twice."""
    play(memory, "one", PYTHON, PYTHON_FIXED, runtime="codex")
    play(memory, "two", PYTHON, runtime="gemini")
    return listed()[0]["id"]


@pytest.fixture
def lesson(project):
    (project / "lessons").mkdir()
    (project / "lessons/deploy.md").write_text(LESSON)


@pytest.fixture
def other(tmp_path):
    with Memory(make_repository(tmp_path / "other")) as memory:
        play(memory, "far", SCRIPT, SCRIPT_FIXED)
    return tmp_path / "other"


def holders(home, text):
    return [p for p in home.rglob("*") if p.is_file() and text.encode() in p.read_bytes()]


def test_an_empty_memory_says_what_to_do(failmem, listed):
    assert "failmem learn" in failmem("list") and "failmem install" in failmem("list", "--all")
    assert listed() == listed("--all") == []


def test_list_groups_by_kind(failmem, listed, gotcha, lesson):
    output = failmem("list")
    assert output.index("1 gotcha") < output.index("fix: python3") < output.index("1 lesson")
    assert [item["title"] for item in listed("--kind", "Lessons")] == ["Deploy with care"]
    assert "no kind is called 'cat'" in failmem("list", "--kind", "cat", status=1)


def test_list_all_covers_every_project(failmem, listed, gotcha, other):
    assert [item["project"] for item in listed()] == ["project"]
    assert [item["project"] for item in listed("--all")] == ["project", "other"]
    assert str(other) in failmem("list", "--all")


def test_what_retired_is_listed_on_request(failmem, listed, memory, gotcha):
    play(memory, "three", PYTHON_CURED)
    assert listed() == [] and "1 retired, expired" in failmem("list")
    assert [item["state"] for item in listed("--inactive")] == ["retired"]


def test_show_gives_the_evidence(failmem, gotcha):
    output = failmem("show", gotcha[:4].upper())
    for fact in ("2 times in 2 sessions", "codex", "gemini", "Why", PYTHON[2], "in 1 session"):
        assert fact in output
    assert f"failed  {PYTHON[0]}" in output and f"worked  {PYTHON_FIXED[0]}" in output
    evidence = json.loads(failmem("show", gotcha, "--json"))["evidence"]
    assert [r["runtime"] for r in evidence if r["type"] == "failure"] == ["codex", "gemini"]


@pytest.mark.parametrize("name", ["CLAUDE.md", "AGENTS.md", ".claude/skills/check/SKILL.md"])
def test_show_names_the_instruction_behind_a_failure(failmem, gotcha, project, name):
    lines = [
        "\ufeff# A python project",
        "Never run `python setup.py`, and use `python3 -m build`.",
        "Test with `python -m pytest`.",
        "```sh",
        "python manage.py check",
        "```",
    ]
    (project / name).parent.mkdir(parents=True, exist_ok=True)
    (project / name).write_bytes("\r\n".join(lines).encode())
    found = json.loads(failmem("show", gotcha, "--json"))["instructions"]
    assert [(line["path"], line["line"]) for line in found] == [(name, 3), (name, 5)]
    assert f"{name}:3\n    Test with `python -m pytest`." in failmem("show", gotcha)


def test_an_id_of_another_project_is_shown_but_not_changed(failmem, listed, other):
    (item,) = listed("--all")
    assert "npm run test" in failmem("show", item["id"])
    assert "--project other-" in failmem("mute", item["id"], status=1)
    failmem("mute", item["id"], "--project", "Other")
    assert listed("--all")[0]["state"] == "muted"


def test_ids_are_as_short_as_they_can_be(project):
    ids = ["0123456789ab", "01234567ffff", "abcdef012345", "deploy-with-care"]

    class Holds:
        @hookimpl
        def failmem_items(self):
            return [Item(hint=Hint(id=id, kind="k", title="", text="")) for id in ids]

    with Memory(project, plugins=[Holds()]) as memory:
        short = [item.short_id for item in memory.workspace.items()]
    assert short == ["012345678", "01234567f", "abcdef0", ids[3]]


def test_list_all_shows_what_projects_share_once(failmem, listed, memory, other, user):
    (user / ".agents/lessons").mkdir(parents=True)
    (user / ".agents/lessons/deploy.md").write_text(LESSON)
    failmem("add", "Answer briefly.", "--everywhere")
    play(memory, "one", PYTHON, PYTHON_FIXED, SCRIPT, SCRIPT_FIXED)
    with Memory(other) as far:
        play(far, "two", PYTHON, PYTHON_FIXED)
    titles = [item["title"] for item in listed("--all")]
    counts = [sum(word in title for title in titles) for word in ("python", "Deploy", "briefly")]
    assert counts == [1, 1, 1]
    assert sum("tests" in title for title in titles) == 2  # Each project has its own.


@pytest.mark.parametrize("command", ["show", "mute", "unmute", "forget", "export"])
def test_an_unknown_id_gets_one_line(failmem, gotcha, command):
    assert "nothing here has the id 'zzz'" in failmem(command, "zzz", status=1)
    assert "nothing here has the id ''" in failmem(command, "", status=1)


def test_a_muted_gotcha_is_silent_until_unmuted(failmem, listed, memory, gotcha, home):
    assert "Muted" in failmem("mute", gotcha[:7])
    assert "Already muted" in failmem("mute", gotcha)
    shutil.rmtree(home / "cache")
    briefing = play(memory, "three", PYTHON)
    assert not briefing and [skip.reason for skip in briefing.skipped] == ["muted"]
    assert [(item["state"], item["count"]) for item in listed()] == [("muted", 3)]
    assert "Unmuted" in failmem("unmute", gotcha)
    assert "python3" in play(memory, "four").text


def test_a_lesson_can_be_muted_but_not_forgotten(failmem, listed, memory, lesson, project):
    id = listed()[0]["id"]
    assert "only reads" in failmem("forget", id, status=1)
    assert memory.recall(prompt="deploy it")
    failmem("mute", id)
    assert not memory.recall(prompt="deploy it")
    assert (project / "lessons/deploy.md").read_text() == LESSON


def test_forget_leaves_no_trace_and_learn_does_not_undo_it(
    transcript, failmem, listed, memory, home
):
    failing, fixed = f"python login.py {LEAK}", f"python3 login.py {LEAK}"
    transcript().run(failing, *PYTHON[1:]).run(fixed).run(*SCRIPT).run(*SCRIPT_FIXED)
    failmem("learn")
    # An open connection keeps the write-ahead log in place.
    play(memory, "live", (failing, *PYTHON[1:]), (fixed, 0, ""))
    assert {path.suffix for path in holders(home, LEAK)} >= {".jsonl", ".sqlite3-wal"}
    id = listed()[0]["id"]
    assert "Would erase" in failmem("forget", id, "--dry-run") and len(listed()) == 2
    assert LEAK not in failmem("forget", id)
    assert holders(home, LEAK) == []
    failmem("learn")
    shutil.rmtree(home / "cache")
    failmem("learn")
    assert holders(home, LEAK) == []
    assert [item["fix"] for item in listed("--inactive")] == ["npm run test"]
    assert "python3" not in play(memory, "later").text


def test_forget_by_text_reaches_every_project(claude, failmem, home, other):
    claude("a").run(f"login {LEAK}").run("make", 2, f'error: bad "{LEAK}"').run("echo kept")
    claude("b", folder=other).run(f"echo {LEAK}")
    failmem("learn")
    output = failmem("forget", "--text", "-", stdin=f"{LEAK}\r\n")
    assert "2 records in project" in output and "1 record in other" in output
    failmem("learn")
    assert holders(home, LEAK) == [] and holders(home, "echo kept")
    assert "6 characters or more" in failmem("forget", "--text", "e", status=1)


def test_forget_by_text_reaches_what_no_index_holds(failmem, memory, workspace, home):
    play(memory, "one", SCRIPT, SCRIPT_FIXED)
    (log,), (journal,) = home.glob("projects/*/log.jsonl"), home.glob("projects/*/journals/*l")
    later = {"v": 2, "id": "later", "type": "note", "time": 1, "data": {"text": LEAK}}
    log.write_text(f"{log.read_text()}{json.dumps(later)}\n")
    torn = f'{{"v":1,"id":"torn","type":"success","data":{{"command":"login {LEAK}'
    journal.write_text(journal.read_text() + torn)
    workspace.report("plugin", f"cannot read {LEAK}")
    (home / "config.yaml").write_text(f"category: {LEAK}")
    assert "Would erase 2 records" in failmem("forget", "--text", LEAK, "--dry-run")
    assert len(holders(home, LEAK)) == 5
    assert f"still in {home / 'config.yaml'}" in failmem("forget", "--text", LEAK)
    assert holders(home, LEAK) == [home / "config.yaml"]
    assert "npm run test" in play(memory, "two").text


def test_output_fits_80_columns_and_obeys_no_color(failmem, memory, listed):
    name = "[bold]tool" + "x" * 150
    failure = (f"{name} --all", 127, f"bash: {name}: \x1b[31mcommand not found\x1b]0;title\x07")
    play(memory, "one", failure, failure, failure)
    coloured = os.environ | {"FORCE_COLOR": "1", "TERM": "xterm"}
    for command in (["list"], ["show", listed()[0]["id"]]):
        piped = failmem(*command)
        assert "[bold]tool" in piped and "\x1b" not in piped
        assert all(len(line) <= 80 and line == line.rstrip() for line in piped.splitlines())
        assert "\x1b[" in failmem(*command, env=coloured)
        assert failmem(*command, env=coloured | {"NO_COLOR": "1"}) == piped
