import pytest

from tests.grudges.shop import Shop


@pytest.fixture
def shop(project, memory, home):
    return Shop(project, memory, home)
