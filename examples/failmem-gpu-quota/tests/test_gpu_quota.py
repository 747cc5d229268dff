import failmem_gpu_quota
import pytest

from failmem import Run
from failmem.testing import FamilySuite

OUTPUT = "submitting job 81\nerror: GPU quota exhausted for team vision"


class TestGpuQuota(FamilySuite):
    @pytest.fixture
    def family(self):
        return failmem_gpu_quota.failmem_families()[0]

    @pytest.fixture
    def failures(self):
        return [Run("submit train.yaml", exit_code=1, output=OUTPUT)]


def test_three_failures_brief_the_next_session(failmem_memory, failmem_clock):
    for number in range(3):
        failmem_memory.session(f"s{number}").after("submit train.yaml", exit_code=1, output=OUTPUT)
        failmem_clock.advance(60)
    assert "Ask for more quota" in failmem_memory.session("next").start().text
