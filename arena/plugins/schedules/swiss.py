"""A few rounds, in each of which entrants meet others with the same record."""

from collections import Counter
from typing import Annotated

from pydantic import Field

from arena.plugins.schedules.tables import Pair, play_pairs, require_players, shuffled
from arena.tournament.schedule import Lineup, Rounds, Schedule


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
        return self._count(lineup) * (len(lineup.entrants) // 2) * lineup.repetitions * 2

    def rounds(self, lineup: Lineup) -> Rounds:
        draw = shuffled(lineup, range(len(lineup.entrants)), "swiss")
        points = dict.fromkeys(draw, 0.0)
        byes, met = Counter[int](), Counter[frozenset[int]]()
        for _ in range(self._count(lineup)):
            order = sorted(draw, key=lambda entrant: -points[entrant])
            if len(order) % 2:
                resting = min(reversed(order), key=byes.__getitem__)
                order.remove(resting)
                byes[resting] += 1
                points[resting] += 1
            repetitions = {}
            for pair in _pair_off(order, met):
                played = met[frozenset(pair)] * lineup.repetitions
                repetitions[pair] = range(played, played + lineup.repetitions)
                met[frozenset(pair)] += 1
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


def _pair_off(order: list[int], met: Counter[frozenset[int]]) -> list[Pair]:
    """From the top, each takes the nearest below it of those that it has met least."""
    waiting, pairs = list(order), list[Pair]()
    while waiting:
        one = waiting.pop(0)
        other = min(waiting, key=lambda entrant: met[frozenset((one, entrant))])
        waiting.remove(other)
        pairs.append((one, other))
        if met[frozenset((one, other))]:
            _avoid_rematch(pairs, met)
    return pairs


def _avoid_rematch(pairs: list[Pair], met: Counter[frozenset[int]]) -> None:
    """Have the last pair exchange partners with the nearest pair for which that helps."""
    one, other = pairs[-1]
    for place in reversed(range(len(pairs) - 1)):
        for third, fourth in (pairs[place], pairs[place][::-1]):
            if not (met[frozenset((third, one))] or met[frozenset((fourth, other))]):
                pairs[place], pairs[-1] = (third, one), (fourth, other)
                return
