"""The storage of every replay buffer: a fixed number of rows, of which the oldest go first."""

from typing import Any, Generic, TypeVar

import numpy as np

from arena.core.arrays import Int64Array

Rows = TypeVar("Rows", bound=tuple[Any, ...])


class RingBuffer(Generic[Rows]):
    """Holds a named tuple of arrays that share their first axis. A slot is an index along it."""

    rows: Rows
    """All the slots. The first `add` allocates them, with its own shapes and types."""

    def __init__(self, capacity: int) -> None:
        self.capacity, self.added = capacity, 0

    def __len__(self) -> int:
        return min(self.added, self.capacity)

    def __getitem__(self, slots: Int64Array) -> Rows:
        return type(self.rows)(*(field[slots] for field in self.rows))

    def add(self, rows: Rows) -> Int64Array:
        """Overwrite the oldest rows, and return their slots. If too many come, the last stay."""
        if not self.added:
            shapes = (((self.capacity, *field.shape[1:]), field.dtype) for field in rows)
            self.rows = type(rows)(*(np.zeros(*shape) for shape in shapes))
        count = min(len(rows[0]), self.capacity)
        slots = (self.added + np.arange(count)) % self.capacity
        for stored, new in zip(self.rows, rows, strict=True):
            stored[slots] = new[len(new) - count :]
        self.added += count
        return slots
