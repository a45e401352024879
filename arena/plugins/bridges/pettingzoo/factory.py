"""The game `pettingzoo`: a classic environment by its name, or any other by its factory."""

from typing import Annotated, Any

from pydantic import Field, FiniteFloat

from arena.core.errors import InputError
from arena.core.game import Game, Scoring
from arena.core.game_files import Code
from arena.plugins.bridges.pettingzoo.classic import PettingZooGame
from arena.plugins.bridges.pettingzoo.game import EnvironmentGame

_CLASSIC_MODULES = ("classic.", "pettingzoo.classic.")


def pettingzoo_game(
    env: Code | str,
    roles: list[str] | None = None,
    teams: list[list[int | str]] | None = None,
    scoring: Scoring | None = None,
    return_bounds: tuple[FiniteFloat, FiniteFloat] | None = None,
    max_steps: Annotated[int, Field(ge=1, strict=True)] | None = None,
    **options: Any,
) -> Game:
    """A PettingZoo environment. Further options go to the environment."""
    if "render_mode" in options:
        raise InputError("pettingzoo: a match is rendered only in a replay, so drop render_mode")
    # A classic may be named as its module is, which looks like code.
    if isinstance(env, Code) and (env.attribute or not env.name.startswith(_CLASSIC_MODULES)):
        return EnvironmentGame(env, options, roles, teams, scoring, return_bounds, max_steps)
    game = PettingZooGame(str(env), **options)
    if any(given is not None for given in (roles, teams, scoring, return_bounds, max_steps)):
        raise InputError(
            f'pettingzoo: "{env}" has its own roles, teams, scoring, return_bounds and max_steps. '
            'To set them, name its factory, as in env="pettingzoo.classic.rps_v2:env".'
        )
    return game


pettingzoo_game.code_options = ("env",)  # type: ignore[attr-defined]
