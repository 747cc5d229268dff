"""The report in headless Chromium."""

import os
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import sync_playwright

import failmem
from tests.control import webshop
from tests.control.mistakes import play
from tests.support import make_repository, stored

MARKUP = "<script>document.title='run'</script><img/src=x/onerror=alert(1)>"
ODD_FAMILY = """
import failmem

@failmem.hookimpl
def failmem_families():
    return [failmem.Family(name="</svg><script>family", patterns=["oddity"])]
"""
SECTIONS = ["failures", "gotchas", "repeats", "lessons", "effects", "characters", "stale"]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def report(browser):
    """Opens a project's report. It may ask for nothing else, and log no complaint."""
    # Without the page's own policy, so that escaping alone is what is tested.
    context = browser.new_context(bypass_csp=True, viewport={"width": 1100, "height": 800})
    page, noise = context.new_page(), []
    page.on("request", lambda r: r.url.endswith("failmem-report.html") or noise.append(r.url))
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda what: noise.append(what))

    def open_report(project, *arguments):
        command = [sys.executable, "-m", "failmem", "report", *arguments]
        subprocess.run(command, cwd=project, check=True, capture_output=True)
        page.goto((project / "failmem-report.html").as_uri())
        return page

    yield open_report
    context.close()
    assert noise == []


def brightness(page, selector, property):
    colour = page.locator(selector).first.evaluate(f"e => getComputedStyle(e).{property}")
    return sum(map(int, colour.removeprefix("rgb(").removesuffix(")").split(","))) / 3


def test_a_busy_project_in_light_and_dark_and_on_a_phone(report, project, clock, home):
    webshop.build(project, clock)
    page = report(project)
    assert page.locator("section").evaluate_all("all => all.map(e => e.id)") == SECTIONS
    failures = len(stored(home, "failure"))
    assert f"{failures:,}\nfailed" in page.inner_text("#totals")
    assert "python3" in page.locator("#gotchas tbody tr").first.inner_text()
    assert "category" in page.inner_text("#lessons")
    assert "randomised" in page.inner_text("#effects")

    bars = page.locator("#failures .bar").evaluate_all(
        "all => all.map(e => [e.querySelector('title').textContent, e.getBBox().height])"
    )
    counts = [int(title.partition(": ")[2].split()[0]) for title, _ in bars]
    assert sum(counts) == failures
    scale = bars[0][1] / counts[0]
    assert [height for _, height in bars] == pytest.approx([n * scale for n in counts], abs=0.01)

    for scheme, dark in (("light", False), ("dark", True)):
        page.emulate_media(color_scheme=scheme)
        assert (brightness(page, "body", "backgroundColor") < 60) == dark
        assert (brightness(page, "h1", "color") > 200) == dark
        assert (brightness(page, ".chart text", "fill") > 128) == dark
    page.get_by_text("Light", exact=True).click()
    assert brightness(page, "body", "backgroundColor") > 200

    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_an_empty_memory_says_what_to_do(report, project):
    page = report(project, "--all")
    assert "failmem learn" in page.inner_text("#empty")
    assert page.locator("svg, table").count() == 0


def test_markup_in_commands_errors_and_titles_stays_text(report, tmp_path, clock, monkeypatch):
    project = make_repository(tmp_path / "<i>shop")

    # The report reads failures again without a family that is gone, so its process needs it too.
    (tmp_path / "odd_family.py").write_text(ODD_FAMILY)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("FAILMEM_PLUGINS_LOAD", "odd_family")
    error = ("tool", 127, f"bash: tool: command not found {MARKUP}")
    command = (f'"./<i>build" "{MARKUP}"', 2, "oddity")
    with failmem.Memory(project, clock=clock) as memory:
        for number in range(50):
            runs = [error, command] * 3 * (number < 2)
            play(memory, f"s{number}", *runs, runtime="<script>r", category="<script>c")
    lesson = project / "lessons/odd.md"
    lesson.parent.mkdir()
    lesson.write_text(f"---\nmatch:\n  keywords: [unused]\n---\n# Title {MARKUP}\nText.\n")
    os.utime(lesson, (0, 0))  # old enough to be listed as stale
    page = report(project, "--all")
    assert page.locator("script, img, i:not(:empty)").count() == 0
    assert page.title() == "failmem: all projects"
    gotchas = page.text_content("#gotchas")
    assert f"command not found {MARKUP}" in gotchas and "i>build" in gotchas
    assert f"Title {MARKUP}" in page.text_content("#stale")
    assert "</svg><script>family" in page.inner_text(".legend")
    assert "<script>c" in page.text_content("#other-hints")
    assert report(project).title() == "failmem: <i>shop"
