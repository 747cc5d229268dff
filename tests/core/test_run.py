import subprocess

import pytest

from tests.support import FAILMEM, cli, stored


def test_output_and_exit_code_pass_through(project, home):
    result = cli("run", "--", "sh", "-c", "cat; echo err >&2; exit 7", cwd=project, stdin="in é\n")
    assert (result.returncode, result.stdout, result.stderr) == (7, "in é\n", "err\n")
    (failure,) = stored(home, "failure")
    assert failure["data"]["command"] == "sh -c 'cat; echo err >&2; exit 7'"


def test_words_stay_words_and_one_word_is_a_line(project):
    assert cli("run", "--", "echo", "$HOME; *", "--help", cwd=project).stdout == "$HOME; * --help\n"
    assert cli("run", "echo a | tr a b", cwd=project).stdout == "b\n"


def test_much_binary_output_passes_whole(project):
    command = [*FAILMEM, "run", "--", "head", "-c", "20000000", "/dev/zero"]
    assert subprocess.run(command, cwd=project, capture_output=True).stdout == bytes(20_000_000)


@pytest.mark.parametrize("child", ["sleep 200", "while echo tick; do sleep 0.05; done"])
def test_a_background_child_is_not_waited_for(project, child):
    result = cli("run", f"({child}) & echo $! >pid; echo done", cwd=project)
    subprocess.run(["kill", (project / "pid").read_text().strip()], capture_output=True)
    assert (result.returncode, "done\n" in result.stdout) == (0, True)


def test_an_interrupted_command_teaches_nothing(project, home):
    assert cli("run", "kill -TERM $$", cwd=project).returncode == 143
    assert stored(home) == []


def test_the_command_runs_when_the_home_is_unusable(project, home):
    home.write_text("a file where the folder should be")
    result = cli("run", "echo ran; exit 3", cwd=project)
    assert (result.returncode, result.stdout) == (3, "ran\n")
    assert "Traceback" not in result.stderr
