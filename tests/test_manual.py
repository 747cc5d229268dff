"""The manual keeps up with the product. Its code is run by tests/library/test_docs.py."""

import re

import pytest

from tests.pages import ROOT
from tests.support import cli

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/*.md")])


def prose(page):
    return re.sub(r"(?ms)^ *(```+).*?^ *\1$|`[^`\n]*`", "", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_links_every_page():
    readme = prose(ROOT / "README.md")
    names = (page.relative_to(ROOT).as_posix() for page in ROOT.glob("docs/**/*.md"))
    assert [name for name in names if f"({name})" not in readme] == []


def test_the_table_of_settings_is_whole(workspace):
    text = (ROOT / "docs/settings.md").read_text(encoding="utf-8")
    rows = re.findall(r"(?m)^\| `([a-z_.]+)` \|[^|]*\| (✓?)", text)
    declared = workspace.settings.declared.values()
    assert {name: bool(mark) for name, mark in rows} == {s.name: s.project for s in declared}


def test_the_readme_shows_what_the_demo_prints(tmp_path):
    shown = re.search(r"(?s)```text\n(.*?)```", (ROOT / "README.md").read_text(encoding="utf-8"))[1]
    printed = cli("demo", cwd=tmp_path).stdout
    for line in shown.splitlines():
        # The quotations are in the words of this machine's shell.
        assert all(part.strip() in printed for part in line.split('"')[::2]), line
