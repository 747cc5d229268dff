from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from failmem import FailmemError, Record
from failmem.testing import StoreSuite
from failmem_plugins.sync import postgres
from failmem_plugins.sync.postgres import PostgresStore
from tests.e2e.packages.fleet.machines import wait_until


@pytest.fixture
def opened(url):
    with ExitStack() as stack:
        yield lambda project="shop": stack.enter_context(closing(PostgresStore(url, project)))


class TestPostgres(StoreSuite):
    @pytest.fixture
    def open_store(self, opened):
        return opened


def note(id):
    return Record(id=id, type="note", time=1.0)


def ids(batch):
    return [record.id for record in batch.records]


def test_projects_are_apart(opened):
    for project in ("shop", "blog"):
        opened(project).append([note("same"), note(project)])
    opened("blog").erase(["same"])
    assert ids(opened("shop").read(None)) == ["same", "shop"]


def test_a_write_that_commits_late_is_not_passed_over(opened, sql):
    reader = opened()
    reader.append([note("first")])
    sql.execute("""
        CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NEW; END';
        CREATE TRIGGER stall AFTER INSERT ON failmem_records
            FOR EACH ROW WHEN (NEW.line LIKE '%slow%') EXECUTE FUNCTION stall();
        SELECT pg_advisory_lock(1)
    """)

    def waiting():
        return sql.execute("SELECT count(*) FROM pg_locks WHERE NOT granted").fetchone()[0]

    with ThreadPoolExecutor() as pool:
        try:
            slow = pool.submit(opened().append, [note("slow")])
            wait_until(waiting)
            quick = pool.submit(opened().append, [note("quick")])
            wait_until(lambda: quick.done() or waiting() == 2)
            assert opened("blog").append([note("another project does not wait")])
            early = reader.read(None)
        finally:
            sql.execute("SELECT pg_advisory_unlock(1)")
    assert slow.result() and quick.result()
    assert sorted(ids(early) + ids(reader.read(early.cursor))) == ["first", "quick", "slow"]


def test_many_first_clients_make_the_schema_once(opened, sql):
    with ThreadPoolExecutor(12) as pool:
        list(pool.map(lambda number: opened().append([note(str(number))]), range(12)))
    assert sql.execute("SELECT version FROM failmem_schema").fetchall() == [(1,)]
    assert len(opened().read(None).records) == 12


def test_a_later_release_migrates_and_an_earlier_one_refuses(opened, monkeypatch):
    opened().append([note("a")])
    with monkeypatch.context() as later:
        steps = (*postgres.MIGRATIONS, "ALTER TABLE failmem_records ADD colour text")
        later.setattr(postgres, "MIGRATIONS", steps)
        assert ids(opened().read(None)) == ["a"]
    with pytest.raises(FailmemError, match="version 2, which needs a newer failmem"):
        opened().read(None)


def test_a_role_without_the_right_to_create_can_sync(opened, server, database, sql):
    opened().read(None)
    sql.execute(f"""
        CREATE ROLE {database} LOGIN PASSWORD 'agent-password';
        GRANT SELECT, INSERT, UPDATE ON failmem_projects, failmem_records TO {database};
        GRANT SELECT ON failmem_schema TO {database}
    """)
    url = server.url(database, "agent-password").replace("fleet:", f"{database}:")
    with closing(PostgresStore(url, "shop")) as store:
        store.append([note("a"), note("b")])
        store.erase(["a"])
        assert ids(store.read(None))[0] == "b"


def test_a_store_connects_again_after_a_restart(opened, server):
    store = opened()
    store.append([note("a")])
    cursor = store.read(None).cursor
    server.crash()
    with pytest.raises(FailmemError):
        store.append([note("b")])
    server.start()
    store.append([note("b")])
    batch = store.read(cursor)
    assert (ids(batch), batch.restart) == (["b"], False)


@pytest.mark.parametrize("isolation", ["repeatable read", "serializable"])
def test_concurrent_writes_work_under_a_stricter_default(opened, sql, database, isolation):
    sql.execute(f"ALTER DATABASE {database} SET default_transaction_isolation = '{isolation}'")

    def write(client):
        store = opened()
        return sum(len(store.append([note(f"{client}-{number}")])) for number in range(10))

    with ThreadPoolExecutor(10) as pool:
        assert sum(pool.map(write, range(10))) == len(opened().read(None).records) == 100
