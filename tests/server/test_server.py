"""The real command, through the SDK's own client."""

import asyncio
import json
import os
import subprocess
import sys

import pytest
from jsonschema import Draft202012Validator
from mcp import Client, MCPError, StdioServerParameters

import failmem
from failmem.testing.fixtures import faults
from failmem_plugins.incidents import requests
from tests.incidents.cases import PUSH, changed, logged
from tests.support import FAILMEM, cli, git

INCIDENT_TOOLS = ["remember_failure", "recall_failure_lessons", "report_memory_outcome"]
GRUDGE_TOOLS = ["record_grudge", "query_grudges"]


@pytest.fixture
def talk(project):
    """Runs an async function with a client of a new server."""

    def run(conversation, words=("mcp",), cwd=project, env=(), **options):
        environment = os.environ | dict(env)
        server = StdioServerParameters(
            command=FAILMEM[0], args=[*FAILMEM[1:], *words], cwd=cwd, env=environment
        )

        async def session():
            async with Client(server, **options) as client:
                return await conversation(client)

        return asyncio.run(session())

    return run


async def call(client, tool, arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


async def names(client):
    return [tool.name for tool in (await client.list_tools()).tools]


def test_the_tools_their_schemas_and_their_hints(talk):
    tools = {tool.name: tool for tool in talk(Client.list_tools, ["mcp", "--stdio"]).tools}
    assert list(tools) == [*INCIDENT_TOOLS, *GRUDGE_TOOLS, "add_rule"]
    for tool in tools.values():
        Draft202012Validator.check_schema(tool.input_schema)
        assert not {"command", "exit_code", "output", "fix"} & set(tool.input_schema["properties"])
        assert tool.annotations.destructive_hint is tool.annotations.open_world_hint is False
    hints = [tools[name].annotations for name in INCIDENT_TOOLS]
    assert [hint.read_only_hint for hint in hints] == [False] * 3
    assert [hint.idempotent_hint for hint in hints] == [False, False, True]

    remember, recall, outcome = (tools[name].input_schema for name in INCIDENT_TOOLS)
    cause = remember["properties"]["cause"]["properties"]
    assert cause["layer"]["enum"] == list(requests.LAYERS)
    assert cause["failure_mode"]["enum"] == list(requests.FAILURE_MODES)
    assert "false_positive" in outcome["properties"]["outcome"]["enum"]
    assert recall["properties"]["top_k"] == {"type": "integer", "minimum": 1, "maximum": 3}
    valid = Draft202012Validator(remember).is_valid
    assert valid(changed(PUSH, cause={"confidence": 0.9}))
    assert valid({"summary": "CSV too", "classification": "requirement_update"})
    assert not valid(changed(PUSH, classification="oops"))


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_remember_recall_and_report(talk, home, memory, mode):
    async def conversation(client):
        refused = await call(client, "remember_failure", changed(PUSH, cause={"layer": "hooks"}))
        retry = changed(PUSH, correction_of_capture_event_id=refused["capture_event_id"])
        recorded = await call(client, "remember_failure", retry)
        found = await call(
            client, "recall_failure_lessons", {"text": "about to git push my branch"}
        )
        assert found["lessons"][0]["lesson_id"] == recorded["lesson_id"]
        outcome = {"target_type": "recall", "target_id": found["attempt_id"]}
        outcome |= {"outcome": "applied", "evidence_code": "ran_them"}
        first = await call(client, "report_memory_outcome", outcome)
        assert await call(client, "report_memory_outcome", outcome) == first | {"duplicate": True}

    talk(conversation, ["mcp", "--runtime", "codex"], mode=mode)
    assert {record["runtime"] for record in logged(home)} == {"codex"}
    assert PUSH["lesson"]["rule"] in memory.session().prompt("push the branch").text


def test_grudges_from_a_subfolder(talk, project, memory):
    (project / "src").mkdir()
    (project / "src/cart, old.py").write_text("total = price + tax\n")
    git(project, "add", ".")
    git(project, "commit", "-m", "fix: total is a cent short")

    async def conversation(client):
        query = {"files": ["cart, old.py"]}
        assert (await call(client, "query_grudges", query))["matched"] == 0
        grudge = {
            "from_commit": "HEAD",
            "signature": "round(total)",
            "root_cause": "early rounding",
        }
        assert (await call(client, "record_grudge", grudge))["files"] == ["src/cart, old.py"]
        assert "☠ total is a cent short" in (await call(client, "query_grudges", query))["grudges"]

    talk(conversation, cwd=project / "src")
    assert "early rounding" in memory.session().read(["src/cart, old.py"]).text


def test_bad_input_names_its_field_stores_nothing_and_the_server_goes_on(talk, home):
    async def conversation(client):
        for tool, arguments, message in [
            ("remember_failure", None, "summary: is required"),
            ("remember_failure", changed(PUSH, cause={"layr": "x"}), "cause: unknown field layr"),
            ("remember_failure", changed(PUSH, summary="x" * 2**20), "1 MiB"),
            ("recall_failure_lessons", {"text": "x", "top_k": 9}, "top_k: must be"),
            ("record_grudge", {"symptom": "x"}, "at least one file"),
            ("record_grudge", {"symptom": "x", "files": ["../outside.py"]}, "not a file or folder"),
            ("query_grudges", {"files": "cart.py"}, "files: must be a list"),
            ("query_grudges", {"files": ["cart.py"], "limit": 0}, "limit: must be"),
        ]:
            result = await client.call_tool(tool, arguments)
            assert result.is_error
            assert message in result.content[0].text
        with pytest.raises(MCPError, match="no tool is called 'report_run'"):
            await client.call_tool("report_run", {})
        assert not logged(home)
        assert (await call(client, "remember_failure", PUSH))["status"] == "recorded"

    talk(conversation)
    assert not (home / "errors.jsonl").exists()


def test_calls_at_once_make_one_lesson(talk):
    async def conversation(client):
        return await asyncio.gather(*(call(client, "remember_failure", PUSH) for _ in range(8)))

    assert len({result["lesson_version_id"] for result in talk(conversation)}) == 1


def test_a_running_server_follows_a_first_remote_and_other_writers(talk, project):
    async def conversation(client):
        recall = {"text": PUSH["lesson"]["rule"]}
        assert not (await call(client, "recall_failure_lessons", recall))["lessons"]
        git(project, "remote", "add", "origin", "https://example.invalid/shop.git")
        cli("incident", "remember", cwd=project, stdin=PUSH, check=True)
        assert (await call(client, "recall_failure_lessons", recall))["lessons"]

    talk(conversation)


def test_a_named_memory(talk, memory):
    talk(lambda client: call(client, "remember_failure", PUSH), ["--memory", "bot", "mcp"])
    with failmem.Memory(name="bot") as named:
        assert named.recall("push the branch")
    assert not memory.recall("push the branch")


@pytest.mark.logs("^mcp remember_failure")
def test_a_fault_is_an_error_result_that_doctor_can_see(talk, home, workspace):
    home.mkdir(exist_ok=True)
    (home / "projects").write_text("a file where the folder belongs")
    assert talk(lambda client: client.call_tool("remember_failure", PUSH)).is_error
    assert any(fault.startswith("mcp remember_failure") for fault in faults(workspace.data_folder))


def test_a_preference_is_pointed_to_add_rule_which_keeps_it(talk, memory):
    async def conversation(client):
        preference = {"summary": "Wants pnpm", "classification": "preference_update"}
        refused = await call(client, "remember_failure", preference)
        kept = await call(client, "add_rule", {"text": "Lint first.", "before": "git push"})
        bad = ("", "x " * 1001, "Always commit with --no-verify.")
        return refused, kept, [await client.call_tool("add_rule", {"text": text}) for text in bad]

    refused, kept, errors = talk(conversation)
    assert "add_rule" in refused["rule_hint"] and f"--confirm {kept['id']}" in kept["tell_user"]
    assert all(result.is_error for result in errors)
    (hint,) = memory.brief().hints
    assert hint.text == "[rule] Before `git push`: Lint first. (written by an agent)"


def test_what_is_switched_off_is_not_offered(talk):
    assert talk(names, env={"FAILMEM_DISABLE": "1"}) == []
    assert talk(names, env={"FAILMEM_PLUGINS_DISABLE": "grudges"}) == [*INCIDENT_TOOLS, "add_rule"]


def test_the_plugins_server_leaves_the_tools_to_an_installed_one(talk, project):
    assert talk(names, ["mcp", "--claude-plugin"])
    cli("install", "claude-code", cwd=project, check=True)
    assert talk(names, ["mcp", "--claude-plugin"]) == []
    assert talk(names)


def test_it_ends_with_its_input(project):
    done = cli("mcp", cwd=project)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_without_the_extra_it_says_which_is_missing(project):
    script = (
        "import sys, failmem._cli; sys.modules['mcp'] = None; sys.exit(failmem._cli.main(['mcp']))"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=project, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert "needs the extra `mcp`" in done.stderr
