"""Arena's games as environments, for training with other libraries."""

from collections.abc import Mapping
from typing import Any, Literal

from arena.core.errors import InputError
from arena.core.extras import import_extra
from arena.core.game import Game
from arena.core.registry import load_game


def pettingzoo_env(game: str | Game, render_mode: Literal["ansi"] | None = None) -> Any:
    """A game, or the game that a spec names, as a PettingZoo `AECEnv`."""
    import_extra("pettingzoo", "pettingzoo")
    from arena.plugins.bridges.aec_environment import AecEnvironment

    return AecEnvironment(_load(game, render_mode), render_mode)


def gymnasium_env(
    game: str | Game,
    opponent: str | Mapping[str, float] = "random",
    seat: int | None = None,
    render_mode: Literal["ansi"] | None = None,
) -> Any:
    """One seat of a game as a `gymnasium.Env`. By default each episode draws its seat.

    `opponent` is the spec of any agent, or `{spec: weight}` to draw one for each episode. It fills
    every other seat, and runs in this process. `reset(options={"opponent": ...})` replaces it.
    """
    import_extra("gymnasium", "pettingzoo")
    from arena.plugins.bridges.gym_environment import GymEnvironment

    return GymEnvironment(_load(game, render_mode), opponent, seat, render_mode)


def _load(game: str | Game, render_mode: str | None) -> Game:
    if render_mode not in ("ansi", None):
        raise InputError(f'render_mode should be "ansi" or None, not {render_mode!r}')
    return load_game(game) if isinstance(game, str) else game
