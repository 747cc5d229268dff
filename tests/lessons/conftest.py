import pytest

from failmem._cli import main


@pytest.fixture
def user(tmp_path):
    return tmp_path / "user"


@pytest.fixture
def run(project, monkeypatch, capsys):
    """The command line, in this process. Gives its exit code and all that it printed."""
    monkeypatch.chdir(project)
    monkeypatch.setenv("COLUMNS", "160")

    def run(*words):
        status = main([str(word) for word in words])
        printed = capsys.readouterr()
        return status, printed.out + printed.err

    return run
