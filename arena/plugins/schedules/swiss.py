"""A few rounds, in each of which entrants meet others with the same record."""

from collections import Counter
from typing import Annotated

from pydantic import Field

from arena.plugins.schedules.matching import maximise
from arena.plugins.schedules.tables import (
    Pair,
    play_pairs,
    require_no_roles,
    require_players,
    require_round_fits,
    shuffled,
)
from arena.tournament.schedule import Lineup, Rounds, Schedule

BYE = -1

Meetings = Counter[Pair]
"""How many rounds each two entrants have played together, under both orders of the pair."""


class Swiss(Schedule):
    """A round is worth a point to whoever wins more of its games, and so is a bye.

    By default there are two more `rounds` than a knockout has, but no more than a round robin.
    """

    uses_results = True

    def __init__(self, rounds: Annotated[int, Field(ge=1, le=10_000)] | None = None) -> None:
        self._rounds = rounds
        self._conclusion: str | None = None

    def planned(self, lineup: Lineup) -> int:
        require_players("swiss", lineup)
        require_no_roles("swiss", lineup)
        require_round_fits("swiss", lineup)
        return self._count(lineup) * (len(lineup.entrants) // 2) * lineup.repetitions * 2

    def rounds(self, lineup: Lineup) -> Rounds:
        draw = shuffled(lineup, range(len(lineup.entrants)), "swiss")
        points = dict.fromkeys(draw, 0.0)
        byes, met = Counter[int](), Meetings()
        for _ in range(self._count(lineup)):
            order = sorted(draw, key=lambda entrant: -points[entrant])
            repetitions = {}
            for one, other in pair_round(order, met, byes, exact=not lineup.legacy):
                if other == BYE:
                    byes[one] += 1
                    points[one] += 1
                    continue
                played = met[one, other] * lineup.repetitions
                repetitions[one, other] = range(played, played + lineup.repetitions)
                met.update([(one, other), (other, one)])
            for (one, other), lead in (yield from play_pairs(lineup, repetitions)).items():
                point = 0.5 if lead == 0 else float(lead > 0)
                points[one] += point
                points[other] += 1 - point
        most = max(points.values())
        leaders = sorted(lineup.entrants[e].name for e in draw if points[e] == most)
        self._conclusion = f"Most points, {most:g} of {self._count(lineup)}: {', '.join(leaders)}."

    def conclusion(self) -> str | None:
        return self._conclusion

    def _count(self, lineup: Lineup) -> int:
        count = len(lineup.entrants)
        return self._rounds or min((count - 1).bit_length() + 2, count - 1 + count % 2)


def pair_round(order: list[int], met: Meetings, byes: Counter[int], exact: bool) -> list[Pair]:
    """A round's pairs, for entrants in `order` of points. In an odd field one meets `BYE`.

    With `exact`, no other pairing has fewer rematches.
    """
    fewest = min(byes[entrant] for entrant in order)
    may_rest = [e for e in reversed(order) if byes[e] == fewest] if len(order) % 2 else []
    pairs = _pair_greedily([entrant for entrant in order if entrant not in may_rest[:1]], met)
    pairs += [(entrant, BYE) for entrant in may_rest[:1]]
    return _minimise_rematches(pairs, order, met, may_rest) if exact else pairs


def _pair_greedily(order: list[int], met: Meetings) -> list[Pair]:
    """From the top, each takes the nearest below it of those that it has met least."""
    waiting, pairs = list(order), list[Pair]()
    while waiting:
        one = waiting.pop(0)
        other = next((entrant for entrant in waiting if not met[one, entrant]), None)
        if other is None:
            other = min(waiting, key=lambda entrant: met[one, entrant])
        waiting.remove(other)
        pairs.append((one, other))
        if met[one, other]:
            _exchange_partners(pairs, met)
    return pairs


def _exchange_partners(pairs: list[Pair], met: Meetings) -> None:
    """Have the last pair exchange partners with the nearest pair for which that ends a rematch."""
    one, other = pairs[-1]
    for place in reversed(range(len(pairs) - 1)):
        for third, fourth in (pairs[place], pairs[place][::-1]):
            if not (met[third, one] or met[fourth, other]):
                pairs[place], pairs[-1] = (third, one), (fourth, other)
                return


def _minimise_rematches(
    pairs: list[Pair], order: list[int], met: Meetings, may_rest: list[int]
) -> list[Pair]:
    """The pairs, changed only if a maximum matching of those who have not met has more of them."""
    places, can_rest = {entrant: place for place, entrant in enumerate(order)}, set(may_rest)

    def unmet(one: int) -> list[int]:
        if one == BYE:
            return may_rest
        nearest = sorted(order, key=lambda other: abs(places[other] - places[one]))[1:]
        return [other for other in nearest if not met[one, other]] + [BYE] * (one in can_rest)

    mates = {a: b for pair in pairs if not met[pair] for a, b in (pair, pair[::-1])}
    before = len(mates)
    maximise(mates, order, unmet)
    if len(mates) == before:
        return pairs
    first_meetings = [
        (one, mates[one])
        for one in order
        if one in mates and (mates[one] == BYE or places[one] < places[mates[one]])
    ]
    return first_meetings + _pair_greedily([one for one in order if one not in mates], met)
