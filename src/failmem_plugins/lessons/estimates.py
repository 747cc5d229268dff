"""The difference between sessions with and without a hint, and whether chance explains it."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from statistics import NormalDist, fmean

import attrs

MIN_SESSIONS = 50
MIN_ARM = 10
FALSE_DISCOVERIES = 0.05

HELPS, HARMS = "helps", "harms"
UNCLEAR, TOO_LITTLE, NOT_RANDOMISED = "no clear effect", "too little data", "not randomised"

_Z = NormalDist().inv_cdf(0.975)


@attrs.frozen
class Observation:
    """One session. It is only ever compared with those of its own `stratum`."""

    stratum: Hashable
    treated: bool
    outcome: float


@attrs.define
class Estimate:
    """`difference` is the outcome with the hint less that without, so above 0 is good.

    `low` and `high` are its 95% interval. `shown` and `withheld` count the sessions compared.
    """

    shown: int
    withheld: int
    difference: float | None = None
    low: float | None = None
    high: float | None = None
    verdict: str = TOO_LITTLE

    @property
    def error(self) -> float:
        """The standard error, widened as the interval is for a small sample."""
        return (
            math.inf if self.high is None or self.low is None else (self.high - self.low) / 2 / _Z
        )

    @property
    def z(self) -> float:
        return (self.difference or 0) / max(self.error, 1e-9)


def estimate(observations: Iterable[Observation]) -> Estimate:
    """The mean of the strata's differences, each weighted by how precise it is."""
    groups: defaultdict[Hashable, tuple[list[float], list[float]]] = defaultdict(lambda: ([], []))
    for one in observations:
        groups[one.stratum][not one.treated].append(one.outcome)
    strata = [arms for arms in groups.values() if all(arms)]
    shown, withheld = (sum(len(arms[arm]) for arms in strata or groups.values()) for arm in (0, 1))
    if not strata:
        return Estimate(shown, withheld)
    weights = [1 / (1 / len(given) + 1 / len(spared)) for given, spared in strata]
    weighted = list(zip((weight / sum(weights) for weight in weights), strata, strict=True))
    difference = sum(share * (fmean(given) - fmean(spared)) for share, (given, spared) in weighted)
    if (freedom := min(shown, withheld) - 1) < 2 or shown + withheld <= 2 * len(strata):
        return Estimate(shown, withheld, difference)
    overall = _variance([arm for arms in strata for arm in arms])
    variance = sum(share**2 * _variance_of_difference(arms, overall) for share, arms in weighted)
    margin = _student(freedom) * math.sqrt(variance)
    enough = min(shown, withheld) >= MIN_ARM and shown + withheld >= MIN_SESSIONS
    verdict = UNCLEAR if enough else TOO_LITTLE
    return Estimate(shown, withheld, difference, difference - margin, difference + margin, verdict)


def _variance(arms: Sequence[Sequence[float]]) -> float:
    """Of outcomes about the mean of their own arm."""
    squares = sum((x - mean) ** 2 for arm in arms for mean in [fmean(arm)] for x in arm)
    return squares / max(1, sum(len(arm) - 1 for arm in arms))


def _variance_of_difference(arms: Sequence[Sequence[float]], overall: float) -> float:
    # A few sessions that happen to agree must not pass for certainty.
    floor = _variance(arms) if sum(map(len, arms)) >= 2 * MIN_ARM else overall
    return sum(max(_variance([arm]), floor) / len(arm) for arm in arms)


def _student(freedom: int) -> float:
    """The 97.5% point of Student's t, by the Cornish-Fisher series."""
    terms = [
        (_Z**3 + _Z) / 4,
        (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96,
        (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3 - 15 * _Z) / 384,
    ]
    return _Z + sum(term / freedom**power for power, term in enumerate(terms, 1))


def judge(estimates: Iterable[Estimate]) -> None:
    """Give verdicts by Benjamini and Hochberg's rule: among many, some stand out by chance."""
    ranked = sorted((e for e in estimates if e.verdict == UNCLEAR), key=lambda e: -abs(e.z))
    passing = (
        rank
        for rank, one in enumerate(ranked, 1)
        if 2 * NormalDist().cdf(-abs(one.z)) <= FALSE_DISCOVERIES * rank / len(ranked)
    )
    for one in ranked[: max(passing, default=0)]:
        one.verdict = HELPS if one.z > 0 else HARMS


def is_better(one: Estimate, other: Estimate) -> bool:
    """Whether `one` is above `other` by more than chance."""
    gap = (one.difference or 0) - (other.difference or 0)
    return gap > _Z * math.hypot(one.error, other.error)
