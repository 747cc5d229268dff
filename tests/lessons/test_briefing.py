"""Lessons that come in time, as lines of the briefing, and lessons that say little when unsure."""

import json

import pytest

import failmem
from tests.lessons.files import held, lesson, shown, write

RULE = "## Rule\nBump the version\nfirst.\n"
MORE = "\n## Why\nThe registry refuses a version that it has."


def test_a_lesson_can_ask_for_the_briefing(project, memory):
    write(project / "lessons/a.md", "brief: true", body=RULE)
    assert memory.session().start().text == "⚠️ LESSONS:\n  • Bump the version first."
    assert not memory.session().prompt("hello")


@pytest.mark.parametrize(
    ("match", "command"),
    [
        ({"keywords": ["a slow day", "git push"]}, "git push"),
        ({"keywords": ["npm publish *"]}, "npm publish"),
        ({"patterns": [r"^git\s+commit\b.*--amend"]}, "git commit"),
        ({"keywords": ["push"]}, "git push"),
        ({"keywords": ["git log"]}, None),
        ({"keywords": ["npm test"]}, None),
        ({"keywords": ["deploy the site"]}, None),
        ({"keywords": ["failed to git push"]}, None),
    ],
)
def test_one_tied_to_a_command_that_changes_things_is_briefed(project, memory, match, command):
    write(project / "lessons/a.md", f"match: {json.dumps(match)}", body=RULE)
    texts = [hint.text for hint in memory.session().start().hints]
    assert texts == ([f"Before `{command}`: Bump the version first."] if command else [])


def test_it_can_keep_out_of_the_briefing(project, memory):
    lesson(project, "a", "git push", more="brief: false")
    assert not memory.session().start()


def test_a_line_that_says_it_all_is_not_said_again(project, memory):
    lesson(project, "a", "git push", body=RULE)
    session = memory.session()
    assert session.start()
    assert not session.after("git push", exit_code=0)


def test_the_rest_of_a_lesson_follows_its_line_once_a_context(project, memory):
    path = lesson(project, "a", "git push", body=RULE + MORE)
    session = memory.session()
    briefing = session.start().text
    assert str(path) in briefing and "registry" not in briefing
    assert "registry" in session.after("git push", exit_code=0).text
    assert not session.after("git push origin", exit_code=0)
    assert "registry" not in session.start().text
    assert "registry" in session.after("git push", exit_code=0).text


def test_guard_mode_stops_a_command_that_was_briefed(project, monkeypatch):
    lesson(project, "a", "git push", body=RULE)
    monkeypatch.setenv("FAILMEM_GUARD_CURATED", "1")
    with failmem.Memory(project) as memory:
        session = memory.session()
        assert session.start()
        assert [session.before("git push").deny for _ in range(2)] == [True, False]


def test_lines_keep_their_limits_and_leave_room_for_what_always_applies(project, memory):
    for number in range(11):
        lesson(project, f"tied{number:02}", "git push")
    write(project / "lessons/z.md", "brief: true")
    write(project / "lessons/limited.md", "brief: true\nsession_categories: [code]")
    write(project / ".cursor/always.mdc", "alwaysApply: true")
    advice = memory.session().start()
    assert (shown(advice)[0], shown(advice)[-1], len(advice.hints)) == ("z", "always", 11)
    assert held(advice) == {"limited": "category", "tied09": "budget", "tied10": "budget"}


def test_a_topic_alone_gives_a_title_a_line_and_a_path(project, memory):
    body = "## Rule\nActivate the virtual environment.\n\nIt is long.\n## More\n" + "word " * 900
    path = lesson(project, "venv", "pep 668", title="Use a virtual environment", body=body)
    session = memory.session()
    advice = session.prompt("activate my virtual environment")
    assert advice.hints[0].text.split("\n\n") == [
        "Activate the virtual environment.",
        f"Read the whole lesson in {path}",
    ]
    assert "### Use a virtual environment" in advice.text
    assert not session.prompt("the virtual environment, activate it")
    assert "word word" in session.prompt("what is pep 668").text


def test_a_lesson_can_go_without_a_topic(project, memory):
    lesson(project, "a", "pep 668", title="Use a virtual environment", topic=False)
    assert not memory.recall("use a virtual environment")
    assert memory.recall("pep 668")


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("package.json", '{\n  "name": "@quokka/signals",\n  "author": {\n"name": "Debug"}}'),
        ("pyproject.toml", '[project]\nname = "quokka-signals"'),
    ],
)
def test_the_projects_name_is_no_topic(project, file, text):
    front = "name: quokka-signals\ndescription: Trace stale effects in Quokka Signals"
    write(project / "skills/quokka-signals/SKILL.md", front, title="Quokka Signals")

    def found(text):
        with failmem.Memory(project) as memory:
            return bool(memory.recall(command="npm test", output=text))

    assert found("> quokka-signals@1.0.0 test")
    (project / file).write_text(text)
    assert not found("> quokka-signals@1.0.0 test")
    assert found("stale effects in quokka signals")


def test_a_particular_glob_outranks_one_for_every_file(project, memory):
    globs = {"a": "**/*", "b": "**/*", "c": "**/*, *.ts", "d": "src/api/**/*.ts", "e": "**"}
    for name, glob in globs.items():
        write(project / f".cursor/{name}.mdc", f"globs: {glob}")
    assert shown(memory.session().read(["src/api/user.ts"])) == ["d", "c", "a"]


@pytest.mark.parametrize(
    ("front", "flagged"),
    [
        *((f"globs: {glob}", True) for glob in ("**/*", "*", "**", "*.*", "*.go, **/*.*")),
        ("globs: **/*\nalwaysApply: true", False),
        ("globs: **/*.c", False),
    ],
)
def test_lint_flags_a_glob_that_matches_everything(project, run, front, flagged):
    write(project / ".cursor/a.mdc", front)
    assert ("matches every file" in run("lessons", "lint")[1]) == flagged
