import pytest

import failmem


@pytest.fixture
def tools(project):
    with failmem.Memory(project) as memory:
        yield memory.workspace.tools


@pytest.fixture
def bare_tools(project, monkeypatch):
    """The answers with every tool file switched off."""
    monkeypatch.setenv("FAILMEM_PLUGINS_DISABLE", "tools")
    with failmem.Memory(project) as memory:
        yield memory.workspace.tools
