"""What holds in LangChain, the OpenAI Agents SDK and Pydantic AI alike."""

import asyncio
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

import failmem
from tests.e2e.packages.frameworks.drivers import DRIVERS, SYSTEM
from tests.support import stored

SLIP = ("bash", {"command": "gti --version"})
WRONG = ("search", {"query": "ada lovelace", "limit": "seven"})
RIGHT = ("search", {"query": "ada lovelace", "limit": 7})
every_mode = pytest.mark.parametrize("mode", ["sync", "async", "stream"])


def search(query: str, limit: int) -> str:
    """Find documents."""
    return f"{limit} documents"


def shell(command):
    done = subprocess.run(["bash", "-c", command], capture_output=True, text=True)
    return done.stdout + done.stderr


def bash(command: str) -> str:
    """Run a command."""
    return shell(command)


def teach(memory):
    """Give the memory a confirmed fix for `gti`."""
    for session in map(memory.session, ("earlier-1", "earlier-2")):
        session.after("gti --version", exit_code=127, output="bash: gti: command not found")
        session.after("git --version", exit_code=0)


@pytest.fixture(params=DRIVERS)
def framework(request):
    return request.param


@pytest.fixture
def memory():
    with failmem.Memory(name="support-bot") as memory:
        yield memory


@pytest.fixture
def run(framework, memory):
    def run(*calls, tools=(search, bash), mode="async", **options):
        return asyncio.run(DRIVERS[framework](memory, tools, calls, mode=mode, **options))

    return run


@every_mode
def test_the_first_input_of_run_two_holds_the_fix(run, mode, home):
    first = run(WRONG, RIGHT, mode=mode)
    assert "GOTCHA" not in first[0]
    (second,) = run(mode=mode)
    assert second.startswith(SYSTEM)
    assert "limit: int" in second and "integer" in second
    everything = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert b"lovelace" not in everything and b"seven" not in everything


@every_mode
def test_a_shell_tool_gets_its_fix_up_front_and_right_after_the_failure(run, mode):
    run(("bash", {"command": "gti --version"}), ("bash", {"command": "git --version"}), mode=mode)
    opening, after = run(("bash", {"command": "gti --version"}), mode=mode)
    assert "`git" in opening
    assert after.count("⚠️") == opening.count("⚠️") + 1


@every_mode
def test_guard_mode_denies_a_command_once(run, mode, memory, monkeypatch, home):
    ran = []

    def bash(command: str) -> str:
        """Run a command."""
        ran.append(command)
        return shell(command)

    monkeypatch.setenv("FAILMEM_GUARD", "1")
    teach(memory)
    opening, denied, _ = run(SLIP, SLIP, tools=[bash], mode=mode, thread="guarded")
    assert ran == ["gti --version"]
    assert denied.count("`git") > opening.count("`git")
    assert [failure["session"] for failure in stored(home, "failure")].count("guarded") == 1


def test_a_memory_with_nothing_to_say_adds_nothing(run, monkeypatch):
    with_memory = run(RIGHT)
    monkeypatch.setenv("FAILMEM_DISABLE", "1")
    assert run(RIGHT) == with_memory
    assert "⚠️" not in with_memory[-1]


@every_mode
def test_the_thread_is_the_session(run, mode, framework, home):
    run(WRONG, RIGHT, thread="ticket-7", category="Support", mode=mode)
    records = stored(home, "start", "failure", "success", "summary")
    assert [record["type"] for record in records if record["type"] != "summary"] == [
        "start",
        "failure",
        "success",
    ]
    assert {(r["session"], r["runtime"], r["data"]["category"]) for r in records} == {
        ("ticket-7", framework, "support")
    }
    assert [record["data"]["runs"] for record in stored(home, "summary")] == [2]


def test_each_turn_of_a_thread_is_briefed(run):
    run(WRONG, RIGHT)
    assert all("limit: int" in run(thread="long")[0] for _ in range(2))


def test_an_exception_is_learned_with_its_text(run, home):
    def book(day: str) -> str:
        """Book a room."""
        raise ValueError(f"day must be YYYY-MM-DD, not {day}")

    with suppress(ValueError):  # two of the frameworks end the run with it
        run(("book", {"day": "next Tuesday"}), tools=[book])
    (failure,) = stored(home, "failure")
    assert failure["data"]["command"] == "book(day: str)"
    assert failure["data"]["excerpt"] == "ValueError: day must be YYYY-MM-DD, not <day>"


def test_a_returned_error_counts_by_the_predicate(run):
    def book(day: str) -> str:
        """Book a room."""
        return "booked" if day[0].isdigit() else "ERROR: invalid day, expected an ISO date"

    calls = ("book", {"day": "Tuesday"}), ("book", {"day": "2027-01-05"})
    run(*calls, tools=[book], failed=lambda result: result.startswith("ERROR"))
    assert "day: iso-date" in run(tools=[book])[0]


def test_a_shell_tool_of_any_name(run, home):
    def execute(line: str) -> str:
        """Run a command."""
        return bash(line)

    run(("execute", {"line": "gti status"}), tools=[execute], shells={"execute": "line"})
    assert [failure["data"]["command"] for failure in stored(home, "failure")] == ["gti status"]


def test_all_frameworks_share_one_memory_across_threads_and_tasks(memory, home):
    async def tasks(framework, thread):
        drive = DRIVERS[framework]
        names = (f"{framework}-{thread}-{number}" for number in range(4))
        await asyncio.gather(
            *(drive(memory, [search], [WRONG, RIGHT], mode="async", thread=name) for name in names)
        )

    with ThreadPoolExecutor(6) as pool:
        jobs = [pool.submit(asyncio.run, tasks(name, n)) for name in DRIVERS for n in range(2)]
    for job in jobs:
        job.result()
    for type in ("failure", "success", "summary"):
        sessions = [record["session"] for record in stored(home, type)]
        assert len(sessions) == len(set(sessions)) == 24
    assert "limit: int" in memory.session().start().text
