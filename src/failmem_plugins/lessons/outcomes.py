"""How sessions went, and on which side of the comparison each stands for a hint."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator

import attrs

from failmem import Item, Summary, Workspace
from failmem.kit import clean, stable_id
from failmem_plugins.lessons.estimates import Observation
from failmem_plugins.lessons.trial import HOLDOUT, TRIAL, WITHHELD

SCORE = "score"
RANDOMISED, OBSERVED = "randomised", "observed"


@attrs.frozen
class Stratum:
    """What sessions must share to be compared."""

    category: str
    runtime: str
    measure: str
    chance: float


def set_score(workspace: Workspace, session: str, value: float) -> bool:
    """Store a session's outcome. Says whether anything else is known of the session."""
    if clean(session, 200) != session:  # too long or a secret, so its records hold a digest
        session = stable_id(session)
    known = any(record.type != SCORE for record in workspace.records(session=session))
    workspace.append([attrs.evolve(workspace.record(SCORE, {"value": value}), session=session)])
    return known


def was_offered(session: Summary, id: str) -> bool:
    """Shown, or crowded out by the budget, as it would have been in a session that went without.

    Leaving those out would compare busy sessions on one side with quiet ones on the other.
    """
    outcome = session.hints.get(id)
    return outcome is not None and bool(outcome.shown or "budget" in outcome.held)


class Fleet:
    """The sessions that failmem took part in."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        # One that is known only from its transcript could not be shown anything.
        self.sessions = [s for s in workspace.summaries() if s.starts or s.hints]
        self.matched: defaultdict[str, list[Summary]] = defaultdict(list)
        for session in self.sessions:
            for id in session.hints:
                self.matched[id].append(session)
        self._trials = {record.session: record for record in workspace.records(TRIAL)}
        self._scores = _scores(workspace)

    def compare(self, id: str, item: Item | None) -> tuple[str, list[Observation]]:
        """The soundest comparison that there is for a hint, and its name."""
        matched = self.matched[id]
        drawn = list(self._sides(id, item, [s for s in matched if self._chance(s, id)], WITHHELD))
        if any(not observation.treated for observation in drawn):
            return RANDOMISED, drawn
        held = list(self._sides(id, item, matched, HOLDOUT))
        if any(not observation.treated for observation in held):
            return HOLDOUT, held
        if drawn or matched[0].hints[id].kind == "gotcha":
            return (RANDOMISED, drawn) if drawn else (OBSERVED, held)
        return OBSERVED, list(self._sides(id, item, self.sessions, None))

    def _chance(self, session: Summary, id: str) -> float:
        """With which the hint was drawn for in this session, or 0 if it was not."""
        trial, outcome = self._trials.get(session.session), session.hints[id]
        if not trial or outcome.kind not in (trial.data.get("kinds") or ()):
            return 0
        early = outcome.first_matched is not None and outcome.first_matched < trial.time
        return 0 if early else _number(trial.data.get("chance")) or 0

    def _sides(
        self, id: str, item: Item | None, sessions: list[Summary], without: str | None
    ) -> Iterator[Observation]:
        """`without` is why the other side did not get it, or None for every other session."""
        last_failed = self._last_failures(item)
        for session in sessions:
            outcome = session.hints.get(id)
            treated = was_offered(session, id)
            if not (treated or without is None or (outcome and without in outcome.held)):
                continue
            if outcome and outcome.kind == "gotcha" and item and outcome.first_matched:
                failed = last_failed.get(session.session, -math.inf)
                # On a coarse clock, a failure can have the very time of the briefing before it.
                briefed = session.starts and outcome.first_matched == session.started
                recurred = failed > outcome.first_matched or (briefed and failed >= session.started)
                own = "recurrence", float(not recurred)
            elif session.runs:
                own = "failure rate", 1 - session.failures / session.runs
            else:
                own = "", 0
            scored = session.session in self._scores
            measure, value = (SCORE, self._scores[session.session]) if scored else own
            if measure:
                chance = self._chance(session, id) if without == WITHHELD else 0
                stratum = Stratum(session.category or "", session.runtime or "", measure, chance)
                yield Observation(stratum, treated, value)

    def _last_failures(self, item: Item | None) -> dict[str | None, float]:
        records = filter(None, map(self._workspace.get, item.records if item else ()))
        failures = sorted((r for r in records if r.type == "failure"), key=lambda r: r.time)
        return {record.session: record.time for record in failures}


def _number(value: object) -> float | None:
    return float(value) if isinstance(value, int | float) and abs(value) < 1e300 else None


def _scores(workspace: Workspace) -> dict[str | None, float]:
    """Each session's latest, on a scale from 0 to 1 like the other outcomes."""
    given = ((r.session, _number(r.data.get("value"))) for r in workspace.records(SCORE))
    scores = {session: value for session, value in given if value is not None}
    low, high = min([0, *scores.values()]), max([1, *scores.values()])
    return {session: (value - low) / (high - low) for session, value in scores.items()}
