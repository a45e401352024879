"""Hidden information in bridged games: observations as plain data, and seeds drawn by chance."""

from collections.abc import Sequence
from typing import NamedTuple

SEED_STEPS = 4
"""A library's own generator is seeded by this many chance steps, which no player sees. They are
in the match's record, so it replays. One step would need too many outcomes to list."""

SEED_OUTCOMES = tuple((byte, 1 / 256) for byte in range(256))


class View(NamedTuple):
    """What the library shows one player. It refers to no state, so it can leak none."""

    text: str = ""
    features: bytes = b""
    """Native float32 values. `Game.encode` turns them into an array."""
    legal_actions: tuple[int, ...] = ()
    """They can show more than the rest does, such as whose turn it is."""


def dealt_seed(steps: Sequence[tuple[int, ...]]) -> int:
    """The seed that the first steps spell. It has 31 bits, which is all that OpenSpiel takes."""
    return int.from_bytes(bytes(byte for (byte,) in steps[:SEED_STEPS])) >> 1
