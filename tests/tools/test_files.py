"""Tool files: the built-in ones, a user's, and a plugin's."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

import failmem
from failmem_plugins import families
from failmem_plugins import tools as plugin

FILES = sorted(Path(plugin.__file__).parent.glob("*.yaml"))
ACME = """# Our deploy tool.
looks: [acme peek]
destroys: acme zero
errors:
  - pattern: 'vault (?P<vault>\\S+) is sealed'
    family: lock
    advice: Ask Ops to open it.
    example: 'acme: vault main is sealed'
"""


@pytest.fixture
def folder():
    (folder := Path(os.environ["FAILMEM_HOME"], "tools")).mkdir(parents=True)
    return folder


def faults(project):
    with failmem.Memory(project) as memory:
        checks = (one for of in (plugin, families) for one in of.failmem_checks(memory.workspace))
        return [f"{one.subject}: {one.message}" for one in checks]


def effect(project, line, **options):
    with failmem.Memory(project, **options) as memory:
        return memory.workspace.tools.effect(line)


def test_the_built_in_files_are_sound(project):
    assert faults(project) == []


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_each_error_is_read_from_its_example(path):
    for error in yaml.safe_load(path.read_text(encoding="utf-8")).get("errors", ()):
        found = failmem.classify("./run", exit_code=1, output=error["example"])
        assert found.family == error["family"], error
        assert "kind" not in error or found.facts["kind"] == error["kind"], error


def test_an_ordinary_output_is_searched_for_no_error(tools):
    assert tools.errors("all is well") == [], "a pattern needs some plain words to be looked up by"


@pytest.mark.parametrize(
    "saved",
    [ACME, "\ufeff" + ACME.replace("\n", "\r\n\r\n"), ACME.replace("family: lock", "Family: Lock")],
    ids=["plain", "windows", "capitals"],
)
def test_a_users_file_adds_a_tool_and_old_failures_are_read_again(project, folder, saved):
    def stored():
        with failmem.Memory(project) as memory:
            return memory.workspace.diagnosis(next(memory.workspace.records("failure")))

    with failmem.Memory(project) as memory:
        memory.session("one").after("acme peek", exit_code=1, output="acme: vault Main is sealed")
    assert (stored().family, effect(project, "acme peek")) == ("unknown", "unknown")
    (folder / "Acme.YML").write_bytes(saved.encode())
    found = stored()
    assert (found.family, found.advice) == ("lock", "Ask Ops to open it.")
    assert (found.facts["vault"], found.facts["tool"]) == ("Main", "acme")
    assert (effect(project, "acme peek"), effect(project, "acme zero")) == ("looks", "changes")
    (folder / "Acme.YML").unlink()
    assert stored().family == "unknown"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("looks: [a\n", "not valid YAML"),
        ("- acme peek", "must be a mapping"),
        ("look: [acme peek]", "unknown key `look`"),
        ("looks: [7]", "`looks`: 7 is not a step"),
        ("exits: {acme: {two: usage}}", "not an exit status"),
        ("equivalents: [a, b]", "two or more"),
        ("errors: [{pattern: a, family: lock}]", "needs a text for `example`"),
        (ACME.replace("is sealed'\n    f", "(sealed'\n    f"), "not a regular expression"),
        (ACME.replace("main is", "main was"), "matches no line of its example"),
        (ACME.replace("lock", "locks"), "no family is called `locks`"),
        (ACME + "    kind: bad-flags\n", "no kind is called `bad-flags`"),
        pytest.param("#" * 300_000, "at most 262,144 bytes", id="huge"),
    ],
)
def test_a_bad_file_costs_only_itself_and_doctor_says_why(project, folder, text, message):
    (folder / "bad.yaml").write_text(text)
    (folder / "good.yaml").write_text("checks: [acme frob]")
    [fault] = faults(project)
    assert "bad" in fault.partition(": ")[0] and message in fault
    assert effect(project, "acme frob") == "checks"
    assert failmem.classify("acme", exit_code=1, output="acme: vault a is sealed").failed


def test_a_repository_cannot_add_a_tool(project):
    for name in ("tools", ".failmem/tools"):
        (project / name).mkdir(parents=True)
        (project / name / "acme.yaml").write_text(ACME)
    assert effect(project, "acme peek") == "unknown"


def test_no_file_can_make_a_destructive_step_harmless(project, folder):
    (folder / "mine.yaml").write_text("looks: [git reset --hard HEAD]\nsafe: [git reset]")
    with failmem.Memory(project) as memory:
        assert memory.workspace.tools.objection("git reset --hard HEAD")


def test_a_plugin_gives_a_value(project):
    class Plugin:
        @failmem.hookimpl
        def failmem_tools(self):
            return [failmem.Tool(name="acme", prepares=["acme warm"])]

    assert effect(project, "acme warm", plugins=[Plugin()]) == "prepares"


def test_a_second_process_reads_no_yaml():
    program = """if True:
        import sys, failmem
        print(failmem.classify("git", exit_code=1, output="fatal: early EOF").facts["tool"])
        print("yaml" in sys.modules)
    """
    outputs = [subprocess.check_output([sys.executable, "-c", program], text=True) for _ in "12"]
    assert outputs == ["git\nTrue\n", "git\nFalse\n"]
