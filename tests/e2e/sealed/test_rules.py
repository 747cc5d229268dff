"""Rules, and gotcha-memory's files, with a real runtime."""

import json

from tests.e2e.harness.agents import Gemini

RULES = {"*": "Measure it twice.", "release": "Tag it first.", "marks": "Keep the ledger"}


def test_rules_reach_the_model_and_guard_once_and_a_failure_is_copied(agent):
    lines = (json.dumps({"key": key, "prevention": text}) + "\n" for key, text in RULES.items())
    agent.write(".claude/gotchas/curated.jsonl", "".join(lines))
    agent.write(f"{agent.env['FAILMEM_HOME']}/config.yaml", "guard_curated: true\n")
    agent.install()
    guarded = "echo ran >> marks"
    first, denied, *_ = agent.run(guarded, guarded, "pyton app.py", prompt="cut a release")
    assert [first.count(text) for text in RULES.values()] == [1, 1, 0]
    assert RULES["marks"] in denied and (agent.project / "marks").read_text() == "ran\n"
    (copy,) = (agent.project / ".claude/gotchas/failures.jsonl").read_text().splitlines()
    assert json.loads(copy)["family"] == "dependency"


def test_what_the_user_tells_it_starts_the_next_session(agent):
    agent.install()
    agent.failmem("add", "Bump the version.", "--before", "git push")
    # Every run here is headless, where a prompt counts only if the user has said so.
    agent.run(prompt="From now on, answer in French.")
    told = {"FAILMEM_RULES_FROM_PROMPTS": "true"}
    agent.run(prompt="Looks good. From now on, use pnpm.", env=told)
    (start,) = agent.run()
    assert start.count("Bump the version.") == start.count("From now on, use pnpm.") == 1
    assert "Looks good" not in start
    assert ("French" in start) == isinstance(
        agent, Gemini
    )  # It alone does not show a headless run.
