"""pytest fixtures and conformance suites for plugins. It needs the `testing` extra.

For the fixtures, put `pytest_plugins = ["failmem.testing"]` in `conftest.py`.
"""

import pytest as _pytest

_pytest.register_assert_rewrite(
    *(f"{__name__}.{suite}" for suite in ("families", "runtimes", "stores"))
)

from failmem.testing.families import FamilySuite  # noqa: E402
from failmem.testing.fixtures import (  # noqa: E402
    Clock,
    failmem_clock,
    failmem_home,
    failmem_memory,
)
from failmem.testing.runtimes import RuntimeSuite  # noqa: E402
from failmem.testing.stores import StoreSuite  # noqa: E402

__all__ = [
    "Clock",
    "FamilySuite",
    "RuntimeSuite",
    "StoreSuite",
    "failmem_clock",
    "failmem_home",
    "failmem_memory",
]
