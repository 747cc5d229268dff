"""What is learned depends on the records and the clock, and on nothing else."""

import random
import shutil

import pytest

import failmem
from tests.gotchas.agent import IGNORED, NO_NUMPY, NO_PYTHON, NO_STAT, OFFLINE, PROTECTED, RED
from tests.support import DAY, HOUR, stored

STORIES = [
    ("python a.py", NO_PYTHON, ["python3 a.py", "uv run python a.py", "python a.py"]),
    ("gh pr diff 1 --stat", NO_STAT, ["gh pr diff 1", "gh pr diff 1 --name-only"]),
    ("pytest a.py", NO_NUMPY, ["pip install numpy", "uv run pytest a.py"]),
    ("git push", OFFLINE, ["git push", "git status"]),
    ("git push origin main", PROTECTED, ["git push -f origin main"]),
    ("git add dist/a", IGNORED, ["git add -f dist/a", "git add dist/a"]),
    ("make test", RED, ["make test", "ls"]),
]


def live(agent, clock, chance):
    agents = [agent()]
    for _ in range(50):
        if chance.random() < 0.25:
            clock.advance(chance.choice([0, HOUR, DAY, -HOUR]))
            agents.append(agent())
        one, (command, error, sequels) = chance.choice(agents[-2:]), chance.choice(STORIES)
        one.fails(command, error)
        if chance.random() < 0.5:
            one.runs(chance.choice(sequels))


def knowledge(memory):
    briefing = memory.session().start().hints
    answers = [memory.recall(command=command).hints for command, _, _ in STORIES]
    items = sorted(memory.workspace.items(), key=lambda item: item.hint.id)
    assert briefing and items
    return briefing, answers, items


@pytest.mark.parametrize("seed", range(8))
def test_an_index_rebuilt_in_any_order_gives_the_same_hints(
    agent, memory, project, clock, home, seed
):
    chance = random.Random(seed)
    live(agent, clock, chance)
    kept_up = knowledge(memory)
    memory.close()
    shutil.rmtree(home / "cache")
    for log in memory.workspace.ledger.log_paths:
        lines = log.read_bytes().splitlines(keepends=True)
        log.write_bytes(b"".join(chance.sample(lines, len(lines))))
    with failmem.Memory(project, clock=clock) as rebuilt:
        assert knowledge(rebuilt) == kept_up


def test_deleting_journals_changes_nothing(agent, memory, clock, home):
    live(agent, clock, random.Random(1))
    clock.advance(40 * DAY)
    before = sorted(memory.workspace.items(), key=lambda item: item.hint.id)
    for _ in range(30):
        agent()
    assert not stored(home, "success")
    memory.close()
    shutil.rmtree(home / "cache")
    assert knowledge(memory)[2] == before


@pytest.mark.parametrize("type", ["failure", "episode", "fix", "retirement", "doubt", "sighting"])
@pytest.mark.parametrize(
    "data",
    [
        {},
        {"command": 7, "failures": 7, "blame": 7},
        {"command": "x", "cwd": [], "root": 3, "excerpt": {"a": 1}, "failures": [None, {}]},
        {"command": "x", "exit_code": 1, "key_line": 7, "classified_by": failmem.__version__},
        {
            "blame": {"kind": "flag", "head": [1], "word": 2},
            "family": "",
            "key_line": "",
        },
    ],
)
def test_a_malformed_record_costs_nothing_else(agent, workspace, type, data):
    workspace.append([workspace.record(type, data)])
    agent().learns_python3()
    assert len(agent().briefing.hints) == 1


@pytest.mark.parametrize("seed", range(4))
def test_no_command_or_error_makes_it_raise(agent, seed):
    chance = random.Random(seed)
    words = "python python3 git add cd -m -A --x=1 -- -C a/b ./x .. '' \"$x\" $(ls) && || | ; > ( )"
    words = [*words.split(), "<<E", "\n", "é?a=1", "timeout", "5", "A=1", "npm", "run", "-", "="]
    errors = [
        "bash: {}: command not found",
        "error: unknown option '{}'",
        "error: unknown command '{}'",
        "cd: {}: No such file or directory",
        "zsh: no matches found: {}",
        "ModuleNotFoundError: No module named '{}'",
        "odd: {}",
    ]
    one = agent()
    for _ in range(120):
        command = chance.choices(words, k=chance.randint(1, 6))
        one.fails(" ".join(command), chance.choice(errors).format(chance.choice(command)))
        one.asks(" ".join(command))
        command[chance.randrange(len(command))] = " ".join(
            chance.choices(words, k=chance.randint(0, 2))
        )
        one.runs(" ".join(command))
    assert agent().briefing
