"""What must hold in every real runtime, judged by the requests that reach the model."""

import json
import re
import sys

import pytest

from tests.e2e.harness import Edit, Mcp, Read, Write, tickets
from tests.e2e.harness.scenes import FAILING, FIXED, fixes, teach, write_lesson
from tests.incidents.cases import PUSH

RUNTIMES = ["claude-code", "codex", "gemini", "gptme"]


def test_the_next_session_starts_out_knowing_the_fix(agent):
    agent.install()
    assert fixes(agent.run(FAILING, FIXED)[0]) == 0
    first, after_failing = agent.run(FAILING)
    assert fixes(first) == 1
    assert fixes(after_failing) == 2
    assert agent.call("git", "status", "--porcelain", "--ignored").stdout == ""
    assert re.search("last fired (just now|. min ago)", agent.failmem("doctor").stdout)


def test_a_project_without_failures_adds_no_text(agent):
    def words():
        files = [Write("a.txt", "one\n"), Read("a.txt"), Edit("a.txt", "one", "two")]
        requests = agent.run("echo one", "grep needle /dev/null", *files)
        (agent.project / "a.txt").unlink()
        return set(re.findall(r"(?<![\w-])[A-Za-z]{3,}(?![\w-])", "\n".join(requests)))

    without = words()
    agent.install()
    assert words() - without == set()
    assert len(agent.records("success")) >= 2
    assert [edit["data"]["files"] for edit in agent.records("edit")] == [["a.txt"]] * 2


def test_a_lesson_for_code_arrives_once_in_a_code_session_and_never_in_cleanup(agent):
    rule = write_lesson(agent, keyword="widget ledger", category="code")
    agent.install()

    def counts(category):
        steps, env = ["echo widget ledger", "true"], {"CASCADE_CATEGORY": category}
        requests = agent.run(*steps, prompt="Update the widget ledger.", env=env)
        return [request.count(rule) for request in requests]

    assert counts("code") == [1, 1, 1]
    assert counts("cleanup") == [0, 0, 0]


def test_rules_incidents_and_grudges_arrive_once(agent):
    rule, symptom = "Check the new route.", "The total ignores coupons"
    agent.install()
    agent.write("cart.py", "total = 0\n")
    agent.failmem("gotchas", "--seed", agent.write("r.yaml", f"- {{key: git, prevention: {rule}}}"))
    agent.failmem("incident", "remember", stdin=json.dumps(PUSH))
    agent.failmem("grudge", "add", "--symptom", symptom, "--files", "cart.py")
    requests = agent.run(Read("cart.py"), Read("cart.py"), prompt="about to git push my branch")
    texts = (rule, PUSH["lesson"]["prevention"], symptom)
    counts = [[request.count(text) for text in texts] for request in requests]
    assert counts == [[1, 1, 0], [1, 1, 1], [1, 1, 1]]


def test_what_one_runtime_learned_the_others_know(make_agent):
    agents = [make_agent(runtime) for runtime in RUNTIMES]
    agents[-1].failmem("install", "--no-mcp")
    slips = dict(zip(["pyton", "pyhton", "pythn", "ptyhon"], agents, strict=True))
    for slip, agent in slips.items():
        agent.run(f"{slip} -m this", FIXED)
    for agent in agents:
        (first,) = agent.run()
        assert [fixes(first, slip) for slip in slips] == [1, 1, 1, 1]


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_an_install_for_one_project_works_there(runtime, make_agent):
    agent = make_agent(runtime)
    said = agent.failmem("install", runtime, "--project", "--no-mcp").stdout
    if runtime == "gptme":
        assert f"create {agent.write('gptme.toml', '')}" in said
    if runtime == "codex":
        assert "trust the folder" in said
        with (agent.home / ".codex/config.toml").open("a") as config:
            config.write(f'[projects."{agent.project}"]\ntrust_level = "trusted"\n')
    teach(agent)
    assert fixes(agent.run()[0]) == 1


def test_guard_mode_denies_a_command_once(agent):
    agent.write(f"{agent.env['FAILMEM_HOME']}/config.yaml", "guard: true\n")
    agent.install()
    teach(agent, sessions=3)
    doomed = f"echo ran >> marks; {FAILING}"
    requests = agent.run(doomed, doomed)
    assert fixes(requests[1]) > fixes(requests[0])
    assert (agent.project / "marks").read_text() == "ran\n"


@pytest.mark.parametrize("runtime", RUNTIMES[:3])
def test_commands_still_run_when_the_package_is_gone_and_the_hook_stays(runtime, make_agent):
    agent = make_agent(runtime)
    agent.write(f"{agent.env['FAILMEM_HOME']}/config.yaml", "guard: true\n")
    agent.install()
    agent.call(sys.executable, "-m", "venv", "--without-pip", agent.home / "bare")
    (file,) = (f for f in agent.home.glob(".*/*.json") if "failmem hook" in f.read_text())
    file.write_text(file.read_text().replace(sys.executable, f"{agent.home}/bare/bin/python"))
    requests = agent.run("touch ran")
    assert (agent.project / "ran").exists()
    assert "No module named" not in requests[-1]
    assert "No module named failmem" in agent.failmem("doctor", check=False).stdout


def test_a_wrong_call_of_an_mcp_tool_is_learned_as_a_shape(agent):
    agent.add_server("tickets", sys.executable, tickets.__file__)
    agent.install()
    wrong = {"query": "merger with Initech"}
    agent.run(Mcp("tickets", "search", wrong), Mcp("tickets", "search", wrong | {"project": "OPS"}))
    (failure,) = agent.records("failure")
    assert failure["data"]["command"] == "mcp__tickets__search(query: str)"
    assert "Initech" not in str(agent.records())
    assert re.search(r"mcp__tickets__search.*What worked.*project", agent.run()[0])


def test_the_model_can_call_the_server_that_install_registers(agent):
    if agent.runtime == "gptme":
        agent.configure("[mcp]\nenabled = true\n")
    agent.install(mcp=True)
    agent.write("cart.py", "")
    grudge = ["--symptom", "The total ignores coupons", "--files", "cart.py"]
    agent.failmem("grudge", "add", *grudge)
    requests = agent.run(Mcp("failmem", "query_grudges", {"files": ["cart.py"]}))
    assert [grudge[1] in request for request in requests] == [False, True]
    assert "the MCP server starts" in agent.failmem("doctor").stdout
