"""The quick look, which keeps grudges from slowing the events that concern none."""

import subprocess
import sys

import pytest

from tests.grudges.shop import SYMPTOM
from tests.support import git

UNRELATED = """
import sys, failmem
session = failmem.Memory(".").session("s")
session.after("cd src && pytest -q 2>&1 >/dev/null | tail -20", exit_code=0)
session.after("sed -n 1,9p src/tax.py", exit_code=0)
session.read(["src/tax.py"])
session.edited(["src/tax.py"])
print(*sys.modules)
"""


def test_an_event_that_concerns_no_grudge_loads_no_parser(shop):
    shop.add(signature=r"price \* count \+ \w+")
    loaded = subprocess.check_output([sys.executable, "-c", UNRELATED], cwd=shop.root, text=True)
    assert "failmem_plugins.grudges.events" in loaded.split()
    assert not {"tree_sitter", "regex"} & set(loaded.split())


@pytest.mark.parametrize(
    ("entry", "command", "cwd"),
    [
        ("a/my (new) file.py", "cat 'a/my (new) file.py'", "."),
        ("a/my file.py", r"/bin/cat<a/my\ file.py", "."),
        ("a/year=2026.py", "true;cat ./a/../a/year=2026.py|wc", "."),
        ("a", "cat b.py", "a"),
        ("a/*.py", "(cd a && nl b.py)", "."),
        ("*/b.py", "cat a/b.py", "."),
        ("a/b.py", "cat ?/*", "."),
        ("a/b.py", "echo >>a/b.py 2>&1", "."),
        ("a/b.py", "cp /tmp/b.py a", "."),
    ],
)
def test_it_misses_no_way_to_name_a_file(shop, entry, command, cwd):
    for name in ("b.py", "my file.py", "my (new) file.py", "year=2026.py"):
        shop.write(f"a/{name}")
    shop.add(files=[entry])
    advice = shop.memory.session().after(command, exit_code=0, cwd=shop.root / cwd)
    assert SYMPTOM in advice.text


def test_it_knows_a_file_by_its_new_name(shop):
    shop.add()
    git(shop.root, "mv", "src/cart.py", "src/basket.py")
    assert SYMPTOM in shop.memory.session().after("cat src/basket.py", exit_code=0).text


def test_a_signature_that_leaves_another_file_and_returns_is_flagged_again(shop):
    shop.add(signature=r"(?i)round\(total\)")
    session = shop.memory.session()
    for text, flagged in (("ROUND(total)\n", True), ("pass\n", False), ("ROUND(total)\n", True)):
        shop.write("src/new.py", text)
        assert ("src/new.py:1" in session.edited(["src/new.py"]).text) == flagged
