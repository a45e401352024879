"""The seam between a game's compiled rules and the compiled code that plays them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Kernels:
    """A game's rules as Numba functions."""
