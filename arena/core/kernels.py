"""The interface between a game's compiled rules and the compiled code that plays them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from arena.core.arrays import Float32Array, Float64Array, Int64Array, UInt64Array

SEAM = 1
"""The version of the signatures below. It changes whenever one of them does."""

OVER = -2
"""What `apply` reports in place of the next actor when the game has ended."""

RandomState: TypeAlias = "UInt64Array"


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

    options: Int64Array
    """The game's options and any tables. Every kernel is handed it, and none writes to it."""

    pack: Callable[[Any], Int64Array]
    """Plain Python: a state as a new position, of one length throughout the game."""

    legal_actions: Callable[[Int64Array, Int64Array, Int64Array], int]
    """`(position, options, out)`: write the mover's actions to `out`, and return how many."""

    apply: Callable[[Int64Array, Int64Array, int], int]
    """`(position, options, action)`: move in place, and return the next actor or `OVER`."""

    returns: Callable[[Int64Array, Int64Array, Float64Array], None]
    """`(position, options, out)`: write each player's return from a finished game."""

    playout: Callable[[Int64Array, Int64Array, RandomState, Float64Array], None] | None = None
    """`(position, options, rng, out)`: play on to the end, and write each player's return.

    It may choose its moves better than at random, stop once the result is plain, and leave
    anything in `position`.
    """

    random_playout: (
        Callable[[Int64Array, Int64Array, RandomState, Int64Array, Float64Array], None] | None
    ) = None
    """`(position, options, rng, scratch, out)`: a `playout` whose moves are uniformly random.

    It only has to be quicker than `legal_actions` and `apply`. `scratch` has room for every action.
    """

    candidates: Callable[[Int64Array, Int64Array, Int64Array], tuple[int, bool]] | None = None
    """`(position, options, out)`: write the legal actions worth searching, the likeliest first.

    Returns how many (at least one), and whether the list is complete: true only if no action
    left out can be better under perfect play. A search proves losses from complete lists alone.
    """

    encode: Callable[[Int64Array, Int64Array, int, Float32Array], None] | None = None
    """`(position, options, player, out)`: `Game.encode`, flattened. `out` arrives zeroed."""

    evaluate: Callable[[Int64Array, Int64Array, int], float] | None = None
    """`(position, options, player)`: `Game.evaluate`."""
