import pytest

from failmem import Run
from failmem._pipeline.runs import EXCERPT_LIMIT, STORED_COMMAND_LIMIT, is_failmem
from tests.support import stored

SECRET = "abcd1234efgh5678ijkl"


def test_no_part_of_a_run_is_stored_unredacted(memory, home):
    text = f"API_TOKEN={SECRET}"
    session = memory.session(text, agent=text, category=text)
    session.after(f"{text} deploy", exit_code=1, output=f"error: {text}", description=text)
    session.after(f"{text} deploy", exit_code=0, cwd=text)
    session.edited([text])
    assert len(stored(home, "failure", "success", "edit")) == 3
    assert not any(SECRET.encode() in p.read_bytes() for p in home.rglob("*") if p.is_file())


def test_a_huge_run_keeps_a_small_excerpt_with_the_cause(memory, home):
    noise = "compiling a module\n" * 10_000
    output = f"{noise}bash: line 3: frobnicate: command not found\n{noise}"
    memory.session("s").after("make " + "x" * 1_000_000, exit_code=127, output=output)
    data = stored(home, "failure")[0]["data"]
    assert "frobnicate: command not found" in data["excerpt"]
    assert len(data["excerpt"]) < EXCERPT_LIMIT + 50
    assert len(data["command"]) < STORED_COMMAND_LIMIT + 50


def test_escapes_and_broken_characters_are_not_stored(memory, home):
    output = "\x1b[31merror\x1b[0m: \x1b]0;title\x07bad\0 \udc80"
    memory.session("s").after("make \udc80", exit_code=1, output=output)
    assert stored(home, "failure")[0]["data"]["excerpt"] == "error: bad ?"


@pytest.mark.parametrize(
    ("command", "own"),
    [
        ("failmem list", True),
        ("cd app &&   .venv/bin/failmem show 1a2b", True),
        ("FAILMEM_SESSION=ci failmem run -- make", True),
        ("python -m failmem recall x", True),
        ("uv run failmem list", True),
        ("cd failmem && make", False),
        ("grep failmem README.md", False),
        ("pytest tests/failmem -q", False),
    ],
)
def test_failmems_own_commands_are_not_learned(command, own):
    assert is_failmem(Run(command)) is own
