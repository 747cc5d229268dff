"""Fixtures that run scripted sessions in the real runtimes, which `install.sh` installs."""

import socket

import pytest

from tests.e2e.harness import VARIANTS
from tests.e2e.harness.models import ScriptedModel


@pytest.fixture
def make_agent(tmp_path):
    """Gives an `Agent` for a name in VARIANTS. Those of one test share a home and a project."""
    if {name for _, name in socket.if_nameindex()} - {"lo", "sit0", "tunl0", "ip6tnl0"}:
        pytest.fail("Runtimes run only in a loopback-only network namespace: use `make e2e`.")
    model = ScriptedModel()
    folder = tmp_path / "world"
    folder.mkdir()
    yield lambda variant: VARIANTS[variant](folder, model)
    model.close()


@pytest.fixture(params=VARIANTS)
def agent(request, make_agent):
    """Each runtime in turn, in each of its ways to call a tool."""
    return make_agent(request.param)


@pytest.fixture
def claude(make_agent):
    return make_agent("claude-code")
