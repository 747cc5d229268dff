"""Charts as inline SVG. They hold no colour or script: the page's style sheet dresses them."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import date, timedelta
from math import ceil
from xml.etree import ElementTree

import attrs
import pygal
from markupsafe import Markup

from failmem.kit import clean, one_line

_NAMED_FAMILIES = 7
_MOST_BARS = 62
_FEWEST_BARS = 9
_MOST_LABELS = 8
_CHARACTER_STEPS = (0, 250, 500, 1_000, 2_000, 4_000, 8_000, 16_000)


@attrs.frozen
class Chart:
    svg: Markup
    #: Each series with its total, in the order of the colours.
    legend: list[tuple[str, int]]
    unit: str = ""


@attrs.frozen
class _Unit:
    name: str
    number: Callable[[date], int]
    label: Callable[[int], str]


def _day_label(day: date) -> str:
    return f"{day:%b} {day.day}"


_UNITS = [
    _Unit("day", date.toordinal, lambda n: _day_label(date.fromordinal(n))),
    _Unit(
        "week",
        lambda day: (day - date.min).days // 7,
        lambda n: _day_label(date.min + timedelta(weeks=n)),
    ),
    _Unit(
        "month",
        lambda day: day.year * 12 + day.month - 1,
        lambda n: f"{date(n // 12, n % 12 + 1, 1):%b %Y}",
    ),
]


def timeline(failures: Mapping[tuple[date, str], int]) -> Chart:
    """Failures by family. One first bar takes whatever is too old for the axis."""
    first, last = min(failures)[0], max(failures)[0]
    fitting = (unit for unit in _UNITS if unit.number(last) - unit.number(first) < _MOST_BARS)
    unit = next(fitting, _UNITS[-1])
    end = unit.number(last)
    start = max(min(unit.number(first), end - _FEWEST_BARS + 1), end - _MOST_BARS + 1, 1)
    totals: Counter[str] = Counter()
    for (_, family), count in failures.items():
        totals[family] += count
    named = [family for family, _ in totals.most_common()]
    if len(named) > _NAMED_FAMILIES + 1:
        named = named[:_NAMED_FAMILIES]
    rest = f"{len(totals) - len(named)} other families"
    series = {name: [0] * (end - start + 1) for name in [*named, rest]}
    for (day, family), count in failures.items():
        series.get(family, series[rest])[max(0, unit.number(day) - start)] += count
    labels = [unit.label(number) for number in range(start, end + 1)]
    if unit.number(first) < start:
        labels[0] = f"to {labels[0]}"
    filled = [(one_line(clean(name), 40), bars) for name, bars in series.items() if any(bars)]
    return attrs.evolve(_bars(labels, filled, height=250, most_labels=_MOST_LABELS), unit=unit.name)


def histogram(characters: Collection[int]) -> Chart:
    """How many sessions were given how much text."""
    sessions = Counter(bisect_left(_CHARACTER_STEPS, count) for count in characters)
    labels = ["none", *(f"≤ {step:,}" for step in _CHARACTER_STEPS[1:]), "more"]
    bars = [sessions[step] for step in range(len(labels))]
    return _bars(labels, [("sessions", bars)], height=170, most_labels=len(labels))


def _bars(
    labels: list[str], series: Sequence[tuple[str, list[int]]], *, height: int, most_labels: int
) -> Chart:
    every = ceil(len(labels) / most_labels)
    chart = pygal.StackedBar(
        width=920,
        height=height,
        margin=8,
        margin_left=16,
        css=[],
        js=[],
        show_legend=False,
        x_labels=[label if index % every == 0 else "" for index, label in enumerate(labels)],
        truncate_label=-1,
        include_x_axis=True,
        order_min=0,
        min_scale=2,
        max_scale=6,
        value_formatter="{:,.0f}".format,
    )
    for name, bars in series:
        values = zip(labels, bars, strict=True)
        chart.add(name, [{"value": n, "label": f"{at}: {n:,} {name}"} for at, n in values])
    return Chart(_plain(chart.render()), [(name, sum(bars)) for name, bars in series])


def _plain(drawing: bytes) -> Markup:
    """Only the plot, with the browser's own tooltips in place of pygal's scripted ones."""
    svg = ElementTree.fromstring(drawing)
    for parent in list(svg.iter()):
        parent.tag = parent.tag.rpartition("}")[2]
    for parent in list(svg.iter()):
        for child in list(parent):
            classes = child.get("class", "").split()
            flat = classes == ["bar"] and child.find("rect[@height='0.0']") is not None
            if child.tag == "desc" and classes == ["label"]:
                child.tag, child.attrib = "title", {}
            elif flat or child.tag in ("defs", "desc", "title") or "tooltip-overlay" in classes:
                parent.remove(child)
    svg.attrib = {"viewBox": svg.attrib["viewBox"]}
    return Markup(ElementTree.tostring(svg, encoding="unicode"))
