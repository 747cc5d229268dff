"""What every store must do."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait

import attrs
import pytest

from failmem._model.records import TOMBSTONE, Record, Store

Opener = Callable[[], Store]


class StoreSuite:
    """Subclass it as `Test...`, and give the fixture `open_store`."""

    @pytest.fixture
    def open_store(self) -> Opener:
        """A function that opens one and the same store, empty at first, as a process would."""
        raise NotImplementedError("define the fixture `open_store` in your subclass")

    def test_a_new_store_is_empty(self, open_store: Opener) -> None:
        batch = open_store().read(None)
        assert (list(batch.records), batch.more, batch.restart) == ([], False, False)

    def test_its_name_is_stable(self, open_store: Opener) -> None:
        store = open_store()
        name = store.name
        store.append([_note("a")])
        assert name and name == store.name == open_store().name

    def test_a_record_comes_back_as_it_went_in(self, open_store: Opener) -> None:
        text = "Zoë 🙂 \x00 \u2028 \r\n \\ '); DROP TABLE t; -- %s {}"
        record = Record(
            id='it\'s "an" id, ü',
            type="a.type.of.the.future",
            time=1_700_000_000.123456,
            project="project",
            session=text,
            agent="agent",
            runtime="runtime",
            machine="machine",
            platform="linux",
            data={"text": text, "long": "x" * 200_000, "nested": [{"n": 2**60}, None, 0.1]},
            extra={"unknown_field": [1]},
        )
        assert list(open_store().append([record])) == [record]
        assert _Reader(open_store()).read() == [record]

    def test_records_keep_their_order_whatever_their_times(self, open_store: Opener) -> None:
        store = open_store()
        store.append([_note("c", time=3), _note("a", time=9)])
        store.append([])
        store.append([_note("b", time=1)])
        assert _ids(_Reader(store).read()) == ["c", "a", "b"]

    def test_a_cursor_gives_only_what_is_new_in_any_process(self, open_store: Opener) -> None:
        open_store().append([_note("a", time=9)])
        cursor = open_store().read(None).cursor
        assert isinstance(cursor, str)
        idle = open_store().read(cursor)
        assert (list(idle.records), idle.more, idle.restart) == ([], False, False)
        open_store().append([_note("b", time=1)])
        for either in (cursor, idle.cursor):
            batch = open_store().read(either)
            assert (_ids(batch.records), batch.restart) == (["b"], False)

    def test_a_reader_of_an_empty_store_sees_its_first_record(self, open_store: Opener) -> None:
        reader = _Reader(open_store())
        reader.read()
        open_store().append([_note("a")])
        assert _ids(reader.read()) == ["a"]

    def test_a_cursor_that_does_not_hold_starts_again(self, open_store: Opener) -> None:
        open_store().append([_note("a")])
        batch = open_store().read("not a cursor")
        assert (_ids(batch.records), batch.restart) == (["a"], True)

    def test_an_id_that_was_just_written_is_left_out(self, open_store: Opener) -> None:
        assert _ids(open_store().append([_note("a"), _note("a")])) == ["a"]
        assert _ids(open_store().append([_note("a"), _note("b")])) == ["b"]
        assert _ids(_Reader(open_store()).read()) == ["a", "b"]

    def test_a_batch_is_bounded(self, open_store: Opener) -> None:
        store, ids = open_store(), [f"id-{number}" for number in range(12_000)]
        for start in range(0, len(ids), 1000):
            store.append([_note(id) for id in ids[start : start + 1000]])
        assert store.read(None).more
        assert _ids(_Reader(store).read()) == ids

    def test_erasing_leaves_only_a_tombstone(self, open_store: Opener) -> None:
        open_store().append([_note("a"), _note("gone", text="a secret"), _note("b")])
        open_store().erase(["gone"])
        records = _Reader(open_store()).read()
        assert _ids(records) == ["a", "b"]
        assert _erased(records) == {"gone"}
        assert not any("a secret" in record.to_json() for record in records)

    def test_a_reader_hears_of_an_erasure(self, open_store: Opener) -> None:
        open_store().append([_note("gone"), _note("a")])
        reader = _Reader(open_store())
        reader.read()
        open_store().erase(["gone"])
        open_store().append([_note("b")])
        records = reader.read()
        assert _erased(records) == {"gone"}
        assert [id for id in _ids(records) if id != "gone"] == ["a", "b"]

    def test_an_erased_id_is_never_written_again(self, open_store: Opener) -> None:
        open_store().append([_note("gone")])
        for ids in (["gone"], ["not here yet"], ["gone"], []):
            open_store().erase(ids)
        again = [_note("gone"), _note("not here yet"), _note("a")]
        assert _ids(open_store().append(again)) == ["a"]
        assert _ids(_Reader(open_store()).read()) == ["a"]

    def test_racing_writers_and_an_eraser_lose_nothing(self, open_store: Opener) -> None:
        def write(writer: int) -> None:
            store = open_store()
            for number in range(30):
                store.append([_note(f"{writer}-{number}"), _note(f"shared-{number}")])
                if writer == 0 and number % 10 == 0:
                    store.erase([f"other-{number}"])

        reader = _Reader(open_store())
        with ThreadPoolExecutor(4) as pool:
            writers = [pool.submit(write, writer) for writer in range(4)]
            while wait(writers, timeout=0.002).not_done:
                reader.read()
        for writer in writers:
            writer.result()
        expected = [f"{name}-{number}" for name in (*range(4), "shared") for number in range(30)]
        assert sorted(_ids(reader.read())) == sorted(expected)


@attrs.define
class _Reader:
    """Follows a store as the index does."""

    store: Store
    cursor: str | None = None
    records: list[Record] = attrs.field(factory=list)

    def read(self) -> list[Record]:
        while True:
            batch = self.store.read(self.cursor)
            assert not (batch.more and batch.cursor == self.cursor), "the cursor does not move"
            self.records = [*([] if batch.restart else self.records), *batch.records]
            self.cursor = batch.cursor
            if not batch.more:
                return self.records


def _note(id: str, time: float = 1.0, text: str = "") -> Record:
    return Record(id=id, type="note", time=time, data={"text": text})


def _ids(records: Iterable[Record]) -> list[str]:
    return [record.id for record in records if record.type != TOMBSTONE]


def _erased(records: Iterable[Record]) -> set[str]:
    return {id for record in records if record.type == TOMBSTONE for id in record.data["ids"]}
