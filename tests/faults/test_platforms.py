"""What other platforms and Pythons need, as far as it can be shown on any platform."""

import ast
import os
import re
import sys
from pathlib import Path

import pytest

import failmem
from tests.core.plugins import logged
from tests.faults.hooking import NOT_FOUND
from tests.support import make_repository

SOURCES = sorted(Path(failmem.__file__).parents[1].glob("failmem*/**/*.py"))
ONE_PLATFORM = {
    *("curses", "fcntl", "grp", "posix", "pty", "pwd", "readline", "resource", "syslog"),
    *("termios", "tty", "_winapi", "msvcrt", "nt", "winreg", "winsound"),
}


def on_import(node):
    """The nodes that run when a module is imported."""
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef):
            yield child
            yield from on_import(child)


def single_platform_imports(tree):
    for node in on_import(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = [getattr(node, "module", None) or alias.name for alias in node.names]
            yield from ONE_PLATFORM.intersection(name.partition(".")[0] for name in names)


def calls_in_the_locales_encoding(tree):
    for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
        keywords = {keyword.arg for keyword in call.keywords}
        binary = any(isinstance(a, ast.Constant) and "b" in str(a.value) for a in call.args[1:2])
        match call.func:
            case _ if "encoding" in keywords:
                pass
            case ast.Name("open") if not binary:
                yield ast.unparse(call)
            case ast.Attribute(attr="read_text") if not call.args:
                yield ast.unparse(call)
            case ast.Attribute(attr="write_text") if len(call.args) < 2:
                yield ast.unparse(call)
            case ast.Attribute(ast.Name("subprocess")) if "text" in keywords:
                yield ast.unparse(call)


def numbered_placeholders(tree):
    """Python 3.12.0 to 3.12.3 warn of them, which is an error under `-W error`."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and re.search(r"[ (]\?\d\b", str(node.value)):
            yield node.value


@pytest.mark.parametrize(
    ("find", "example"),
    [
        (single_platform_imports, "if True:\n    from fcntl import flock"),
        (calls_in_the_locales_encoding, "def load(path):\n    return path.read_text()"),
        (numbered_placeholders, "db.execute('SELECT ?1', [1])"),
    ],
)
def test_the_source_has_no(find, example):
    assert len(SOURCES) > 100
    assert list(find(ast.parse(example)))
    found = [(path, slip) for path in SOURCES for slip in find(ast.parse(path.read_bytes()))]
    assert found == []


@pytest.mark.parametrize(
    "name",
    [
        "My Projects (é) 100% [a] #1",
        pytest.param(
            "caf\udce9",
            id="latin-1",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="needs bytes as names"),
        ),
    ],
)
def test_a_project_and_a_home_under_an_awkward_name(tmp_path, monkeypatch, name):
    project, home = make_repository(tmp_path / name / name), tmp_path / name / "home"
    monkeypatch.setenv("FAILMEM_HOME", os.fspath(home))
    for command, code, output in [("python a.py", 127, NOT_FOUND), ("python3 a.py", 0, "")]:
        with failmem.Memory(project) as memory:
            memory.session("one").after(command, exit_code=code, output=output, cwd=project)
    with failmem.Memory(project) as memory:
        assert "`python3`" in memory.session("two").start().text
    assert logged() == []
    assert len((home / "aliases.jsonl").read_bytes().splitlines()) == 1
