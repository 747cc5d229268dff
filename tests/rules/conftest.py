import pytest

from tests.rules.site import Site


@pytest.fixture
def site(project, memory, clock):
    """A project whose user has run gotcha-memory."""
    return Site(project, memory, clock)
