"""`failmem add`, `failmem brief`, and what is said in time."""

import json
from pathlib import Path

import pytest

import failmem
from failmem import FailmemError
from failmem_plugins.incidents.capture import remember
from failmem_plugins.rules import additions
from failmem_plugins.rules.model import Rule
from tests.incidents.cases import PUSH, changed
from tests.support import cli, make_repository, stored


@pytest.fixture
def add(workspace):
    def add(text, when=None, before=None, **more):
        return additions.add(workspace, additions.rule_from(text, when, before), **more)

    return add


def lines(advice):
    return [hint.text.removeprefix("[rule] ") for hint in advice.hints]


def test_what_is_added_is_briefed_and_briefing_records_nothing(project, memory, home):
    added = cli("add", "Use pnpm,", "not npm.", cwd=project)
    assert added.returncode == 0 and "New sessions start with it" in added.stdout
    before = stored(home)
    shown = cli("brief", cwd=project).stdout
    assert shown == memory.brief().text + "\n" and "[rule] Use pnpm, not npm." in shown
    assert stored(home) == before
    assert memory.session("next").start().text == memory.brief().text


def test_adding_twice_keeps_one_record(add, home):
    assert [add("Be brief.").status for _ in range(2)] == ["added", "known"]
    assert len(stored(home, "rule")) == 1


def test_when_waits_for_its_phrase(add, memory):
    add("Warm the cache.", when="deploy")
    assert not memory.brief() and not memory.recall("fix the header")
    assert lines(memory.session("a").prompt("Deploy it")) == ["Warm the cache."]
    assert lines(memory.session("b").before("./deploy.sh")) == ["Warm the cache."]


def test_before_is_briefed_and_stops_nothing_outside_guard_mode(add, memory):
    add("Bump the version.", before="git push")
    assert lines(memory.brief()) == ["Before `git push`: Bump the version."]
    assert not memory.session("one").before("git push").deny


@pytest.mark.parametrize("guard", ["FAILMEM_GUARD", "FAILMEM_GUARD_CURATED"])
def test_guard_mode_stops_that_command_once(project, monkeypatch, guard):
    monkeypatch.setenv(guard, "true")
    with failmem.Memory(project) as memory:
        for command in ("git push", "deploy", "rm -rf"):
            additions.add(memory.workspace, additions.rule_from("Look.", before=command))
        session = memory.session("one")
        session.start()
        stopped = ["git push", "make && git -C api push -u origin x", "./deploy.sh", "rm -rf out"]
        assert [session.before(command).deny for command in stopped * 2] == [True] * 4 + [False] * 4
        others = ["git pull", "echo git push", "git stash push", "cat deploy.sh", "rm out"]
        assert not any(session.before(command).deny for command in others)


@pytest.mark.parametrize(
    ("key", "briefed"),
    [
        *[(key, True) for key in ("git push", "Git Commit", "push", "npm publish", "rm ")],
        *[(key, False) for key in ("deploy", "git status", "pytest", "failed to git push")],
    ],
)
def test_a_rule_on_a_command_that_changes_things_is_briefed(site, key, briefed):
    site.seed(key)
    assert lines(site.memory.brief()) == [f"Before `{key.strip()}`: Tag first."] * briefed


@pytest.mark.parametrize(
    ("rule", "briefed"),
    [
        ("Run the tests before pushing", True),
        ("Check the dry run ahead of `terraform apply`", True),
        ("Never commit generated files", True),
        ("Round money half to even", False),
        ("Read the release notes of a library with `git log`", False),
    ],
)
def test_so_is_an_incident(memory, project, rule, briefed):
    remember(memory.workspace, changed(PUSH, lesson={"rule": rule, "applicability": ""}))
    assert (rule in memory.brief().text) == briefed


def test_everywhere_reaches_every_project_and_is_forgotten_there(project, tmp_path):
    other = make_repository(tmp_path / "other")
    cli("add", "Only here.", cwd=project)
    cli("add", "Answer in German.", "--everywhere", cwd=project)
    with failmem.Memory(other) as memory:
        assert lines(memory.brief()) == ["Answer in German."]
        memory.workspace.erase(memory.workspace.items()[0].records)
    with failmem.Memory(project) as memory:
        assert lines(memory.brief()) == ["Only here."]


@pytest.mark.parametrize(
    ("text", "options", "briefed"),
    [
        ("Use pnpm: it's # faster.", {}, "Use pnpm: it's # faster."),
        ("# Keep the header", {}, "# Keep the header"),
        ("部署前先测试", {}, "部署前先测试"),
        ("Bump it.", {"before": "git push"}, "• Before `git push`: Bump it."),
        ("Warm the cache.", {"when": 'the "big": deploy'}, None),
    ],
)
def test_team_writes_a_lesson_that_a_teammate_hears(workspace, tmp_path, text, options, briefed):
    additions.write_lesson(workspace, additions.rule_from(text, **options))
    with failmem.Memory(workspace.project.root, home=tmp_path / "teammate") as teammate:
        assert briefed in teammate.brief().text if briefed else not teammate.brief()
        assert briefed or text in teammate.recall(f"do {options['when']} now").text
    assert not list(workspace.records("rule"))


def test_a_rule_that_was_also_given_to_the_team_is_heard_once(project):
    for options in ([], ["--team"]):
        assert cli("add", "Be brief.", *options, cwd=project).returncode == 0
    assert cli("brief", cwd=project).stdout.count("Be brief.") == 1


def test_a_rule_of_the_home_folder_gets_a_warning(project):
    Path.home().mkdir(exist_ok=True)
    assert "--everywhere" in cli("add", "Be brief.", cwd=Path.home()).stderr
    assert not cli("brief", cwd=project).stdout
    assert not cli("add", "Be brief.", "--everywhere", cwd=Path.home()).stderr
    assert "Be brief." in cli("brief", cwd=project).stdout


@pytest.mark.parametrize("options", [[], ["--when", "deploy"]])
def test_adding_a_muted_rule_says_that_it_is_muted(project, options):
    id = cli("add", "Be brief.", *options, cwd=project).stdout.split()[1]
    cli("mute", id, cwd=project)
    assert f"`failmem unmute {id}`" in cli("add", "Be brief.", *options, cwd=project).stdout


def test_team_overwrites_nothing_and_follows_no_link(project, workspace, tmp_path):
    assert cli("add", "Be brief.", "--team", cwd=project).returncode == 0
    (path,) = (project / "lessons").iterdir()
    assert cli("lessons", "lint", cwd=project).returncode == 0
    path.write_text("Edited.")
    again = cli("add", "Be brief.", "--team", cwd=project)
    assert again.returncode == 1 and "exists" in again.stderr and path.read_text() == "Edited."
    (project / "lessons").rename(tmp_path / "outside")
    (project / "lessons").symlink_to(tmp_path / "outside")
    with pytest.raises(FailmemError, match="leads out of the project"):
        additions.write_lesson(workspace, Rule("*", "Another."))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "give the text"),
        ([" \x1b[0m"], "the text is empty"),
        (["x " * 1001], "2,000 characters"),
        (["x", "--when", " "], "the phrase is empty"),
        (["x", "--before", "y" * 201, "--team"], "200 characters"),
        (["x", "--team", "--everywhere"], "not allowed with"),
        (["x", "--confirm", "abc"], "leave out TEXT"),
    ],
    ids=range(7),
)
def test_bad_input_is_named_and_changes_nothing(project, home, words, cause):
    done = cli("add", *words, cwd=project)
    assert done.returncode and cause in done.stderr and "Traceback" not in done.stderr
    assert not stored(home) and [path.name for path in project.iterdir()] == [".git"]


def test_a_secret_is_not_kept(add, home):
    add("Log in with DB_PASSWORD=hunter22 first.", before="psql PGPASSWORD=hunter22")
    assert "hunter22" not in json.dumps(stored(home))


def test_a_later_rule_replaces_what_it_contradicts_until_it_is_forgotten(add, memory):
    add("Use yarn.")
    add("Be brief.")
    later = add("Use pnpm, not yarn.")
    assert later.replaced == [Rule("*", "Use yarn.")]
    assert lines(memory.brief()) == ["Be brief.", "Use pnpm, not yarn."]
    memory.workspace.erase(memory.workspace.find(later.rule.id).records)
    assert lines(memory.brief()) == ["Use yarn.", "Be brief."]


def test_doctor_names_what_does_not_fit_of_any_kind(add, project):
    (project / "lessons").mkdir()
    for number in range(22):
        last = add(f"Mind item {number}.").rule
        text = f"---\nbrief: true\n---\n# Topic {number}\n\n## Rule\nMind topic {number}.\n"
        (project / "lessons" / f"topic-{number}.md").write_text(text)
    checks = json.loads(cli("doctor", "--json", cwd=project).stdout)
    notes = [check["message"] for check in checks if check["subject"] == "briefing"]
    assert any(f"rule {last.id}" in note and "item 21" in note for note in notes)
    assert any("lesson topic-" in note for note in notes)
    assert "The briefing leaves it out" in cli("add", "One more.", cwd=project).stdout


def test_help_puts_the_everyday_commands_first(project):
    text = cli("--help", cwd=project).stdout
    names = [line.split()[0] for line in text.splitlines() if line.startswith("  ")]
    everyday = "install learn brief list show add fix mute forget doctor"
    assert " ".join(names[:10]) == everyday and {"decide", "gotchas", "unmute"} <= set(names)


def test_disabling_rules_still_takes_decide_away(project, monkeypatch):
    monkeypatch.setenv("FAILMEM_PLUGINS_DISABLE", "rules")
    assert "invalid choice" in cli("decide", "--help", cwd=project).stderr
