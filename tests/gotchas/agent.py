"""A scripted agent, and errors as real tools word them."""

NO_PYTHON = "bash: python: command not found"
NO_NUMPY = (
    'Traceback (most recent call last):\n  File "app.py", line 1, in <module>\n'
    "ModuleNotFoundError: No module named 'numpy'"
)
RED = "FAILED tests/test_cart.py::test_total - assert 3 == 4\n1 failed in 0.12s"
OFFLINE = "ssh: connect to host git.example.com port 22: Connection timed out"
PROTECTED = "remote: error: GH006: Protected branch update failed for refs/heads/main."
IGNORED = "The following paths are ignored by one of your .gitignore files:\ndist\nhint: Use -f"
NO_STAT = "unknown flag: --stat"


class Agent:
    def __init__(self, memory, clock, name):
        self.session, self.clock = memory.session(name), clock
        self.briefing = self.session.start()

    def fails(self, command, output, code=1, **call):
        self.clock.advance(5)
        return self.session.after(command, exit_code=code, output=output, **call)

    def runs(self, command, **call):
        self.clock.advance(5)
        return self.session.after(command, exit_code=0, **call)

    def edits(self, *files):
        self.clock.advance(5)
        return self.session.edited(files)

    def asks(self, command, **call):
        return self.session.before(command, **call)

    def fix_for(self, command, **call):
        return next((hint.fix for hint in self.asks(command, **call).hints), None)

    def learns_python3(self):
        self.fails("python -m pytest", NO_PYTHON, 127)
        self.runs("python3 -m pytest")
