import os
import shlex
import signal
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


def shell(line, project):
    """A line of sh, in which `failmem` is the real command."""
    line = f'failmem() {{ {shlex.join(FAILMEM)} "$@"; }}; {line}'
    return subprocess.run(["sh", "-c", line], cwd=project, capture_output=True, text=True)


def test_streams_that_go_to_one_place_keep_their_order(project):
    result = shell("failmem run 'for i in 1 2 3; do echo o$i; echo e$i >&2; done' 2>&1", project)
    assert result.stdout.split() == ["o1", "e1", "o2", "e2", "o3", "e3"]


def test_one_word_that_names_a_program_may_hold_spaces(project):
    (project / "my tool").write_text("#!/bin/sh\necho ran\n")
    (project / "my tool").chmod(0o700)
    assert cli("run", "--", "./my tool", cwd=project).stdout == "ran\n"


def test_a_reader_that_leaves_is_no_failure(project, home):
    assert shell("failmem run yes | head -1", project).stdout == "y\n"
    assert stored(home) == []


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_output_that_cannot_be_written_is_no_success(project):
    result = shell("failmem run echo hello >/dev/full", project)
    assert result.returncode == 1
    assert "No space left on device" in result.stderr


def test_a_non_blocking_pipe_gets_all_the_output(project):
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    command = [*FAILMEM, "run", "--", "head", "-c", "5000000", "/dev/zero"]
    with subprocess.Popen(command, cwd=project, stdout=writer), open(reader, "rb", 0) as pipe:
        os.close(writer)
        assert sum(map(len, iter(lambda: pipe.read(512), b""))) == 5_000_000


@pytest.mark.parametrize("closing", [">&-", "2>&-", "<&- >&- 2>&-"])
def test_closed_streams_cost_neither_the_exit_code_nor_the_record(project, home, closing):
    assert shell(f"failmem run 'echo a; echo b >&2; exit 3' {closing}", project).returncode == 3
    assert len(stored(home, "failure")) == 1


def test_the_command_runs_in_a_folder_that_was_removed(project, home):
    result = shell("mkdir gone; cd gone; rmdir ../gone; failmem run echo ran", project)
    assert (result.returncode, result.stdout) == (0, "ran\n")
    assert stored(home, "success")[0]["data"]["cwd"] == "gone"


def test_ctrl_c_reaches_the_caller_as_a_signal(project):
    def as_on_a_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    result = cli("run", "kill -INT $$", cwd=project, preexec_fn=as_on_a_terminal)
    assert result.returncode == -signal.SIGINT
