"""What a session came to: its counts, and the hints that it was shown or spared."""

from __future__ import annotations

import attrs


@attrs.define
class Outcome:
    """What became of one hint in one session. `held` counts reasons, up to their colon."""

    kind: str
    shown: int = 0
    first_shown: float | None = None
    first_matched: float | None = None
    held: dict[str, int] = attrs.field(factory=dict)


@attrs.define
class Summary:
    """One session. `hints` are by id."""

    session: str
    started: float
    until: float
    runtime: str | None = None
    category: str | None = None
    #: Contexts opened. A session that is known only from its transcript has none.
    starts: int = 0
    runs: int = 0
    failures: int = 0
    characters: int = 0
    hints: dict[str, Outcome] = attrs.field(factory=dict)
