"""What an agent learns when it types a POSIX shell's commands into PowerShell."""

import pytest

import failmem
from tests.support import make_repository

STUB = "Python was not found; run without arguments to install from the Microsoft Store."
NO_PACKAGE = (
    "npm error enoent Could not read package.json: Error: ENOENT: no such file or directory, "
    r"open 'C:\Users\Zoë\My App\package.json'"
)
NO_MODULE = "ModuleNotFoundError: No module named 'app'"


def unknown(name):
    return (
        f"{name}: The term '{name}' is not recognized as a name of a cmdlet, function, or program."
    )


def teach(memory, failing, output, worked, **fields):
    session = memory.session("teacher")
    session.after(failing, exit_code=1, output=output, shell="powershell", **fields)
    session.after(worked, exit_code=0, shell="powershell", **fields)


def hints(memory, command, shell="powershell"):
    return memory.session(f"pupil {shell}").before(command, shell=shell).hints


@pytest.mark.parametrize(
    ("failing", "output", "worked", "told", "again", "fix"),
    [
        ("python3 a.py", STUB, "python a.py", "What worked: `python`", "python3 b", "python b"),
        (
            "pytest",
            unknown("pytest"),
            r"& .venv\Scripts\python.exe -m pytest",
            r"What worked: `.venv\Scripts\python.exe -m pytest`",
            r"pytest tests\a.py",
            r".venv\Scripts\python.exe -m pytest tests\a.py",
        ),
        (
            "pytest",
            unknown("pytest"),
            r".venv\Scripts\Activate.ps1; pytest",
            r"What worked: `.venv\Scripts\Activate.ps1` first",
            "pytest -q",
            None,
        ),
        (
            "git log | head -5",
            unknown("head"),
            "git log | Select-Object -First 5",
            "What worked: `Select-Object -First 5`",
            "ls | head -3",
            None,
        ),
        ("CI=1 make", unknown("CI=1"), "$env:CI=1; make", "`$env:NAME = 'value';`", "A=b x", None),
        ("export A=1", unknown("export"), "$env:A=1", "`$env:NAME = 'value';`", "export B=2", None),
        (
            "cd web && make",
            "The token '&&' is not a valid statement separator in this version.",
            "cd web; make",
            "Use `;`",
            "a && b",
            None,
        ),
        (
            "git status 2>/dev/null",
            r"Out-File: Could not find a part of the path 'C:\dev\null'.",
            "git status 2>$null",
            "Redirect to `$null`",
            "make >/dev/null",
            None,
        ),
        (
            "ls -la",
            "Get-ChildItem: A parameter cannot be found that matches parameter name 'la'.",
            "ls",
            "`ls -la`",
            "ls -la src",
            "ls src",
        ),
    ],
)
def test_a_slip_is_told_in_powershell_and_not_in_git_bash(
    memory, failing, output, worked, told, again, fix
):
    teach(memory, failing, output, worked)
    memory.session("bash").after(failing, exit_code=0)  # which retires nothing
    (briefed,) = memory.brief().hints
    assert "in PowerShell fails" in briefed.text
    assert told in briefed.text
    assert [hint.fix for hint in hints(memory, again)] == [fix]
    assert not hints(memory, again, shell="")


def test_a_variable_is_learned_as_powershell_sets_it(memory):
    teach(memory, "pytest", NO_MODULE, "$env:PYTHONPATH='src'; pytest")
    assert "What worked: `$env:PYTHONPATH='src'` first" in memory.brief().text


def test_a_variable_with_an_address_is_not_told(memory):
    worked = "$env:DATABASE_URL='postgres://db.example.com/shop'; pytest"
    teach(memory, "pytest", "Error: the environment variable DATABASE_URL is not set", worked)
    assert "DATABASE_URL" in memory.brief().text
    assert "example.com" not in memory.brief().text


@pytest.mark.parametrize("move", [r"cd .\web", "Set-Location -Path web", "Push-Location web"])
def test_a_folder_is_learned(memory, project, move):
    (project / "web").mkdir()
    teach(memory, "npm test", NO_PACKAGE, f"{move}; npm test", cwd=project)
    assert "What worked: running it in `web`" in memory.brief().text


def test_a_step_that_a_posix_shell_would_split_wrongly_gets_no_fix(memory):
    teach(memory, "python3 a.py", STUB, "python a.py")
    assert [hint.fix for hint in hints(memory, "python3 a.py (Get-Date) b")] == [None]


def test_other_projects_hear_of_the_shell_but_not_of_a_projects_script(tmp_path):
    for name in ("one", "two"):
        with failmem.Memory(make_repository(tmp_path / name)) as memory:
            teach(memory, "head a", unknown("head"), "Get-Content a")
            teach(memory, r".\tools\gen.exe", unknown(r".\tools\gen.exe"), "echo")
            assert len(memory.brief().hints) == 2
    with failmem.Memory(make_repository(tmp_path / "other")) as other:
        assert len(hints(other, "head b")) == 1
        assert not hints(other, "head b", shell="")
        assert not hints(other, r".\tools\gen.exe")
