import json

import pytest

import failmem
from tests.core.plugins import Counts, Says, hint, logged, taught
from tests.support import cli


def plugin(**hooks):
    methods = {name: staticmethod(failmem.hookimpl(hook)) for name, hook in hooks.items()}
    return type("Broken", (), methods)()


def boom():
    raise RuntimeError("boom with API_TOKEN=abcd1234efgh5678")


def boom_later():
    yield hint("half")
    raise SystemExit("boom")


@pytest.mark.parametrize(
    "hooks",
    [
        *({name: boom} for name in ("failmem_classify", "failmem_families", "failmem_settings")),
        *({name: boom} for name in ("failmem_store", "failmem_tables", "failmem_learn")),
        *({name: boom} for name in ("failmem_observe", "failmem_match", "failmem_render")),
        {"failmem_match": boom_later},
        {"failmem_match": lambda: ["not a hint"]},
        {"failmem_match": lambda: [hint("x", text=None)]},
        {"failmem_match": lambda: [hint("x", score="high")]},
        {"failmem_match": lambda unknown_argument: []},
        {"failmem_tables": lambda: "CREATE TABEL oops"},
        {"failmem_tables": lambda: "CREATE TABLE records (clash)"},
        {"failmem_misspelt": lambda: None},
    ],
    ids=lambda hooks: next(iter(hooks)),
)
@pytest.mark.logs("^plugin Broken")
def test_a_broken_plugin_costs_only_itself(project, hooks):
    memory = failmem.Memory(project, plugins=[plugin(**hooks), Says(hint("a")), Counts()])
    assert "tip a" in memory.session("s").after("make", exit_code=2, output="error: no").text
    assert taught(memory) == ["make"]
    assert logged()
    assert all(line.startswith("plugin Broken") and "abcd1234" not in line for line in logged())


@pytest.mark.logs("^plugin Broken")
def test_a_filter_that_raises_holds_its_hint_back(project):
    advice = failmem.Memory(
        project, plugins=[plugin(failmem_filter=boom), Says(hint("a"))]
    ).recall()
    assert (advice.text, advice.skipped[0].reason) == ("", "filter failed: Broken#1")


@pytest.mark.logs("^plugin Picky")
def test_a_record_that_a_plugin_chokes_on_costs_only_itself(project, home):
    class Picky(Counts):
        @failmem.hookimpl
        def failmem_learn(self, workspace, records):
            super().failmem_learn(workspace, records)
            assert all(record.data.get("command") != "poison" for record in records)

    session = failmem.Memory(project).session("s")
    for command in ("a", "poison", "b"):
        session.after(command, exit_code=0)
    assert taught(failmem.Memory(project, plugins=[Picky()])) == ["a", "b"]


def test_a_third_party_is_asked_first(project):
    loud = plugin(failmem_render=lambda hints: hints[0].text.upper())
    assert failmem.Memory(project, plugins=[loud, Says(hint("a"))]).recall().text == "TIP A"


@pytest.mark.logs("^plugin not_there")
def test_settings_disable_a_built_in_and_name_one_that_cannot_load(project, home):
    home.mkdir()
    (home / "config.yaml").write_text("plugins:\n  disable: [Renderers]\n  load: [not_there]\n")
    assert failmem.Memory(project, plugins=[Says(hint("a"))]).recall().text == "tip a"
    rows = {row["name"]: row for row in json.loads(cli("plugins", "--json", cwd=project).stdout)}
    assert (rows["renderers"]["state"], rows["jsonl"]["state"]) == ("disabled", "loaded")
    assert "No module named 'not_there'" in rows["not_there"]["fault"]
