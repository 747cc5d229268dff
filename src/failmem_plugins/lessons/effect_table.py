"""Effects as `failmem lessons effect` prints them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from failmem._cli.items import safe
from failmem.kit.terminal import Cell, paragraph, say, table
from failmem_plugins.lessons import estimates
from failmem_plugins.lessons.effect import Effect
from failmem_plugins.lessons.estimates import Estimate

_STYLES = {estimates.HELPS: "green", estimates.HARMS: "red", estimates.UNCLEAR: ""}
_HEADERS = ["", "with", "without", "difference (95%)", "verdict"]


def print_effects(effects: Sequence[Effect], *, detailed: bool) -> None:
    if not effects:
        say("Too little data: no session has been shown a lesson or gotcha, or gone without one.")
        return
    table(_HEADERS, [row for effect in effects for row in _rows(effect, detailed)], wrap=0)
    for effect in effects:
        if effect.notes or effect.suggestion:
            say()
            say((safe(effect.id), "bold"), f": {safe(effect.title)}")
            for note in effect.notes:
                paragraph(safe(note), indent=2)
            if effect.suggestion:
                say("  suggestion: ", (safe(effect.suggestion), "bold"))
    say()
    paragraph((" ".join(_legend(effects)), "dim"))


def _rows(effect: Effect, detailed: bool) -> Iterator[list[Cell]]:
    title = f" {safe(effect.title)}" if effect.kind != "lesson" else ""
    yield [[(safe(effect.id), "bold"), title], *_cells(effect.overall)]
    for label, parts in (("category", effect.by_category), ("runtime", effect.by_runtime)):
        if detailed or (len(parts) > 1 and effect.overall.verdict in _STYLES):
            for name, one in parts.items():
                yield [f"  {label} {name}", *_cells(one)]


def _cells(one: Estimate) -> list[Cell]:
    figure = "" if one.difference is None else f"{one.difference:+.2f}"
    if one.low is not None and one.high is not None:
        figure += f" ({one.low:+.2f}, {one.high:+.2f})"
    return [one.shown, one.withheld, figure, (one.verdict, _STYLES.get(one.verdict, "dim"))]


def _legend(effects: Sequence[Effect]) -> Iterator[str]:
    measures = sorted({measure for effect in effects for measure in effect.measures})
    yield "The difference is in sessions' outcomes, which run from 0 to 1: above 0 is good."
    if measures:
        yield f"Outcomes come from: {', '.join(measures)}."
    if any(effect.overall.verdict == estimates.TOO_LITTLE for effect in effects):
        yield f"A verdict takes {estimates.MIN_SESSIONS} sessions, {estimates.MIN_ARM} on a side."
    if any(effect.basis == "holdout" for effect in effects):
        yield "Sessions on a holdout list were not drawn by chance, so other changes can show too."
    if any(effect.basis == "observed" for effect in effects):
        yield (
            "Lessons fire in harder sessions, so one that was never withheld gets no verdict:"
            " set LESSON_DROPOUT_EPSILON=0.2."
        )
    if any(effect.suggestion for effect in effects):
        yield "Nothing was changed."
