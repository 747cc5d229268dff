"""The figures of the report, counted from one project or from several."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from datetime import date

import attrs

from failmem import Item, Record, Summary, Workspace
from failmem_plugins.lessons.effect import Effect, effects
from failmem_plugins.lessons.outcomes import OBSERVED

DAY = 86_400
STALE_DAYS = 90
#: A lesson is called stale when it matched nothing in this many sessions.
STALE_SESSIONS = 50
_STALE_BECAUSE = {"grudge": "its files are gone", "gotcha": "never fixed, and not seen for long"}


@attrs.frozen
class Listed:
    project: str
    item: Item


@attrs.frozen
class Span:
    repeats: int
    sessions: int


@attrs.frozen
class Gotcha:
    entry: Listed
    first_shown: float | None
    #: From its first failure to its first showing, and from then on.
    before: Span
    after: Span

    @property
    def repeats(self) -> int:
        return self.before.repeats + self.after.repeats


@attrs.frozen(order=True)
class Audience:
    kind: str
    runtime: str
    category: str


@attrs.define
class Delivery:
    """A hint counts once a session: as shown, or else under its commonest reason."""

    shown: int = 0
    held: Counter[str] = attrs.field(factory=Counter)


@attrs.frozen
class ProjectRow:
    name: str
    sessions: int
    runs: int
    failures: int
    active: int
    repeats: int


@attrs.define
class Counts:
    projects: list[ProjectRow] = attrs.field(factory=list)
    sessions: set[str] = attrs.field(factory=set)
    #: By local day and family.
    failures: Counter[tuple[date, str]] = attrs.field(factory=Counter)
    gotchas: list[Gotcha] = attrs.field(factory=list)
    deliveries: defaultdict[Audience, Delivery] = attrs.field(factory=lambda: defaultdict(Delivery))
    #: By session, for those that failmem ran in.
    characters: Counter[str] = attrs.field(factory=Counter)
    effects: list[tuple[str, Effect]] = attrs.field(factory=list)
    unmeasured: int = 0
    stale: list[tuple[Listed, str]] = attrs.field(factory=list)
    #: The kind of each item that is not a gotcha.
    kinds: dict[tuple[str, str], str] = attrs.field(factory=dict)
    times: list[float] = attrs.field(factory=list)

    @property
    def empty(self) -> bool:
        return not (self.projects or self.kinds)


def count(workspaces: Iterable[Workspace]) -> Counts:
    counts = Counts()
    unused: dict[tuple[str, str], Listed] = {}
    chances: Counter[tuple[str, str]] = Counter()
    matched: set[tuple[str, str]] = set()
    for workspace in workspaces:
        items, sessions = workspace.items(), workspace.summaries()
        entries = [Listed(workspace.project.name, item) for item in items]
        _count_project(counts, workspace, entries, sessions)
        live = [session for session in sessions if _was_live(session)]
        _count_deliveries(counts, live)
        _count_effects(counts, workspace)
        hints = {id for session in live for id in session.hints}
        for entry in entries:
            hint = entry.item.hint
            # A user's own lesson is in every project, and counts once.
            key = (hint.source or workspace.project.id, hint.id)
            if key not in counts.kinds and (reason := _staleness(entry.item, workspace.now())):
                counts.stale.append((entry, reason))
            if hint.kind != "gotcha":
                counts.kinds[key] = hint.kind
            if hint.kind == "lesson" and entry.item.state == "active":
                unused[key] = entry
                chances[key] += _sessions_since_written(hint.source, live)
                matched.update([key] if hint.id in hints else [])
    counts.stale += [
        (entry, f"matched nothing in {chances[key]:,} sessions")
        for key, entry in unused.items()
        if key not in matched and chances[key] >= STALE_SESSIONS
    ]
    counts.gotchas.sort(key=lambda gotcha: (-gotcha.repeats, -(gotcha.entry.item.last_seen or 0)))
    counts.projects.sort(key=lambda project: (-project.repeats, -project.runs))
    return counts


def _sessions_since_written(source: str | None, sessions: list[Summary]) -> int:
    try:
        written = os.path.getmtime(source or "")
    except OSError:
        return 0
    return sum(session.started > written for session in sessions)


def _was_live(session: Summary) -> bool:
    return bool(session.starts or session.hints)


def _count_project(
    counts: Counts, workspace: Workspace, entries: list[Listed], sessions: list[Summary]
) -> None:
    failures = sessionless = 0
    for failure in workspace.records("failure"):
        # A record with an impossible time or malformed data has no place in the chart.
        with suppress(ValueError, OverflowError, OSError, TypeError):
            day = date.fromtimestamp(failure.time)
            counts.failures[day, str(workspace.diagnosis(failure).family)] += 1
            counts.times += [failure.time] * (failure.session is None)
            failures, sessionless = failures + 1, sessionless + (failure.session is None)
    gotchas = [
        _gotcha(entry, failed, sessions)
        for entry in entries
        if entry.item.mistake and (failed := _failures(workspace, entry.item))
    ]
    counts.gotchas += gotchas
    counts.sessions.update(session.session for session in sessions)
    counts.times += [time for session in sessions for time in (session.started, session.until)]
    if sessions or failures:
        row = ProjectRow(
            name=workspace.project.name,
            sessions=len(sessions),
            runs=sum(session.runs for session in sessions) + sessionless,
            failures=failures,
            active=sum(gotcha.entry.item.state == "active" for gotcha in gotchas),
            repeats=sum(gotcha.repeats for gotcha in gotchas),
        )
        counts.projects.append(row)


def _failures(workspace: Workspace, item: Item) -> list[Record]:
    records = filter(None, map(workspace.get, item.records))
    return sorted((r for r in records if r.type == "failure"), key=lambda record: record.time)


def _gotcha(entry: Listed, failures: list[Record], sessions: list[Summary]) -> Gotcha:
    outcomes = (session.hints.get(entry.item.hint.id) for session in sessions)
    times = [outcome.first_shown for outcome in outcomes if outcome and outcome.first_shown]
    shown = min(times, default=float("inf"))
    # The failure that brought on the first showing has that showing's time, and came before it.
    early = sum(failure.time <= shown for failure in failures[1:])
    before = sum(s.until >= failures[0].time and s.started < shown for s in sessions)
    after = sum(s.until >= shown for s in sessions)
    late = len(failures) - 1 - early
    return Gotcha(entry, shown if times else None, Span(early, before), Span(late, after))


def _count_deliveries(counts: Counts, sessions: list[Summary]) -> None:
    for session in sessions:
        counts.characters[session.session] += session.characters
        for outcome in session.hints.values():
            reasons = Counter({r: n for r, n in outcome.held.items() if r != "already shown"})
            audience = Audience(outcome.kind, session.runtime or "", session.category or "")
            if outcome.shown:
                counts.deliveries[audience].shown += 1
            elif reasons:
                counts.deliveries[audience].held[reasons.most_common(1)[0][0]] += 1


def _count_effects(counts: Counts, workspace: Workspace) -> None:
    """Only what was withheld from some sessions has been measured. A gap is told regardless."""
    for effect in effects(workspace):
        if effect.notes or (effect.basis != OBSERVED and effect.overall.low is not None):
            counts.effects.append((workspace.project.name, effect))
        else:
            counts.unmeasured += 1


def _staleness(item: Item, now: float) -> str | None:
    if item.state == "stale":
        return _STALE_BECAUSE.get(item.hint.kind, "marked stale")
    if item.hint.kind != "gotcha" or item.state != "active" or item.last_seen is None:
        return None
    days = int(now - item.last_seen) // DAY
    return f"no failure and no sign of a cure for {days:,} days" if days >= STALE_DAYS else None
