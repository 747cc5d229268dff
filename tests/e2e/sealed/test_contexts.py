"""Every new context gets the briefing, and one that still holds it does not get it again."""

import pytest

from tests.e2e.harness import Say, Tool
from tests.e2e.harness.agents import strings
from tests.e2e.harness.scenes import FAILING, FIXED, fixes, teach


@pytest.fixture
def taught(make_agent):
    def make(variant):
        agent = make_agent(variant)
        agent.install()
        teach(agent)
        return agent

    return make


def test_a_subagent_of_claude_code_is_briefed(taught):
    task = {"description": "Look", "prompt": "Count the files.", "run_in_background": False}
    parent, subagent, *_ = taught("claude-code").run(Tool("Agent", task), prompt="Delegate it.")
    assert "Count the files." in subagent and "Delegate it." not in subagent
    assert (fixes(parent), fixes(subagent)) == (1, 1)


def test_a_subagent_of_codex_is_briefed(taught):
    spawn = Tool("spawn_agent", {"message": "Count the files."}, "multi_agent_v1")
    # The two take their steps from one script, and the parent must outlast the subagent's start.
    requests = taught("codex").run(spawn, "sleep 5", "sleep 5", prompt="Delegate it.")
    subagent = next(request for request in requests if "Delegate it." not in request)
    assert "Count the files." in subagent and fixes(subagent) == 1


def test_a_subagent_of_gptme_is_briefed_from_the_projects_memory(taught):
    gptme = taught("gptme")
    code = "subagent('one', 'Count the files.'); subagent_wait('one', 60)"
    gptme.run(Tool("ipython", {"code": code}), arguments=["--tools", "+subagent"])
    requests = ("\n".join(strings(body)) for body in gptme.model.asides if "tools" in body)
    assert {fixes(request) for request in requests} == {1}


def test_what_a_subagent_learned_the_next_session_knows(claude):
    claude.install()
    task = {"description": "Look", "prompt": "Count the files.", "run_in_background": False}
    claude.run(Tool("Agent", task), FAILING, FIXED, Say("done"))
    assert claude.records("failure")[0]["agent"]
    assert fixes(claude.run()[0]) == 1


def test_claude_code_is_briefed_after_compaction_and_not_on_resuming(taught):
    claude = taught("claude-code")
    claude.run("echo before compaction")
    (resumed,) = claude.run(arguments=["--continue"])
    assert "echo before compaction" in resumed and fixes(resumed) == 1
    claude.run(prompt="/compact", arguments=["--continue"])
    (compacted,) = claude.run(arguments=["--continue"])
    assert "echo before compaction" not in compacted and fixes(compacted) == 1


def test_codex_is_briefed_after_compaction(taught):
    limit = ["-c", "model_auto_compact_token_limit=1"]
    *_, compacted = taught("codex").run("echo before compaction", Say("Summary."), arguments=limit)
    assert "echo before compaction" not in compacted and fixes(compacted) == 1


def test_gemini_is_briefed_when_its_start_went_unheard_as_after_clear(taught):
    gemini = taught("gemini")
    file = gemini.home / ".gemini/settings.json"
    file.write_text(file.read_text().replace('"SessionStart"', '"Notification"'))
    assert fixes(gemini.run()[0]) == 1


@pytest.mark.parametrize("kept_tokens", [0, 10_000])
def test_gptme_holds_the_briefing_once_after_compaction(kept_tokens, taught):
    gptme = taught("gptme")
    gptme.write("gptme.toml", f"[context]\nkeep_recent_tokens = {kept_tokens}\n")
    prompts = ["Begin.", "-", "/compact", "-"]
    compacted = gptme.run(Say("Before compaction."), prompt="Go on.", arguments=prompts)[1]
    assert ("Before compaction." in compacted) == bool(kept_tokens)
    assert fixes(compacted) == 1


@pytest.mark.parametrize(
    ("runtime", "first", "again"),
    [
        ("codex", [], ["resume", "--last"]),
        ("gemini", [], ["--resume", "latest"]),
        ("gptme", ["--name", "one"], ["--name", "one"]),
    ],
)
def test_a_resumed_session_holds_the_briefing_once(runtime, first, again, taught):
    agent = taught(runtime)
    agent.run("echo before resuming", arguments=first)
    resumed = agent.run(prompt="go on", arguments=again)[0]
    assert "echo before resuming" in resumed and fixes(resumed) == 1
