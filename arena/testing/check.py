"""Playing random matches of a game, and checking each against every rule."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from arena.core.errors import InputError
from arena.core.game import Ability, Game
from arena.core.registry import load_game
from arena.core.watchdog import watching_rules
from arena.testing import abilities, kernels, secrecy
from arena.testing.play import play_checked
from arena.testing.walk import Walk

_ABILITY_CHECKS: dict[Ability, Callable[[Walk], None]] = {
    "sample_state": secrecy.check_samples,
    "encode": abilities.check_encodings,
    "symmetries": abilities.check_symmetries,
    "evaluate": abilities.check_evaluations,
    "draw": abilities.check_text,
    "draw_svg": abilities.check_svg,
    "kernels": kernels.check_kernels,
}

_log = logging.getLogger("arena")


@dataclass(frozen=True)
class Report:
    """How much of a game was checked before it passed."""

    matches: int
    steps: int
    abilities: tuple[Ability, ...]
    """The optional abilities that it offers, all of which were checked."""


def check_game(game: Game | str, *, steps: int = 1000, seed: int = 0) -> Report:
    """Check a game, or the game that a spec names, against the `Game` interface.

    It plays whole random matches until they add up to `steps`, and raises `BrokenRule` at the
    first fault, naming the rule and the moves that lead there. One seed gives one result.
    On the main thread, a call to the game that outlasts `ARENA_RULES_SECONDS` is a fault too.
    """
    if isinstance(game, str):
        game = load_game(game)
    if not isinstance(game, Game):
        raise InputError(f"check_game takes a spec or an instance of arena.Game, not {game!r}")
    if steps < 1:
        raise InputError(f"check_game: steps should be at least 1, not {steps}")
    rng = Random(seed)
    matches = played = 0
    with watching_rules(game):
        while played < steps:
            walk = play_checked(game, rng)
            _check_match(walk)
            played += len(walk.actions)
            if walk.states[-1].actors:
                _log.warning(
                    "%s was checked only up to its first action that cannot be listed. "
                    "Give it `sample_action` to have whole matches checked.",
                    game,
                )
                break
            matches += 1
    optional: list[Ability] = ["sample_action", *_ABILITY_CHECKS]
    return Report(matches, played, tuple(filter(game.offers, optional)))


def _check_match(walk: Walk) -> None:
    # An environment's own observation need not be hashable, nor hold all that its player knows.
    if own_observations := not walk.game._foreign_values:
        with walk.checking("observations"):
            secrecy.check_observations(walk)
    with walk.checking("observe_step"):
        secrecy.check_steps(walk)
    for ability in filter(walk.game.offers, _ABILITY_CHECKS):
        with walk.checking(ability):
            _ABILITY_CHECKS[ability](walk)
    if type(walk.game).parse_board is not Game.parse_board:
        with walk.checking("parse_board"):
            abilities.check_boards(walk)
    if own_observations:
        with walk.checking("hidden information"):
            secrecy.check_twins(walk)
