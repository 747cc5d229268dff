import pytest
from agents import set_tracing_disabled


@pytest.fixture(autouse=True)
def no_tracing(monkeypatch):
    """With a developer's keys in the environment, these would report each run to their makers."""
    set_tracing_disabled(True)
    for name in ("LANGSMITH_TRACING", "LANGCHAIN_TRACING_V2"):
        monkeypatch.setenv(name, "false")


@pytest.fixture(autouse=True)
def quiet(home, caplog, capfd):
    """An integration hides its own faults from the agent, so the tests have to look for them."""
    yield
    assert [r.getMessage() for r in caplog.get_records("call") if r.name == "failmem"] == []
    assert not (home / "errors.jsonl").exists()
    assert capfd.readouterr().out == ""
