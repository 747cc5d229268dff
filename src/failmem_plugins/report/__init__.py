"""`failmem report`: what was counted, as one HTML page that needs no network."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from failmem import Command, Workspace, hookimpl

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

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


def _run(arguments: Namespace, here: Workspace) -> int:
    from failmem_plugins.report.page import write  # It loads the templates and the charts.

    return write(here, arguments.output, _NAME, every_project=arguments.all)


@hookimpl
def failmem_commands() -> list[Command]:
    purpose = "write a page of what was counted"
    return [Command(name="report", help=purpose, run=_run, configure=_configure)]
