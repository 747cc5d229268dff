"""Exit statuses that mislead, either way."""

import subprocess

import pytest

from failmem import classify

LOG = "starting\nError: permission denied\nbash: line 1: rg: command not found\n1 failed in 0.1s\n"


@pytest.fixture
def run(tmp_path):
    (tmp_path / "app.log").write_text(LOG)
    (tmp_path / "other.log").write_text("starting\n")
    (tmp_path / "red.sh").write_text("echo '=== 2 failed, 1 passed in 0.1s ==='; exit 1")
    (tmp_path / "green.sh").write_text("echo 'Error: timed out'; echo '3 passed in 0.1s'")

    def run(command):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        english = f"LC_ALL=C; export LC_ALL\n{command}"
        done = subprocess.run(["sh", "-c", english], cwd=tmp_path, **streams)
        return classify(command, exit_code=done.returncode, output=done.stdout)

    return run


@pytest.mark.parametrize(
    "command",
    [
        "grep -q absent app.log",
        "cat app.log && grep -q absent app.log",
        "cat app.log | grep absent",
        "diff other.log app.log",
        "cmp other.log app.log",
        "test -f absent",
        "sh -c 'grep -q absent app.log'",
        "[ -d absent ] && echo yes",
        "ls absent 2>/dev/null",
        "git init -q . && git commit -m nothing --dry-run",
        "git diff --no-index other.log app.log",
    ],
)
def test_an_answer_is_no_failure(run, command):
    found = run(command)
    assert (found.failed, found.family) == (False, "benign")
    assert found.fingerprint


@pytest.mark.parametrize(
    ("command", "family"),
    [
        ("grep x absent.txt", "path"),
        ("cat absent.txt | grep x", "path"),
        ("cat absent.txt | head", "path"),
        ("cat app.log absent.txt", "path"),
        ("frobnicate 2>&1 | tail -5", "dependency"),
        ("sh -ec 'frobnicate 2>&1 | tail -5'", "dependency"),
        ("frobnicate || true", "dependency"),
        ("frobnicate; cat app.log", "dependency"),
        ("echo $(frobnicate)", "dependency"),
        ("sh red.sh | tail -5", "code"),
        ("sh red.sh || echo gave up", "code"),
        ("sh red.sh > out.txt 2>&1; tail out.txt", "code"),
        ("sh red.sh && grep -q x app.log", "code"),
        ("git log --frob | head", "path"),
    ],
)
def test_a_failure_is_found_behind_what_hides_it(run, command, family):
    found = run(command)
    assert (found.failed, found.family) == (True, family)


@pytest.mark.parametrize(
    "command",
    [
        "cat app.log",
        "cat app.log | tail -3",
        "grep Error app.log | head",
        "sed -n 2p app.log; echo done",
        "sh green.sh; cat app.log",
        "sh green.sh | tail",
        "echo 'Error: permission denied' | cat",
        "sh -c 'exit 1' || echo 'error: file not found'",
        "if sh red.sh; then echo a; else echo b; fi",
    ],
)
def test_an_error_that_is_only_printed_is_no_failure(run, command):
    assert not run(command).failed


@pytest.mark.parametrize(
    "command", ["gh run view 7 --log | tail", "kubectl logs web | tail", "git show HEAD | head"]
)
def test_a_viewers_text_is_not_its_own_failure(command):
    assert not classify(command, exit_code=0, output=LOG).failed


@pytest.mark.parametrize(
    ("failed", "command", "output"),
    [
        (True, "python app.py", "bash: python: command not found"),
        (True, "pytest", "=== 1 failed in 0.1s ==="),
        (True, "cat -A a | head", "error: unexpected argument '-A' found\n1\n2\n3\n4"),
        (False, "make", "2 errors were expected and handled"),
        (False, "cat app.log", LOG),
        (False, "make", ""),
    ],
)
def test_without_an_exit_status_only_clear_evidence_counts(failed, command, output):
    assert classify(command, output=output).failed is failed
