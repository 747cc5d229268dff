"""`failmem report`: what was counted, as one HTML page that needs no network."""

from __future__ import annotations

from typing import TYPE_CHECKING

from failmem import hookimpl

if TYPE_CHECKING:
    from failmem import Command


@hookimpl
def failmem_commands() -> list[Command]:
    from failmem_plugins.report.cli import COMMAND

    return [COMMAND]
