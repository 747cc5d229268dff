import pytest

from tests.gotchas.agent import OFFLINE, RED


def test_the_second_identical_failure_is_told_and_later_ones_more_firmly(agent):
    one = agent()
    assert not one.fails("pytest", RED)
    assert "twice" in one.fails("pytest", RED).text
    assert "Stop: `pytest` has failed the same way 3 times" in one.fails("pytest", RED).text


@pytest.mark.parametrize("look", ["cat a.py | head", "git diff", "sed -n 1,5p a.py", "rg x && ls"])
def test_looking_is_no_change(agent, look):
    one = agent()
    one.fails("pytest", RED)
    one.runs(look)
    assert "LOOP" in one.fails("pytest", RED).text


@pytest.mark.parametrize(
    "change",
    [
        "sed -i s/3/4/ cart.py",
        "echo x >> cart.py",
        "cat > a.py <<EOF\nx\nEOF",
        "ruff format .",
        "pip install list",
        "git stash",
        "git checkout status",
        "find . -name '*.pyc' -delete",
        "./anything.sh",
        "sleep 20",
    ],
)
def test_a_change_or_a_wait_ends_the_count(agent, change):
    one = agent()
    one.fails("pytest", RED)
    one.runs(change)
    assert not one.fails("pytest", RED)


def test_an_edit_by_any_agent_of_the_session_is_a_change(agent, memory, clock):
    one = agent()
    one.fails("pytest", RED)
    clock.advance(1)
    memory.session(one.session.id, agent="sub").edited(["cart.py"])
    assert not one.fails("pytest", RED)


def test_another_error_folder_or_session_is_no_loop(agent):
    one = agent()
    one.fails("pytest", RED)
    assert not one.fails("pytest", "FAILED tests/test_tax.py::test_rate - KeyError: 'x'")
    assert not one.fails("pytest", RED, cwd="api")
    assert not agent().fails("pytest", RED)


@pytest.mark.parametrize(
    "command", ["gh pr checks 4", "sleep 5; curl -f localhost:80", "curl -f localhost:80/health"]
)
def test_polling_is_no_loop(agent, command):
    one = agent()
    assert not any("LOOP" in one.fails(command, "not yet").text for _ in range(4))


def test_a_passing_cause_may_be_tried_again_after_a_while(agent, clock):
    one = agent()
    one.fails("git push", OFFLINE, 128)
    clock.advance(60)
    assert "LOOP" not in one.fails("git push", OFFLINE, 128).text
    assert "LOOP" in one.fails("git push", OFFLINE, 128).text
