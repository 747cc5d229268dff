"""Runs the code of one Markdown page, in the current folder: `python tests/pages.py PAGE`.

A `python` block runs, in one namespace with those before it. A `pyi` block is only parsed. A
comment on the line before a block changes that:

    <!-- file: NAME -->   write the block to that file
    <!-- run -->          run it with `sh -e`
    <!-- prints -->       it must equal what the last block that ran printed
"""

import ast
import io
import re
import subprocess
import sys
import textwrap
from contextlib import redirect_stdout
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
_BLOCK = re.compile(
    r"(?ms)^(?: *<!-- (?P<mark>[^\n]*?) -->\n+)? *(?P<fence>```+)(?P<language>\w*)[^\n]*\n"
    r"(?P<code>.*?)^ *(?P=fence)$"
)


class Block(NamedTuple):
    line: int
    mark: str
    language: str
    code: str


def blocks(page):
    text = page.read_text(encoding="utf-8")
    for found in _BLOCK.finditer(text):
        line = text.count("\n", 0, found.start("code"))
        yield Block(line, found["mark"] or "", found["language"], textwrap.dedent(found["code"]))


def needs(page):
    """`venv` if it installs a package, `extras` if it imports one, `core`, or None for no code."""
    active = [b for b in blocks(page) if b.mark == "run" or b.language in ("python", "pyi")]
    code = "\n".join(block.code for block in active)
    if "pip install" in code:
        return "venv"
    if re.search(r"(?m)^(from|import) (langchain|langgraph|agents|pydantic_ai|psycopg)", code):
        return "extras"
    return "core" if active else None


def pages(need):
    found = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/*.md")]
    return [page.relative_to(ROOT).as_posix() for page in sorted(found) if needs(page) == need]


def check(page, folder, python=sys.executable):
    """Run a page in a process of its own, with `python`'s programs first on the path."""
    script = 'PATH=$(dirname "$0"):$PATH exec "$0" "$@"'
    command = ["sh", "-c", script, python, __file__, ROOT / page]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")


def run(page):
    sys.path[:1] = [".", str(ROOT)]
    namespace, printed = {"__name__": "__main__"}, None
    for line, mark, language, code in blocks(page):
        placed = "\n" * line + code  # so that a traceback gives the page's line
        if language in ("python", "pyi"):
            ast.parse(placed, page)
        if mark.startswith("file: "):
            (file := Path(mark.removeprefix("file: "))).parent.mkdir(parents=True, exist_ok=True)
            file.write_text(code, encoding="utf-8")
        elif mark == "prints":
            if printed is None or _lines(printed) != _lines(code):
                sys.exit(f"{page}:{line}: the code printed instead:\n{printed}")
        elif mark == "run":
            done = subprocess.run(["sh", "-ec", code], stdout=subprocess.PIPE, encoding="utf-8")
            printed = done.stdout
            if done.returncode:
                sys.exit(f"{page}:{line}: it exited {done.returncode}:\n{printed}")
        elif language == "python":
            with redirect_stdout(io.StringIO()) as output:
                exec(compile(placed, page, "exec"), namespace)
            printed = output.getvalue()


def _lines(text):
    return [line.rstrip() for line in text.strip().splitlines()]


if __name__ == "__main__":
    run(Path(sys.argv[1]))
