"""The command line. Each module here gives its subcommands in `COMMANDS`."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Sequence

_PASSED = "FAILMEM_PASSED_"


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    # A runtime that strips the environment passes variables on under other names, so that one
    # which it leaves as `${NAME}` hides nothing.
    for name in [name for name in os.environ if name.startswith(_PASSED)]:
        if not (value := os.environ[name]).startswith("${"):
            os.environ.setdefault(name.removeprefix(_PASSED), value)
    if arguments[:1] == ["hook"] and not {"-h", "--help"} & {*arguments}:
        gc.disable()  # the process is gone before a collection could pay for itself
        from failmem._pipeline import hook

        hook.main(arguments[1:])
    from failmem._cli.parser import run

    return run(arguments)
