"""The core's own parsers, on made-up input."""

import json
import tempfile
import tomllib
from contextlib import suppress
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from failmem._installing import jsonfile, tomlfile
from failmem._model.records import Record
from failmem._model.runtime import Entry
from failmem._state.git import normalise_remote
from failmem._state.ledger import read_all
from failmem._state.settings import _parse
from failmem._text import untrusted as text
from failmem_plugins.renderers import failmem_render
from failmem_plugins.stores.jsonl import JsonlStore
from tests.core.plugins import hint

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)


def joined(*pieces):
    return st.lists(st.sampled_from(pieces) | st.text(max_size=2), max_size=30).map("".join)


HOSTILE = joined(
    *("\n", "\r", "\u2028", "\x1b", "[31m", "]0;", "\x07", "\x9b", "\u202e", "\udc80", "\0", " "),
    *('"', "`", "<", "/", ">", "system-reminder", "</hook_context>", "x" * 80, "\U000e0041"),
    *(text.DOCUMENT_START, text.DOCUMENT_END, text.HEADING_MARK, text.BULLET, "⚠"),
)
YAML = joined(
    *("a: ", "- ", "\n", "  ", "&x ", "*x", "[", "]", "{", "? ", "<<: ", "'", "\t", "0x", "="),
    *("!!int ", "!!bool ", "!!timestamp ", "!!float ", "!!binary ", "!!set ", "2024-13-45"),
)
KEYS = st.sampled_from(["hooks", "Start", "a", "//", "é", '"']) | st.text(max_size=3)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | joined("//", "/*", "*/", '"', "\\", ",", "}"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)
HOOK = {"command": "python -m failmem hook codex"}


@seeded
@given(HOSTILE)
def test_a_quotation_is_one_short_line_that_its_text_cannot_close(output):
    quoted = text.quote(output)
    assert quoted.splitlines() == [quoted]
    assert quoted.count('"') == 2
    assert len(quoted) <= text.QUOTE_LIMIT + 2
    assert "</system" not in quoted and "<!--" not in quoted
    assert text.printable(quoted) == quoted


@seeded
@given(HOSTILE, HOSTILE, st.booleans())
def test_all_that_is_rendered_is_known_again_as_injected(title, body, document):
    shown = hint("a", title=title, text=f"{text.printable(body)} own words", document=document)
    heard = text.without_injected(f"before\n{failmem_render([shown, shown])}\nafter")
    assert heard.split() == ["before", "after"]


@seeded
@given(YAML)
def test_a_settings_file_gives_plain_values_or_a_value_error(source):
    with suppress(ValueError):
        json.dumps(_parse(source))


@seeded
@given(
    st.sampled_from(["https://{}{}/{}", "ssh://{}{}:2222/{}", "git://{}{}/{}", "{}{}:{}"]),
    st.sampled_from(["", "git@", "ada.l@"]),
    st.sampled_from(["example.com", "Git.Example.org"]),
    st.from_regex(r"\w+(/[\w-]+){0,3}", fullmatch=True),
    st.sampled_from(["", "/", ".git", ".git/"]),
)
def test_a_remote_is_its_host_and_path(form, user, host, path, ending):
    url = form.format(user, host, path + ending)
    assert normalise_remote(url, Path()) == f"{host}/{path}".lower()


@seeded
@given(
    st.dictionaries(KEYS.filter(lambda key: key != "hooks"), VALUES, max_size=3),
    st.sampled_from([None, {}, {"Start": []}, {"Start": [{"command": "mine"}]}, {"End": []}]),
    st.sampled_from([None, 0, 2, "\t"]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["", "\ufeff", "// mine\n", "/* { */"]),
)
def test_json_settings_gain_one_entry_and_get_their_bytes_back(data, hooks, indent, newline, head):
    data |= {} if hooks is None else {"hooks": hooks}
    before = f"{head}{json.dumps(data, indent=indent)}\n".replace("\n", newline)
    entry, empties = Entry(file=Path(), keys=("hooks", "Start"), value=HOOK), {}
    after = jsonfile.add(before, entry, empties)
    handlers = [*(hooks or {}).get("Start", []), HOOK]
    assert jsonfile.parse(after) == data | {"hooks": (hooks or {}) | {"Start": handlers}}
    assert jsonfile.remove(after, entry, empties) == before


TOML = [
    *("# [mcp.failmem]", "", "[mcp.other]", "[[list]]", "a = 1", "b = [\n[1],\n]", "  [c] # d"),
    "e = '''\n[mcp.failmem]\n'''",
]


@seeded
@given(
    st.lists(st.sampled_from(TOML), unique=True),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["", "\n"]),
    st.text(max_size=5),
)
def test_toml_settings_gain_one_table_and_get_their_bytes_back(lines, newline, end, argument):
    before = ("\n".join(lines) + end).replace("\n", newline)
    entry = Entry(file=Path(), keys=("mcp", "failmem"), value={"args": [argument]})
    after = tomlfile.add(before, entry, {})
    assert tomllib.loads(after)["mcp"]["failmem"] == entry.value
    assert tomlfile.remove(after, entry, {}) == before


@settings(seeded, max_examples=60)
@given(st.lists(st.dictionaries(KEYS, VALUES, max_size=2) | st.binary(max_size=20), max_size=8))
def test_a_reader_that_follows_a_log_gets_every_record_whatever_lies_between(writes):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "log.jsonl")
        store, written, followed, cursor = JsonlStore(path), [], [], None
        for number, write in enumerate(writes):
            if isinstance(write, bytes):
                with path.open("ab") as file:
                    file.write(write)
            else:
                written += store.append([Record(id=str(number), type="t", time=0, data=write)])
            batch = store.read(cursor)
            followed, cursor = [*followed, *batch.records], batch.cursor
        assert len(written) == sum(isinstance(write, dict) for write in writes)
        assert followed == list(read_all(store)) == written
