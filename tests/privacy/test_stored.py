"""What is stored of a run as a whole, and what becomes of an older release's records."""

import json
from pathlib import Path

import pytest

from benchmarks import secret_runs
from failmem import Memory
from tests.support import cli, stored

SECRET = "Plumtree77x"
PATIENT = "Jane Doe,1970-01-01,asthma"


def on_disk(home, text):
    return [
        path for path in home.rglob("*") if path.is_file() and text.encode() in path.read_bytes()
    ]


def test_ordinary_secrets_go_and_look_alikes_stay(home):
    cases = secret_runs.read(Path(__file__).with_name("secrets.jsonl"))
    assert len(cases) > 100
    assert secret_runs.misses(cases, home) == []


def test_a_secret_goes_from_a_success_and_its_description(memory, home):
    memory.session("s").after(
        f"rabbitmqctl add_user bob {SECRET}", exit_code=0, description=f"Add bob with {SECRET}"
    )
    assert stored(home, "success") and not on_disk(home, SECRET)


def test_the_value_of_a_secret_variable_goes_from_the_output(memory, home, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", SECRET)
    memory.session("s").after("./deploy.sh", exit_code=1, output=f"error: {SECRET} was refused")
    assert stored(home, "failure") and not on_disk(home, SECRET)


def test_a_password_that_is_also_a_name_stays_where_it_is_a_name(memory, home):
    command = "docker run -e POSTGRES_PASSWORD=postgres postgres:16"
    memory.session("s").after(command, exit_code=125, output="no such image: postgres")
    data = stored(home, "failure")[0]["data"]
    assert data["command"].endswith("] postgres:16") and data["excerpt"].endswith(": postgres")


@pytest.mark.parametrize("exit_code", [0, 1])
@pytest.mark.parametrize(
    "form",
    [
        "cat > patients.csv <<EOF\n{}\nEOF\nmake",
        "cat <<'END' | tee patients.csv\n  END\n{}\nEND\nmake",
        'cat <<-"eof" > patients.csv\r\n\t{}\r\n\teof\r\nmake',
        "cat <<A <<B \\\n  > patients.csv\nfirst\nA\n{}\nB\nmake",
        "git commit -m \"$(cat <<'EOF'\n{}\nEOF\n)\" && make",
        "bash -c 'cat > patients.csv <<EOF\n{}\nEOF'; make",
        "make; cat > patients.csv <<EOF\n{}",
        "cat > patients.csv <<EOF\n" + "x\n" * 100_000 + "{}\nEOF\nmake",
        "@'\n{}\n'@ | Set-Content patients.csv; make",
    ],
    ids=range(9),
)
def test_no_heredoc_body_is_stored(memory, home, form, exit_code):
    output = f"{PATIENT}\nmake: *** No targets.  Stop." * exit_code
    memory.session("s").after(form.format(PATIENT), exit_code=exit_code, output=output)
    (record,) = stored(home, "failure", "success")
    assert "make" in record["data"]["command"] and not on_disk(home, "Jane Doe")


def test_a_script_keeps_its_imports_and_differs_from_another(memory, home):
    for name in ("Jane", "John"):
        script = f"python3 - <<EOF\nimport yaml\nprint('{name} Doe')\nEOF"
        output = "ModuleNotFoundError: No module named 'yaml'"
        memory.session("s").after(script, exit_code=1, output=output)
    one, other = (record["data"]["command"] for record in stored(home, "failure"))
    assert one != other and one.endswith("\nimport yaml\nEOF") and not on_disk(home, " Doe")


@pytest.mark.parametrize(
    ("command", "exit_code", "error"),
    [
        ("cat patients.csv gone.csv", 1, "cat: gone.csv: No such file or directory"),
        (
            "head patients.csv; ls gone; pwd",
            0,
            "ls: cannot access 'gone': No such file or directory",
        ),
        ("kubectl logs api | tail", 0, "error: permission denied"),
        ("docker logs api", None, "error: permission denied"),
    ],
)
def test_what_a_run_only_displayed_is_not_kept(memory, home, command, exit_code, error):
    for output in (f"{PATIENT}\n{error}", f"{error}\n{PATIENT}"):
        memory.session("s").after(command, exit_code=exit_code, output=output)
    assert len(stored(home, "failure", "success")) == 2 and not on_disk(home, "Jane Doe")


@pytest.fixture
def old_leak(project, home):
    """Three failures as the first release stored them. Gives the id of the last."""
    with Memory(project) as memory:
        for session in "abc":
            memory.session(session).after("deploy", exit_code=127, output="deploy: not found")
    (log,) = home.glob("projects/*/log.jsonl")
    records = stored(home, "failure")
    for record in records:
        error = f"Error: node is down, so bob/{SECRET} cannot be added: connection refused"
        record["data"] = {
            "command": f"rabbitmqctl add_user bob {SECRET}",
            "exit_code": 69,
            "tool": "shell",
            "excerpt": error,
            "key_line": error,
        }
    log.write_text("".join(json.dumps(record) + "\n" for record in records))
    return records[-1]["id"]


def test_an_old_records_secret_is_never_shown(old_leak, project):
    (item,) = json.loads(cli("list", "--json", "--inactive", cwd=project).stdout)
    commands = [["list", "--inactive"], ["show", item["id"], "--json"], ["report", "-o", "-"]]
    shown = "".join(cli(*command, cwd=project).stdout for command in commands)
    assert "add_user bob [REDACTED" in shown and SECRET not in shown + str(item)


@pytest.mark.parametrize("way", [["--secrets"], ["--text", SECRET]])
def test_doctor_names_an_old_secret_and_forget_erases_it(old_leak, project, home, way):
    said = cli("doctor", cwd=project).stdout
    assert old_leak in said and "failmem forget --secrets" in said and SECRET not in said
    assert "Would erase 3 records" in cli("forget", *way, "--dry-run", cwd=project).stdout
    assert on_disk(home, SECRET)
    assert "Erased 3 records" in cli("forget", *way, cwd=project).stdout
    assert not on_disk(home, SECRET) and "--secrets" not in cli("doctor", cwd=project).stdout


def test_an_echo_of_what_the_first_release_removed_goes_too(workspace, project, home):
    failure = {
        "command": f"./tool --pasword {SECRET} --password [REDACTED:assignment:{len(SECRET)}]",
        "excerpt": f"tool: error: unrecognized arguments: --pasword {SECRET}",
    }
    fix = {"failures": ["f"], "edit": {"old": ["--pasword", SECRET], "new": []}, "sure": True}
    workspace.append([workspace.record("failure", failure, id="f"), workspace.record("fix", fix)])
    assert SECRET not in str(list(workspace.records()))
    assert "Erased 2 records" in cli("forget", "--secrets", cwd=project).stdout
    assert not on_disk(home, SECRET)
