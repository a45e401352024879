"""The plots under a replay: what each agent reported, and the time that it took, move by move."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from math import ceil, copysign, floor, log10

from arena.web.charts import Axis, Chart, Point, round_axis
from arena.web.formats import duration, number
from arena.web.replays import Action, Record

LARGEST_VALUE = 1e15
"""Agents report what they like, and an axis cannot span the whole range of a float."""
LARGEST_SCORE = 1000
"""In centipawns. Larger ones, and mates, would flatten the rest of the game."""
MAX_POINTS = 400
"""In one plot, which has hardly more pixels."""

Series = dict[int, list[Point]]
Reading = tuple[float, str] | None
"""An action's height in a plot and its words in the tooltip, if it has any."""


@dataclass(frozen=True)
class Plot:
    kind: str
    label: str
    chart: Chart


def replay_plots(record: Record, colours: Sequence[str]) -> list[Plot]:
    """The plots for which the match has any numbers."""
    scores, score_label = _series(record, _score), "Score"
    if len(record.summary.players) == 2:  # From one side, the curves meet where the engines agree.
        score_label += f", for {colours[0].capitalize() if colours else 'player 0'}"
        if 1 in scores:
            scores[1] = [replace(point, y=-point.y) for point in scores[1]]
    plots: list[tuple[str, str, Series, Callable[[list[float]], Axis]]] = [
        ("score", score_label, scores, _linear_axis),
        ("evaluation", "Expected return", _series(record, _value), _linear_axis),
        ("depth", "Depth", _series(record, _depth), _whole_axis),
        ("nodes", "Nodes", _series(record, _nodes), lambda ys: _log_axis(ys, _count)),
        ("time", "Time a move", _series(record, _time), lambda ys: _log_axis(ys, duration)),
    ]
    length = len(record.steps)
    moves = Axis(0, length, _whole_axis([length]).ticks)
    return [
        Plot(kind, label, Chart(moves, axis([p.y for ps in series.values() for p in ps]), series))
        for kind, label, series, axis in plots
        if series
    ]


def _score(action: Action) -> Reading:
    if (mate := _note(action, "mate")) is not None:
        return copysign(LARGEST_SCORE, mate or -1), f"mate {number(mate, '+g')}"
    if (score := _note(action, "score")) is not None:
        return max(-LARGEST_SCORE, min(score, LARGEST_SCORE)), f"score {number(score, '+g')}"
    return None


def _value(action: Action) -> Reading:
    """An engine's `value` only repeats its score."""
    value = _note(action, "value")
    return None if value is None or _score(action) else (value, number(value, "+.3g"))


def _depth(action: Action) -> Reading:
    return None if (depth := _note(action, "depth")) is None else (depth, number(depth, "g"))


def _nodes(action: Action) -> Reading:
    nodes = _note(action, "nodes")
    return (log10(nodes), number(nodes)) if nodes and nodes >= 1 else None


def _time(action: Action) -> Reading:
    seconds = action.seconds
    return (log10(seconds), duration(seconds)) if seconds and seconds > 0 else None


def _note(action: Action, key: str) -> float | None:
    said = action.info.get(key)
    if isinstance(said, bool) or not isinstance(said, int | float):
        return None
    return said if abs(said) < LARGEST_VALUE else None


def _series(record: Record, read: Callable[[Action], Reading]) -> Series:
    """Each seat's points, or evenly spaced ones that end with its last."""
    series: Series = {}
    for move, step in enumerate(record.steps, start=1):
        for action in step:
            if action.seat is not None and action.seat >= 0 and (reading := read(action)):
                point = Point(move, reading[0], f"Move {move}: {reading[1]}")
                series.setdefault(action.seat, []).append(point)
    stride = ceil(sum(map(len, series.values())) / MAX_POINTS)
    return {seat: series[seat][::-stride][::-1] for seat in sorted(series)}


def _linear_axis(values: Iterable[float]) -> Axis:
    return round_axis([0, *values])


def _whole_axis(values: Iterable[float]) -> Axis:
    axis = _linear_axis([1, *values])
    return replace(axis, ticks={tick: text for tick, text in axis.ticks.items() if tick % 1 == 0})


def _log_axis(powers: Sequence[float], spell: Callable[[float], str]) -> Axis:
    """An axis of powers of ten, since agents differ a thousandfold."""
    low, high = floor(min(powers)), floor(max(powers)) + 1
    ticks = range(low, high + 1, ceil((high - low) / 4))
    return Axis(low - 0.1, high + 0.1, {tick: spell(10.0**tick) for tick in ticks})


def _count(power_of_ten: float) -> str:
    thousands = round(log10(power_of_ten)) // 3
    return f"{power_of_ten / 1000**thousands:g}{' kMGTP'[thousands]}".strip()
