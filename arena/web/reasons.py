"""Why a seat forfeited, in the game's own notation."""

import re

from arena.core.match import Forfeit, Match
from arena.core.notation import replay_match
from arena.core.text import without_colour

NAMED_MOVES = 20
"""How many of the legal moves are named."""

_ILLEGAL_ACTION = re.compile(r"chose (-?\d+), but the legal actions were")


def forfeit_reason(match: Match, forfeit: Forfeit) -> str:
    """The stored reason numbers the actions. This names them, if the rules are at hand."""
    if not (chosen := _ILLEGAL_ACTION.match(forfeit.reason)):
        return without_colour(forfeit.reason)
    try:
        game, line = replay_match(match)
        state, seat, action = line.states[-1], forfeit.seat, int(chosen[1])
        legal = [game.format_action(one, state, seat) for one in state.legal_actions(seat)]
        is_move = 0 <= action < game.action_count
        name = game.format_action(action, state, seat) if is_move else f"action {action}"
    except Exception:  # Nor need a game be able to name a move that is not legal.
        return without_colour(forfeit.reason)
    listed = ", ".join(legal[:NAMED_MOVES]) + (", …" if legal[NAMED_MOVES:] else "")
    return without_colour(f"chose {name}, but the legal moves were {listed}")
