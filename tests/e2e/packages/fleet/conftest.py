import pytest

from tests.e2e.packages.fleet.machines import Machine
from tests.e2e.postgres import Server


@pytest.fixture(scope="session")
def server():
    with Server() as server:
        yield server


@pytest.fixture
def database(server):
    yield (name := server.create_database())
    server.start()  # a test may have left it down
    server.drop_database(name)


@pytest.fixture
def url(server, database):
    return server.url(database)


@pytest.fixture
def sql(server, database):
    with server.connect(database) as connection:
        yield connection


@pytest.fixture
def machine(tmp_path, url):
    """Gives a new container: an empty home, and a clone of the one project."""
    made = []

    def make(**options):
        made.append(Machine(tmp_path / f"machine-{len(made)}", **{"url": url, **options}))
        return made[-1]

    yield make
    for each in made:
        each.memory.close()
