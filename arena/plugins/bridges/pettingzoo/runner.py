"""One instance of an environment, turn-based or parallel, behind one `reset` and `step`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np

from arena.core.errors import InputError, located
from arena.hosting.runtime.global_rng import save_globals
from arena.plugins.bridges.pettingzoo.spaces import read_space

GLOBAL_GENERATORS = frozenset({"random", "numpy"})


class Snapshot(NamedTuple):
    """What an environment showed after a step, copied because the environment moves on."""

    actors: tuple[int, ...]
    observations: Mapping[int, Any]
    """By seat. A turn-based environment shows only the actor's."""
    legal_actions: Mapping[int, tuple[int, ...]]
    """For each actor."""
    returns: tuple[float, ...]
    """The sum of each seat's rewards so far."""


class Runner(ABC):
    """An environment, its seats, and the rewards that it has paid since its reset."""

    def __init__(self, env: Any) -> None:
        self.env = env
        self.agents = list(getattr(env, "possible_agents", ()))
        if not self.agents:
            raise InputError("it lists no possible_agents, so its seats are unknown")
        self.seats = {agent: seat for seat, agent in enumerate(self.agents)}
        self.spaces = []
        for agent in self.agents:
            with located(agent):
                self.spaces.append(read_space(env.action_space(agent)))
        self.snapshot = Snapshot((), {}, {}, ())
        self._returns: list[float] = []
        self._restore_generators = save_globals(())

    def reset(self, seed: int) -> None:
        self._returns = [0.0] * len(self.agents)
        self.snapshot = self._reset(seed)

    def step(self, actions: Sequence[Any]) -> None:
        """Take one action for each of the snapshot's actors."""
        pairs = zip(self.snapshot.actors, actions, strict=True)
        self.snapshot = self._step(
            {self.agents[seat]: self.spaces[seat].convert(action) for seat, action in pairs}
        )

    def observe(self, seat: int) -> Any:
        """What any seat sees now, or None if it is out of the game."""
        return self.snapshot.observations.get(seat)

    def render(self) -> Any:
        return self.env.render()

    @contextmanager
    def own_generators(self) -> Iterator[None]:
        """Give the environment its own state of the global generators inside the block."""
        restore_outer = save_globals(GLOBAL_GENERATORS)
        self._restore_generators()
        try:
            yield
        finally:
            self._restore_generators = save_globals(GLOBAL_GENERATORS)
            restore_outer()

    @abstractmethod
    def _reset(self, seed: int) -> Snapshot: ...

    @abstractmethod
    def _step(self, actions: dict[Any, Any]) -> Snapshot: ...

    def _collect(self, rewards: Mapping[Any, Any]) -> None:
        for agent, reward in rewards.items():
            if reward and agent in self.seats:
                self._returns[self.seats[agent]] += float(reward)


class ParallelRunner(Runner):
    """Every live agent acts at each step."""

    def _reset(self, seed: int) -> Snapshot:
        observations, infos = self.env.reset(seed=seed)
        return self._snapshot(self.env.agents, observations, infos)

    def _step(self, actions: dict[Any, Any]) -> Snapshot:
        observations, rewards, terminated, truncated, infos = self.env.step(actions)
        self._collect(rewards)
        live = [one for one in self.env.agents if not (terminated.get(one) or truncated.get(one))]
        return self._snapshot(live, observations, infos)

    def _snapshot(self, live: Sequence[Any], observations: Any, infos: Any) -> Snapshot:
        seats, agents = self.seats, self.agents
        seen = {seats[one]: copied(observations[one]) for one in observations if one in seats}
        actors = tuple(sorted([seats[agent] for agent in live]))
        legal = {
            seat: self.spaces[seat].legal(seen[seat], infos.get(agents[seat])) for seat in actors
        }
        return Snapshot(actors, seen, legal, tuple(self._returns))


class TurnBasedRunner(Runner):
    """An AEC environment, in which one agent acts at each step."""

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self._inner = _inside_checks(env)

    def observe(self, seat: int) -> Any:
        if seat in self.snapshot.observations or self.agents[seat] not in self._inner.agents:
            return super().observe(seat)
        return self.env.observe(self.agents[seat])

    def _reset(self, seed: int) -> Snapshot:
        self.env.reset(seed=seed)
        return self._snapshot()

    def _step(self, actions: dict[Any, Any]) -> Snapshot:
        self.env.step(*actions.values())
        self._collect(self._inner.rewards)
        return self._snapshot()

    def _snapshot(self) -> Snapshot:
        if not _retire_dead(self.env, self._inner):
            return Snapshot((), {}, {}, tuple(self._returns))
        agent = self._inner.agent_selection
        seat, seen = self.seats[agent], copied(self.env.observe(agent))
        legal = self.spaces[seat].legal(seen, self._inner.infos.get(agent))
        return Snapshot((seat,), {seat: seen}, {seat: legal}, tuple(self._returns))


class ConvertedRunner(ParallelRunner):
    """An AEC environment in `aec_to_parallel`, as most of PettingZoo's parallel ones are.

    The cycle is stepped here, since that wrapper works out every observation twice.
    """

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self._inner = _inside_checks(env.aec_env)

    def _step(self, actions: dict[Any, Any]) -> Snapshot:
        env, inner = self.env.aec_env, self._inner
        while actions:
            env.step(actions.pop(inner.agent_selection))
            self._collect(inner.rewards)
        observations = {agent: inner.observe(agent) for agent in inner.agents}
        return self._snapshot(_retire_dead(env, inner), observations, inner.infos)


def _inside_checks(env: Any) -> Any:
    """An AEC environment less the wrappers that only check calls, which slow every read."""
    from pettingzoo.utils import wrappers

    while type(env) in (
        wrappers.OrderEnforcingWrapper,
        wrappers.AssertOutOfBoundsWrapper,
        wrappers.ClipOutOfBoundsWrapper,
    ):
        env = env.env
    return env


def _retire_dead(env: Any, inner: Any) -> list[Any]:
    """Take an AEC environment's empty turns until a live agent's. Returns the live agents."""
    for _ in range(len(inner.agents) + 1):
        terminated, truncated = inner.terminations, inner.truncations
        live = [agent for agent in inner.agents if not (terminated[agent] or truncated[agent])]
        if not live or inner.agent_selection in live:
            return live
        env.step(None)
    raise ValueError(f"{inner.agent_selection} is dead, but step(None) does not remove it")


def make_runner(env: Any) -> Runner:
    from pettingzoo import AECEnv, ParallelEnv
    from pettingzoo.utils.conversions import aec_to_parallel_wrapper

    if type(env) is aec_to_parallel_wrapper:
        return ConvertedRunner(env)
    if isinstance(env, ParallelEnv):
        return ParallelRunner(env)
    if isinstance(env, AECEnv):
        return TurnBasedRunner(env)
    raise InputError(f"it made a {type(env).__name__}, not a PettingZoo AECEnv or ParallelEnv")


def copied(observation: Any) -> Any:
    """A deep copy, made quickly for arrays and for dictionaries of them."""
    if type(observation) is np.ndarray:
        return observation.copy()
    if type(observation) is dict:
        return {key: copied(value) for key, value in observation.items()}
    return deepcopy(observation)
