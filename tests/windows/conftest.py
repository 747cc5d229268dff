"""These tests need a Windows Python. `make windows` runs them under Wine."""

import ctypes
import sys

import pytest

collect_ignore_glob = [] if sys.platform == "win32" else ["test_*.py"]


@pytest.fixture(scope="session", autouse=True)
def desktop():
    """Wine starts its desktop on first use. Started by a child, it would hold its pipes."""
    ctypes.windll.user32.GetDesktopWindow()


@pytest.fixture
def home(home, monkeypatch):
    home = home.with_name("Mémoire de Zoë")
    monkeypatch.setenv("FAILMEM_HOME", str(home))
    return home


@pytest.fixture
def project(tmp_path):
    """The files by which failmem knows a checkout, since there is no git under Wine."""
    project = tmp_path / "My Projects" / "café"
    (project / ".git").mkdir(parents=True)
    (project / ".git" / "HEAD").write_text("ref: refs/heads/main\n")
    (project / "web").mkdir()
    return project
