from dataclasses import dataclass
from pathlib import PurePosixPath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from failmem._text.toolcalls import MAX_VALUES, call_shape, parse_shape, without_values


@dataclass
class Customer:
    email: str


@pytest.mark.parametrize(
    ("value", "shape"),
    [
        ("10", "str"),
        (10, "int"),
        (1.5, "float"),
        (True, "bool"),
        (None, "null"),
        ([], "list"),
        (["a", 1, ["b"]], "list[int|list|str]"),
        ({"ada@example.org": 3}, "dict"),
        ("2026-01-31", "iso-date"),
        ("2026-01-31T09:00:00Z", "iso-datetime"),
        ("31/01/2026", "str"),
        (Customer("ada@example.org"), "Customer"),
    ],
)
def test_shapes(value, shape):
    assert call_shape("tool", {"x": value}) == f"tool(x: {shape})"


def test_arguments_are_sorted():
    assert call_shape("search", {"query": "a", "limit": "5"}) == "search(limit: str, query: str)"


@given(st.text(), st.dictionaries(st.text(), st.none() | st.text() | st.lists(st.integers())))
def test_every_shape_parses_back(name, arguments):
    shape = call_shape(name, arguments)
    assert str(parse_shape(shape)) == shape


@pytest.mark.parametrize("command", ["ls -l", "", "echo $(date)", "f(x)", "f(a: b c)", "(cd x)"])
def test_other_text_is_no_shape(command):
    assert parse_shape(command) is None


@pytest.mark.parametrize(
    ("error", "value", "expected"),
    [
        ("bad literal: 'ten'", "ten", "bad literal: '<x>'"),
        ("no user ADA", "Ada", "no user <x>"),
        ("404: invalid page 4", 4, "404: invalid page <x>"),
        ("GET /find?q=ada+lovelace failed", "ada lovelace", "GET /find?q=<x> failed"),
        ('got "Zo\\u00eb"', "Zoë", 'got "<x>"'),
        ("got 'a\\nb'", "a\nb", "got '<x>'"),
        ("near: drop table t", "select 1;\n  drop table t\n", "near: <x>"),
        ("bad: a rather long...", "a rather long start of the text", "bad: <x>..."),
        ("bad ...end of the text", "a long start, and the end of the text", "bad ...<x>"),
        ("no ada", {"who": [{"name": "ada"}]}, "no <x>"),
        ("no ada@example.org", Customer("ada@example.org"), "no <x>"),
        ("no /srv/a.txt", PurePosixPath("/srv/a.txt"), "no <x>"),
        ("[input_value={'k': 'ab...yz'}, input_type=dict]", "", "[input_type=dict]"),
        ("True is not None", True, "True is not None"),
    ],
)
def test_values_are_taken_out(error, value, expected):
    assert without_values(error, {"x": value}) == expected


def test_an_error_is_withheld_when_its_values_cannot_all_be_sought():
    assert "withheld" in without_values("bad 7777", {"x": list(range(MAX_VALUES * 2))})
