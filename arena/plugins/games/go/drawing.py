"""A Go position as text and as SVG, with the last move marked."""

from arena.plugins.games.go.board import GoState, points_in
from arena.plugins.games.render import svg
from arena.records.go_notation import COLUMNS, point_name

CELL = 28
PLAYERS = ("Black", "White")


def as_text(state: GoState) -> str:
    size, board = state.size, state.board
    rows = [f"{row + 1:>2} " + " ".join(board[row * size :][:size]) for row in range(size)]
    return "\n".join([*reversed(rows), "   " + " ".join(COLUMNS[:size]), _caption(state)])


def as_svg(state: GoState) -> str:
    size = state.size
    side, edge, span = CELL * (size + 2), 1.5 * CELL, CELL * (size - 1)
    shapes = []
    for index in range(size):
        x, y = _centre(index * (size + 1), size)
        lines = f"M{x:g} {edge:g}v{span}M{edge:g} {y:g}h{span}"
        shapes.append(svg.shape("path", d=lines, stroke=svg.DARK_WOOD))
        shapes.append(svg.label(x, edge + span + CELL, COLUMNS[index], fill=svg.INK))
        shapes.append(svg.label(edge - CELL, y, index + 1, fill=svg.INK))
    shapes += [_dot(point, size, 3, fill=svg.DARK_WOOD) for point in _star_points(size)]
    for stones, fill in zip(state.stones, (svg.INK, svg.PAPER), strict=True):
        shapes += [_dot(point, size, 13, fill=fill, stroke=svg.INK) for point in points_in(stones)]
    if state.moves and state.moves[-1] != state.pass_action:
        shapes.append(_dot(state.moves[-1], size, 4, fill=svg.HIGHLIGHT))
    shapes.append(svg.label(side / 2, side + 0.4 * CELL, _caption(state), fill=svg.INK))
    return svg.document(side, side + CELL, svg.WOOD, shapes)


def _caption(state: GoState) -> str:
    if not state.actors:
        lead = state.score()
        return f"{PLAYERS[lead < 0]} wins by {abs(lead):g}" if lead else "A draw"
    if not state.moves:
        return f"{PLAYERS[state.mover]} to play"
    last, player = state.moves[-1], PLAYERS[1 - state.mover]
    if last == state.pass_action:
        return f"{player} passed"
    return f"{player} played {point_name(last, state.size)}"


def _star_points(size: int) -> set[int]:
    if size < 9 or size % 2 == 0:
        return set()
    corner, middle = 3 if size > 11 else 2, size // 2
    lines = [corner, size - 1 - corner, *[middle] * (size > 13)]
    return {row * size + column for row in lines for column in lines} | {middle * (size + 1)}


def _dot(point: int, size: int, radius: float, **style: str) -> str:
    x, y = _centre(point, size)
    return svg.shape("circle", cx=x, cy=y, r=radius, **style)


def _centre(point: int, size: int) -> tuple[float, float]:
    row, column = divmod(point, size)
    return CELL * (column + 1.5), CELL * (size - row + 0.5)
