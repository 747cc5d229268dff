import pytest


@pytest.fixture(autouse=True)
def without_a_model(home, monkeypatch):
    """Even where the extra is installed. The model's tests are in tests/e2e/packages."""
    monkeypatch.setenv("FAILMEM_INCIDENTS_SEMANTIC", "false")
