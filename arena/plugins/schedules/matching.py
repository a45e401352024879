"""Maximum matching in a general graph, by Edmonds's blossom algorithm."""

from collections import deque
from collections.abc import Callable, Iterable

Mates = dict[int, int]
"""Each matched vertex's partner, in both directions."""


def maximise(mates: Mates, free: Iterable[int], neighbours: Callable[[int], Iterable[int]]) -> None:
    """Grow `mates` to a maximum matching, given the vertices that are `free` of it.

    A matched vertex stays matched. The search is breadth-first and takes neighbours in the order
    given, so it changes few pairs and favours the earlier neighbours.
    """
    for root in free:
        if root not in mates:
            _AlternatingTree(mates, root).augment(neighbours)


class _AlternatingTree:
    """The search for a path between two free vertices whose every second edge is matched."""

    def __init__(self, mates: Mates, root: int) -> None:
        self._mates = mates
        self._queue = deque([root])
        self._outer = {root}
        """The vertices at an even distance from the root, from which the path can go on."""
        self._parents: dict[int, int] = {}
        """The way back to the root, along unmatched edges."""
        self._merged: dict[int, int] = {}
        """A union-find forest that leads from each vertex of a blossom to its base."""

    def augment(self, neighbours: Callable[[int], Iterable[int]]) -> None:
        """Match the root, if that can be done."""
        while self._queue:
            vertex = self._queue.popleft()
            for other in neighbours(vertex):
                if other in self._outer:
                    if self._base(vertex) != self._base(other):
                        self._contract(vertex, other)
                elif other not in self._parents:
                    self._parents[other] = vertex
                    if other not in self._mates:
                        self._flip(other)
                        return
                    self._reach(self._mates[other])

    def _reach(self, vertex: int) -> None:
        if vertex not in self._outer:
            self._outer.add(vertex)
            self._queue.append(vertex)

    def _base(self, vertex: int) -> int:
        base = vertex
        while base in self._merged:
            base = self._merged[base]
        if base != vertex:
            self._merged[vertex] = base
        return base

    def _bases_to_root(self, vertex: int) -> list[int]:
        bases = [self._base(vertex)]
        while bases[-1] in self._mates:
            bases.append(self._base(self._parents[self._mates[bases[-1]]]))
        return bases

    def _contract(self, one: int, other: int) -> None:
        """Merge the odd cycle that the edge between two outer vertices closes."""
        above_one = set(self._bases_to_root(one))
        base = next(base for base in self._bases_to_root(other) if base in above_one)
        members = []
        for vertex, across in ((one, other), (other, one)):
            while self._base(vertex) != base:
                self._parents[vertex], across = across, self._mates[vertex]
                members += [self._base(vertex), self._base(across)]
                self._reach(across)
                vertex = self._parents[across]
        self._merged.update(dict.fromkeys(members, base))

    def _flip(self, end: int | None) -> None:
        """Swap the matched and unmatched edges on the path from `end` to the root."""
        while end is not None:
            parent = self._parents[end]
            previous = self._mates.get(parent)
            self._mates[end], self._mates[parent] = parent, end
            end = previous
