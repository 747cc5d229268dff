"""Rows that other plugins add to the table."""

import pytest

import failmem
from failmem_plugins import families

GPU = failmem.Family(name="gpu-quota", patterns=[r"GPU quota exhausted"], advice="Ask for more.")


def adding(*rows):
    class Plugin:
        @failmem.hookimpl
        def failmem_families(self):
            return rows

    return failmem.Memory(name="shop", plugins=[Plugin()])


def classify(output, *added, command="train", exit_code=1):
    run = failmem.Run(command, exit_code=exit_code, output=output)
    with adding(*added) as memory:
        rows = memory.workspace.collect("failmem_families", failmem.Family)
        return families.failmem_classify(run, rows, memory.workspace.tools)


def test_an_added_family_is_asked_first():
    output = "error: connection refused\nINFO gpu quota exhausted on node 3"
    assert classify(output).family == "transient"
    found = classify(output, GPU)
    assert (found.family, found.strategy, found.advice) == (
        "gpu-quota",
        "escalate",
        "Ask for more.",
    )
    assert found.key_line == "INFO gpu quota exhausted on node 3"


def test_a_known_name_adds_patterns_and_keeps_its_advice():
    found = classify("vault is sealed", failmem.Family(name="lock", patterns=[r"is sealed$"]))
    assert (found.family, found.strategy, found.nature) == ("lock", "retry", "passing")


def test_a_row_for_benign_makes_an_answer():
    assert not classify("no drift", failmem.Family(name="benign", patterns=["no drift"])).failed


def test_named_groups_alone_make_the_fingerprint():
    row = failmem.Family(name="pool", patterns=[r"pool (?P<pool>\w+) is empty"])
    one, same, other = (
        classify(line, row).fingerprint
        for line in ("alpha: pool a is empty", "beta: pool a is empty", "alpha: pool b is empty")
    )
    assert one == same != other


def test_it_is_found_behind_a_pipe_but_not_in_a_printed_log():
    assert classify("GPU quota exhausted", GPU, command="train | tail", exit_code=0).failed
    assert not classify("GPU quota exhausted", GPU, command="cat log | tail", exit_code=0).failed


def test_one_text_in_place_of_a_list_is_one_pattern():
    row = failmem.Family(name="gpu", patterns="GPU quota")
    assert [classify(line, row).family for line in ("GPU quota", "Go")] == ["gpu", "unknown"]


@pytest.mark.parametrize("pattern", ["(unclosed", r"^(a|aa|a?)+(a|aa)+\1\2$", 7, "", "x*"])
def test_an_unusable_pattern_costs_only_itself_and_doctor_names_it(pattern):
    row = failmem.Family(name="odd", patterns=[pattern])
    assert classify("a" * 60 + "!\nGPU quota exhausted", row, GPU).family == "gpu-quota"
    with adding(row, GPU) as memory:
        found = [(one.subject, one.status) for one in families.failmem_checks(memory.workspace)]
    assert found == [("family odd", "fault")]


def test_a_new_family_keeps_the_facts_of_its_line():
    row = failmem.Family(name="acme", patterns=[r"^acme: "])
    found = classify("acme: unknown flag: --fast", row, command="acme --fast")
    assert (found.family, found.facts["kind"], found.facts["flag"]) == (
        "acme",
        "bad-flag",
        "--fast",
    )


def test_adding_or_removing_a_family_reads_old_failures_again():
    def family(*rows):
        with adding(*rows) as memory:
            [failure] = memory.workspace.records("failure")
            return memory.workspace.diagnosis(failure).family

    with adding(GPU) as memory:
        memory.session("one").after("train", exit_code=1, output="GPU quota exhausted")
    other = failmem.Family(name="gpu", patterns=["GPU"])
    assert [family(GPU), family(), family(other)] == ["gpu-quota", "ratelimit", "gpu"]


def test_a_plugins_advice_is_briefed_and_stock_advice_is_not(project):
    class Quota:
        @failmem.hookimpl
        def failmem_families(self):
            return [failmem.Family(name="quota", patterns=["quota is gone"], advice="Ask Ops.")]

    with failmem.Memory(project, plugins=[Quota()]) as memory:
        for _ in range(3):
            memory.session().after("submit job", exit_code=1, output="error: the quota is gone")
            memory.session().after("okapi", exit_code=127, output="bash: okapi: command not found")
        assert {hint.text.rpartition('"')[2] for hint in memory.brief().hints} == {
            ".",
            ". Ask Ops.",
        }
