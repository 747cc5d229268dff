"""The built-ins pass the suites that plugin authors are given. PostgreSQL does under e2e."""

import pytest

from failmem import Run
from failmem.testing import FamilySuite, RuntimeSuite, StoreSuite
from failmem_plugins.families.table import FAMILIES
from failmem_plugins.runtimes import failmem_runtimes
from failmem_plugins.stores.jsonl import JsonlStore

SAMPLES = {
    "benign": ("grep -c TODO a.py", 1, "0"),
    "code": (
        "python3 a.py",
        1,
        "Traceback (most recent call last):\nNameError: name 'x' is not defined",
    ),
    "config": ("git commit -m a", 128, "Author identity unknown\n*** Please tell me who you are."),
    "dependency": ("jq . a.json", 127, "bash: jq: command not found"),
    "fatal": ("./app", 139, "Segmentation fault (core dumped)"),
    "instrument": ("yes | python3 a.py | head -1", 1, "BrokenPipeError: [Errno 32] Broken pipe"),
    "lock": ("sqlite3 a.db vacuum", 1, "Error: database is locked"),
    "path": ("cd build", 1, "bash: cd: build: No such file or directory"),
    "ratelimit": ("gh pr list", 1, "HTTP 403: API rate limit exceeded"),
    "resource": ("cp a b", 1, "cp: error writing 'b': No space left on device"),
    "state": ("git switch -c a", 128, "fatal: a branch named 'a' already exists"),
    "transient": ("curl localhost", 7, "curl: (7) Failed to connect: Connection refused"),
    "unknown": ("./deploy", 3, ""),
    "usage": ("ls --colour", 2, "ls: unrecognized option '--colour'"),
}


class TestJsonl(StoreSuite):
    @pytest.fixture
    def open_store(self, tmp_path):
        return lambda: JsonlStore(tmp_path / "store" / "log.jsonl")


class TestAdapters(RuntimeSuite):
    @pytest.fixture(params=failmem_runtimes(None), ids=lambda runtime: runtime.name)
    def runtime(self, request):
        return request.param


class TestFamilies(FamilySuite):
    @pytest.fixture(params=FAMILIES, ids=lambda family: family.name)
    def family(self, request):
        return request.param

    @pytest.fixture
    def failures(self, family):
        command, exit_code, output = SAMPLES[family.name]
        return [Run(command, exit_code=exit_code, output=output)]
