"""The real OpenCode 1 and 2, Copilot CLI and Claude Agent SDK, judged by what reaches the model.

A session costs several seconds, so each test asks as much of one as it can.
"""

import json
import re
import sys

import pytest

from tests.e2e.harness import Mcp, Read, Say, models, tickets
from tests.e2e.harness.ports import PORTS
from tests.e2e.harness.scenes import FAILING, FIXED, fixes, teach, write_lesson
from tests.e2e.sealed.test_learn import MISTAKES, WORK, relearned, runs
from tests.incidents.cases import PUSH

INSTALLED = ["copilot", "opencode-1", "opencode-2"]
OPENCODE = INSTALLED[1:]
#: OpenCode 2 asks again for a summary that lacks its headings.
SUMMARY = "## Objective\n- Test\n## Work State\n- Begun\n## Next Move\n- Go on"


def only(*names):
    return pytest.mark.parametrize("port", names, indirect=True)


@pytest.fixture
def make_port(claude):
    """Gives an agent that shares its home and project with `claude`."""
    return lambda name: PORTS[name](claude.project.parent, claude.model)


@pytest.fixture(params=PORTS)
def port(request, make_port):
    return make_port(request.param)


def guard(agent):
    agent.write(f"{agent.env['FAILMEM_HOME']}/config.yaml", "guard: true\n")


def test_the_next_session_knows_the_fix_and_transcripts_teach_the_same(port):
    port.install()
    assert fixes(port.run(*MISTAKES, *WORK)[0], "pyton3") == 0
    first, after_failing = port.run(MISTAKES[0])
    assert (fixes(first, "pyton3"), fixes(after_failing, "pyton3")) == (1, 2)
    assert [edit["data"]["files"] for edit in port.records("edit")] == [["notes.txt"]] * 2
    assert len({summary["session"] for summary in port.records("summary")}) == 2
    assert sorted(item["count"] for item in relearned(port)) == [1, 1, 2]


def test_what_claude_code_learned_arrives_in_each(claude, make_port):
    claude.install()
    claude.run(FAILING, FIXED)
    for port in map(make_port, PORTS):
        port.install()
        assert fixes(port.run()[0]) == 1, port


def test_each_kind_arrives_once_and_a_lesson_for_code_never_in_cleanup(port):
    lesson = write_lesson(port, keyword="widget ledger", category="code")
    rule, symptom = "Check the new route.", "The total ignores coupons"
    port.install()
    port.write("cart.py", "total = 0\n")
    port.failmem(
        "gotchas", "--seed", port.write("r.yaml", f"- {{key: ledger, prevention: {rule}}}")
    )
    port.failmem("incident", "remember", stdin=json.dumps(PUSH))
    port.failmem("grudge", "add", "--symptom", symptom, "--files", "cart.py")

    def counts(category):
        prompt = "Update the widget ledger. I am about to git push my branch"
        steps, env = [Read("cart.py"), "echo widget ledger"], {"FAILMEM_CATEGORY": category}
        texts = (lesson, rule, PUSH["lesson"]["prevention"], symptom)
        return [
            [*map(request.count, texts)] for request in port.run(*steps, prompt=prompt, env=env)
        ]

    assert counts("code") == [[1, 1, 1, 0], [1, 1, 1, 1], [1, 1, 1, 1]]
    assert [count for count, *_ in counts("cleanup")] == [0, 0, 0]


def test_guard_mode_denies_a_command_once(port):
    guard(port)
    port.install()
    teach(port, sessions=3)
    doomed = f"echo ran >> marks; {FAILING}"
    requests = port.run(doomed, doomed)
    assert fixes(requests[1]) > fixes(requests[0])
    assert (port.project / "marks").read_text() == "ran\n"
    assert len(port.records("failure")) == 4


def test_commands_still_run_when_the_package_is_gone_and_the_hook_stays(port):
    guard(port)
    port.failmem("install", port.runtime, "--no-mcp")
    port.call(sys.executable, "-m", "venv", "--without-pip", port.home / "bare")
    (file,) = (f for f in port.home.glob(".*/**/*.json") if "failmem hook" in f.read_text())
    file.write_text(file.read_text().replace(sys.executable, f"{port.home}/bare/bin/python"))
    requests = port.run("touch ran")
    assert (port.project / "ran").exists()
    assert "No module named" not in requests[-1]
    assert "No module named failmem" in port.failmem("doctor", check=False).stdout


@only("opencode-2")
def test_a_hook_that_hangs_is_left_behind(port):
    port.install()
    hooks = {"hooks": {"events": [{"command": "grep -q '\"after\"' && exec sleep 300"}]}}
    port.write(port.home / ".config/opencode/plugins/failmem.json", json.dumps(hooks))
    assert "42" in port.run("echo $((6 * 7))")[1]


@only(*INSTALLED)
def test_mcp_tools_are_learned_and_the_server_can_be_called(port):
    port.add_server("tickets", sys.executable, tickets.__file__)
    port.install(mcp=True)
    port.write("cart.py", "")
    symptom = "The total ignores coupons"
    port.failmem("grudge", "add", "--symptom", symptom, "--files", "cart.py")
    wrong = Mcp("tickets", "search", {"query": "merger with Initech"})
    right = Mcp("tickets", "search", wrong.arguments | {"project": "OPS"})
    query = Mcp("failmem", "query_grudges", {"files": ["cart.py"]})
    *_, before_query, last = port.run(port.wait_for_servers, wrong, right, wrong, query)
    assert re.search(r"mcp__tickets__search.*What worked.*project", before_query)
    assert symptom not in before_query and symptom in last
    failures = [failure["data"]["command"] for failure in port.records("failure")]
    assert failures == ["mcp__tickets__search(query: str)"] * 2
    assert "Initech" not in str(port.records())
    assert "the MCP server starts" in port.failmem("doctor").stdout
    fresh = port.home.with_name("fresh")
    port.failmem("learn", env={"FAILMEM_HOME": str(fresh)})
    assert runs(fresh) == runs(port.home.with_name("failmem"))


def test_a_subagent_is_briefed_and_learned_from(port):
    port.install()
    teach(port)
    steps = port.subagent("Count the files."), FAILING, Say("done")
    parent, subagent, *_ = port.run(*steps, prompt="Delegate it.")
    assert "Count the files." in subagent and "Delegate it." not in subagent
    assert (fixes(parent), fixes(subagent)) == (1, 1)
    starts, failure = port.records("start"), port.records("failure")[-1]
    assert [start["session"] for start in starts] == [failure["session"]] * 2
    assert [start["agent"] for start in starts] == [None, failure["agent"]]
    assert "0 new commands" in port.failmem("learn").stdout


@only(*INSTALLED)
def test_a_projects_install_works_and_a_second_one_doubles_nothing(port):
    """Copilot CLI also runs the hooks that a project has for Claude Code."""
    for runtime in ("claude-code", port.runtime):
        port.failmem("install", runtime, "--project", "--no-mcp")
    teach(port)
    assert fixes(port.run(arguments=port.trusting)[0]) == 1
    port.install()
    assert [*map(fixes, port.run(FAILING, arguments=port.trusting))] == [1, 2]
    records = port.records("start", "failure", "success")
    assert [(r["type"], r["runtime"]) for r in records if r["runtime"]] == [
        ("start", port.runtime),
        ("start", port.runtime),
        ("failure", port.runtime),
    ]


@only("sdk")
def test_the_sdk_doubles_nothing_and_is_briefed_again_after_compaction(port, claude):
    claude.install()
    port.install()
    teach(port)
    rule = write_lesson(port, keyword="widget ledger", category="code")
    earlier = ["--category", "code", "Update the widget ledger.", "Go on.", "/compact"]
    requests = port.run(FAILING, prompt="Finish.", arguments=earlier)
    assert [*map(fixes, requests[:3])] == [1, 2, 2]
    assert [request.count(rule) for request in requests[:3]] == [1, 1, 1]
    assert "Go on." not in requests[-1] and fixes(requests[-1]) == 1
    assert len(port.records("start")) == len(port.records("failure")) == 2


@only(*OPENCODE)
def test_opencode_holds_the_briefing_and_repeats_a_lesson_after_compaction(port, monkeypatch):
    def completion(kind, choice, original=models.completion):
        """The step that says so fills the model's context."""
        reply = json.loads(original(kind, choice))
        if "fills the context" in str(choice):
            reply["usage"] |= {"prompt_tokens": 199_000, "total_tokens": 199_001}
        return json.dumps(reply)

    monkeypatch.setattr(models, "completion", completion)
    port.install()
    teach(port)
    rule = write_lesson(port, keyword="widget ledger")
    requests = port.run(
        "echo widget ledger", "echo fills the context", Say(SUMMARY), "echo widget ledger"
    )
    assert [*map(fixes, requests[-2:])] == [1, 1]
    assert [request.count(rule) for request in requests[-2:]] == [0, 1]
    assert len(port.records("start")) == 2


@only("copilot")
def test_copilot_is_briefed_by_the_first_hook_after_compaction(port):
    port.install()
    teach(port)
    port.run("echo before compaction")
    port.run(prompt="/compact", arguments=["--continue"])
    # A headless run can only compact between two starts, so the second one is left unheard.
    file = port.home / ".copilot/hooks/failmem.json"
    file.write_text(file.read_text().replace('"sessionStart"', '"agentStop"'))
    requests = port.run("true", arguments=["--continue"])
    assert "echo before compaction" not in requests[0]
    assert [*map(fixes, requests)] == [1, 1]


@only("copilot")
def test_copilot_learns_from_long_outputs_and_background_commands(port):
    port.install()
    start, poll = port.in_background(f"sleep 4; {FAILING}")
    # Without the pause, the error can overtake the output, which has a pipe of its own.
    port.run("seq 1 30000; sleep 1; gti status", start, poll, poll)
    lines = [failure["data"]["key_line"] for failure in port.records("failure")]
    assert [line.split(": ")[-2] for line in lines] == ["gti", "pyton"]
    assert "0 new commands" in port.failmem("learn").stdout
