"""The command line. Each module here gives its subcommands in `COMMANDS`."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Sequence


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    # A runtime that is too old to fill in `${NAME:-}` passes it on as it is.
    for name in [name for name, value in os.environ.items() if value == f"${{{name}:-}}"]:
        del os.environ[name]
    if arguments[:1] == ["hook"] and not {"-h", "--help"} & {*arguments}:
        gc.disable()  # the process is gone before a collection could pay for itself
        from failmem._pipeline import hook

        hook.main(arguments[1:])
    from failmem._cli.parser import run

    return run(arguments)
