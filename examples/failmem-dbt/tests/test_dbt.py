import failmem


def test_each_error_matches_its_example(failmem_memory):
    assert list(failmem_memory.workspace.tools.faults()) == []


def test_an_error_is_read_with_its_facts(failmem_memory):
    found = failmem.classify("dbt run", exit_code=2, output="Could not find profile named 'shop'")
    assert (found.family, found.facts["profile"]) == ("config", "shop")


def test_a_full_refresh_is_never_advised(failmem_memory):
    tools = failmem_memory.workspace.tools
    assert tools.effect("dbt debug") == "looks"
    assert tools.objection("dbt run --full-refresh", replaces="dbt run") == "it can destroy work"
