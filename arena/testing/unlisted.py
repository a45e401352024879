"""Actions that are text or arrays: sampling them, judging them and writing them down."""

from random import Random
from typing import Any

import numpy as np

from arena.core.actions import ActionSpace, ArraySpace, TextSpace
from arena.core.game import Game, State
from arena.core.text import storable
from arena.testing.walk import Violation, Walk, require

ODD_TEXTS = (
    "",
    " ",
    "0",
    "-1",
    "two words, a comma\nand a line",
    "\N{SUPERSCRIPT TWO}",
    "\N{FOX FACE}",
)
ODD_ARRAYS = 3


def check_spaces(game: Game) -> None:
    for player in range(game.players):
        space = game.action_spec(player)
        fits = space is None or isinstance(space, ActionSpace)
        require(fits, f"it should give a TextSpace, an ArraySpace or None, not {space!r}")


def checked_sample(game: Game, state: State, player: int, rng: Random) -> Any:
    """An action from `sample_action`, as the referee would pass it on."""
    space, seed = game.action_spec(player), rng.getrandbits(64)
    assert space is not None
    try:
        action, again = (
            space.read(game.sample_action(state.observe(player), player, generator))
            for generator in map(np.random.default_rng, (seed, seed))
        )
    except ValueError as error:
        raise Violation(f"a sample does not fit action_spec: {error}") from error
    require(action == again, "one seed gave two samples: draw from `rng` alone")
    reason = state.illegal_reason(player, action)
    require(
        reason is None, f"the sample {action!r:.100} is not legal ({reason}): sample legal ones"
    )
    return action


def allowed_edge_cases(walk: Walk, state: State, player: int) -> list[Any]:
    """Those of some unlikely actions that the game allows. An agent may send any of them."""
    space, allowed = walk.game.action_spec(player), []
    assert space is not None
    for action in _oddities(space, walk.rng):
        try:
            reason = state.illegal_reason(player, action)
        except Exception as error:
            problem = f"{type(error).__name__} was raised for {action!r:.100}: {error}"
            raise Violation(problem) from error
        if reason is None:
            allowed.append(action)
        else:
            require(
                isinstance(reason, str) and reason, f"it should give text or None, not {reason!r}"
            )
    return allowed


def check_applies(state: State, actions: tuple[Any, ...], place: int, action: Any) -> None:
    """Take the step with one actor's action replaced by another that the game allows."""
    try:
        state.apply(*actions[:place], action, *actions[place + 1 :])
    except Exception as error:
        raise Violation(
            f"it allows {action!r:.100}, for which apply raises {type(error).__name__}: {error}"
        ) from error


def checked_notation(game: Game, state: State, player: int, action: Any) -> str:
    written = game.format_action(action, state, player)
    is_text = isinstance(written, str) and storable(written) == written
    require(
        is_text, f"{action!r:.100} is written as {written!r:.100}, which cannot be stored as text"
    )
    read = game.parse_action(written, state, player)
    problem = f"{action!r:.100} is written as {written!r:.100}, which reads back as {read!r:.100}"
    require(read == action, problem)
    return written


def _oddities(space: TextSpace | ArraySpace, rng: Random) -> list[Any]:
    if isinstance(space, TextSpace):
        return [text[: space.max_length] for text in (*ODD_TEXTS, "x" * space.max_length)]
    generator = np.random.default_rng(rng.getrandbits(64))
    return [space.sample(generator) for _ in range(ODD_ARRAYS)]
