"""Chess as a game: its notation, encoding and evaluation."""

from __future__ import annotations

import re
from math import tanh
from typing import TYPE_CHECKING, Any

import chess

from arena.core.errors import InputError
from arena.core.game import CHANCE, SETUP, Game, State
from arena.core.notation import setup_move, setup_position
from arena.plugins.games.chess import drawing
from arena.plugins.games.chess.actions import ACTIONS, UCI
from arena.plugins.games.chess.position import (
    CHESS960_STARTS,
    FIFTY_MOVES,
    ChessState,
    Shuffle,
    read_fen,
)

if TYPE_CHECKING:
    from arena.core.arrays import Float32Array

PAWNS_WORTH = {chess.PAWN: 1, chess.KNIGHT: 3, chess.BISHOP: 3, chess.ROOK: 5, chess.QUEEN: 9}
LARGE_LEAD = 8
MAX_EVALUATION = 0.9
"""Clear of 1, so that no guess is taken for a win."""

_MOVE_NUMBER = re.compile(r"^[0-9]+\.+")
_PIECE_MOVE = re.compile(r"[KkQqRrNn]|B(?![1-8](?:=?[QqRrBbNn])?[+#]?$)")


class Chess(Game):
    """Moves are written as in UCI, and read as that or as SAN."""

    action_count = len(UCI)
    actions_are_cells = False
    book_formats = ("epd", "pgn")
    colours = ("white", "black")
    encoding_shape = (8, 8, 16)
    max_steps = 20_000  # The fifty-move rule ends any game sooner.
    version = ""  # As in the pool of chess results that were imported without the rules.
    zero_sum = True

    def __init__(self, chess960: bool = False, fen: str | None = None) -> None:
        self.chess960 = chess960
        self.has_chance = chess960 and fen is None
        self._fen = chess.STARTING_FEN if fen is None else read_fen(fen, chess960)
        if ending := ChessState(self._fen, chess960).ending:
            raise InputError(f'the game is already over at "{fen}", by {ending}')

    def __str__(self) -> str:
        """Standard chess is plain `chess`, the pool that imported results have always had."""
        is_standard = not self.chess960 and self._fen == chess.STARTING_FEN
        return "chess" if is_standard else super().__str__()

    def describe(self) -> str:
        name, castling = (
            ("Chess960", "as the king taking its own rook") if self.chess960 else ("chess", "e1g1")
        )
        return (
            f"The game is {name}, by the usual rules. Player 0 is White, whose pieces are drawn as "
            "capitals, and player 1 is Black. Checkmate wins. Stalemate, insufficient material, "
            "the fifty-move rule and a threefold repetition are draws. A move is written as in "
            f"UCI, such as e2e4, or e7e8q for a promotion. Castling is written {castling}."
        )

    def start(self) -> ChessState | Shuffle:
        return Shuffle() if self.has_chance else ChessState(self._fen, self.chess960)

    def format_action(
        self, action: int | str, state: State | None = None, player: int | None = None
    ) -> str:
        if isinstance(action, str):
            return setup_move(action)
        return f"sp{action}" if player == CHANCE or type(state) is Shuffle else UCI[action]

    def parse_action(self, text: str, state: State | None = None, player: int | None = None) -> Any:
        """SAN needs the state. A leading `b` is always the file, and `Bxc3` always a bishop."""
        text = text.strip()
        if text.startswith(SETUP) and (state is None or state == self.start()):
            return read_fen(setup_position(text), self.chess960)
        if player == CHANCE or isinstance(state, Shuffle):
            found = re.fullmatch(r"sp([0-9]{1,3})", text.lower())
            if found and int(found[1]) < CHESS960_STARTS:
                return int(found[1])
            raise InputError(
                f'"{text[:100]}" is not a start of Chess960: give sp0 to sp959, or a FEN'
            )
        if text in ACTIONS:
            return ACTIONS[text]
        is_san = state is not None and chess.SAN_REGEX.match(text)  # As `B2c3` is.
        if text.lower() in ACTIONS and not is_san:
            return ACTIONS[text.lower()]
        if isinstance(state, ChessState):
            try:
                if move := state.shared_board.parse_san(_standard_case(text.rstrip("!?"))):
                    return ACTIONS[move.uci()]
            except chess.AmbiguousMoveError:
                raise InputError(f'"{text}" could be the move of more than one piece') from None
            except chess.IllegalMoveError:
                raise InputError(f'"{text}" is not legal in this position') from None
            except chess.InvalidMoveError:
                pass
        raise InputError(f'"{text[:100]}" is not a move in {self}: write one as Nf3 or g1f3')

    def split_moves(self, text: str) -> list[str]:
        """Also skips move numbers, as in `1. e4 e5 2.Nf3`."""
        return [move for word in super().split_moves(text) if (move := _MOVE_NUMBER.sub("", word))]

    def parse_board(self, text: str, player: int | None = None) -> ChessState:
        """A FEN."""
        state = ChessState(read_fen(text.strip(), self.chess960), self.chess960)
        if state.ending:
            raise InputError(f"the game is already over, by {state.ending}")
        return state

    def encode(self, observation: ChessState | Shuffle, player: int) -> Float32Array:
        """Planes of the player's six kinds of piece, the rival's, the rooks that may castle, the
        en passant square, whether the player is Black, and the share of the fifty moves used."""
        import numpy as np

        if not isinstance(observation, ChessState):
            return np.zeros(self.encoding_shape, np.float32)
        board, sides = observation.shared_board, (not player, bool(player))
        masks = [board.pieces_mask(kind, side) for side in sides for kind in chess.PIECE_TYPES]
        masks += [board.castling_rights, 1 << board.ep_square if board.ep_square else 0]
        masks += [chess.BB_ALL * player, 0]
        bits = np.unpackbits(np.array(masks, "<u8").view(np.uint8), bitorder="little")
        planes = bits.reshape(-1, 8, 8).transpose(1, 2, 0).astype(np.float32, order="C")
        planes[..., -1] = board.halfmove_clock / FIFTY_MOVES
        return planes

    def evaluate(self, state: ChessState, player: int) -> float:
        """The lead in material."""
        mask = state.shared_board.pieces_mask
        lead = sum(
            worth * (mask(kind, chess.WHITE).bit_count() - mask(kind, chess.BLACK).bit_count())
            for kind, worth in PAWNS_WORTH.items()
        )
        return MAX_EVALUATION * tanh((-lead if player else lead) / LARGE_LEAD)

    def draw(self, state: ChessState | Shuffle, viewer: int | None = None) -> str:
        return drawing.as_text(state)

    def draw_svg(self, state: ChessState | Shuffle, viewer: int | None = None) -> str:
        return drawing.as_svg(state)


def _standard_case(san: str) -> str:
    if san[:1] in "Oo0":
        return san.upper()
    return san.capitalize() if _PIECE_MOVE.match(san) else san.lower()
