"""failmem stands in for gptme's own lesson injector, and gives it back."""

import pytest

from tests.e2e.harness import Say, Write
from tests.e2e.harness.scenes import write_lesson

GPTME_HEADING = "# Relevant Lessons"


@pytest.fixture
def gptme(make_agent):
    return make_agent("gptme-markdown")


def test_the_injector_is_taken_over_and_given_back(gptme):
    rule = write_lesson(gptme, keyword="widget ledger")
    gptme.configure('[env]\nGPTME_LESSONS_AUTO_INCLUDE = "true"\n')

    def delivery():
        request = gptme.run("true", prompt="Update the widget ledger.")[-1]
        return request.count(rule), "gptme" if GPTME_HEADING in request else "failmem"

    assert delivery() == (1, "gptme")
    gptme.install()
    assert delivery() == (1, "failmem")
    gptme.failmem("uninstall", "gptme")
    assert delivery() == (1, "gptme")


@pytest.mark.parametrize(
    "switch", [{"FAILMEM_DISABLE": "1"}, {"FAILMEM_PLUGINS_DISABLE": "lessons"}]
)
def test_gptme_keeps_its_injector_when_failmem_would_not_deliver(switch, gptme):
    rule = write_lesson(gptme, keyword="widget ledger")
    gptme.install()
    (request,) = gptme.run(prompt="Update the widget ledger.", env=switch)
    assert request.count(rule) == 1 and GPTME_HEADING in request


def test_a_workspace_inside_a_repository_keeps_its_own_lessons(gptme):
    rule = write_lesson(gptme, keyword="widget ledger", path="bots/one/lessons/ledger.md")
    gptme.install()
    (request,) = gptme.run(
        prompt="Update the widget ledger.", arguments=["--workspace", "bots/one"]
    )
    assert request.count(rule) == 1 and GPTME_HEADING not in request


def test_all_that_gptme_would_deliver_still_arrives(gptme):
    folders = [".config/gptme/lessons", ".claude/skills/books", "configured"]
    paths = [*(f"{gptme.home}/{folder}/{n}.md" for n, folder in enumerate(folders))]
    expected = [write_lesson(gptme, keyword="widget ledger", path=path) for path in paths]
    expected.append(write_lesson(gptme, keyword="gadget list", path=".gptme/lessons/said.md"))
    expected.append("Zip nothing twice.")
    gptme.write("lessons/tool.md", f"---\nmatch:\n  tools: [save]\n---\n# Saving\n{expected[-1]}\n")
    expected.append("Count the crates first.")
    skill = f"---\nname: crate-audit\ndescription: Audit crates\n---\n# Audit\n{expected[-1]}\n"
    gptme.write("skills/crate-audit/SKILL.md", skill)
    gptme.configure(f'[lessons]\ndirs = ["{gptme.home}/configured"]\n')
    said = Say("Next is the gadget list, then a crate-audit.\n```shell\ntrue\n```")

    def counts():
        request = gptme.run(said, Write("a.txt", "one"), prompt="Update the widget ledger.")[-1]
        (gptme.project / "a.txt").unlink()
        return [request.count(text) for text in expected]

    assert counts() == [1] * 6
    gptme.install()
    assert counts() == [1] * 6
