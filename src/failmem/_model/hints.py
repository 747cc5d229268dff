"""The values that pass through the pipeline, from a run to the advice about it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import attrs

from failmem._model.runs import Diagnosis, Run

if TYPE_CHECKING:
    from failmem._model.records import Record
Origin = Literal["hook", "library", "transcript"]
_TEXT = attrs.validators.instance_of(str)


def _as_float(number: float) -> float:
    return float(number)  # given `float` itself, attrs would spend 3 ms on reading its signature


@attrs.frozen(kw_only=True)
class Budget:
    """How much the hints of one kind may take, an event and a session."""

    hints: int = 3
    characters: int = 1500
    per_session: int | None = None


@attrs.frozen(kw_only=True)
class Hint:
    """One thing that the memory has to say."""

    # Checked here, so that a slip is its plugin's fault and does not silence the others.
    id: str = attrs.field(validator=_TEXT)
    kind: str = attrs.field(validator=_TEXT)
    title: str = attrs.field(validator=_TEXT)
    text: str = attrs.field(validator=_TEXT)
    fix: str | None = None
    source: str | None = None
    why: str = ""
    #: Orders the hints of one kind, highest first.
    score: float = attrs.field(default=0.0, converter=_as_float)
    matched_by: tuple[str, ...] = ()
    #: Hints with one heading are rendered together. Empty gives the kind's name.
    heading: str = ""
    #: True if `text` is a Markdown document, and False if it is one line.
    document: bool = False
    #: Stands in for `text` when that does not fit the budget.
    brief: str | None = None
    budget: Budget = Budget()
    #: Show it even if this context has seen it.
    repeat: bool = False
    #: Deny the command in hand, once. Set it only where the user has switched guard mode on.
    guard: bool = False
    #: If not empty, the only session categories, and the only runtimes, that it is for.
    categories: tuple[str, ...] = ()
    runtimes: tuple[str, ...] = ()
    #: A few of the records behind it, by which a mute outlives a change of `id`.
    records: tuple[str, ...] = ()
    #: The id of a hint of which this one is a copy. A context that has that one goes without.
    same_as: str | None = None
    #: Why its own plugin holds it back, for a near miss that is worth logging.
    held: str | None = None
    #: A line for the user and not the model, given if the hint is shown or `held`.
    notice: str = ""


class Skip(NamedTuple):
    """A hint that was held back, and why. It is a tuple, since callers unpack it."""

    hint: Hint
    reason: str


@attrs.frozen(kw_only=True)
class Advice:
    """What to put in front of the model. If `deny` is true, `text` is the reason."""

    text: str = ""
    hints: tuple[Hint, ...] = ()
    skipped: tuple[Skip, ...] = ()
    deny: bool = False
    #: For the user and not the model. It may come with no `text`.
    notice: str = ""

    def __bool__(self) -> bool:
        return bool(self.text)


@attrs.frozen(kw_only=True)
class Situation:
    """One moment of a session. Its texts are redacted, and hold nothing that failmem injected.

    `run` is set on `before` and `after`, and on a `recall` of a command or output. Its `output` is
    an excerpt, and empty unless it failed or exited non-zero. `run.cwd` and `files` are relative to
    the project where they lie inside it. `record` is what this event stored. A `recall` has no
    session.
    `said` is the model's own words (`prompt`) or tool (`run`), in runtimes that match on them.
    """

    event: Literal["start", "prompt", "said", "before", "after", "read", "edited", "end", "recall"]
    time: float
    session: str | None = None
    agent: str | None = None
    runtime: str | None = None
    category: str | None = None
    prompt: str | None = None
    run: Run | None = None
    diagnosis: Diagnosis | None = None
    files: tuple[str, ...] = ()
    record: Record | None = None
    #: False for an event out of a past transcript, which is learned from but never answered.
    live: bool = True
    #: Who sent the event: a runtime's hook, a caller of the library, or `learn`.
    origin: Origin = "library"
    #: True where the runtime shows that no person is at it, as in a headless run.
    unattended: bool = False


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
    #: Further facts, as plain JSON values. `list` prints a `fix` below the title.
    details: Mapping[str, Any] = attrs.field(factory=dict)
    #: The words of a command that it warns against. `show` finds them in instruction files.
    blamed: str = ""
    #: Agents made this mistake `count` times. `learn` and the report rank such items.
    mistake: bool = False
    #: It is one item for all projects, so `list --all` shows it once.
    everywhere: bool = False
    #: The start of its id that is enough to name it. `Workspace.items` fills this in.
    short_id: str = ""

    @property
    def fix(self) -> str | None:
        """What to do instead, for people to read."""
        fix = self.details.get("fix")
        return fix if isinstance(fix, str) and fix else self.hint.fix
