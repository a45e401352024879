"""The geometry of the pages' charts. Places are percentages, so a chart fits any width."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import ceil, floor, log10

from arena.core.checkpoint_names import checkpoint_step
from arena.core.game import Scoring
from arena.store.log.schedule_state import SequentialTest
from arena.web.formats import interval, number, signed, version_label
from arena.web.scoreboards import Row, strength

SMALLEST_SPAN = 1e-9
LABELLED_VERSIONS = 6

_UNITS = ((10**9, "G"), (10**6, "M"), (1000, "k"), (1, ""))


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: Mapping[float, str]

    def at(self, value: float) -> float:
        return round(100 * (value - self.low) / (self.high - self.low), 2)


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    title: str
    low: float | None = None
    high: float | None = None
    agent: Row | None = None


@dataclass(frozen=True)
class Chart:
    x: Axis
    y: Axis
    series: Mapping[int, Sequence[Point]]
    """By seat."""


def round_axis(values: Iterable[float | None], steps: int = 4) -> Axis:
    """An axis that holds the values, with about `steps` round steps."""
    known = [value for value in values if value is not None] or [0.0]
    low, high = min(known), max(known)
    if high - low < SMALLEST_SPAN * max(1, abs(high)):
        low, high = low - 1, high + 1
    step = _round_step((high - low) / steps)
    margin = (high - low) / 25
    low, high = low - margin, high + margin
    while floor(high / step) - ceil(low / step) < 1:  # One label would give no scale.
        step = _round_step(step / 2.6)
    ticks = [index * step for index in range(ceil(low / step), floor(high / step) + 1)]
    return Axis(low, high, {tick: number(tick, ".10g") for tick in ticks})


def strength_axis(rows: Iterable[Row], scoring: Scoring) -> Axis:
    estimates = [strength(row, scoring) for row in rows]
    return round_axis((value for e in estimates for value in (e.low, e.value, e.high)), steps=5)


def learning_curve(history: Sequence[Row], scoring: Scoring) -> Chart:
    """Strength by step, or else by version, less those with no chain of games to the newest."""
    steps = [step for row in history if (step := checkpoint_step(row.agent)) is not None]
    places: Sequence[int] = range(len(history))
    if len(set(steps)) == len(history):
        places, x = steps, _count_axis(steps)
    else:
        labelled = places[:: -ceil(len(history) / LABELLED_VERSIONS)]
        x = Axis(-0.5, len(history) - 0.5, {n: version_label(history, n) for n in labelled})
    points = []
    for index, (place, row) in enumerate(zip(places, history, strict=True)):
        e = strength(row, scoring)
        if e.value is not None and row.group == history[-1].group:
            name = row.agent if steps else f"{row.agent}, {version_label(history, index)}"
            title = f"{name}: {signed(e.value, scoring)} ({interval(e, scoring)})"
            points.append(Point(place, e.value, title, e.low, e.high, row))
    y = round_axis((value for point in points for value in (point.low, point.y, point.high)), 5)
    return Chart(x, y, {0: points})


def llr_chart(test: SequentialTest) -> Chart:
    """The log-likelihood ratio by games counted. The only labels are 0 and the test's bounds."""
    points = [
        Point(2 * pairs, llr, f"After {2 * pairs:,} games: {number(llr, '.2f')}")
        for pairs, llr in test.llr
    ]
    y = round_axis([*test.bounds, *(point.y for point in points)])
    ticks = {0.0: "0", **{bound: number(bound, ".2f") for bound in test.bounds}}
    return Chart(_count_axis([0, max(2, points[-1].x)]), replace(y, ticks=ticks), {0: points})


def _count_axis(counts: Sequence[float]) -> Axis:
    """An axis whose labels are whole numbers, as short as "20k" and "1.5M"."""
    axis = round_axis(counts)
    scale, unit = next((s, u) for s, u in _UNITS if axis.high - axis.low >= 2 * s or s == 1)
    ticks = {t: f"{t / scale:.10g}{unit if t else ''}" for t in axis.ticks if t == round(t)}
    return replace(axis, ticks=ticks)


def _round_step(least: float) -> float:
    power = 10.0 ** floor(log10(least))
    return next(factor * power for factor in (1, 2, 5, 10, 20) if factor * power >= least)
