import shutil
import sysconfig
import venv
from pathlib import Path
from types import SimpleNamespace

import pytest

from failmem._cli import main


@pytest.fixture
def user(tmp_path, monkeypatch):
    """The user's home folder, on a machine that has git and no runtime."""
    (tmp_path / "bin").mkdir()
    for tool in ("git", "sh"):
        (tmp_path / "bin" / tool).symlink_to(shutil.which(tool))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    return Path.home()


@pytest.fixture
def command(user, project, monkeypatch, capsys):
    """Runs the command line in the project, checks its status, and gives all that it printed."""
    monkeypatch.chdir(project)

    def run(*words, status=0):
        got = main(words)
        printed = "".join(capsys.readouterr())
        assert got == status, printed
        return printed

    return run


@pytest.fixture
def site(tmp_path):
    """A Python that has failmem, and a folder of `packages` that the test may change."""
    folder = tmp_path / "venv"
    venv.create(folder, symlinks=True)
    (packages,) = folder.glob("lib/*/site-packages")
    outer = sysconfig.get_path("purelib")
    (packages / "outer.pth").write_text(f"import site; site.addsitedir({outer!r})\n")
    return SimpleNamespace(python=folder / "bin/python", packages=packages)
