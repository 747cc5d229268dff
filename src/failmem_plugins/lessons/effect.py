"""What each lesson and gotcha does to the sessions that get it, and what to change."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import cast

import attrs

from failmem import Item, Summary, Workspace, redact
from failmem_plugins.lessons import estimates
from failmem_plugins.lessons.estimates import HARMS, HELPS, TOO_LITTLE, Estimate, Observation
from failmem_plugins.lessons.outcomes import OBSERVED, Fleet, Stratum, was_offered
from failmem_plugins.lessons.trial import HOLDOUT, WITHHELD

#: A runtime that should have had a lesson this often, and never did, is flagged. By chance that
#: happens less than once in a hundred.
_EXPECTED = 5
#: Reasons for which a runtime is meant to go without.
_INTENDED = {"runtime", "native", "muted", HOLDOUT}
NONE = "(none)"


@attrs.define(kw_only=True)
class Effect:
    id: str
    kind: str
    title: str
    #: `randomised`, `holdout`, or `observed`, which allows no verdict.
    basis: str
    #: What outcomes were taken from: `score`, `failure rate` or `recurrence`.
    measures: list[str]
    overall: Estimate
    by_category: dict[str, Estimate]
    by_runtime: dict[str, Estimate]
    #: Runtimes in which it should have fired, and did not.
    notes: list[str]
    suggestion: str | None = None


def effects(workspace: Workspace) -> list[Effect]:
    """One for each hint that some session got or went without, the clearest first."""
    items = {item.hint.id: item for item in workspace.items()}
    fleet = Fleet(workspace)
    kinds = {"lesson", "gotcha", *workspace.settings["lessons.withhold_kinds"]}
    found = [
        _effect(fleet, id, items.get(id))
        for id, sessions in sorted(fleet.matched.items())
        if sessions[0].hints[id].kind in kinds and any(_fired(s, id) for s in sessions)
    ]
    estimates.judge(effect.overall for effect in found)
    estimates.judge(one for effect in found for one in effect.by_category.values())
    estimates.judge(one for effect in found for one in effect.by_runtime.values())
    for effect in found:
        effect.suggestion = _suggestion(effect, items.get(effect.id))
    return sorted(found, key=_order)


def _order(effect: Effect) -> tuple[bool, bool, float, int]:
    overall = effect.overall
    notable = overall.verdict in (HELPS, HARMS) or effect.suggestion or effect.notes
    judged = overall.verdict not in (TOO_LITTLE, estimates.NOT_RANDOMISED)
    return not notable, not judged, -abs(overall.z) * judged, -overall.shown


def _fired(session: Summary, id: str) -> bool:
    outcome = session.hints[id]
    return was_offered(session, id) or WITHHELD in outcome.held or HOLDOUT in outcome.held


def _effect(fleet: Fleet, id: str, item: Item | None) -> Effect:
    basis, observations = fleet.compare(id, item)
    kind = fleet.matched[id][0].hints[id].kind
    effect = Effect(
        id=id,
        kind=kind,
        title=redact(item.hint.title) if item else "(no longer here)",
        basis=basis,
        measures=sorted({cast(Stratum, one.stratum).measure for one in observations}),
        overall=estimates.estimate(observations),
        by_category=_split(observations, "category"),
        by_runtime=_split(observations, "runtime"),
        notes=list(_gaps(fleet, id, item)) if kind == "lesson" else [],
    )
    if basis == OBSERVED:
        for one in (effect.overall, *effect.by_category.values(), *effect.by_runtime.values()):
            one.verdict = one.verdict if one.verdict == TOO_LITTLE else estimates.NOT_RANDOMISED
    return effect


def _split(observations: Sequence[Observation], by: str) -> dict[str, Estimate]:
    groups = defaultdict(list)
    for observation in observations:
        groups[getattr(observation.stratum, by) or NONE].append(observation)
    return {
        name: estimates.estimate(group)
        for name, group in sorted(groups.items())
        if any(observation.treated for observation in group)
    }


def _gaps(fleet: Fleet, id: str, item: Item | None) -> Iterator[str]:
    """Runtimes that never got a lesson, though like sessions of other runtimes often did."""
    fired = [session for session in fleet.matched[id] if _fired(session, id)]
    having = {session.runtime for session in fired}
    allowed = item.hint.categories if item else ()
    for runtime in sorted({s.runtime or "" for s in fleet.sessions} - {r or "" for r in having}):
        since = [s for s in fleet.sessions if s.until >= fired[0].started]
        own = [s for s in since if (s.runtime or "") == runtime]
        reasons = Counter(r for s in own if id in s.hints for r in s.hints[id].held)
        if _INTENDED & reasons.keys() or (item and not _is_for(item, runtime)):
            continue
        others = Counter(s.category for s in since if s.runtime in having)
        hits = Counter(s.category for s in fired)
        expected = sum(
            hits[s.category] / others[s.category]
            if others[s.category]
            else len(fired) / others.total() * (not s.category or not allowed)
            for s in own
        )
        if expected >= _EXPECTED and len(fired) >= _EXPECTED:
            where = ", ".join(sorted(name or NONE for name in having))
            note = f"fires in {where} ({len(fired)} sessions), but in none of {len(own)}"
            note += f" in {runtime or NONE}"
            if "category" in reasons and not any(session.category for session in own):
                yield f"{note}, which have no category: set FAILMEM_CATEGORY there"
            elif reasons:
                yield f"{note}, where it is held back: {reasons.most_common(1)[0][0]}"
            else:
                yield f"{note}, where it never matches: run `failmem doctor` there"


def _is_for(item: Item, runtime: str) -> bool:
    return not item.hint.runtimes or runtime in item.hint.runtimes


def _suggestion(effect: Effect, item: Item | None) -> str | None:
    if item is None or item.state not in ("active", "holdout"):
        return None
    parts = effect.by_category
    good = [one for one in parts.values() if one.verdict == HELPS]
    bad = [one for one in parts.values() if one.verdict == HARMS]
    if effect.overall.verdict == HARMS and not good:
        # A category is spared only on evidence that it differs from those that are harmed.
        keep = [
            name
            for name, one in parts.items()
            if bad and one.verdict == estimates.UNCLEAR and name != NONE
            if all(estimates.is_better(one, other) for other in bad)
        ]
        if not keep:
            return "status: deprecated" if effect.kind == "lesson" else f"failmem mute {effect.id}"
    else:
        idle = [
            one
            for one in parts.values()
            if one.verdict == estimates.UNCLEAR and abs(one.z) < 1.5
            if good and all(estimates.is_better(other, one) for other in good)
        ]
        keep = [name for name, one in parts.items() if one not in (*bad, *idle) and name != NONE]
        if not (bad or idle):
            return None
    return f"session_categories: [{', '.join(keep)}]" if keep and effect.kind == "lesson" else None
