"""What plugins give to the command line. No hook imports this."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

import attrs

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

    from failmem.model import Hint
    from failmem.workspace import Workspace


@attrs.frozen(kw_only=True)
class Item:
    """One thing that a plugin holds, whether or not it would speak now."""

    hint: Hint
    #: `active` if it can be shown, else one word for why not, such as `retired` or `stale`.
    state: str = "active"
    count: int = 0
    sessions: int = 0
    first_seen: float | None = None
    last_seen: float | None = None
    #: Every record behind it: the evidence for `show`, and what `forget` erases.
    records: Sequence[str] = ()
    #: Further facts, as plain JSON values.
    details: Mapping[str, Any] = attrs.field(factory=dict)


@attrs.frozen(kw_only=True)
class Command:
    """A subcommand. `run` gives the exit code; a FailmemError becomes one line and exit 1."""

    name: str
    help: str
    run: Callable[[Namespace, Workspace], int]
    configure: Callable[[ArgumentParser], object] | None = None


@attrs.frozen(kw_only=True)
class Check:
    """One finding of `doctor`. A fault makes it exit 1, and needs a `remedy`."""

    subject: str
    message: str
    status: Literal["ok", "note", "fault"] = "ok"
    remedy: str = ""
