import json
import zipfile

import pytest

from tests import pages
from tests.support import git

CLASSIFY = """
import failmem
found = failmem.classify("submit", exit_code=1, output="error: GPU quota exhausted")
print(found.family, found.strategy)
"""


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_demo_works_outside_the_checkout(origin, environment, wheel, source, tmp_path, home):
    environment.pip("install", wheel if origin == "wheel" else f"git+{source.as_uri()}")
    (elsewhere := tmp_path / "elsewhere").mkdir()
    demo = environment.run("failmem", "demo", cwd=elsewhere)
    assert "GOTCHAS" in demo and "What worked" in demo
    assert [*elsewhere.iterdir(), *home.glob("projects/*")] == []
    plugins = json.loads(environment.run("failmem", "plugins", "--json", cwd=elsewhere))
    assert {plugin["state"] for plugin in plugins} == {"loaded"}
    # These need files other than Python's, or must do without an extra.
    environment.run("failmem", "report", cwd=elsewhere)
    where = "import failmem, failmem.integrations; print(failmem.__file__)"
    assert environment.run("python", "-c", where, cwd=elsewhere).startswith(str(tmp_path))


def test_the_wheel_holds_every_source_file(wheel, source):
    tracked = {name.removeprefix("src/") for name in git(source, "ls-files", "src").splitlines()}
    with zipfile.ZipFile(wheel) as archive:
        assert "failmem/py.typed" in tracked
        assert tracked <= set(archive.namelist())


def test_the_example_packages(environment, wheel, source, project, home):
    def run(*command, cwd=project):
        return environment.run(*command, cwd=cwd)

    environment.pip("install", f"{wheel}[testing]")
    without = run("python", "-c", CLASSIFY)
    assert "gpu-quota" not in without + run("failmem", "plugins")

    examples = sorted(path.parent for path in source.glob("examples/*/pyproject.toml"))
    environment.pip("install", *examples)
    assert run("python", "-c", CLASSIFY) == "gpu-quota escalate\n"
    assert "gpu-quota" in run("failmem", "plugins")
    for example in examples:
        run("pytest", "-p", "no:cacheprovider", cwd=example)

    run("failmem", "install", "toy-agent", "--project")
    assert "GOTCHA" not in run("toy-agent", "gti --version", "git --version")
    assert "What worked: `git" in run("toy-agent")
    run("failmem", "uninstall", "toy-agent", "--project")
    assert run("toy-agent") == git(project, "status", "--porcelain") == ""

    (home / "config.yaml").write_text("plugins:\n  disable: [gpu-quota]\n")
    assert run("python", "-c", CLASSIFY) == without
    assert not (home / "errors.jsonl").exists()


@pytest.mark.parametrize("page", pages.pages("extras"))
def test_a_page_that_needs_an_extra_runs(page, project, monkeypatch):
    monkeypatch.setenv("OPENAI_AGENTS_DISABLE_TRACING", "1")
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    done = pages.check(page, project)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", pages.pages("venv"))
def test_a_page_that_installs_a_package_runs(page, environment, wheel, project):
    environment.pip("install", f"{wheel}[testing]")
    environment.keep_index()
    done = pages.check(page, project, environment.bin / "python")
    assert done.returncode == 0, done.stderr
