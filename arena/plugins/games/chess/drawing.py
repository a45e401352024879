"""A chess position as text and as SVG, from White's side, with the last move marked."""

import chess

from arena.plugins.games.chess.actions import UCI
from arena.plugins.games.chess.position import MOVES, ChessState, Shuffle
from arena.plugins.games.grid import grid
from arena.plugins.games.render import svg

CELL = 48
MARGIN = 24
PIECE_SIZE = 40
LIGHT, DARK = "#f0dfc0", "#b98f63"
NOT_EMOJI = "\N{VARIATION SELECTOR-15}"


def as_text(state: ChessState | Shuffle) -> str:
    pieces = _pieces(state)
    lines = [grid.draw_square(8, lambda square: str(pieces.get(square, ".")))]
    if isinstance(state, ChessState):
        lines.append(state.shared_board.fen())
        if state.action is not None:
            lines.append(f"Last move: {UCI[state.action]}")
    return "\n".join(lines)


def as_svg(state: ChessState | Shuffle) -> str:
    dark = "".join(map(_outline, chess.scan_forward(chess.BB_DARK_SQUARES)))
    shapes = [
        svg.shape("rect", x=MARGIN, y=MARGIN, width=8 * CELL, height=8 * CELL, fill=LIGHT),
        svg.shape("path", d=dark, fill=DARK),
    ]
    for index in range(8):
        x, y = _centre(9 * index)
        shapes.append(svg.label(x, 1.5 * MARGIN + 8 * CELL, chess.FILE_NAMES[index]))
        shapes.append(svg.label(MARGIN / 2, y, index + 1))
    if isinstance(state, ChessState) and state.action is not None:
        move = MOVES[state.action]
        squares = _outline(move.from_square) + _outline(move.to_square)
        shapes.append(
            svg.shape("path", d=squares, fill=svg.AMBER, fill_opacity=0.5, stroke=svg.HIGHLIGHT)
        )
    for square, piece in _pieces(state).items():
        x, y = _centre(square)
        # A white piece's glyph is only an outline, so the solid one goes under it.
        solid = chess.UNICODE_PIECE_SYMBOLS[piece.symbol().lower()] + NOT_EMOJI
        shapes.append(svg.label(x, y, solid, PIECE_SIZE, "#fff" if piece.color else svg.INK))
        if piece.color:
            shapes.append(svg.label(x, y, piece.unicode_symbol(), PIECE_SIZE, svg.INK))
    side = 8 * CELL + 2 * MARGIN
    return svg.document(side, side, svg.PAPER, shapes)


def _pieces(state: ChessState | Shuffle) -> dict[int, chess.Piece]:
    return state.shared_board.piece_map() if isinstance(state, ChessState) else {}


def _centre(square: int) -> tuple[float, float]:
    rank, file = divmod(square, 8)
    return MARGIN + CELL * (file + 0.5), MARGIN + CELL * (7.5 - rank)


def _outline(square: int) -> str:
    x, y = _centre(square)
    return f"M{x - CELL / 2:g} {y - CELL / 2:g}h{CELL}v{CELL}h-{CELL}z"
