"""Figures for a paper, drawn by Matplotlib. Each board gets a panel for each role."""

import re
from collections.abc import Callable, Mapping, Sequence
from io import BytesIO
from itertools import cycle
from math import nan
from typing import Any

from arena.core.errors import InputError, located
from arena.core.extras import missing_extra
from arena.core.game import Scoring
from arena.store.ratings.standings import Standing
from arena.web.board_roles import BoardRole, name_measure
from arena.web.crosstables import read_crosstable, shading
from arena.web.formats import number, signed
from arena.web.learning_curves import LearningCurves, RunGroup
from arena.web.scoreboards import strength

MAX_PANELS = 12
MAX_LABEL = 40
MAX_TITLE = 80
NUMBERED_CELLS = 24
"""With more rows than this, a crosstable's cells are too small to hold their numbers."""
BLUE, ORANGE = "#2563c9", "#d9730d"
COLOURS = (BLUE, ORANGE, "#009e73", "#cc79a7", "#444444", "#56b4e9", "#8c510a")
MARKERS = "os^Dv"
"""They tell curves apart in grey, and where the colours repeat."""
MAX_MARKERS = 20
STYLE = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "text.parse_math": False,  # A name may hold dollar signs.
    "text.usetex": False,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # Journals refuse the default, Type 3.
}

Panel = Callable[[Any], tuple[float, float]]
"""Draws on Matplotlib axes, and returns the width and height that it wants, in inches."""


def draw_figure(panels: Sequence[Panel], format: str) -> bytes:
    try:
        from matplotlib import rc_context
        from matplotlib.figure import Figure
    except ImportError as error:
        raise missing_extra("plot", error) from error
    if len(panels) > MAX_PANELS:
        raise InputError(
            f"that is {len(panels)} panels. Choose with --game, --tournament or --role."
        )
    with rc_context(STYLE):
        figure = Figure(layout="constrained")
        grid = figure.add_gridspec(len(panels))
        sizes = [panel(figure.add_subplot(grid[place])) for place, panel in enumerate(panels)]
        widths, heights = zip(*sizes, strict=True)
        grid.set_height_ratios(heights)
        figure.set_size_inches(max(widths), sum(heights))
        file = BytesIO()
        figure.savefig(file, format=format, dpi=200)
    return file.getvalue()


def ratings_panel(board: BoardRole, top: int, anchor: Mapping[str, float]) -> Panel:
    """The best agents' strengths, with their intervals."""
    with located(board):
        everyone, scoring = list(board.table(anchor).values()), board.scoring
    rows, split = everyone[:top], len({row.group for row in everyone}) > 1

    def draw(axes: Any) -> tuple[float, float]:
        values, lows, highs = _estimates(rows, scoring)
        places = range(len(rows))
        axes.hlines(places, lows, highs, color=BLUE, linewidth=1.5)
        axes.plot(values, places, "o", color=BLUE, markersize=4.5)
        names = [_label(row.agent) + (f" (group {row.group})" if split else "") for row in rows]
        axes.set_yticks(places, names)
        label = f"{name_measure(rows, scoring)}, with 95% interval"
        axes.set(xlabel=label, ylim=(len(rows) - 0.5, -0.5), title=_label(str(board), MAX_TITLE))
        axes.grid(axis="x", color="0.9")
        return 6.0, 0.9 + 0.24 * len(rows)

    return draw


def cost_panel(board: BoardRole, top: int, anchor: Mapping[str, float], measure: str) -> Panel:
    """Strength against the "cost" or the "tokens" of a game. Other agents are level lines."""
    with located(board):
        everyone, scoring = list(board.table(anchor).values()), board.scoring
    rows = [row for row in everyone if row.cost is not None][:top]
    others = [row for row in everyone if row.cost is None][: top - len(rows)]
    if not rows:
        raise InputError(f"{board}: no agent has noted any tokens or cost.")
    tokens = [(row.input_tokens or 0) + (row.output_tokens or 0) for row in rows]
    totals = tokens if measure == "tokens" else [row.cost or 0.0 for row in rows]
    spent = [total / row.games for total, row in zip(totals, rows, strict=True)]

    def draw(axes: Any) -> tuple[float, float]:
        values, lows, highs = _estimates(rows, scoring)
        axes.vlines(spent, lows, highs, color=BLUE, linewidth=1.5)
        axes.plot(spent, values, "o", color=BLUE, markersize=4.5)
        for row, x, y in zip(rows, spent, values, strict=True):
            axes.annotate(_label(row.agent), (x, y), (5, 3), textcoords="offset points", size=8)
        for row, y in zip(others, _estimates(others, scoring)[0] if others else (), strict=True):
            axes.axhline(y, color="0.6", linestyle="--", linewidth=0.8)
            place = {"transform": axes.get_yaxis_transform(), "ha": "right", "va": "bottom"}
            axes.text(1, y, _label(row.agent), color="0.4", size=8, **place)
        axes.set(
            xscale="log" if 0 < 10 * min(spent) < max(spent) else "linear",
            xlabel=f"{measure.capitalize()} a game",
            ylabel=f"{name_measure(rows, scoring)}, with 95% interval",
            title=_label(str(board), MAX_TITLE),
        )
        axes.margins(x=0.2)
        return 6.0, 4.0

    return draw


def crosstable_panel(board: BoardRole, top: int) -> Panel:
    """The best agents' results against each other, as a heat map."""
    table, scoring = read_crosstable(board.reader, size=top, role=board.role), board.scoring
    shade = shading((cell for cells in table.cells for cell in cells), scoring)
    names = [_label(row.agent) for row in table.rows.items]
    opponents = [
        _label(row.agent) + (f" ({row.role})" if row.role else "") for row in table.columns.items
    ]
    if not opponents:
        raise InputError(f"{board}: nobody had an opponent, so there is no crosstable.")
    size = max(len(names), len(opponents))

    def draw(axes: Any) -> tuple[float, float]:
        from matplotlib.colors import LinearSegmentedColormap

        colours = LinearSegmentedColormap.from_list("lead", [ORANGE, "#f7f7f5", BLUE])
        leads = [[shade(cell) if cell else nan for cell in cells] for cells in table.cells]
        mesh = axes.pcolormesh(leads, cmap=colours, vmin=-1, vmax=1, edgecolors="w", linewidth=0.5)
        for y, cells in enumerate(table.cells if size <= NUMBERED_CELLS else ()):
            for x, cell in enumerate(cells):
                if cell:
                    percent = number(100 * cell.score)
                    text = signed(cell.mean_return, scoring) if scoring == "score" else percent
                    ink = "white" if shade(cell) > 0.75 else "black"
                    axes.text(x + 0.5, y + 0.5, text, ha="center", va="center", color=ink, size=7.5)
        middles = [place + 0.5 for place in range(size)]
        axes.set_xticks(
            middles[: len(opponents)], opponents, rotation=45, ha="right", rotation_mode="anchor"
        )
        axes.set_yticks(middles[: len(names)], names)
        axes.set(ylim=(len(names), 0), title=_label(str(board), MAX_TITLE))
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        bar = axes.figure.colorbar(mesh, ax=axes, shrink=0.7)
        if scoring == "score":
            largest = max((abs(c.mean_return) for row in table.cells for c in row if c), default=1)
            labels = [signed(end * largest, scoring) for end in (-1, 0, 1)]
            bar.set_ticks([-1, 0, 1], labels=labels)
        else:
            bar.set_ticks([-1, 0, 1], labels=["0", "50", "100"])
        bar.set_label("Row's mean return" if scoring == "score" else "Row's score (%)")
        side = min(0.45 * size, 11) + 0.06 * max(map(len, names + opponents))
        return max(side + 1.6, 5.0), max(side + 0.6, 2.5)

    return draw


def history_panel(curves: LearningCurves) -> Panel:
    """A learning curve for each group of runs, and a level line for each baseline."""

    def draw(axes: Any) -> tuple[float, float]:
        from matplotlib.ticker import EngFormatter, MaxNLocator

        styles = zip(curves.groups, cycle(COLOURS), cycle(MARKERS))
        lines = [_draw_group(axes, *style) for style in styles]
        labels = [
            _label(group.pattern) + (f" ({len(group.runs)} runs)" if len(group.runs) > 1 else "")
            for group in curves.groups
        ]
        axes.legend(lines, labels, frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
        axes.xaxis.set_major_locator(
            MaxNLocator(7, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1)
        )
        axes.xaxis.set_major_formatter(EngFormatter(sep="") if curves.by_step else "v{x:.0f}")
        anchors = ", ".join(f"{_label(name)} = {elo:g}" for name, elo in curves.anchor.items())
        axes.set(
            xlabel="Step" if curves.by_step else "Version",
            ylabel=curves.measure + (f" ({anchors})" if anchors else ""),
            title=_label(curves.title, MAX_TITLE),
        )
        axes.annotate(
            _explain_bands(curves.groups),
            (0.5, 0),
            (0, -4),
            xycoords=axes.xaxis.label,
            textcoords="offset points",
            ha="center",
            va="top",
            size=7.5,
            color="0.35",
        )
        axes.grid(axis="y", color="0.9")
        axes.set_axisbelow(True)
        return 5.6 + 0.06 * max(map(len, labels)), max(3.5, 0.8 + 0.2 * len(labels))

    return draw


def _draw_group(axes: Any, group: RunGroup, colour: str, marker: str) -> Any:
    """Draw a group's mean and band, and return the line for the legend."""
    mean, shade = group.mean(), {"color": colour, "alpha": 0.18, "linewidth": 0}
    if group.is_baseline:
        axes.axhspan(mean.lows[0], mean.highs[0], **shade)
        return axes.axhline(mean.values[0], color=colour, linestyle="--", linewidth=1.2)
    if len(mean.steps) == 1:  # A band would have no width.
        axes.vlines(mean.steps, mean.lows, mean.highs, **shade | {"linewidth": 6})
    axes.fill_between(mean.steps, mean.lows, mean.highs, **shade)
    for run in group.runs if len(group.runs) > 1 else ():
        dot = "." if len(run.steps) == 1 else None
        axes.plot(run.steps, run.values, color=colour, linewidth=0.5, alpha=0.5, marker=dot)
    # Markers are on every point of a short curve, and otherwise evenly spaced along the line.
    every = 1 if len(mean.steps) <= MAX_MARKERS else 0.1
    (line,) = axes.plot(
        mean.steps,
        mean.values,
        color=colour,
        marker=marker,
        markersize=3.5,
        markevery=every,
        zorder=3,
    )
    return line


def _explain_bands(groups: Sequence[RunGroup]) -> str:
    several = [len(group.runs) > 1 for group in groups]
    if not any(several):
        return "Shaded: 95% interval."
    lone = "" if all(several) else ", or a lone agent's 95% interval"
    return f"Bold: mean of the runs. Shaded: lowest to highest run{lone}."


def _estimates(rows: Sequence[Standing], scoring: Scoring) -> list[list[float]]:
    """The values, the lower ends and the upper ends, with NaN for what is unknown."""
    estimates = [strength(row, scoring) for row in rows]
    columns = zip(*((e.value, e.low, e.high) for e in estimates), strict=True)
    return [[nan if value is None else value for value in column] for column in columns]


def _label(text: str, limit: int = MAX_LABEL) -> str:
    """Text that fits, without the control characters that XML cannot hold."""
    text = re.sub(r"[\x00-\x1f\ufffe\uffff]", " ", text)
    if len(text) <= limit:
        return text
    # Checkpoints and options differ at the end of a name, so the middle is what goes.
    return f"{text[: limit // 2]}\N{HORIZONTAL ELLIPSIS}{text[1 - limit // 2 :]}"
