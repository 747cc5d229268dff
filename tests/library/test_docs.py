"""The code in the docs runs. Pages that need a package are run by tests/e2e/packages."""

import pytest

from tests import pages


@pytest.mark.parametrize("page", pages.pages("core"))
def test_a_page_runs(page, project, home):
    done = pages.check(page, project)
    assert done.returncode == 0, done.stderr
    assert not (home / "errors.jsonl").exists(), (home / "errors.jsonl").read_text()


@pytest.mark.parametrize(
    ("text", "works"),
    [
        ("```python\nx = 2\n```\n```python\nprint(x)\n```\n<!-- prints -->\n```\n2\n```", True),
        ("```python\nprint(1)\n```\n<!-- prints -->\n```text\n2\n```", False),
        ("1. A step\n\n   ```python\n   nothing()\n   ```", False),
        ("```pyi\nnothing()\n```", True),
        ("```pyi\nnothing(\n```", False),
        ("<!-- file: a/b -->\n```\nx\n```\n<!-- run -->\n```sh\ngrep x a/b\n```", True),
        ("<!-- run -->\n```sh\nfalse\ntrue\n```", False),
    ],
)
def test_the_runner_notices(tmp_path, text, works):
    (page := tmp_path / "page.md").write_text(text)
    assert (pages.check(page, tmp_path).returncode == 0) == works


def test_the_reference_names_every_hook():
    from failmem._model import hookspecs

    reference = (pages.ROOT / "docs/plugins/hooks.md").read_text(encoding="utf-8")
    hooks = [name for name in vars(hookspecs) if name.startswith("failmem_")]
    assert [name for name in hooks if f"def {name}(" not in reference] == []
