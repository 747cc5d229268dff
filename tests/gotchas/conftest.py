from itertools import count

import pytest

from tests.gotchas.agent import Agent


@pytest.fixture
def agent(memory, clock, home):
    """Each call opens a new session. A fault that failmem swallowed fails the test."""
    numbers = count()
    yield lambda memory=memory: Agent(memory, clock, f"session-{next(numbers)}")
    faults = home / "errors.jsonl"
    assert not faults.exists(), faults.read_text()
