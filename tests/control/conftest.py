import json
from functools import partial

import pytest

from benchmarks.transcripts import WRITERS
from tests.support import DAY, cli


@pytest.fixture
def user(tmp_path):
    return tmp_path / "user"


@pytest.fixture
def failmem(project):
    """Runs the command in the project, and gives what it printed. `status` is the exit code."""

    def run(*arguments, status=0, cwd=project, **options):
        done = cli(*arguments, cwd=cwd, **options)
        assert done.returncode == status, done.stderr
        if status:
            assert done.stderr.count("\n") == 1, done.stderr
        return done.stdout + done.stderr

    return run


@pytest.fixture
def listed(failmem):
    return lambda *arguments: json.loads(failmem("list", "--json", *arguments))


@pytest.fixture
def transcript_of(user, project, clock):
    def begin(runtime, session="one", days_ago=1, folder=project):
        return WRITERS[runtime](user, folder, session, clock() - days_ago * DAY)

    return begin


@pytest.fixture(params=WRITERS)
def transcript(request, transcript_of):
    """Begins a transcript of each runtime in turn."""
    return partial(transcript_of, request.param)


@pytest.fixture
def claude(transcript_of):
    return partial(transcript_of, "claude-code")
