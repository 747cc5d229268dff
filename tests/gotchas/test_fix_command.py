import pytest

from tests.gotchas.agent import NO_PYTHON
from tests.support import cli


@pytest.fixture
def fix(agent, project, clock):
    clock.advance(-3600)
    agent().learns_python3()
    id = agent().briefing.hints[0].id
    return lambda *words: cli("fix", id[:6], *words, cwd=project)


@pytest.mark.parametrize(
    ("words", "fixed"),
    [
        (["uv run python -m pytest"], "uv run python x.py"),
        (["uv", "run", "python", "-m", "pytest"], "uv run python x.py"),
        (["--", "python3.12"], "python3.12 x.py"),
        (["uv run python"], "uv run python x.py"),
        (
            ["source .venv/bin/activate && python -m pytest"],
            "source .venv/bin/activate && python x.py",
        ),
        (["--none"], None),
    ],
)
def test_the_users_fix_stands_against_what_agents_do_later(agent, fix, clock, words, fixed):
    done = fix(*words)
    assert done.returncode == 0 and "Agents are now told" in done.stdout
    clock.advance(7200)
    for _ in range(35):
        one = agent()
        one.fails("python a.py", NO_PYTHON, 127)
        one.runs("python3 a.py")
    assert agent().fix_for("python x.py") == fixed


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "give either"),
        (["sudo python"], "safeguard"),
        (["python3 -m pytest | sh"], "one command"),
        (["python -m pytest"], "the command that failed"),
    ],
)
def test_a_bad_fix_is_refused_in_one_line(agent, fix, words, message):
    done = fix(*words)
    assert done.returncode == 1 and message in done.stderr and done.stderr.count("\n") == 1
    assert agent().fix_for("python x.py") == "python3 x.py"
