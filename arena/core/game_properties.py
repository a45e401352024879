"""What search and training work out from a game's declarations."""

from random import Random
from typing import Literal

from arena.core.errors import InputError, running_rules
from arena.core.game import Game
from arena.core.teams import teams_of

PROBES = 12
"""How many random moves are tried in a game that does not declare `actions_are_cells`."""


def can_run_compiled(game: Game, *needed: Literal["encode", "evaluate"]) -> bool:
    """Whether compiled code can play the game, and has each of the `needed` optional kernels."""
    if not (_is_combinatorial(game) and game.offers("kernels")):
        return False
    with running_rules(game):
        return all(getattr(game.kernels(), name) is not None for name in needed)


def require_listed_actions(game: Game, who: str) -> None:
    """Refuse, on behalf of a command or a trainer, a game whose actions are text or arrays."""
    if not game.offers("legal_actions"):
        raise InputError(
            f"{who} needs a game that offers `legal_actions`, and the actions of {game} "
            "cannot be listed"
        )


def half_range(game: Game) -> float:
    """Half the width of `return_bounds`, which is 1 for a game that is won or lost."""
    worst, best = game.return_bounds
    return (best - worst) / 2


def team_by_seat(game: Game) -> list[int]:
    """Each seat's team, numbered by its lowest seat. A player with no partner is a team of one."""
    lowest = {seat: team[0] for team in teams_of(game) for seat in team}
    return [lowest.get(seat, seat) for seat in range(game.players)]


def actions_are_cells(game: Game) -> bool:
    """`Game.actions_are_cells`, or if that is None, whether a few random moves bear it out."""
    if game.actions_are_cells is not None:
        return game.actions_are_cells
    shape = game.encoding_shape
    if not _is_combinatorial(game) or len(shape) != 3:
        return False
    if game.action_count - shape[0] * shape[1] not in (0, 1):
        return False
    cells, rng = shape[0] * shape[1], Random(0)
    with running_rules(game):
        state = game.start()
        for _ in range(PROBES):
            (mover,) = state.actors
            action = rng.choice(state.legal_actions(mover))
            after = state.apply(action)
            if not after.actors:
                break
            old, new = (game.encode(each.observe(mover), mover) for each in (state, after))
            changed = (old != new).reshape(cells, -1)
            # A plane that changes everywhere, such as whose turn it is, shows no cell.
            if action < cells and not changed[action, ~changed.all(0)].any():
                return False
            state = after
    return True


def _is_combinatorial(game: Game) -> bool:
    """Whether the game has one mover at a time, no chance and nothing hidden."""
    return game.perfect_information and not game.has_chance and not game.simultaneous
