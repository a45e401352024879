"""Any PettingZoo environment, turn-based or parallel, as an Arena game."""

from __future__ import annotations

import inspect
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from arena.core.actions import ArraySpace
from arena.core.errors import InputError, located, suggest
from arena.core.extras import import_extra
from arena.core.game import CHANCE, Ability, Game, Scoring, State
from arena.core.game_files import Code
from arena.core.text import without_colour
from arena.plugins.bridges.hidden import SEED_STEPS
from arena.plugins.bridges.pettingzoo.environment import (
    Environment,
    code_version,
    documentation,
    load_factory,
)
from arena.plugins.bridges.pettingzoo.pictures import frame_svg, text_svg
from arena.plugins.bridges.pettingzoo.repeats import checked
from arena.plugins.bridges.pettingzoo.runner import ParallelRunner
from arena.plugins.bridges.pettingzoo.spaces import Array, Discrete
from arena.plugins.bridges.pettingzoo.state import EnvironmentState, Trajectory

UNSTATED_BOUNDS = (-1e6, 1e6)
"""Environments state no bounds, and random play does not find them: it seldom earns the most."""
LONGEST_EPISODE = 100_000
"""Without `max_steps` or `max_cycles`, an episode that outlasts this is taken never to end."""


class EnvironmentGame(Game):
    """The environment that a factory makes. Each player sees only its own observation."""

    perfect_information = False
    has_chance = True
    _foreign_values = True

    def __init__(
        self,
        env: Code,
        options: Mapping[str, Any],
        roles: Sequence[str] | None,
        teams: Sequence[Sequence[int | str]] | None,
        scoring: Scoring | None,
        return_bounds: tuple[float, float] | None,
        max_steps: int | None,
    ) -> None:
        pettingzoo = import_extra("pettingzoo", "pettingzoo")
        with located(f'pettingzoo(env="{env}")'):
            if return_bounds and return_bounds[0] >= return_bounds[1]:
                raise InputError(f"return_bounds should be [worst, best], not {[*return_bounds]}")
            factory, truncate_after = load_factory(env), max_steps
            if max_steps and "max_steps" in inspect.signature(factory).parameters:
                options, truncate_after = {**options, "max_steps": max_steps}, None
            environment = Environment(env, options, truncate_after)
            runner = environment.borrow()
            self.agents = tuple(map(str, runner.agents))
            """The environment's name for each seat."""
            self.roles, self.teams = _roles_and_teams(self.agents, roles, teams)
            spaces, is_parallel = tuple(runner.spaces), isinstance(runner, ParallelRunner)
            self.environment = checked(
                replace(environment, spaces=spaces, is_parallel=is_parallel), runner
            )
        self.version = f"pettingzoo {pettingzoo.__version__}, {code_version(env)}"
        self.players = len(spaces)
        listed = [space.actions for space in spaces if isinstance(space, Discrete)]
        self.action_count = max([1, *(actions.stop for actions in listed)])
        self.simultaneous = is_parallel and self.players > 1
        self.scoring = scoring or "score"
        self.return_bounds = return_bounds or UNSTATED_BOUNDS
        if not return_bounds:  # Or a rival's forfeit would outweigh all the play.
            self.forfeit_prize = 0.0
        cycles = max_steps or getattr(runner.env.unwrapped, "max_cycles", None) or 0
        self.max_steps = SEED_STEPS + max(LONGEST_EPISODE, int(min(cycles, 1e9)) * self.players)
        self._description = documentation(runner.env, str(env))
        self._render_modes = tuple(getattr(runner.env, "metadata", {}).get("render_modes", ()))
        self._specs = [space.spec if isinstance(space, Array) else None for space in spaces]

    def describe(self) -> str:
        return self._description

    def start(self) -> EnvironmentState:
        return EnvironmentState(Trajectory(self.environment, []))

    def action_spec(self, player: int) -> ArraySpace | None:
        return self._specs[player]

    def sample_action(self, observation: Any, player: int, rng: np.random.Generator) -> Any:
        if isinstance(space := self.environment.spaces[player], Array):
            return space.sample(observation, rng)
        raise InputError(f"{self.agents[player]} chooses from a list of legal actions")

    def parse_action(self, text: str, state: State | None = None, player: int | None = None) -> Any:
        is_seat = player is not None and player != CHANCE
        spec = self._specs[player] if is_seat else None  # type: ignore[index]
        try:
            return spec.parse(text) if spec else int(text)
        except ValueError as error:
            reason = error if spec else "is not a whole number"
            raise InputError(f'"{text[:100]}" is not a move in {self}: it {reason}') from error

    def offers(self, ability: Ability) -> bool:
        if ability == "sample_action":
            return any(self._specs)
        if ability == "draw_svg":
            return "rgb_array" in self._render_modes
        return super().offers(ability)

    def draw(self, state: EnvironmentState, viewer: int | None = None) -> str:
        """The environment's `ansi` text, or the returns so far, or a viewer's observation."""
        if state.length < SEED_STEPS:
            return "Chance draws the environment's seed."
        if viewer is not None:
            seen = state.observe(viewer)
            return f"{self.agents[viewer]} observes\n{'nothing' if seen is None else seen}"
        if "ansi" in self._render_modes and (text := state.render("ansi")):
            return without_colour(str(text))
        pairs = zip(self.agents, state.returns, strict=True)
        scores = ", ".join(f"{agent} {value:g}" for agent, value in pairs)
        return f"Returns after step {state.length - SEED_STEPS}: {scores}"

    def draw_svg(self, state: EnvironmentState, viewer: int | None = None) -> str:
        """The environment's picture. It shows everything, so a viewer gets its observation."""
        frame = state.render("rgb_array") if viewer is None and self.offers("draw_svg") else None
        return text_svg(self.draw(state, viewer)) if frame is None else frame_svg(frame)


def _roles_and_teams(
    agents: Sequence[str], roles: Sequence[str] | None, teams: Sequence[Sequence[int | str]] | None
) -> tuple[tuple[str, ...] | None, tuple[tuple[int, ...], ...] | None]:
    """By default a role is an agent's name less its number, and each role's seats are a team.

    Where all the names agree, as `player_0` and `player_1` do, there are neither.
    """
    if roles and len(roles) != len(agents):
        raise InputError(f"roles should name one for each of {', '.join(agents)}")
    named = tuple(roles or (re.sub(r"[-_ ]?[0-9]+$", "", agent) or "agent" for agent in agents))
    groups = [
        [seat for seat, own in enumerate(named) if own == role] for role in dict.fromkeys(named)
    ]
    is_varied = len(groups) > 1
    if teams is not None:
        groups = [[_seat_of(member, agents) for member in team] for team in teams]
        if groups and (sorted(chain(*groups)) != list(range(len(agents))) or not all(groups)):
            raise InputError(
                f"teams should hold each of {', '.join(agents)} once, by name or by seat from 0"
            )
    has_teams = (is_varied or teams) and 0 < len(groups) < len(agents)
    has_roles = is_varied if roles is None else roles
    return named if has_roles else None, tuple(map(tuple, groups)) if has_teams else None


def _seat_of(member: int | str, agents: Sequence[str]) -> int:
    if isinstance(member, str) and member not in agents:
        raise InputError(f'teams: there is no agent "{member}". {suggest(member, agents)}')
    return agents.index(member) if isinstance(member, str) else member
