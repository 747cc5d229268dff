"""Failures and their fixes, as a command, an exit code and an output."""

PYTHON = ("python -m pytest", 127, "bash: python: command not found")
PYTHON_FIXED = ("python3 -m pytest", 0, "3 passed")
PYTHON_CURED = ("python -m pytest", 0, "3 passed")
SCRIPT = ("npm run tests", 1, 'npm error Missing script: "tests"')
SCRIPT_FIXED = ("npm run test", 0, "ok")
RED_TEST = ("pytest tests/test_cart.py", 1, "FAILED tests/test_cart.py::test_total - assert 1 == 2")
OFFLINE = ("git fetch", 128, "fatal: unable to access: Could not resolve host: example.com")


def play(memory, session, *runs, **labels):
    """One live session. Gives its briefing."""
    live = memory.session(session, **labels)
    briefing = live.start()
    for command, exit_code, output in runs:
        live.after(command, exit_code=exit_code, output=output)
    live.end()
    return briefing
