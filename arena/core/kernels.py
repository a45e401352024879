"""The seam between a game's compiled rules and the compiled code that plays them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

SEAM = 1
"""The version of the signatures below. It changes whenever one of them does."""

OVER = -2
"""What `apply` reports in place of the next actor when the game has ended."""

Integers: TypeAlias = "NDArray[np.int64]"
Floats: TypeAlias = "NDArray[np.float64]"
Encoding: TypeAlias = "NDArray[np.float32]"
RandomState: TypeAlias = "NDArray[np.uint64]"


@dataclass(frozen=True, kw_only=True, eq=False)
class Kernels:
    """A game's rules again, as functions decorated with `arena.search.kernel`.

    They suit games with one mover at a time, no chance and nothing hidden. Every array is flat
    and contiguous. A `position` is the game's own packing of a state, whose turn it is included.
    Only `returns` is asked about a finished game. Kernels keep no state outside their arguments,
    as several threads call them at once.
    """

    seam: int
    """The version that the kernels were written for. Write the number itself, not `SEAM`."""

    options: Integers
    """The game's options and any tables. Every kernel is handed it, and none writes to it."""

    pack: Callable[[Any], Integers]
    """Plain Python: a state as a new position, of one length throughout the game."""

    legal_actions: Callable[[Integers, Integers, Integers], int]
    """`(position, options, out)`: write the mover's actions to `out`, and return how many."""

    apply: Callable[[Integers, Integers, int], int]
    """`(position, options, action)`: move in place, and return the next actor or `OVER`."""

    returns: Callable[[Integers, Integers, Floats], None]
    """`(position, options, out)`: write each player's return from a finished game."""

    playout: Callable[[Integers, Integers, RandomState, Floats], None] | None = None
    """`(position, options, rng, out)`: play on to the end, and write each player's return.

    It may choose its moves better than at random, stop once the result is plain, and leave
    anything in `position`.
    """

    candidates: Callable[[Integers, Integers, Integers], tuple[int, bool]] | None = None
    """`(position, options, out)`: write the legal actions worth searching, the likeliest first.

    Returns how many (at least one), and whether the list is complete: true only if no action
    left out can be better under perfect play. A search proves losses from complete lists alone.
    """

    encode: Callable[[Integers, Integers, int, Encoding], None] | None = None
    """`(position, options, player, out)`: `Game.encode`, flattened. `out` arrives zeroed."""

    evaluate: Callable[[Integers, Integers, int], float] | None = None
    """`(position, options, player)`: `Game.evaluate`."""
