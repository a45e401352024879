"""Immutable states over mutable environments.

A state is the steps that led to it. The states of one match share a `Trajectory`, which holds
those steps and one environment that follows them, so going forward costs one step of it. Only
going back, or branching from an old state, resets an environment and replays.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext
from functools import cached_property
from threading import RLock
from typing import Any, Protocol

import numpy as np

from arena.core.game import CHANCE, State, Step
from arena.plugins.bridges.hidden import SEED_OUTCOMES, SEED_STEPS, dealt_seed
from arena.plugins.bridges.pettingzoo.runner import Runner, Snapshot, copied
from arena.plugins.bridges.pettingzoo.spaces import Array

_UNSEEDED = Snapshot((CHANCE,), {}, {}, ())
_lock = RLock()


class Environment(Protocol):
    """What makes runners, for PettingZoo or for TextArena. Equal ones play the same game."""

    @property
    def factory(self) -> object: ...
    @property
    def truncate_after(self) -> int | None: ...
    @property
    def spaces(self) -> Sequence[object]: ...
    @property
    def is_parallel(self) -> bool: ...
    @property
    def seeds_globals(self) -> bool: ...

    def borrow(self, render_mode: str | None = None) -> Runner: ...

    def give_back(self, runner: Runner, render_mode: str | None = None) -> None: ...


class Cursor:
    """A borrowed instance of the environment, and how many of a list of steps it has taken."""

    def __init__(self, environment: Environment, render_mode: str | None) -> None:
        self._environment, self._render_mode = environment, render_mode
        self._runner: Runner | None = None
        self._position = 0

    def seek(self, steps: Sequence[tuple[Any, ...]], length: int) -> Runner:
        if self._position > length:
            self.release()
        # Until the last step has succeeded it is not kept, so one that fails is never reused.
        runner, position, self._runner = self._runner, self._position, None
        if runner is None:
            runner, position = self._environment.borrow(self._render_mode), 0
        with runner.own_generators() if self._environment.seeds_globals else nullcontext():
            if not position:
                runner.reset(dealt_seed(steps))
                position = SEED_STEPS
            for actions in steps[position:length]:
                runner.step(actions)
        self._runner, self._position = runner, length
        return runner

    def release(self) -> None:
        if self._runner is not None:
            self._environment.give_back(self._runner, self._render_mode)
        self._runner = None

    __del__ = release


class Trajectory:
    """A list of steps that only grows, and the environments that follow it."""

    def __init__(self, environment: Environment, steps: list[tuple[Any, ...]]) -> None:
        self.environment = environment
        self.steps = steps
        self.playing = Cursor(environment, None)
        self.showing: dict[str | None, Cursor] = {}
        """By render mode. They are apart from play, which looking must not disturb."""


class EnvironmentState(State):
    """A position of any environment. Its first steps are chance's, and spell the seed."""

    def __init__(self, trajectory: Trajectory, length: int = 0, running_hash: int = 0) -> None:
        self._trajectory, self.length, self._hash = trajectory, length, running_hash

    @cached_property
    def snapshot(self) -> Snapshot:
        trajectory = self._trajectory
        if self.length < SEED_STEPS:
            return _UNSEEDED
        with _lock:
            snapshot = trajectory.playing.seek(trajectory.steps, self.length).snapshot
            if self.length - SEED_STEPS == trajectory.environment.truncate_after:
                snapshot = snapshot._replace(actors=(), legal_actions={})
            if not snapshot.actors:
                trajectory.playing.release()
        return snapshot

    @cached_property
    def actors(self) -> tuple[int, ...]:
        return self.snapshot.actors

    @property
    def returns(self) -> tuple[float, ...]:
        return self.snapshot.returns

    def legal_actions(self, player: int) -> tuple[int, ...]:
        return self.snapshot.legal_actions.get(player, ())

    def illegal_reason(self, player: int, action: Any) -> str | None:
        space = self._trajectory.environment.spaces[player]
        if isinstance(space, Array) and space.parts:
            choices = space.choices(self.snapshot.observations[player]) or ()
            for place, (number, allowed) in enumerate(zip(np.ravel(action), choices, strict=False)):
                if number not in allowed:
                    return f"the action_mask allows only {list(allowed)} at index {place}"
        return None

    def chance_outcomes(self) -> Sequence[tuple[int, float]]:
        return SEED_OUTCOMES if self.length < SEED_STEPS else ()

    def apply(self, *actions: Any) -> EnvironmentState:
        trajectory, length = self._trajectory, self.length
        with _lock:
            if length < len(trajectory.steps):
                trajectory = Trajectory(trajectory.environment, trajectory.steps[:length])
            trajectory.steps.append(actions)
        return EnvironmentState(trajectory, length + 1, hash((self._hash, actions)))

    def observe(self, player: int) -> Any:
        """A copy of the environment's own observation. None before the reset, or once dead."""
        if player in (observations := self.snapshot.observations):
            return copied(observations[player])
        if self.length < SEED_STEPS or self._trajectory.environment.is_parallel:
            return None
        with _lock:
            return copied(self._shown(None).observe(player))

    def observe_step(self, player: int, *actions: Any) -> Step | None:
        """As by default, but with no Python loop over the actors, who may be many."""
        if player not in (actors := self.actors):
            return None
        seen, place = [None] * len(actors), actors.index(player)
        seen[place] = actions[place]
        return Step(actors, tuple(seen))

    def render(self, mode: str) -> Any:
        """What the environment's `render` gives in this mode, or None before the reset."""
        with _lock:
            return None if self.length < SEED_STEPS else copied(self._shown(mode).render())

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, EnvironmentState) or self._hash != other._hash:
            return False
        return self is other or self._identity() == other._identity()

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (*self._identity(), self._hash)

    def __repr__(self) -> str:
        return f"<{self._trajectory.environment.factory} after {self.length} steps>"

    def _identity(self) -> tuple[Environment, list[tuple[Any, ...]]]:
        return self._trajectory.environment, self._trajectory.steps[: self.length]

    def _shown(self, mode: str | None) -> Runner:
        trajectory = self._trajectory
        if mode not in trajectory.showing:
            trajectory.showing[mode] = Cursor(trajectory.environment, mode)
        return trajectory.showing[mode].seek(trajectory.steps, self.length)


def _restore(environment: Environment, steps: list[tuple[Any, ...]], running_hash: int) -> State:
    return EnvironmentState(Trajectory(environment, steps), len(steps), running_hash)
