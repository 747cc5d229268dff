"""The header's reader and writer, on generated input."""

import re
from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from failmem_plugins.grudges import model, paths, signatures
from failmem_plugins.grudges.model import Grudge

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)
PIECES = ["---", "\n", "\r\n", ": ", '"', "[", "]", ",", "/", "..", "files_touched", "date", "null"]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=12).map("".join)


@quick
@given(texts, texts, texts, st.lists(texts, max_size=3))
def test_what_is_written_is_read_back(symptom, cause, signature, files):
    written = Grudge(symptom, tuple(files), cause, signature, "0000000", "2026-03-04").cleaned()
    text = model.to_file(written, "shop", "/srv/shop", {})
    assert model.from_file(*model.split_file(text), name="") == written


@quick
@given(texts, texts)
def test_any_header_gives_only_paths_inside_the_root(header, files):
    found = Grudge()
    with suppress(ValueError):
        parts = model.split_file(f"---\n{header}\nfiles_touched: [{files}]\n---\n")
        found = model.from_file(*parts, name="")
    for entry in found.files:
        assert not entry.startswith("/") and ".." not in entry.split("/")


@quick
@given(texts)
def test_tidying_a_path_twice_changes_nothing(path):
    assert paths.tidy(paths.tidy(path)) == paths.tidy(path)


@settings(quick, max_examples=500)
@given(
    st.lists(st.sampled_from([*"ab?*|^. ", r"\b", r"\s*", "{0}", "(a)"]), max_size=5).map("".join),
    st.text("ab ", max_size=4),
)
def test_the_quick_look_misses_no_signature(signature, text):
    clues = signatures.clues(signature)
    assert any(clue in signature for clue in clues)
    with suppress(re.error):
        assert any(clue in text for clue in clues) or not re.search(signature, text)
