"""A chess position, with the moves that led to it. White is player 0."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, Literal

import chess

from arena.core.errors import InputError
from arena.core.game import CHANCE, State
from arena.plugins.games.chess.actions import UCI
from arena.plugins.games.chess.legal import board_after, legal_actions

Ending = Literal[
    "checkmate", "stalemate", "insufficient material", "fifty-move rule", "threefold repetition"
]

MOVES = tuple(map(chess.Move.from_uci, UCI))
"""Each action as python-chess has it."""
CHESS960_STARTS = 960
FIFTY_MOVES = 100
SHORTEST_REPETITION = 8
"""In plies, as `FIFTY_MOVES` is."""

_CHESS960_OUTCOMES = tuple((number, 1 / CHESS960_STARTS) for number in range(CHESS960_STARTS))


class ChessState(State):
    """A start and the moves since, each state holding one move and the state before.

    The board and the legal actions are worked out when first asked for, so a process that only
    passes moves on to an engine pays for neither.
    """

    __slots__ = (
        "_board",
        "_ending",
        "_legal",
        "_uci_moves",
        "action",
        "chess960",
        "parent",
        "ply",
        "start_fen",
    )

    start_fen: str
    chess960: bool
    parent: ChessState | None
    action: int | None
    """The last move."""
    ply: int
    """Twice the full moves that are complete by the FEN's count, and 1 if Black is to move."""
    _board: chess.Board | None
    _ending: Ending | None
    _legal: tuple[int, ...] | None
    _uci_moves: str | None

    def __init__(self, fen: str = chess.STARTING_FEN, chess960: bool = False) -> None:
        """`fen` is as `read_fen` returns it."""
        self.start_fen, self.chess960 = fen, chess960
        self.parent = self.action = self._board = self._legal = None
        _, turn, *_, number = fen.split()
        self.ply, self._uci_moves = 2 * (int(number) - 1) + (turn == "b"), ""

    def apply(self, *actions: Any) -> ChessState:
        (action,) = actions
        if type(action) is str:
            return ChessState(action, self.chess960)
        after = object.__new__(ChessState)
        after.start_fen, after.chess960 = self.start_fen, self.chess960
        after.parent, after.action, after.ply = self, action, self.ply + 1
        after._board = after._legal = after._uci_moves = None
        return after

    @property
    def actors(self) -> tuple[int, ...]:
        return (self.ply & 1,) if self._legal or self._judge() else ()

    def legal_actions(self, player: int) -> tuple[int, ...]:
        return self._legal or self._judge() if player == self.ply & 1 else ()

    @property
    def ending(self) -> Ending | None:
        self._judge()
        return self._ending

    @property
    def returns(self) -> tuple[int, int]:
        if self.ending != "checkmate":
            return (0, 0)
        return (1, -1) if self.ply & 1 else (-1, 1)

    @property
    def fullmove_number(self) -> int:
        return self.ply // 2 + 1

    @property
    def uci_moves(self) -> str:
        """The moves since `start_fen`, as in UCI's `position` command: `e2e4 e7e5`."""
        if self._uci_moves is None:
            names, state = [], self
            while state._uci_moves is None:
                assert state.parent is not None and state.action is not None
                names.append(UCI[state.action])
                state = state.parent
            self._uci_moves = " ".join([state._uci_moves, *reversed(names)]).lstrip()
        return self._uci_moves

    @property
    def board(self) -> chess.Board:
        """A python-chess board of the caller's own, without the earlier moves."""
        return self.shared_board.copy(stack=False)

    @property
    def shared_board(self) -> chess.Board:
        """The state's own board, which must not be changed."""
        if self._board is not None:
            return self._board
        pending, state = [], self
        while state._board is None and state.parent is not None:
            pending.append(state)
            state = state.parent
        if state._board is None:
            state._board = chess.Board(state.start_fen, chess960=state.chess960)
        board = state._board
        for state in reversed(pending):
            assert state.action is not None
            state._board = board = board_after(board, MOVES[state.action])
        return board

    @property
    def actions(self) -> list[int]:
        """The moves since `start_fen`."""
        actions, state = [], self
        while state.parent is not None and state.action is not None:
            actions.append(state.action)
            state = state.parent
        return actions[::-1]

    def _judge(self) -> tuple[int, ...]:
        """The legal actions, which are none if the game is over. A draw needs no claim."""
        if self._legal is None:
            board = self.shared_board
            legal, self._ending = legal_actions(board), None
            if not legal:
                self._ending = "checkmate" if board.is_check() else "stalemate"
            elif board.halfmove_clock >= FIFTY_MOVES:
                self._ending = "fifty-move rule"
            elif not (board.pawns or board.rooks) and board.is_insufficient_material():
                self._ending = "insufficient material"
            elif board.halfmove_clock >= SHORTEST_REPETITION and self._is_third_time(board):
                self._ending = "threefold repetition"
            self._legal = () if self._ending else legal
        return self._legal

    def _is_third_time(self, board: chess.Board) -> bool:
        times, state = 1, self
        for _ in range(board.halfmove_clock // 2):
            if state.parent is None or state.parent.parent is None:
                break
            state = state.parent.parent
            earlier = state._board
            assert earlier is not None
            if earlier.occupied == board.occupied and _position(earlier) == _position(board):
                times += 1
        return times >= 3

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ChessState) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self.start_fen, self.chess960, self.actions)

    def __repr__(self) -> str:
        return f"<ChessState {self.shared_board.fen()}>"

    def _identity(self) -> tuple[str, bool, str]:
        return self.start_fen, self.chess960, self.uci_moves


@dataclass(frozen=True, slots=True)
class Shuffle(State):
    """Chess960 before chance has picked the start, by its standard number."""

    actors: tuple[int, ...] = (CHANCE,)
    returns: tuple[int, int] = (0, 0)

    def legal_actions(self, player: int) -> tuple[int, ...]:
        return ()

    def chance_outcomes(self) -> Sequence[tuple[int, float]]:
        return _CHESS960_OUTCOMES

    def apply(self, *actions: Any) -> ChessState:
        (start,) = actions
        return ChessState(start if type(start) is str else chess960_fen(start), chess960=True)


def chess960_fen(number: int) -> str:
    return chess.Board.from_chess960_pos(number).fen()


def read_fen(text: str, chess960: bool) -> str:
    """A FEN in its standard spelling. Raises `InputError` unless the position can be played."""
    try:
        board = chess.Board(text, chess960=chess960)
    except ValueError as error:
        raise InputError(f'"{text[:100]}" is not a FEN: {str(error).split(":")[0]}') from None
    if status := board.status() & ~chess.Status.IMPOSSIBLE_CHECK:
        faults = ", ".join(str(flag.name).lower().replace("_", " ") for flag in status)
        may_be_960 = status == chess.Status.INVALID_CASTLING_RIGHTS and not chess960
        advice = ". For Chess960, play chess(chess960=true)" if may_be_960 else ""
        raise InputError(f'"{text[:100]}" is not a legal position: {faults}{advice}')
    return board.fen()


def _position(board: chess.Board) -> tuple[int | None, ...]:
    """What must be the same in a repetition, besides the side to move."""
    pieces = board.pawns, board.knights, board.bishops, board.rooks, board.queens, board.kings
    en_passant = board.ep_square if board.has_legal_en_passant() else None
    return *pieces, board.occupied_co[chess.WHITE], board.castling_rights, en_passant


def _restore(fen: str, chess960: bool, actions: Sequence[int]) -> ChessState:
    return reduce(ChessState.apply, actions, ChessState(fen, chess960))
