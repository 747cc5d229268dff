"""What plugins give to the command line."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal

import attrs

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace


@attrs.frozen(kw_only=True)
class Command:
    """A subcommand. `run` gives the exit code; a FailmemError becomes one line and exit 1."""

    name: str
    help: str
    #: It gets the parsed arguments and the `Workspace`, of which the core's own commands know more.
    run: Callable[[Namespace, Any], int]
    configure: Callable[[ArgumentParser], object] | None = None
    #: It takes an ID and `--project`. `run` then gets that project's workspace, and the `Item` as
    #: `arguments.item`, which is None if an optional ID was left out.
    item: Literal["required", "optional"] | None = None


@attrs.frozen(kw_only=True)
class Check:
    """One finding of `doctor`. A fault makes it exit 1, and needs a `remedy`."""

    subject: str
    message: str
    status: Literal["ok", "note", "fault"] = "ok"
    remedy: str = ""
