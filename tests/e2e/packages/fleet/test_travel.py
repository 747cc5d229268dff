"""What reaches the next container, and what does not."""

import json

import pytest

import failmem
from failmem._state.summaries import summaries
from failmem_plugins.lessons.effect import effects
from tests.e2e.packages.fleet.machines import fail_and_fix, on_server
from tests.incidents.cases import PUSH
from tests.support import git

RULES = "- key: deploy\n  prevention: Deploy from main only.\n"


def test_what_one_containers_hooks_learn_the_next_is_told(machine):
    def hook(container, name, **fields):
        payload = {"hook_event_name": name, "session_id": str(container.home), **fields}
        return container.cli("hook", "claude-code", stdin=payload | {"cwd": str(container.project)})

    one, two = machine(), machine(remote="git@example.invalid:team/shop")
    error = "Exit code 127\nbash: gti: command not found"
    hook(one, "PostToolUseFailure", tool_name="Bash", tool_input={"command": "gti"}, error=error)
    worked = {"tool_input": {"command": "git"}, "tool_response": {"stdout": "", "stderr": ""}}
    hook(one, "PostToolUse", tool_name="Bash", **worked)
    # A hook's deadline is fixed, and on a loaded machine it may leave the rest to the next.
    for _ in range(20):
        hook(one, "SessionEnd")
        if told := hook(two, "SessionStart", source="startup"):
            break
    assert "What worked: `git`" in told


def test_a_named_memory_travels_by_its_name(machine):
    def named(name):
        return failmem.Memory(name=name, home=machine().home)

    with named("bot") as one, named("bot") as two, named("another") as other:
        fail_and_fix(session := one.session(), "gti", "git")
        session.end()
        assert "`git`" in two.session().start().text
        assert not other.session().start()


def test_only_the_projects_own_records_are_fetched(machine):
    machine().learn()
    other = machine(remote="https://example.invalid/another-team/shop.git")
    assert "sent 0, fetched 0" in other.cli("sync")
    assert not other.briefing()


def test_sync_all_sends_every_project(machine, sql):
    one = machine(seconds=0)
    one.learn()
    with failmem.Memory(name="bot", home=one.home) as named:
        fail_and_fix(named.session(), "igt", "git")
    assert len(one.cli("sync", "--all").splitlines()) == 2
    assert len({record["project"] for record in on_server(sql)}) == 2


def test_journals_and_secrets_stay_here(machine, sql):
    session = machine().memory.session()
    session.start()
    session.after("cat diary.txt", exit_code=0)
    session.edited(["diary.txt"])
    session.after("curl https://ada:hunter2@example.invalid", exit_code=6, output="no such host")
    session.end()
    assert {record["type"] for record in on_server(sql)} == {"failure", "summary"}
    assert "diary" not in str(on_server(sql)) and "hunter2" not in str(on_server(sql))


@pytest.mark.parametrize("in_place", [False, True], ids=["own log", "gotcha-memory's folder"])
def test_rules_travel(machine, tmp_path, in_place):
    one, two = machine(), machine()
    if in_place:
        (one.project / ".claude" / "gotchas").mkdir(parents=True)
    (tmp_path / "rules.yaml").write_text(RULES)
    one.cli("gotchas", "--seed", tmp_path / "rules.yaml")
    one.cli("sync")
    two.briefing()
    assert "from main only" in two.memory.recall("deploy the site").text


def test_a_retirement_travels(machine):
    one, two = machine(), machine()
    one.learn()
    assert two.briefing()
    two.memory.session("installed").after("gti status", exit_code=0)
    two.memory.session("installed").end()
    assert not one.briefing()


def test_mutes_travel(machine):
    one, two = machine(), machine()
    one.learn()
    (hint,) = two.briefing().hints
    two.cli("mute", hint.id)
    two.cli("sync")
    assert not one.briefing()
    one.cli("unmute", hint.id)
    one.cli("sync")
    assert two.briefing()


def test_forget_erases_everywhere_and_nothing_comes_back(machine, sql):
    one, two, away = machine(), machine(), machine()
    one.learn("gitt")
    (hint,) = two.briefing().hints
    assert away.briefing()
    two.learn("nmp", "npm")
    two.cli("forget", hint.id)
    two.cli("sync")
    assert "gitt" not in str(on_server(sql))
    away.cli("sync", "--full")
    for each in (one, two, away, machine()):
        assert ["nmp" in hint.text for hint in each.briefing().hints] == [True]
        each.memory.close()
        assert each.holds("gitt") == []
    assert "gitt" not in str(on_server(sql))


def test_the_counts_for_effects_travel(machine):
    one, two = machine(), machine()
    one.learn()
    for _ in range(3):
        session = one.memory.session(category="code")
        session.start()
        session.after("make", exit_code=0)
        session.end()
    two.cli("sync")
    assert len(summaries(two.workspace)) == 4
    assert summaries(two.workspace) == summaries(one.workspace)
    assert effects(two.workspace) == effects(one.workspace) != []


def test_a_gotcha_about_one_platform_is_not_shown_on_another(machine):
    mac, other_mac, linux = machine(), machine(), machine()
    mac.workspace.platform = other_mac.workspace.platform = "darwin"
    linux.workspace.platform = "linux"
    mac.learn("timeout", "gtimeout")
    assert "gtimeout" in other_mac.briefing().text
    assert not linux.briefing()
    assert not linux.memory.recall(command="timeout status")
    assert linux.logged("failure") == mac.logged("failure")


def add_grudge(machine):
    (machine.project / "cart.py").write_text("total = 0\n")
    git(machine.project, "add", ".")
    machine.cli("grudge", "add", "--symptom", "Totals were off", "--files", "cart.py")


def knows_grudge(machine):
    (machine.project / "cart.py").write_text("total = 0\n")
    git(machine.project, "add", ".")
    return "Totals were off" in machine.memory.recall(files=["cart.py"]).text


def add_incident(machine):
    machine.cli("incident", "remember", stdin=json.dumps(PUSH))


def knows_incident(machine):
    return "before pushing" in machine.memory.recall("run the tests and push the branch").text


@pytest.mark.parametrize(
    ("setting", "other", "add", "knows"),
    [
        ("grudges", "incidents", add_grudge, knows_grudge),
        ("incidents", "grudges", add_incident, knows_incident),
    ],
)
def test_a_private_kind_travels_only_by_its_own_setting(machine, sql, setting, other, add, knows):
    one = machine(**{other: True})
    add(one)
    assert knows(one)
    one.cli("sync")
    assert on_server(sql) == []
    one.env[f"FAILMEM_SYNC_{setting.upper()}"] = "1"
    one.cli("sync")
    willing, unwilling = machine(**{setting: True}), machine(**{other: True})
    for each in (willing, unwilling):
        each.cli("sync")
    assert knows(willing)
    assert not knows(unwilling) and unwilling.logged() == []


def test_a_repository_cannot_choose_where_records_go(machine, url, sql):
    one = machine(url=None)
    (one.project / ".failmem.yaml").write_text(json.dumps({"sync": {"url": url}}))
    one.learn()
    assert "nothing to sync with" in one.cli("sync", status=1)
    assert sql.execute("SELECT to_regclass('failmem_records')").fetchone() == (None,)


def test_two_clones_of_a_starter_share_nothing_once_they_are_repointed(machine):
    one, two = machine(), machine()
    one.learn("gti")
    two.cli("sync")
    for each, name in ((one, "blog"), (two, "wiki")):
        git(each.project, "remote", "set-url", "origin", f"https://example.invalid/team/{name}")
    one.cli("run", "--", "only-in-blog", status=127)
    for each in (one, two, starter := machine()):
        each.cli("sync", "--all")
        each.cli("sync")
    assert two.holds("only-in-blog") == starter.holds("only-in-blog") == []
    clone = machine(remote="https://example.invalid/team/blog")
    clone.cli("sync")
    assert clone.holds("only-in-blog") and clone.holds("gti")
