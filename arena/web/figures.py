"""Figures for a paper, drawn by Matplotlib. Each board gets one panel."""

import re
from collections.abc import Callable, Sequence
from io import BytesIO
from math import nan
from typing import Any

from arena.core.errors import InputError, suggest
from arena.core.extras import missing_extra
from arena.core.game import Scoring
from arena.web.crosstables import read_crosstable, shading
from arena.web.formats import number, signed, version_label
from arena.web.scoreboards import BoardReader, Row, strength

MAX_PANELS = 12
MAX_LABEL = 40
NUMBERED_CELLS = 24
"""With more rows than this, a crosstable's cells are too small to hold their numbers."""
BLUE, ORANGE = "#2563c9", "#d9730d"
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
        raise InputError(f"that is {len(panels)} pools. Choose with --game or --tournament.")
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


def ratings_panel(reader: BoardReader, top: int) -> Panel:
    """The best agents' strengths, with their intervals."""
    everyone, scoring = reader.rows(), reader.board.scoring
    rows, split = everyone[:top], len({row.group for row in everyone}) > 1

    def draw(axes: Any) -> tuple[float, float]:
        values, lows, highs = _estimates(rows, scoring)
        places = range(len(rows))
        axes.hlines(places, lows, highs, color=BLUE, linewidth=1.5)
        axes.plot(values, places, "o", color=BLUE, markersize=4.5)
        names = [_label(row.agent) + (f" (group {row.group})" if split else "") for row in rows]
        axes.set_yticks(places, names)
        axes.set(xlabel=_measure(scoring), ylim=(len(rows) - 0.5, -0.5), title=_title(reader))
        axes.grid(axis="x", color="0.9")
        return 6.0, 0.9 + 0.24 * len(rows)

    return draw


def crosstable_panel(reader: BoardReader, top: int) -> Panel:
    """The best agents' results against each other, as a heat map."""
    table, scoring = read_crosstable(reader, size=top), reader.board.scoring
    shade = shading((cell for cells in table.cells for cell in cells), scoring)
    names = [_label(row.agent) for row in table.rows.items]

    def draw(axes: Any) -> tuple[float, float]:
        from matplotlib.colors import LinearSegmentedColormap

        colours = LinearSegmentedColormap.from_list("lead", [ORANGE, "#f7f7f5", BLUE])
        leads = [[shade(cell) if cell else nan for cell in cells] for cells in table.cells]
        mesh = axes.pcolormesh(leads, cmap=colours, vmin=-1, vmax=1, edgecolors="w", linewidth=0.5)
        for y, cells in enumerate(table.cells if len(names) <= NUMBERED_CELLS else ()):
            for x, cell in enumerate(cells):
                if cell:
                    percent = number(100 * cell.score)
                    text = signed(cell.mean_return, scoring) if scoring == "score" else percent
                    ink = "white" if shade(cell) > 0.75 else "black"
                    axes.text(x + 0.5, y + 0.5, text, ha="center", va="center", color=ink, size=7.5)
        middles = [place + 0.5 for place in range(len(names))]
        axes.set_xticks(middles, names, rotation=45, ha="right", rotation_mode="anchor")
        axes.set_yticks(middles, names)
        axes.set(ylim=(len(names), 0), title=_title(reader))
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
        side = min(0.45 * len(names), 11) + 0.06 * max(map(len, names))
        return max(side + 1.6, 5.0), max(side + 0.6, 2.5)

    return draw


def history_panels(readers: Sequence[BoardReader], agent: str) -> list[Panel]:
    """An agent's strength across its versions, on each board where it has played."""
    panels = [
        _history_panel(reader, history) for reader in readers if (history := reader.history(agent))
    ]
    if not panels:
        names = {row.agent for reader in readers for row in reader.rows()}
        raise InputError(f'no agent named "{agent}" has a rating. {suggest(agent, names)}')
    return panels


def _history_panel(reader: BoardReader, history: Sequence[Row]) -> Panel:
    places = [place for place, row in enumerate(history) if row.group == history[-1].group]
    values, lows, highs = _estimates([history[place] for place in places], reader.board.scoring)

    def draw(axes: Any) -> tuple[float, float]:
        axes.fill_between(places, lows, highs, color=BLUE, alpha=0.15, linewidth=0)
        axes.plot(places, values, "o-", color=BLUE, markersize=4)
        ticks = places[:: 1 + len(places) // 12]
        axes.set_xticks(ticks, [version_label(history, place) for place in ticks])
        axes.set(xlabel="Version", ylabel=_measure(reader.board.scoring), title=_title(reader))
        axes.grid(axis="y", color="0.9")
        return 6.0, 3.4

    return draw


def _estimates(rows: Sequence[Row], scoring: Scoring) -> list[list[float]]:
    """The values, the lower ends and the upper ends, with NaN for what is unknown."""
    estimates = [strength(row, scoring) for row in rows]
    columns = zip(*((e.value, e.low, e.high) for e in estimates), strict=True)
    return [[nan if value is None else value for value in column] for column in columns]


def _measure(scoring: Scoring) -> str:
    return f"{'Mean return' if scoring == 'score' else 'Elo'}, with 95% interval"


def _title(reader: BoardReader) -> str:
    return _label(str(reader.scope), 2 * MAX_LABEL)


def _label(text: str, limit: int = MAX_LABEL) -> str:
    """Text that fits, without the control characters that XML cannot hold."""
    text = re.sub(r"[\x00-\x1f\ufffe\uffff]", " ", text)
    if len(text) <= limit:
        return text
    # Checkpoints and options differ at the end of a name, so the middle is what goes.
    return f"{text[: limit // 2]}\N{HORIZONTAL ELLIPSIS}{text[1 - limit // 2 :]}"
