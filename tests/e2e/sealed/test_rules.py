"""gotcha-memory's files, with a real runtime."""

import json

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
