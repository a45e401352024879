"""Playing random matches of a game, and checking each against every rule."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import get_args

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
    offered = tuple(filter(game.offers, get_args(Ability)))
    rng = Random(seed)
    matches = played = 0
    with watching_rules(game):
        while played < steps:
            walk = play_checked(game, rng)
            _check_match(walk, offered)
            matches, played = matches + 1, played + len(walk.actions)
    return Report(matches, played, offered)


def _check_match(walk: Walk, offered: tuple[Ability, ...]) -> None:
    with walk.checking("observations"):
        secrecy.check_observations(walk)
    with walk.checking("observe_step"):
        secrecy.check_steps(walk)
    for ability in offered:
        with walk.checking(ability):
            _ABILITY_CHECKS[ability](walk)
    with walk.checking("hidden information"):
        secrecy.check_twins(walk)
