"""Ways of seating entrants that several schedules share."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from itertools import combinations, product

from arena.core.errors import InputError
from arena.tournament.schedule import Fixture, Lineup, Result

BLOCK = 16
"""Pairs are played a block against a block, so that a small pool of warm processes serves."""
MAX_ROUND = 2_000_000
"""The most matches in a round of `play_pairs`, which holds them all in memory."""

Pair = tuple[int, int]


def require_players(schedule: str, lineup: Lineup, more: bool = False) -> None:
    """Refuse a game that is not for two players or teams, or with `more`, for two or more."""
    if lineup.players < 2 or (lineup.players > 2 and not more):
        seating = lineup.seating
        kind = "teams" if seating.sides else "players"
        raise InputError(
            f"{schedule} needs a game for two{' or more' if more else ''} {kind}, and this one is "
            f"for {lineup.players}{' with mixed_teams' * bool(seating.partners)}. Use round_robin."
        )


def require_no_roles(schedule: str, lineup: Lineup) -> None:
    """Refuse entrants that keep to roles, for a schedule that puts everyone in one order."""
    if restricted := lineup.seating.restricted:
        raise InputError(
            f"{schedule} cannot respect roles, since it may pair any two agents, and "
            f"{lineup.entrants[min(restricted)].name} is kept to its own. "
            "Use round_robin, gauntlet or checkpoints."
        )


def require_round_fits(schedule: str, lineup: Lineup) -> None:
    """Refuse a round of pairs that is too large for `play_pairs`."""
    if (size := len(lineup.entrants) // 2 * lineup.games) > MAX_ROUND:
        raise InputError(
            f"a round of {schedule} would be {size:,} matches, and the limit is {MAX_ROUND:,}. "
            "Ask for fewer games."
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
