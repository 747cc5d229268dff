"""`disable`, whoever sets it, and settings that cannot be read."""

import pytest

import failmem
from tests.support import cli, stored

NOT_FOUND = "bash: python: command not found"


def fail(memory, session="s"):
    return memory.session(session).after("python a.py", exit_code=127, output=NOT_FOUND)


@pytest.fixture
def files(home, project):
    home.mkdir(exist_ok=True)
    return {"user": home / "config.yaml", "project": project / ".failmem.yaml"}


@pytest.mark.parametrize("whose", ["user", "project"])
@pytest.mark.parametrize("text", ["disable: true\n", "\ufeffDisable: Yes\r\n"])
def test_disable_stops_recording(memory, home, files, whose, text):
    files[whose].write_bytes(text.encode())
    assert memory.session("s").start() == fail(memory) == failmem.Advice()
    assert stored(home) == []
    files[whose].unlink()
    fail(memory)
    assert len(stored(home, "failure")) == 1


def test_a_project_cannot_switch_recording_on(memory, home, files):
    files["user"].write_text("disable: true\n")
    files["project"].write_text("disable: false\n")
    fail(memory)
    assert stored(home) == []


@pytest.mark.logs("^settings: ")
@pytest.mark.parametrize("whose", ["user", "project"])
@pytest.mark.parametrize("text", ["disable: true\nlessons:\n\tper_event: 2\n", "disable: ture\n"])
def test_unreadable_settings_stop_recording_and_say_so_once_a_session(
    memory, home, files, whose, text
):
    files[whose].write_text(text)
    notices = [fail(memory, session).notice for session in ("one", "one", "two")]
    assert [str(files[whose]) in notice for notice in notices] == [True, False, True]
    assert stored(home) == []


@pytest.mark.logs("^settings: ")
@pytest.mark.parametrize("text", ["disable: true\n", "\t:"])
def test_a_project_cannot_switch_guard_mode_off(memory, home, files, clock, text):
    files["user"].write_text("guard: true\n")
    for session in ("one", "two"):
        fail(memory, session)
        clock.advance(5)
    memory.session("two").after("python3 a.py", exit_code=0)
    files["project"].write_text(text)
    session = memory.session("three")
    assert [session.before("python b.py").deny for _ in range(2)] == [True, False]
    assert not any("b.py" in str(record) for record in stored(home))


def test_doctor_says_that_the_project_is_switched_off(project, files):
    files["project"].write_text("disable: true\n")
    assert f"`disable` in {files['project']}" in cli("doctor", cwd=project).stdout
