"""Checking, before play, that an environment repeats under its seed.

A match is stored as its seed and its actions, so one that does not repeat could not be replayed.
"""

import io
import pickle
import random
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from itertools import cycle
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from arena.core.errors import InputError
from arena.hosting.runtime.global_rng import save_globals
from arena.plugins.bridges.pettingzoo.environment import Environment
from arena.plugins.bridges.pettingzoo.runner import GLOBAL_GENERATORS, Runner, Snapshot
from arena.plugins.bridges.pettingzoo.spaces import Discrete

EPISODES = 20
STEPS = 150
"""For all the episodes together. None takes more than two thirds of them."""
SECONDS = 1.0
"""A slow environment is tried for this long instead."""


class _Step(NamedTuple):
    actions: list[Any] | None
    """None for the reset."""
    shown: dict[str, bytes]


def checked(environment: Environment, runner: Runner) -> Environment:
    """The environment, with what it needs in order to repeat. Raises `InputError` if it cannot.

    It takes over `runner`. An environment that fails when its instances are reused is tried again
    with a new one for each episode.
    """
    pair = [runner, environment.borrow()]
    try:
        seeds_globals = _check_repeats(cycle(pair).__next__)
    except Exception:
        return replace(
            environment, seeds_globals=_check_repeats(environment.make), is_reusable=False
        )
    for one in pair:
        environment.give_back(one)
    return replace(environment, seeds_globals=seeds_globals)


def _check_repeats(next_runner: Callable[[], Runner]) -> bool:
    """Play random episodes, and then each again. Returns whether the global generators moved."""
    restore, before = save_globals(GLOBAL_GENERATORS), _global_state()
    try:
        episodes = _play_randomly(next_runner)
        seeds_globals = _global_state() != before
        # In another order, and in two instances that take turns, as a worker's matches may.
        for seed, steps in reversed(episodes.items()):
            runners = next_runner(), next_runner()
            for number, step in enumerate(steps):
                for runner in runners:
                    with runner.own_generators() if seeds_globals else nullcontext():
                        _repeat(runner, seed, number, step)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"it failed in random play: {type(error).__name__}: {error}") from error
    finally:
        restore()
    return seeds_globals


def _play_randomly(next_runner: Callable[[], Runner]) -> dict[int, list[_Step]]:
    """Each episode's steps, by its seed."""
    episodes: dict[int, list[_Step]] = {}
    rng, deadline, left = np.random.default_rng(0), perf_counter() + SECONDS, STEPS
    for seed in range(1, EPISODES + 1):
        runner = next_runner()
        runner.reset(seed)
        episodes[seed] = steps = [_Step(None, _shown(runner.snapshot))]
        while runner.snapshot.actors and len(steps) <= STEPS * 2 // 3:
            if not left or perf_counter() > deadline:
                return episodes
            actions = [_random_action(runner, seat, rng) for seat in runner.snapshot.actors]
            runner.step(actions)
            steps.append(_Step(actions, _shown(runner.snapshot)))
            left -= 1
    return episodes


def _random_action(runner: Runner, seat: int, rng: np.random.Generator) -> Any:
    if isinstance(space := runner.spaces[seat], Discrete):
        return int(rng.choice(runner.snapshot.legal_actions[seat]))
    return space.sample(runner.snapshot.observations[seat], rng)


def _repeat(runner: Runner, seed: int, number: int, step: _Step) -> None:
    if step.actions is None:
        runner.reset(seed)
    else:
        runner.step(step.actions)
    for part, shown in _shown(runner.snapshot).items():
        if shown != step.shown[part]:
            when = f"after step {number}" if number else "at the start"
            raise InputError(
                f"it does not repeat under its seed: with seed={seed} and the same actions, its "
                f"{part.replace('_', ' ')} differed {when}. Have reset(seed) seed every generator "
                "that it draws from."
            )


def _shown(snapshot: Snapshot) -> dict[str, bytes]:
    return {part: _contents(value) for part, value in snapshot._asdict().items()}


def _global_state() -> bytes:
    return _contents((random.getstate(), np.random.get_state()))


def _contents(value: Any) -> bytes:
    stream = io.BytesIO()
    pickler = pickle.Pickler(stream)
    pickler.fast = True  # Otherwise the bytes depend on which equal parts are one object.
    pickler.dump(value)
    return stream.getvalue()
