import pytest
from failmem_toy_agent import ToyAgent

from failmem.testing import RuntimeSuite


class TestToyAgent(RuntimeSuite):
    @pytest.fixture
    def runtime(self):
        return ToyAgent()
