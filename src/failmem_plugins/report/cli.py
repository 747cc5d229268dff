"""The command line of the report."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path

from failmem import Command, FailmemError, Workspace
from failmem._cli.items import every_project
from failmem._state import files
from failmem.kit.terminal import say

_NAME = "failmem-report.html"


def _configure(parser: ArgumentParser) -> None:
    parser.add_argument("--all", action="store_true", help="every project, not only this one")
    parser.add_argument(
        "--output",
        "-o",
        metavar="FILE",
        default=_NAME,
        type=lambda path: Path(path).expanduser(),
        help=f"where to write it (default: {_NAME}; - is standard output)",
    )


def report(arguments: Namespace, here: Workspace) -> int:
    from failmem_plugins.report.counting import count
    from failmem_plugins.report.page import render

    path: Path = arguments.output
    to_stdout = path == Path("-")
    if path.is_dir():
        path /= _NAME
    if not to_stdout and path.exists() and not path.is_file():
        raise FailmemError(f"{path}: it is not a file; `--output -` prints the page")
    counts = count(every_project(here) if arguments.all else [here])
    page = render(counts, None if arguments.all else here.project.name, here.now())
    if to_stdout:
        print(page)
        return 0
    files.write_file(path, page.encode(errors="replace"))
    say(f"Wrote {path.absolute().as_uri()}")
    if counts.empty:
        elsewhere = "" if arguments.all else "`--all` covers every project, and "
        say((f"It is empty so far: {elsewhere}`failmem learn` reads past transcripts.", "dim"))
    return 0


COMMAND = Command(
    name="report", help="write a page of what was counted", run=report, configure=_configure
)
