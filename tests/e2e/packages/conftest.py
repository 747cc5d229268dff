"""failmem as users get it: built, and installed outside the checkout."""

import ast
import os
import shutil
import subprocess
import sys

import pytest

from tests.pages import ROOT
from tests.support import git, make_repository

#: From before any test changed it, since pip finds its index and its cache through it.
OUTER = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


class Environment:
    def __init__(self, folder):
        self.bin = folder / "bin"
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)

    def pip(self, *arguments):
        command = [self.bin / "python", "-m", "pip", "-q", "--disable-pip-version-check"]
        subprocess.run([*command, *arguments], check=True, env=OUTER, cwd=self.bin)

    def keep_index(self):
        """Let a plain `pip install` find the developer's index, though a test has moved HOME."""
        command = [self.bin / "pip", "config", "list"]
        for line in subprocess.check_output(command, env=OUTER, text=True).splitlines():
            name, _, value = line.partition("=")
            if not name.startswith(":env:"):
                self.pip("config", "--site", "set", name, ast.literal_eval(value))

    def run(self, program, *arguments, cwd):
        env = {**os.environ, "PATH": f"{self.bin}{os.pathsep}{os.environ['PATH']}"}
        env.pop("PYTHONPATH", None)
        command = [self.bin / program, *arguments]
        done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    """A repository with one commit, of the checkout as it now is."""
    folder = make_repository(tmp_path_factory.mktemp("source"))
    for name in git(ROOT, "ls-files", "-z", "-co", "--exclude-standard").split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git(folder, "add", ".")
    git(folder, "commit", "-qm", "snapshot")
    return folder


@pytest.fixture
def environment(tmp_path):
    """An empty virtual environment."""
    return Environment(tmp_path / "environment")


@pytest.fixture(scope="session")
def wheel(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    Environment(folder / "builder").pip("wheel", "--no-deps", "--wheel-dir", folder, source)
    (wheel,) = folder.glob("*.whl")
    return wheel
