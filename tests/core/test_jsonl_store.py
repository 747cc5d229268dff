"""What is particular to files. `failmem.testing` holds what every store must do."""

import json
import stat

import pytest

from failmem import Record
from failmem._state.ledger import read_all
from failmem_plugins.stores.jsonl import LINE_LIMIT, JsonlStore


def note(id, **data):
    return Record(id=id, type="note", time=1.0, data=data)


def ids(store):
    return [record.id for record in read_all(store) if record.type == "note"]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "folder" / "log.jsonl"


@pytest.fixture
def store(path):
    return JsonlStore(path)


def test_files_are_private(store, path):
    store.append([note("a")])
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert stat.S_IMODE(path.parent.stat().st_mode) == 0o700


def test_an_append_ends_a_torn_line_first(store, path):
    store.append([note("a")])
    with path.open("ab") as file:
        file.write(note("torn").to_json().encode()[:30])
    cursor = store.read(None).cursor
    store.append([note("b")])
    batch = store.read(cursor)
    assert ([record.id for record in batch.records], batch.skipped) == (["b"], 1)


def test_a_record_whose_line_was_torn_can_be_written_again(store, path):
    store.append([note("a")])
    with path.open("ab") as file:
        file.write(note("b").to_json().encode()[:60])
    store.append([note("c")])
    store.append([note("b")])
    assert ids(store) == ["a", "c", "b"]


@pytest.mark.parametrize(
    "junk",
    [b"not json", b"[1]", b'{"id": 1}', b"\xff\xfe", b"[" * 100_000, b"x" * (LINE_LIMIT + 5)],
    ids=lambda junk: repr(junk[:8]),
)
def test_a_bad_line_is_skipped_and_counted(store, path, junk):
    path.parent.mkdir()
    path.write_bytes(b"\n".join([note("a").to_json().encode(), junk, b""]))
    store.append([note("b")])
    assert ids(store) == ["a", "b"]
    assert store.read(None).skipped == 1


def test_a_log_saved_by_an_editor_reads_the_same(store, path):
    path.parent.mkdir()
    lines = [note("a").to_json(), "", note("b").to_json()]
    path.write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    assert ids(store) == ["a", "b"]
    assert store.read(None).skipped == 0


@pytest.mark.parametrize("edit", ["same size", "shorter", "replaced", "deleted"])
def test_an_edited_log_is_read_again(store, path, edit):
    store.append([note("a", text="old"), note("b")])
    cursor, content = store.read(None).cursor, path.read_bytes()
    if edit in ("replaced", "deleted"):
        path.rename(path.with_suffix(".old"))
    if edit != "deleted":
        path.write_bytes(content.replace(b"old", b"" if edit == "shorter" else b"new"))
    assert store.read(cursor).restart


def test_unknown_fields_and_versions_outlive_an_erase(store, path):
    later = {"v": 2, "id": "later", "type": "new", "time": 2, "data": {}, "colour": "red"}
    store.append([note("a", secret="hunter2")])
    with path.open("a") as file:
        file.write(json.dumps(later) + "\n")
    store.erase(["a"])
    assert "hunter2" not in path.read_text()
    assert json.loads(path.read_text().splitlines()[-1]) == later
    assert list(read_all(store))[-1].extra == {"colour": "red"}


def test_a_record_over_the_limit_is_refused(store):
    with pytest.raises(ValueError, match="4 MiB"):
        store.append([note("a"), note("b", text="x" * LINE_LIMIT)])
    assert ids(store) == []
