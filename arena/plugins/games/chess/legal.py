"""A position's legal actions, and the board after one.

python-chess makes an object for each move and tests it, which would be most of the cost of
refereeing. Here a piece's moves are looked up by the squares that it attacks, and python-chess is
left the rare cases: pinned pawns, promotions, castling and en passant.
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
    actions: list[int] = []
    for target in _squares(chess.BB_KING_ATTACKS[king] & ~own):
        if not attackers(not white, target, occupied ^ BB_SQUARES[king]):
            actions += _moves_to(king, BB_SQUARES[target])

    allowed = _ALL ^ own
    if checkers := attackers(not white, king):
        if checkers.bit_count() > 1:
            return tuple(sorted(actions))
        allowed = checkers | chess.between(king, checkers.bit_length() - 1)
    elif board.castling_rights & own and board.castling_rights & _along_rank(king, occupied):
        actions += _actions(board.generate_castling_moves())

    pinned, own_pawns = _pinned(board, king), own & board.pawns
    if rare := own_pawns & (pinned | (chess.BB_RANK_7 if white else chess.BB_RANK_2)):
        actions += _actions(board.generate_legal_moves(rare))
    if board.ep_square and own_pawns & chess.BB_PAWN_ATTACKS[not white][board.ep_square]:
        actions += _actions(board.generate_legal_ep(~rare))
    for source in _squares(own & ~(own_pawns | board.kings)):
        free = chess.ray(king, source) & allowed if pinned & BB_SQUARES[source] else allowed
        actions += _moves_to(source, attacks(source) & free)

    pawns, empty, prey = own_pawns ^ rare, _ALL ^ occupied, rivals & allowed
    west, east = pawns & ~chess.BB_FILE_A, pawns & ~chess.BB_FILE_H
    if white:
        single = pawns << 8 & empty
        actions += _pawn_moves(8, single & allowed)
        actions += _pawn_moves(16, single << 8 & empty & allowed & chess.BB_RANK_4)
        actions += _pawn_moves(7, west << 7 & prey) + _pawn_moves(9, east << 9 & prey)
    else:
        single = pawns >> 8 & empty
        actions += _pawn_moves(-8, single & allowed)
        actions += _pawn_moves(-16, single >> 8 & empty & allowed & chess.BB_RANK_5)
        actions += _pawn_moves(-9, west >> 9 & prey) + _pawn_moves(-7, east >> 7 & prey)
    actions.sort()
    return tuple(actions)


def board_after(board: Board, move: chess.Move) -> Board:
    """A new board, with no earlier moves. Plain moves skip the slow `copy` and `push`."""
    source, target = BB_SQUARES[move.from_square], BB_SQUARES[move.to_square]
    is_pawn = source & board.pawns
    if move.promotion or source & board.kings or (is_pawn and move.to_square == board.ep_square):
        after = board.copy(stack=False)
        after.push(move)
        return after
    after, both, white = object.__new__(Board), source | target, board.turn
    fields = vars(after)
    fields.update(vars(board))
    if captured := target & board.occupied:
        fields[_kind(fields, target)] ^= target
    fields[_kind(fields, source)] ^= both
    own, rivals = board.occupied_co[white] ^ both, board.occupied_co[not white] ^ captured
    after.occupied, after.occupied_co = own | rivals, [rivals, own] if white else [own, rivals]
    after.castling_rights &= ~both
    after.promoted = chess.BB_EMPTY  # Only variants tell a promoted piece from another.
    is_double_step = is_pawn and abs(move.to_square - move.from_square) == 16
    after.ep_square = (move.from_square + move.to_square) // 2 if is_double_step else None
    after.halfmove_clock = 0 if is_pawn or captured else board.halfmove_clock + 1
    after.fullmove_number += not white
    after.turn = not white
    after.move_stack, after._stack = [], []
    return after


def _kind(fields: dict[str, int], square: int) -> str:
    for kind in ("pawns", "rooks", "knights", "bishops"):
        if fields[kind] & square:
            return kind
    return "queens"


def _along_rank(square: int, occupied: int) -> int:
    return chess.BB_RANK_ATTACKS[square][chess.BB_RANK_MASKS[square] & occupied]


def _pinned(board: Board, king: int) -> int:
    """The mover's pieces that alone shield its king."""
    sliders = _LINES[king] & (board.rooks | board.queens)
    sliders |= _DIAGONALS[king] & (board.bishops | board.queens)
    pinned = 0
    for slider in _squares(sliders & board.occupied_co[not board.turn]):
        shields = chess.between(king, slider) & board.occupied
        if shields.bit_count() == 1:
            pinned |= shields
    return pinned & board.occupied_co[board.turn]


def _actions(moves: Iterable[chess.Move]) -> list[int]:
    return [ACTIONS[move.uci()] for move in moves]


@lru_cache(maxsize=1 << 12)
def _squares(mask: int) -> tuple[int, ...]:
    return tuple(scan_reversed(mask))


@lru_cache(maxsize=1 << 15)
def _moves_to(source: int, targets: int) -> tuple[int, ...]:
    return tuple([ACTIONS[SQUARES[source] + SQUARES[target]] for target in scan_reversed(targets)])


@lru_cache(maxsize=1 << 13)
def _pawn_moves(step: int, targets: int) -> tuple[int, ...]:
    return tuple([ACTIONS[SQUARES[to - step] + SQUARES[to]] for to in scan_reversed(targets)])
