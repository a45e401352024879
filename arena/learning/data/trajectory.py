"""Experience, as arrays whose first two axes are (steps, games)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from arena.core.arrays import BoolArray, Float32Array, Int64Array


class Batch(NamedTuple):
    """Decisions and how they were made. Inside a `tf.function` the fields are tensors."""

    encodings: Any
    """(steps, games, features), from the mover's side."""
    legal: Any
    """(steps, games, actions)."""
    movers: Any
    over: Any
    """Whether the game ended before the learner's next decision in it."""
    memory: Any
    """(1, games, players, width): before the first step. The width is 0 unless recurrent."""
    actions: Any = ()
    logits: Any = ()
    advantages: Any = ()
    targets: Any = ()

    @classmethod
    def of_positions(cls, encodings: Float32Array, legal: BoolArray) -> "Batch":
        """Unrelated positions, as one step of that many games."""
        zeros = np.zeros((1, len(legal)), np.int64)
        return cls(encodings[None], legal[None], zeros, zeros, np.zeros((1, len(legal), 1, 0), "f"))

    def shuffled(self, parts: int, rng: np.random.Generator) -> Iterator["Batch"]:
        """Equal random parts: of whole sequences if there is memory, else of single decisions."""
        batch = self
        if not self.memory.size:
            single = (
                field.reshape(1, -1, *field.shape[2:]) for field in self._replace(memory=self.over)
            )
            batch = Batch(*single)._replace(memory=np.zeros((1, self.over.size, 1, 0), np.float32))
        games = batch.over.shape[1]
        parts = min(parts, games)
        for columns in rng.permutation(games)[: games - games % parts].reshape(parts, -1):
            yield Batch(*(field.take(columns, axis=1) for field in batch))


@dataclass(frozen=True)
class Rollout:
    """A batch of decisions, and what came of them."""

    batch: Batch
    returns: Float32Array
    """(steps, games, players), scaled into [-1, 1]. It means something only where `over`."""
    values: Float32Array
    """(steps + 1, games): the mover's value. The last row is for the positions left in play."""
    movers: Int64Array
    """(steps + 1, games), likewise."""
    zero_sum: bool
    """Whether one player's value is minus the other's: two players, zero sum, nothing hidden."""
    fresh: BoolArray | bool = False
    """(games,), or one for all: whether the games do not go on from the last rollout's."""


def join_rollouts(parts: Sequence[Rollout]) -> Rollout:
    """Rollouts of different games, side by side."""
    columns = zip(*(part.batch for part in parts), strict=True)
    return Rollout(
        Batch(*(np.concatenate(each, 1) if np.ndim(each[0]) > 1 else () for each in columns)),
        np.concatenate([part.returns for part in parts], 1),
        np.concatenate([part.values for part in parts], 1),
        np.concatenate([part.movers for part in parts], 1),
        all(part.zero_sum for part in parts),
        np.concatenate([np.broadcast_to(part.fresh, part.movers.shape[1]) for part in parts]),
    )
