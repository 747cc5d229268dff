"""Takes docs/report.png again, from made-up sessions: python -m tests.e2e.picture"""

import os
import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.control import webshop
from tests.support import Clock, cli, make_repository

PICTURE = Path(__file__).parents[2] / "docs/report.png"


def main():
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        os.environ.update(HOME=scratch, FAILMEM_HOME=f"{scratch}/home")
        project = make_repository(Path(scratch, "made-up-webshop"))
        webshop.build(project, Clock())
        cli("report", cwd=project, check=True)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1040, "height": 800}, device_scale_factor=1.5)
        page.goto((project / "failmem-report.html").as_uri())
        last = page.locator("#repeats").bounding_box()
        clip = {"x": 0, "y": 0, "width": 1040, "height": last["y"] + last["height"] + 15}
        page.screenshot(path=PICTURE, full_page=True, clip=clip)


if __name__ == "__main__":
    main()
