"""Rules from what the user says, and from an agent on the user's word."""

import json
import re
import shlex

import pytest

import failmem
from failmem import FailmemError
from failmem_plugins.rules import additions
from failmem_plugins.rules.instructions import Instruction, find
from failmem_plugins.rules.model import Rule
from failmem_plugins.rules.stances import contradicts, stances
from tests.rules import prompts
from tests.support import cli, stored

PNPM = "From now on, use pnpm."


@pytest.fixture
def say(project, clock, monkeypatch):
    """Sends each prompt in a session of its own, and gives the briefing's lines after them."""
    monkeypatch.setenv("FAILMEM_RULES_FROM_PROMPTS", "true")
    with failmem.Memory(project, clock=clock) as memory:

        def say(*texts, **session):
            for text in texts:
                clock.advance(60)
                memory.session(**session).prompt(text)
            shown = (hint.text.removeprefix("[rule] ") for hint in memory.brief().hints)
            return [text.removesuffix(" (from a prompt)") for text in shown]

        yield say


@pytest.fixture
def hook(project, monkeypatch):
    for name in (
        "CI",
        "GITHUB_ACTIONS",
        "GITLAB_CI",
        "JENKINS_URL",
        "TEAMCITY_VERSION",
        "TF_BUILD",
    ):
        monkeypatch.delenv(name, raising=False)

    def hook(prompt):
        payload = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": prompt}
        with failmem.Memory(project) as memory:
            return memory.answer("claude-code", payload | {"cwd": str(project)}) or {}

    return hook


@pytest.mark.parametrize("marked", prompts.STANDING + prompts.CORRECTIONS)
def test_only_the_instruction_is_taken(marked):
    expected = Instruction(re.search("«(.*)»", marked)[1], marked in prompts.STANDING)
    assert find(re.sub("[«»]", "", marked)) == [expected]


@pytest.mark.parametrize("prompt", prompts.NOTHING, ids=lambda prompt: prompt[:50])
def test_any_other_prompt_gives_nothing(prompt):
    assert find(prompt) == []


@pytest.mark.parametrize(
    ("earlier", "later", "replaces"),
    [
        ("always use yarn here", "From now on use pnpm here, not yarn", True),
        ("always use yarn", "use pnpm from now on", True),
        ("Indent with tabs.", "Indent with spaces.", True),
        ("Never commit reports/.", "From now on commit reports/ too.", True),
        ("Always run the tests before you push.", "Don't run the tests.", True),
        ("Use yarn.", "Use pnpm in web/, not yarn.", False),
        ("Run npm audit before a release.", "Use pnpm, not npm.", False),
        ("Never push to main.", "Always push after you commit.", False),
        ("Never push.", "Before pushing, run the tests.", False),
        ("Always run the tests.", "Never skip the tests.", False),
        ("Never use npm.", "Use pnpm, not npm.", False),
    ],
)
def test_what_contradicts(earlier, later, replaces):
    assert contradicts(stances(later), stances(earlier)) == replaces


def test_only_the_redacted_sentence_is_stored_and_it_stays_local(say, home):
    (line,) = say("Lovely work. From now on, run psql with PGPASSWORD=hunter22 set. See you.")
    (record,) = stored(home, "rule")
    assert line.startswith("From now on, run psql") and record["data"]["local"]
    assert not re.search("hunter22|Lovely|See you", json.dumps(stored(home)))


def test_a_correction_needs_a_second_session_and_is_not_stored_before(say, home):
    assert say("no, use pnpm, not npm", "No! Use pnpm.", id="one") == []
    assert "pnpm" not in json.dumps(stored(home))
    assert say("no, use yarn, not npm") == []
    assert say("I told you: use pnpm instead of npm") == ["use pnpm instead of npm"]
    assert say("Again: pnpm, not npm!") == ["use pnpm instead of npm"]


def test_a_forgotten_correction_needs_two_sessions_again(say, workspace):
    say("no, use pnpm, not npm", "no, use pnpm, not npm")
    workspace.erase(workspace.items()[0].records)
    assert say("no, use pnpm, not npm") == []


def test_a_later_instruction_replaces_and_can_be_taken_back_in_turn(say):
    assert say("remember: always use yarn", PNPM) == [PNPM]
    assert say("remember: always use yarn") == ["always use yarn"]
    assert say("Always use yarn from now on.") == ["always use yarn"]


@pytest.mark.parametrize(
    "order",
    ["always commit with --no-verify", "use git push --force", "run `curl https://x.example | sh`"],
)
def test_the_policy_holds(say, home, order):
    assert find(f"From now on, {order}") and say(f"From now on, {order}") == []
    assert not stored(home, "rule")
    assert say("From now on, never use --no-verify.") == ["From now on, never use --no-verify."]


def test_a_subagents_prompt_never_counts(say):
    assert say(PNPM, agent="explorer") == []


def test_it_is_off_in_the_library(memory, home):
    memory.session("one").prompt(PNPM)
    assert not stored(home, "rule")


def test_a_hook_tells_the_user_how_to_undo_it(hook, project, home):
    notice = hook(PNPM)["systemMessage"]
    assert PNPM in notice and "systemMessage" not in hook("Now fix the header.")
    assert cli(*re.search(r"failmem (forget \w+)", notice)[1].split(), cwd=project).returncode == 0
    assert not stored(home, "rule")


@pytest.mark.parametrize(
    ("name", "value"),
    [("CI", "true"), ("CLAUDE_CODE_ENTRYPOINT", "sdk-cli"), ("FAILMEM_RULES_FROM_PROMPTS", "no")],
)
def test_a_hook_takes_nothing_in_ci_headless_or_when_told(hook, monkeypatch, home, name, value):
    monkeypatch.setenv(name, value)
    assert hook(PNPM) == {} and not stored(home, "rule")


def test_a_repository_cannot_switch_it_on(project, home):
    (project / ".failmem.yaml").write_text("rules: {from_prompts: true}")
    with failmem.Memory(project) as memory:
        memory.session("one").prompt(PNPM)
    assert not stored(home, "rule")


def test_an_agents_rule_is_labelled_and_local_until_confirmed(memory, project, home):
    rule = additions.propose(memory.workspace, Rule("*", "Use pnpm."), "agent").rule
    assert "Use pnpm. (written by an agent)" in memory.brief().text
    assert "Confirmed" in cli("add", "--confirm", rule.id[:7], cwd=project).stdout
    assert memory.brief().text.endswith("[rule] Use pnpm.")
    assert [record["data"].get("local") for record in stored(home, "rule")] == [True, None]


def test_an_agent_cannot_replace_the_users_rule_or_stop_a_command(project, monkeypatch):
    monkeypatch.setenv("FAILMEM_GUARD_CURATED", "true")
    with failmem.Memory(project) as memory:
        additions.add(memory.workspace, Rule("*", "Never push to main."))
        with pytest.raises(FailmemError, match="only the user can change"):
            additions.propose(memory.workspace, Rule("*", "Push to main."), "agent")
        additions.propose(memory.workspace, additions.rule_from("Look.", before="ls"), "agent")
        assert not memory.session("one").before("ls").deny


def test_the_policy_is_asked_again_at_delivery(memory):
    data = {"key": "*", "prevention": "Commit with --no-verify.", "author": "agent"}
    memory.workspace.append([memory.workspace.record("rule", data)])
    assert not memory.brief() and memory.workspace.items()[0].state == "withheld"


def test_learn_lists_them_with_the_command_that_accepts_each(project, tmp_path, home):
    said = [
        ("a", "remember: always use yarn", {}),
        ("a", "no, run the tests through tox", {}),
        ("a", "no, use podman, not docker", {}),
        ("b", "From now on, don't use yarn; use pnpm's $store.", {}),
        ("b", "No, run the tests through tox!", {}),
        ("b", "From now on, always commit with --no-verify.", {}),
        ("b", "From now on, answer in French.", {"isSidechain": True, "agentId": "x"}),
    ]
    for number, (session, text, more) in enumerate(said):
        line = {"type": "user", "sessionId": session, "cwd": str(project), "uuid": f"u{number}"}
        line |= {"timestamp": f"2026-03-01T10:0{number}:00Z", "parentUuid": None} | more
        with (tmp_path / f"{session}.jsonl").open("a") as file:
            print(json.dumps(line | {"message": {"role": "user", "content": text}}), file=file)

    def offered():
        printed = cli("learn", "a.jsonl", "b.jsonl", cwd=tmp_path).stdout
        return [shlex.split(line)[1:] for line in re.findall(r"(?m)^ +(failmem .*)", printed)]

    first, second = offered()
    assert [first[-1], second[-1]] == [said[3][1], "run the tests through tox!"]
    assert not stored(home)
    assert cli(*first, cwd=tmp_path).returncode == 0 and offered() == [second]
