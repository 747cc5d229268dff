from hypothesis import given, settings
from hypothesis import strategies as st

import failmem
from failmem._text.untrusted import printable
from failmem_plugins.families.lines import LINE_LIMIT
from failmem_plugins.families.table import FAMILIES

PIECES = [
    *("error: ", "fatal: ", "E   ", "FAILED a::b - ", "Traceback (most recent call last):", "--> "),
    *("a.py:1:2: ", 'File "a", line 1', "No such file", "not found", "HTTP 429", "invalid", "---"),
    *(
        "bash: ",
        "1 failed",
        "Usage: ",
        "on a.tf line 1:",
        "thread 'a' panicked at a:",
        "KeyError: ",
    ),
    *("\n", "\n", "\n", "\r", " ", ":", "│", "\x1b[31m", "\x1b]0;", "\0", "İ", "\udc80", "1", "'"),
]
WORDS = [
    "make",
    "grep",
    "cat",
    "git",
    "diff",
    "a.py",
    "-x",
    "|",
    "||",
    "&&",
    ";",
    "$(",
    ")",
    '"',
    ">",
]
outputs = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=25).map("".join)
commands = st.lists(st.sampled_from(WORDS), max_size=8).map(" ".join)
seeded = settings(max_examples=400, derandomize=True, deadline=None, database=None)


def classify(command, exit_code, output):
    return failmem.classify(command, exit_code=exit_code, output=output)


@seeded
@given(commands, st.sampled_from([None, 0, 1, 2, 127, -9]), outputs)
def test_any_run_gets_a_sound_diagnosis(command, exit_code, output):
    found = classify(command, exit_code, output)
    assert found.family in {family.name for family in FAMILIES}
    assert found.failed == (found.family != "benign")
    assert bool(found.fingerprint) == bool(found.failed or exit_code)
    assert "\n" not in found.key_line
    assert found.key_line in printable(output)


@seeded
@given(st.lists(st.sampled_from(PIECES[:18]).map(lambda piece: piece + "x"), max_size=8))
def test_colour_and_line_endings_change_nothing(lines):
    dressed = "".join(f"\x1b[1;31m{line}\x1b[0m\r\n\r\n" for line in lines)
    assert classify("make", 1, dressed) == classify("make", 1, "\n".join(lines))


def test_a_huge_line_is_read_at_both_ends():
    found = classify("make", 1, f"error: {'x ' * 500_000}: Permission denied")
    assert found.family == "config"
    assert len(found.key_line) <= LINE_LIMIT
