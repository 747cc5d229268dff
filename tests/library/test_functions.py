"""`watch` and `ToolCall`, and one memory under many threads and tasks."""

import asyncio
import functools
import inspect
import logging
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import failmem
from failmem.integrations import ToolCall, watch
from tests.support import stored


def search(query, limit=10):
    """Find documents."""
    if not isinstance(limit, int):
        raise TypeError(f"limit must be an integer, not {limit!r}")
    return [query] * limit


async def search_later(query, limit=10):
    await asyncio.sleep(0)
    return search(query, limit)


def search_lazily(query, limit=10):
    yield from search(query, limit)


async def search_stream(query, limit=10):
    for found in search(query, limit):
        yield found


class Searcher:
    async def __call__(self, query, limit=10):
        return search(query, limit)


def finish(result):
    async def drain():
        return [item async for item in result]

    if inspect.isasyncgen(result):
        return asyncio.run(drain())
    return asyncio.run(result) if inspect.iscoroutine(result) else list(result)


def runs(home):
    return [(run["type"], run["data"]["command"]) for run in stored(home, "failure", "success")]


@pytest.mark.parametrize(
    "function", [search, search_later, search_lazily, search_stream, Searcher()]
)
def test_a_fix_reaches_the_next_session_without_any_value(memory, home, function):
    tool = watch(memory.session("one"), name="search")(function)
    with pytest.raises(TypeError, match="not 'seven'"):
        finish(tool("ada lovelace", limit="seven"))
    assert finish(tool("ada lovelace", 1)) == ["ada lovelace"]
    assert runs(home) == [
        ("failure", "search(limit: str, query: str)"),
        ("success", "search(limit: int, query: str)"),
    ]
    assert "limit: int" in memory.session("two").start().text
    everything = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert b"lovelace" not in everything and b"seven" not in everything


def test_a_framework_still_sees_the_function(memory):
    tool = watch(memory.session())(search)
    assert (tool.__name__, tool.__doc__) == ("search", "Find documents.")
    assert inspect.signature(tool) == inspect.signature(search)
    assert inspect.iscoroutinefunction(watch(memory.session())(search_later))


def test_the_very_same_exception_is_raised(memory):
    error = KeyError("x")
    with pytest.raises(KeyError) as raised, ToolCall(memory.session(), "lookup", {}):
        raise error
    assert raised.value is error and error.__context__ is None


def test_a_call_with_a_wrong_name_is_learned(memory, home):
    with pytest.raises(TypeError):
        watch(memory.session())(search)(q="x")
    assert runs(home) == [("failure", "search(q: str)")]


def test_self_is_no_argument(memory, home):
    class Tools:
        @watch(memory.session())
        def ping(self, host):
            return host

    assert Tools().ping("a") == "a"
    assert runs(home) == [("success", "ping(host: str)")]


def test_a_returned_error_counts_by_the_predicate(memory, home):
    tool = watch(memory.session(), name="get", failed=lambda result: "error" in result)(
        lambda page: {"error": "page must be a number"} if isinstance(page, str) else {}
    )
    assert tool("x") == {"error": "page must be a number"}
    assert tool(1) == {}
    assert runs(home) == [("failure", "get(page: str)"), ("success", "get(page: int)")]


@pytest.mark.parametrize("error", [KeyboardInterrupt, asyncio.CancelledError, SystemExit])
def test_an_interrupted_call_teaches_nothing(memory, home, error):
    with pytest.raises(error), ToolCall(memory.session(), "wait", {}):
        raise error
    assert runs(home) == []


@pytest.mark.parametrize("check", [False, True])
def test_a_shell_tool_teaches_its_command(memory, project, check):
    told = []

    def run(session, line):
        @watch(session, shell="line", on_advice=told.append)
        def execute(line):
            return subprocess.run(line, shell=True, capture_output=True, cwd=project, check=check)

        try:
            return execute(line).returncode
        except subprocess.CalledProcessError as error:
            return error.returncode

    assert run(memory.session("one"), "gti status") == 127
    assert run(memory.session("one"), "git status") == 0
    assert told == []
    run(memory.session("two"), "gti log")
    assert [hint.fix for advice in told for hint in advice.hints] == ["git log"]


def test_a_callback_that_raises_is_logged_and_nothing_is_printed(memory, caplog, capfd):
    def broken(*_):
        raise RuntimeError("a slip")

    with caplog.at_level(logging.WARNING, "failmem"):
        assert watch(broken)(search)("a", 1) == ["a"]
        assert watch(memory.session(), failed=broken)(search)("a", 1) == ["a"]
    assert caplog.text.count("a slip") == 2
    assert capfd.readouterr() == ("", "")


def test_a_memory_in_place_of_a_session_is_refused(memory):
    with pytest.raises(TypeError, match="takes a session"):
        watch(memory)


def test_the_decorator_without_its_brackets_is_refused():
    with pytest.raises(TypeError, match="takes a session"):
        watch(search)


def test_no_framework_is_imported_and_a_missing_one_names_its_extra():
    script = """
import sys, failmem.integrations
assert not {"langchain", "agents", "pydantic_ai"} & sys.modules.keys()
sys.modules["agents"] = None
from failmem.integrations import MemoryRunner
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "MemoryRunner needs failmem's `openai-agents` extra" in done.stderr.splitlines()[-1]


def test_one_memory_serves_threads_and_tasks_at_once(home, capfd):
    memory = failmem.Memory(name="support-bot")

    async def task(name):
        session = memory.session(name)
        await asyncio.to_thread(session.start)
        tool = watch(session, name="search")(search_later)
        with pytest.raises(TypeError):
            await tool("a", limit="ten")
        await tool("a", limit=1)
        await asyncio.to_thread(session.end)

    async def tasks(thread):
        await asyncio.gather(*(task(f"{thread}-{number}") for number in range(8)))

    with memory, ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda thread: asyncio.run(tasks(thread)), range(6)))
        (hint,) = memory.session("next").start().hints
    assert hint.text.startswith("[48x]") and "limit: int" in hint.text
    for type in ("failure", "success", "summary"):
        assert len({record["session"] for record in stored(home, type)}) == 48
        assert len(stored(home, type)) == 48
    assert not (home / "errors.jsonl").exists()
    assert capfd.readouterr() == ("", "")


def failures(home):
    return [(each["data"]["command"], each["data"]["excerpt"]) for each in stored(home, "failure")]


def test_a_plain_function_that_gives_a_coroutine_is_judged_once_awaited(memory, home):
    tool = watch(memory.session(), name="find")(lambda query, limit: search_later(query, limit))
    with pytest.raises(TypeError):
        asyncio.run(tool("refunds", "five"))
    assert len(failures(home)) == 1 and not stored(home, "success")
    assert asyncio.run(tool("refunds", 1)) == ["refunds"]
    assert len(stored(home, "success")) == 1


@pytest.mark.parametrize(("args", "kwargs"), [(("refunds", "five"), {}), ((), {"limit": "five"})])
def test_what_a_partial_has_bound_is_not_stored(memory, home, args, kwargs):
    tool = watch(memory.session())(functools.partial(search, *args, **kwargs))
    with pytest.raises(TypeError):
        tool(*["refunds"][len(args) :])
    assert failures(home) == [
        ("search(limit: str, query: str)", "TypeError: limit must be an integer, not '<limit>'")
    ]


def test_static_methods_and_built_ins_can_be_watched(memory):
    class Tools:
        find = watch(memory.session())(staticmethod(search))

    assert Tools().find("refunds", 1) == ["refunds"]
    assert watch(memory.session())(int)("5") == 5


def test_an_exception_group_teaches_its_causes(memory, home):
    with pytest.raises(ExceptionGroup), ToolCall(memory.session(), "fetch", {}):
        raise ExceptionGroup("in a TaskGroup", [ExceptionGroup("", [ValueError("no such table")])])
    assert failures(home) == [("fetch()", "ValueError: no such table")]
