"""An agent's Gymnasium action space and its masks, as plain data that needs no Gymnasium."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np

from arena.core.actions import ArraySpace
from arena.core.errors import InputError

MAX_LISTED = 1_000_000

_LARGEST_INTEGER = 2**52


@dataclass(frozen=True)
class Discrete:
    """A `Discrete` space. Its actions keep the environment's own numbers."""

    actions: range

    def legal(self, observation: Any, info: Any) -> tuple[int, ...]:
        """The actions that the mask in the observation, or else in the info, allows."""
        if (mask := mask_in(observation)) is None and (mask := mask_in(info)) is None:
            return tuple(self.actions)
        return _allowed(self.actions, mask)

    def convert(self, action: int) -> int:
        return action


@dataclass(frozen=True)
class Array:
    """A `Box`, `MultiDiscrete` or `MultiBinary` space."""

    spec: ArraySpace
    dtype: str
    parts: tuple[range, ...] = ()
    """The choices for each number of a `MultiDiscrete` action, row by row."""

    def legal(self, observation: Any, info: Any) -> tuple[int, ...]:
        if self.parts and mask_in(info) is not None and mask_in(observation) is None:
            raise ValueError(
                "a MultiDiscrete action_mask should be in the observation, since no agent is "
                "shown the info"
            )
        return ()

    def convert(self, action: Any) -> Any:
        return np.array(action, self.dtype)

    def sample(self, observation: Any, rng: np.random.Generator) -> Any:
        if not self.parts or (choices := self.choices(observation)) is None:
            return self.spec.sample(rng)
        return self.spec.read(np.reshape([rng.choice(one) for one in choices], self.spec.shape))

    def choices(self, observation: Any) -> list[tuple[int, ...]] | None:
        """What the mask allows for each number, or None without one.

        It is one mask for each number, as Gymnasium has it, or all of them end to end.
        """
        if (mask := mask_in(observation)) is None:
            return None
        ends = list(accumulate(map(len, self.parts)))
        masks = np.split(_joined(mask), ends[:-1])
        return list(map(_allowed, self.parts, masks))


Space = Discrete | Array


def read_space(space: Any) -> Space:
    """A Gymnasium action space in Arena's terms. Raises `InputError` if it has none."""
    from gymnasium import spaces

    try:
        if isinstance(space, spaces.Discrete):
            if space.n > MAX_LISTED:
                raise ValueError(f"it should have at most {MAX_LISTED:,} actions")
            return Discrete(range(int(space.start), int(space.start) + int(space.n)))
        if isinstance(space, spaces.MultiDiscrete):
            ends = space.start + space.nvec
            parts = tuple(map(range, space.start.ravel().tolist(), ends.ravel().tolist()))
            return Array(_array_spec(space, space.start, ends - 1), space.dtype.name, parts)
        if isinstance(space, spaces.MultiBinary):
            return Array(ArraySpace(space.shape, 0, 1, "int64"), "int8")
        if isinstance(space, spaces.Box):
            return Array(_array_spec(space, space.low, space.high), space.dtype.name)
    except ValueError as error:
        raise InputError(f"the action space {space} is too large: {error}") from error
    raise InputError(
        f"the action space {space} is not supported. Use Discrete, MultiDiscrete, MultiBinary "
        "or Box."
    )


def mask_in(holder: Any) -> Any:
    return holder.get("action_mask") if isinstance(holder, Mapping) else None


def _array_spec(space: Any, low: Any, high: Any) -> ArraySpace:
    bounds = np.array([low, high], np.float64).reshape(2, -1)
    if space.dtype.kind != "f":
        lows, highs = bounds.clip(-_LARGEST_INTEGER, _LARGEST_INTEGER).astype(int).tolist()
        return ArraySpace(space.shape, tuple(lows), tuple(highs), "int64")
    lows, highs = bounds.tolist()
    is_double = space.dtype == np.float64
    return ArraySpace(space.shape, tuple(lows), tuple(highs), "float64" if is_double else "float32")


def _allowed(actions: range, mask: Any) -> tuple[int, ...]:
    """A mask that allows nothing leaves the first action, as in Gymnasium's `sample`."""
    if np.shape(mask) != (len(actions),):
        raise ValueError(f"an action_mask of shape {np.shape(mask)} is for {len(actions)} actions")
    return tuple((np.flatnonzero(mask) + actions.start).tolist()) or (actions.start,)


def _joined(mask: Any) -> Any:
    if isinstance(mask, tuple | list):
        return np.concatenate([_joined(part) for part in mask])
    return np.ravel(mask)
