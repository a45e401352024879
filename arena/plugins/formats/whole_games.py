"""What PGN and SGF share when they hold a game's moves: how it ended, and whether they fit."""

from collections.abc import Sequence
from dataclasses import replace

from arena.core.errors import InputError
from arena.core.game import Game
from arena.core.match import FAULTS, RULINGS, Forfeit, Match
from arena.core.notation import replay
from arena.plugins.formats.five_in_a_row import ADJUDICATED
from arena.records.format import Record

NORMAL = "normal"


def standard_moves(game: Game, moves: Sequence[str]) -> tuple[list[str], Sequence[float] | None]:
    """The moves as the game spells them, and the returns if they end it. Raises `InputError`."""
    line = replay(game, moves)
    names = [
        game.format_action(action, state, state.actors[0])
        for state, (action,) in zip(line.states, line.actions, strict=False)
    ]
    return names, None if line.states[-1].actors else line.states[-1].returns


def with_termination(record: Record, termination: str, reason: str = "") -> Record:
    """The record of a game that the board did not decide. A fault is the loser's."""
    is_decisive = record.returns[0] != record.returns[1]
    if termination in RULINGS:
        return replace(record, termination=termination)
    if termination in FAULTS and is_decisive:
        loser = record.returns.index(min(record.returns))
        forfeit = Forfeit(loser, termination, reason or f"forfeited ({termination})")
        return replace(record, termination=termination, forfeits=(forfeit,))
    return replace(record, termination=ADJUDICATED)


def forfeit_reason(match: Match) -> str:
    return match.play.forfeits[0].reason if match.play.forfeits else ""


def not_replayable(match: Match, error: InputError) -> InputError:
    return InputError(f"cannot write the moves of the match {match.id}: {error}. Export jsonl.")
