import json

import pytest

from tests.lessons.files import lesson, write
from tests.support import cli, stored


@pytest.mark.parametrize(
    ("front", "line", "cause"),
    [
        (
            "status: active\nmatch:\n  keywords: [a, b\n  tools: [x]",
            4,
            "while parsing a flow sequence",
        ),
        ("match:\n\tkeywords: [a]", 3, "a tab in the indentation"),
        ('match:\n  patterns: ["exit \\d"]', 3, "put patterns in single quotes"),
        ("match:\n  patterns:\n  - fine\n  - '(open'", 5, "not a regular expression"),
        ("match:\n  patterns: ['(a{999}){999}']", 3, "repeat counts"),
        ("match:\n  keywords:\n  - error: no space", 3, "quote text that holds `: `"),
        ("match:\n  keywords: ['*']", 3, "it would match any text"),
        ("globs: [*.ts, *.tsx", 2, "a bracket is not closed"),
        ("match:\n  patterns: [*.orig]", 3, "must be in quotes"),
        ("match: rebase", 2, "`match` must hold lists"),
        ("just words", 2, "must be lines of `name: value`"),
        ("match:\n  session_categoreis: [code]", 3, "did you mean `session_categories`?"),
    ],
)
def test_lint_names_file_line_and_cause(project, run, front, line, cause):
    write(project / "lessons/a.md", front)
    for paths in ([], ["lessons"], ["lessons/a.md"]):
        status, printed = run("lessons", "lint", *paths)
        assert status == 1
        assert f"a.md:{line}: error: " in printed
        assert cause in printed


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"---\nname: a\n", "no closing `---`"),
        ("---\nname: a\n---\n".encode("utf-16"), "save it as UTF-8"),
        (b"x" * 300_000, "over the limit of 256 KiB"),
    ],
    ids=["unclosed", "UTF-16", "huge"],
)
def test_doctor_faults_a_file_that_cannot_be_read(project, run, content, cause):
    lesson(project, "a").write_bytes(content)
    status, printed = run("doctor", "--json")
    (fault,) = [check for check in json.loads(printed) if check["status"] == "fault"]
    assert status == 1
    assert "a.md:1: cannot fire" in fault["message"]
    assert cause in fault["message"]
    assert fault["remedy"]


def test_doctor_only_notes_someone_elses_broken_skill(user, run):
    write(user / ".claude/skills/x/SKILL.md", "tags: [")
    write(user / ".claude/skills/x/reference.md", "")
    status, printed = run("doctor")
    assert (status, "SKILL.md:2" in printed, "reference.md" in printed) == (0, True, False)


@pytest.mark.parametrize(
    ("front", "cause"),
    [
        ("match: {keywords: [git]}", "fires too often: it is an everyday word"),
        ("match: {keywords: ['a*']}", "matches too many words"),
        ("match: {patterns: ['.*']}", "matches almost any text"),
        ("match: {tools: [shell]}", "nearly every session"),
        ("match: {keyword: [rebase]}", "did you mean `keywords`?"),
        ("status: draft\nname: x", "the status 'draft'"),
        ("match:\n  keywords: rebase, merge conflict", "one keyword, commas and all"),
        ("author: me", "never fires"),
    ],
)
def test_lint_warns(project, run, front, cause):
    write(project / "lessons/a.md", front)
    status, printed = run("lessons", "lint")
    assert (status, cause in printed) == (0, True)


def test_lint_finds_what_fires_too_often_in_this_project(project, memory, run):
    lesson(project, "a", "cargo build", "my ticket", "borrow checker")
    assert run("lessons", "lint") == (0, "1 file: no problems.\n")
    for number in range(12):
        session = memory.session()
        session.prompt("see my ticket")
        for command in ("cargo build", "ls", "pwd", f"echo {number}"):
            session.after(command, exit_code=0)
    causes = [finding["cause"] for finding in json.loads(run("lessons", "lint", "--json")[1])]
    assert causes == [
        "the keyword `cargo build` fires too often: on 12 of the last 48 commands",
        "the keyword `my ticket` fires too often: in 12 of the last 12 sessions",
    ]


def test_lint_refuses_a_path_that_is_not_there(run):
    assert run("lessons", "lint", "nope") == (1, "failmem: nope: no such file or folder\n")


def test_lint_says_that_a_file_of_another_suffix_is_not_read(project, run):
    write(project / "lessons/a.markdown", "name: a")
    assert "a.markdown:1: warning: never fires" in run("lessons", "lint", "lessons/a.markdown")[1]


def test_list(project, run):
    assert "No lessons yet" in run("lessons", "list")[1]
    lesson(project, "git/a", "frobnicate", title="First [bold]", session_categories=["code"])
    lesson(project, "b", "twiddle", more="status: deprecated")
    assert run("lessons")[1].splitlines() == [
        "git/a  First [bold]  (only for code)",
        "b      A title  [deprecated]",
        "2 lessons, 1 active.",
    ]
    listed = json.loads(run("lessons", "list", "--json", "--category", "cleanup")[1])
    assert [row["id"] for row in listed] == ["b"]


def test_a_lesson_can_be_shown_and_muted_but_its_file_is_never_touched(project, run):
    path = lesson(project, "git/a", "frobnicate")
    assert "frobnicate" in run("show", "git/a")[1]
    run("mute", "git/a")
    assert "muted" in run("recall", "frobnicate", "--explain")[1]
    run("forget", "git/a")
    assert path.exists()


def test_a_new_lesson_fires_and_passes_lint(project, run):
    options = ["--keyword", "error: 'x' #1", "--keyword", "404", "--rule", "Fetch first."]
    assert run("lessons", "new", "git/Rebase safely", *options, "--category", "code")[0] == 0
    assert (project / "lessons/git/rebase-safely.md").exists()
    assert "Fetch first." in run("recall", "Error: 'x' #1", "--category", "code")[1]
    assert "Fetch first." not in run("recall", "404")[1]
    assert run("lessons", "lint") == (0, "1 file: no problems.\n")
    status, printed = run("lessons", "new", "git/rebase-safely")
    assert (status, "exists already" in printed) == (1, True)


@pytest.mark.parametrize("name", ["../out", "/tmp/out", "", "readme", "?", "archive/x", "a" * 300])
def test_new_refuses_a_name_that_would_not_be_read(project, run, name):
    assert run("lessons", "new", name)[0] == 1
    assert not list(project.parent.rglob("*.md"))


def test_recall_explains_and_records_nothing(project, run, home):
    lesson(project, "a", "frobnicate")
    lesson(project, "b", "frobnicate", session_categories=["code"])
    options = ["frobnicate", "it", "--category", "Cleanup", "--runtime", "codex"]
    printed = run("recall", *options, "--explain")[1]
    for part in ("category: cleanup, runtime: codex", "shown lesson a", "held back lesson b"):
        assert part in printed
    assert "category: only for code, and this session is cleanup" in printed
    assert "keyword:frobnicate" in printed
    hints = json.loads(run("recall", *options, "--json")[1])["hints"]
    assert [(hint["id"], hint["shown"]) for hint in hints] == [("a", True), ("b", False)]
    assert not stored(home)


def test_recall_explains_a_near_miss(project, run):
    lesson(project, "a", "pep 668", title="Virtual environments", body="## Rule\nUse virtual ones.")
    assert (
        "weak: its topic scores"
        in run("recall", "which environment is the virtual thing in", "--explain")[1]
    )


def test_recall_takes_output_files_and_stdin(project, run):
    lesson(project, "a", "frobnicator jammed", globs=["src/*.rs"])
    assert "Take care" in run("recall", "make", "--output", "frobnicator jammed")[1]
    assert "Take care" in run("recall", "--file", "src/a.rs")[1]
    assert "Take care" in cli("recall", "-", cwd=project, stdin="frobnicator jammed").stdout
    assert run("recall", "other") == (0, "Nothing to say.\n")
    assert run("recall")[0] == run("recall", "x", "--runtime", "nope")[0] == 1


@pytest.mark.parametrize("value", ["good", "nan", "inf", "0,5"])
def test_a_score_is_a_number(run, home, value):
    status, printed = run("lessons", "score", "s", value)
    assert (status, "a score is a number" in printed, stored(home)) == (1, True, [])
