"""Ways of seating entrants that several schedules share."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from itertools import combinations, product

from arena.core.errors import InputError
from arena.tournament.schedule import Fixture, Lineup, Result

BLOCK = 16
"""Pairs are played a block against a block, so that a small pool of warm processes serves."""

Pair = tuple[int, int]


def require_players(schedule: str, lineup: Lineup, more: bool = False) -> None:
    """Refuse a game that is not for two players, or with `more`, for two or more."""
    if lineup.players < 2 or (lineup.players > 2 and not more):
        raise InputError(
            f"{schedule} needs a game for two{' or more' if more else ''} players, "
            f"and this one is for {lineup.players}. Use round_robin."
        )


def shuffled(lineup: Lineup, entrants: Iterable[int], purpose: str) -> list[int]:
    """The entrants in an order that the seed decides, and the order of their listing does not."""
    order = sorted(entrants, key=lineup.entrants.__getitem__)
    lineup.rng(purpose).shuffle(order)
    return order


def ring(lineup: Lineup, entrants: Iterable[int], size: int, purpose: str) -> list[tuple[int, ...]]:
    """Every run of `size` neighbours around a circle, which seats everyone equally often."""
    circle = shuffled(lineup, entrants, purpose)
    starts = range(len(circle) if size < len(circle) else 1)
    return [tuple(circle[(start + step) % len(circle)] for step in range(size)) for start in starts]


def pairs_in_blocks(entrants: Sequence[int]) -> Iterator[Pair]:
    """Every pair. Blocks meet their nearest neighbours first, so that everyone plays early on."""
    blocks = [entrants[start : start + BLOCK] for start in range(0, len(entrants), BLOCK)]
    for block in blocks:
        for gap in range(1, len(block)):
            yield from zip(block, block[gap:], strict=False)
    for one, other in sorted(
        combinations(range(len(blocks)), 2),
        key=lambda pair: min(pair[1] - pair[0], len(blocks) + pair[0] - pair[1]),
    ):
        yield from product(blocks[one], blocks[other])


def play_pairs(
    lineup: Lineup, repetitions: dict[Pair, range]
) -> Generator[list[Fixture], Sequence[Result], dict[Pair, float]]:
    """Play one round, and return how far the first of each pair came out ahead of the second.

    That is in games won, or in a game of scores, in total return.
    """
    pairs = {
        fixture: pair
        for pair, numbers in repetitions.items()
        for repetition in numbers
        for fixture in lineup.rotations(pair, repetition)
    }
    leads = dict.fromkeys(repetitions, 0.0)
    for result in (yield list(pairs)):
        pair = pairs[result.fixture]
        one, other = map(result.fixture.seats.index, pair)
        if lineup.scoring == "score":
            leads[pair] += result.returns[one] - result.returns[other]
        else:
            leads[pair] += result.ranks[other] - result.ranks[one]
    return leads
