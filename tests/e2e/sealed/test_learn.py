"""What a real runtime wrote, learned into a fresh home, is what its hooks learned live."""

import json
import sys

from tests.e2e.harness import Edit, Mcp, Read, Tool, Write, tickets
from tests.support import stored

MISTAKES = [
    "pyton3 -c 'print(1)'",
    "python3 -c 'print(1)'",
    "git stauts --short 2>&1 | tail -n 5",
    "git status --short 2>&1 | tail -n 5",
]
WORK = [
    Write("notes.txt", "one\n"),
    Read("notes.txt"),
    Edit("notes.txt", "one", "two"),
    "grep needle notes.txt",
    "cat <<'END' | sort\nb\n\na\nEND",
    "mkdir -p docs && cd docs",
    "ls --colour=never",
    "ls --color=never",
]


def gotchas(agent, home):
    listing = agent.failmem("list", "--json", "--inactive", env={"FAILMEM_HOME": str(home)})
    facts = ("id", "title", "text", "fix", "state", "count", "sessions", "project_id")
    found = [{name: item[name] for name in facts} for item in json.loads(listing.stdout)]
    return sorted(found, key=lambda item: item["id"])


def runs(home):
    facts = ("command", "exit_code", "tool", "family", "fingerprint", "key_line")
    return [
        (record["id"], record["type"], record["agent"], *map(record["data"].get, facts))
        for record in stored(home, "failure", "success")
    ]


def edits(home):
    return [record["data"]["files"] for record in stored(home, "edit")]


def relearned(agent):
    """Asserts that both ways agree, and that one after the other adds nothing."""
    live, fresh = (agent.home.with_name(name) for name in ("failmem", "fresh"))
    learned = agent.failmem("learn", env={"FAILMEM_HOME": str(fresh)})
    assert learned.stderr == ""
    assert runs(fresh) == runs(live)
    assert edits(fresh) == edits(live)
    found = gotchas(agent, live)
    assert gotchas(agent, fresh) == found
    assert "0 new commands" in agent.failmem("learn").stdout
    assert gotchas(agent, live) == found
    assert edits(fresh) == edits(live)
    return found


def test_transcripts_give_the_gotchas_of_the_live_hooks(agent):
    agent.install()
    agent.run(*MISTAKES, *WORK)
    # This session is briefed and advised, so its transcript holds injected text.
    assert "What worked" in agent.run(MISTAKES[0], MISTAKES[0], MISTAKES[1])[0]
    found = relearned(agent)
    assert sorted(item["count"] for item in found) == [1, 1, 3]
    assert all(item["fix"] for item in found)


def test_calls_of_mcp_tools_are_learned_alike(agent):
    agent.add_server("tickets", sys.executable, tickets.__file__)
    agent.install()
    wrong = {"query": "refund"}
    agent.run(Mcp("tickets", "search", wrong), Mcp("tickets", "search", wrong | {"project": "OPS"}))
    (gotcha,) = relearned(agent)
    assert "mcp__tickets__search" in gotcha["text"]


def test_a_subagent_of_claude_code_is_learned_alike(claude):
    claude.install()
    task = {"description": "Check", "prompt": "Run the check.", "run_in_background": False}
    claude.run(Tool("Agent", task), *MISTAKES[:2])
    (gotcha,) = relearned(claude)
    assert gotcha["fix"] == "python3"
    assert all(run["agent"] for run in stored(claude.home.with_name("fresh"), "failure"))
