"""A position's legal actions.

python-chess makes an object for each move and tests it, which would be most of the cost of
refereeing. Here a piece's moves are looked up by the squares that it attacks, and python-chess is
left the rare cases: checks, pins, promotions, castling and en passant.
"""

from collections.abc import Iterable
from functools import lru_cache

import chess
from chess import BB_SQUARES, Board, scan_reversed

from arena.plugins.games.chess.actions import ACTIONS, SQUARES

_DIAGONALS = [attacks[0] for attacks in chess.BB_DIAG_ATTACKS]
_LINES = [
    rank[0] | file[0]
    for rank, file in zip(chess.BB_RANK_ATTACKS, chess.BB_FILE_ATTACKS, strict=True)
]
_ALL = chess.BB_ALL


def legal_actions(board: Board) -> tuple[int, ...]:
    """In ascending order."""
    white, occupied = board.turn, board.occupied
    own, rivals = board.occupied_co[white], board.occupied_co[not white]
    king = (own & board.kings).bit_length() - 1
    attackers, attacks = board.attackers_mask, board.attacks_mask
    if attackers(not white, king):
        return tuple(sorted(_actions(board.generate_legal_moves())))

    rare = _pinned(board, king) | own & board.pawns & (
        chess.BB_RANK_7 if white else chess.BB_RANK_2
    )
    actions = _actions(board.generate_legal_moves(rare)) if rare else []
    if board.ep_square:
        actions += _actions(board.generate_legal_ep(~rare))
    if board.castling_rights & own:
        actions += _actions(board.generate_castling_moves())

    for target in scan_reversed(chess.BB_KING_ATTACKS[king] & ~own):
        if not attackers(not white, target):
            actions += _moves_to(king, BB_SQUARES[target])
    for source in scan_reversed(own & ~(board.pawns | board.kings | rare)):
        actions += _moves_to(source, attacks(source) & ~own)

    pawns, empty = own & board.pawns & ~rare, _ALL ^ occupied
    west, east = pawns & ~chess.BB_FILE_A, pawns & ~chess.BB_FILE_H
    if white:
        single = pawns << 8 & empty
        actions += _pawn_moves(8, single) + _pawn_moves(16, single << 8 & empty & chess.BB_RANK_4)
        actions += _pawn_moves(7, west << 7 & rivals) + _pawn_moves(9, east << 9 & rivals)
    else:
        single = pawns >> 8 & empty
        actions += _pawn_moves(-8, single) + _pawn_moves(-16, single >> 8 & empty & chess.BB_RANK_5)
        actions += _pawn_moves(-9, west >> 9 & rivals) + _pawn_moves(-7, east >> 7 & rivals)
    actions.sort()
    return tuple(actions)


def _pinned(board: Board, king: int) -> int:
    """The mover's pieces that alone shield its king."""
    sliders = _LINES[king] & (board.rooks | board.queens)
    sliders |= _DIAGONALS[king] & (board.bishops | board.queens)
    pinned = 0
    for slider in scan_reversed(sliders & board.occupied_co[not board.turn]):
        shields = chess.between(king, slider) & board.occupied
        if shields.bit_count() == 1:
            pinned |= shields
    return pinned & board.occupied_co[board.turn]


def _actions(moves: Iterable[chess.Move]) -> list[int]:
    return [ACTIONS[move.uci()] for move in moves]


@lru_cache(maxsize=1 << 15)
def _moves_to(source: int, targets: int) -> tuple[int, ...]:
    return tuple([ACTIONS[SQUARES[source] + SQUARES[target]] for target in scan_reversed(targets)])


@lru_cache(maxsize=1 << 13)
def _pawn_moves(step: int, targets: int) -> tuple[int, ...]:
    return tuple([ACTIONS[SQUARES[to - step] + SQUARES[to]] for to in scan_reversed(targets)])
