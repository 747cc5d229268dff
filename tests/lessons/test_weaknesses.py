"""What is known to go wrong in gptme's two matchers, each of which reads these same files."""

import json

import pytest

import failmem
from tests.lessons.files import held, lesson, shown, write
from tests.support import cli, stored

PLAIN = "---\nmatch:\n  keywords: [frobnicate]\n  session_categories: [code]\n---\n# Title\nBody\n"


def hook(project, runtime="claude-code", **payload):
    payload = {"session_id": "s", "cwd": str(project), **payload}
    done = cli("hook", runtime, cwd=project, stdin=payload)
    assert done.returncode == 0
    return done.stdout


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + PLAIN.encode(),
        PLAIN.replace("\n", "\r\n").encode(),
        PLAIN.replace(" ", "\xa0").encode(),
        PLAIN.encode() + b"caf\xe9\n",
        PLAIN.replace("match:", "description: caf\xe9\nmatch:").encode("latin-1"),
        PLAIN.replace("match:", 'description: "before --- after"\nmatch:').encode(),
        PLAIN.replace("match:", "description: |\n  one\n  ---\n  two\nmatch:").encode(),
    ],
    ids=[
        "BOM",
        "CRLF",
        "NBSP",
        "byte in body",
        "byte in front matter",
        "--- in value",
        "--- in block",
    ],
)
def test_a_file_as_it_is_really_saved_fires_and_keeps_its_limit(project, memory, saved):
    lesson(project, "a").write_bytes(saved)
    (hint,) = memory.recall("frobnicate", category="code").hints
    assert (hint.title, hint.text[:4]) == ("Title", "Body")
    assert held(memory.recall("frobnicate", category="cleanup")) == {"a": "category"}


@pytest.mark.parametrize("keyword", ["404", "3.10", "no", "0x1F", "2024-01-02", "007"])
def test_a_keyword_that_yaml_would_read_as_no_text(project, memory, keyword):
    write(project / "lessons/a.md", f"match:\n  keywords: [{keyword}]")
    assert shown(memory.recall(f"it said {keyword} again")) == ["a"]


@pytest.mark.parametrize(
    "front",
    [
        "match:\n  keywords:",
        "match:\n  keywords: 7",
        "just a scalar",
        "name: 2024",
        "match: [",
        "- a",
    ],
)
def test_one_bad_file_costs_only_itself(project, memory, home, front):
    write(project / "lessons/bad.md", front)
    lesson(project, "good", "frobnicate")
    assert shown(memory.recall("frobnicate")) == ["good"]
    assert not (home / "errors.jsonl").exists()


@pytest.mark.parametrize("toml", ["[lessons\n", "lessons = 3", "[lessons]\ndirs = [1]"])
def test_a_broken_gptme_toml_costs_no_lesson(project, memory, run, toml):
    (project / "gptme.toml").write_text(toml)
    lesson(project, "good", "frobnicate")
    assert shown(memory.recall("frobnicate")) == ["good"]
    assert "gptme.toml" in run("lessons", "lint")[1]


@pytest.mark.logs("no text in 'prompt'")
def test_wrongly_typed_state_and_a_null_prompt(project, home):
    lesson(project, "good", "frobnicate")
    assert not hook(project, hook_event_name="UserPromptSubmit", prompt=None)
    hook(project, hook_event_name="SessionStart", source="startup")
    (journal,) = home.glob("projects/*/journals/*.jsonl")
    damaged = json.loads(journal.read_text()) | {
        "id": "x",
        "type": "decision",
        "data": {"hints": 7},
    }
    journal.write_text(journal.read_text() + json.dumps(damaged) + "\n[]\n")
    assert "Take care" in hook(project, hook_event_name="UserPromptSubmit", prompt="frobnicate")


@pytest.mark.logs("is too slow")
def test_a_pattern_that_backtracks_costs_only_itself(project, memory, run):
    lesson(project, "slow", patterns=["(a+)+$", "(a|aa)+$"])
    lesson(project, "good", "frobnicate")
    advice = memory.session().prompt("frobnicate " + "a" * 20_000 + "!")
    assert shown(advice) == ["good"]
    assert held(advice) == {"slow": "too slow"}
    status, printed = run("lessons", "lint")
    assert status == 1
    assert "slow.md:2: error: the pattern `(a|aa)+$` can run out of time" in printed


def test_lessons_held_for_want_of_a_category_are_counted_and_can_be_let_through(
    project, run, monkeypatch
):
    for name in "ab":
        lesson(project, name, "frobnicate", session_categories=["code"])
    assert "2 lessons held back" in run("doctor")[1]
    assert "Take care" not in run("recall", "frobnicate")[1]
    monkeypatch.setenv("FAILMEM_ALLOW_UNCATEGORISED", "true")
    assert "held back" not in run("doctor")[1]
    assert run("recall", "frobnicate")[1].count("Take care") == 2


def test_tools_and_cursor_rules_count(project, memory):
    lesson(project, "shell", tools=["Shell"])
    write(project / ".cursor/rules/go.mdc", "globs: **/*.go")
    assert shown(memory.session().after("ls", exit_code=0)) == ["shell"]
    assert shown(memory.session().read(["cmd/main.go"])) == ["rules/go"]


def test_a_pattern_in_capitals_matches(project, memory):
    lesson(project, "a", patterns=["ERR_[A-Z]+"])
    assert shown(memory.recall(output="npm ERR_MODULE_NOT_FOUND")) == ["a"]


def test_two_files_of_one_name_are_two_lessons(project, memory):
    lesson(project, "py/setup", "frobnicate")
    lesson(project, "git/setup", "frobnicate")
    assert sorted(shown(memory.recall("frobnicate"))) == ["git/setup", "py/setup"]


@pytest.mark.parametrize(
    "front",
    [
        "match:\n  keywords: [frobnicate]\n  session_categories: [code]\nbroken: [",
        "match:\n  keywords: [frobnicate]\n  session_categories: [code",
        "match:\n  keywords: [frobnicate]\n\tsession_categories: [code]",
        "match:\n  keywords: [frobnicate]\n  session_categories: {code: true}",
        "match:\n  keywords: [frobnicate]\n  sesion_categories: [code]",
        "match:\n  keywords: [frobnicate]\nsession_categories: [code]",
        "match:\n  keywords: [frobnicate]\n  Session-Category: code",
        "match:\n  session_categories: [code]\nmatch:\n  keywords: [frobnicate]",
        "description: when: it breaks\nmatch:\n  keywords: frobnicate\n  session_categories: code",
    ],
)
def test_a_slip_never_loses_the_category_limit(project, memory, front):
    write(project / "lessons/a.md", front)
    assert not memory.recall("frobnicate", category="cleanup")


def test_keywords_at_the_top_add_to_those_under_match(project, memory):
    lesson(
        project, "a", "frobnicate", more="keywords: twiddle knobs, wobble\npatterns: 'x{2,3}y, z9'"
    )
    for text in ("frobnicate", "twiddle knobs", "wobble", "xxy", "z9"):
        assert shown(memory.recall(text)) == ["a"]


def test_names_that_only_resemble_what_is_skipped(project, memory):
    for name in (
        "jinja-template-errors",
        "git-worktree/clean",
        "archive/old",
        "TEMPLATE",
        "README",
    ):
        lesson(project, name, "frobnicate")
    assert sorted(shown(memory.recall("frobnicate"))) == [
        "git-worktree/clean",
        "jinja-template-errors",
    ]


def test_all_of_seven_matches_get_their_turn(project, memory):
    for number in range(7):
        lesson(project, f"n{number}", "frobnicate")
    session = memory.session()
    turns = [shown(session.prompt("frobnicate")) for _ in range(4)]
    assert [len(turn) for turn in turns] == [3, 3, 1, 0]
    assert len({id for turn in turns for id in turn}) == 7


def test_no_pause_hides_a_new_match(project, memory):
    lesson(project, "a", "frobnicate")
    lesson(project, "b", "twiddle")
    session = memory.session()
    assert shown(session.before("frobnicate")) + shown(session.before("twiddle")) == ["a", "b"]


@pytest.mark.parametrize(
    "filler",
    ["how tall is a giraffe", "conflict in a shared test", "thanks, that is all for today"],
)
def test_filler_gets_nothing(project, memory, filler):
    lesson(project, "a", "merge conflict", "rebase*", title="Resolve conflicts")
    lesson(project, "b", "force push", title="Protect shared branches")
    lesson(project, "c", "flaky test", title="Rerun once", body="That is how all tall orders go.")
    assert not memory.recall(filler)
    assert shown(memory.recall("Merge conflict after rebasing")) == ["a"]
    assert shown(memory.recall("merge conflict, then force push to shared branches")) == ["b", "a"]


def test_a_keyword_is_a_whole_word_and_stars_alone_are_none(project, memory):
    lesson(project, "git", "git")
    lesson(project, "stars", "**", "*", "* *")
    assert not memory.recall("a digit in legitimate github text")
    assert shown(memory.recall("use Git.")) == ["git"]


def test_withholding_is_drawn_once_for_a_session(project, monkeypatch):
    monkeypatch.setenv("LESSON_DROPOUT_EPSILON", "0.5")
    lesson(project, "a", "frobnicate")
    with failmem.Memory(project) as memory:
        fates = [
            tuple(held(memory.session(f"s{n}").prompt("frobnicate")).get("a") for _ in range(3))
            for n in range(30)
        ]
    assert set(fates) == {("withheld",) * 3, (None, "already shown", "already shown")}


def test_a_session_id_with_dots_writes_nowhere_else(project, home, tmp_path, monkeypatch, run):
    monkeypatch.setenv("LESSON_DROPOUT_EPSILON", "1")
    lesson(project, "a", "frobnicate")
    before = set(tmp_path.rglob("*"))
    with failmem.Memory(project) as memory:
        assert held(memory.session("../../../out").prompt("frobnicate")) == {"a": "withheld"}
    assert run("lessons", "score", "../../../out", "1")[0] == 0
    assert all(path.is_relative_to(home) for path in set(tmp_path.rglob("*")) - before)
    assert {record["session"] for record in stored(home)} == {"../../../out"}


def test_a_result_given_as_blocks_is_matched(project):
    lesson(project, "a", "frobnicator jammed")
    blocks = [{"type": "text", "text": "error: frobnicator"}, {"type": "text", "text": "jammed"}]
    response = json.dumps([{"functionResponse": {"response": {"error": {"content": blocks}}}}])
    answer = hook(
        project,
        "gemini",
        hook_event_name="AfterTool",
        tool_name="mcp_shop_build",
        tool_input={},
        tool_response={"error": {"message": f"It failed with response: {response}"}},
        mcp_context={"server_name": "shop", "tool_name": "build"},
    )
    assert "Take care" in answer


def test_a_glob_matches_files_and_not_letters(project, memory):
    write(project / ".cursor/c.mdc", "globs: **/*.c,**/*.cpp, *.{h,hpp},CMakeLists.txt")
    assert not memory.recall("a c compiler can crash", files=["doc/c", "a.cs"])
    for path in ("a.c", "src/a.cpp", "x/y/a.hpp", "lib/CMakeLists.txt"):
        assert shown(memory.recall(files=[path])) == ["c"]


def test_always_apply_always_applies(project, memory, home):
    write(project / ".cursor/a.mdc", "description: House style\nglobs:\nalwaysApply: true")
    write(project / ".cursor/b.mdc", "description: Other style\nglobs:\nalwaysApply: false")
    session = memory.session()
    assert shown(session.start()) == ["a"]
    assert not session.prompt("hello")
    assert len(stored(home, "decision")) == 1
    assert shown(session.start()) == ["a"]
    assert shown(memory.session().after("ls", exit_code=0)) == ["a"]
