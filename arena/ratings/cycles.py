"""Cycles such as rock, paper, scissors, where luck cannot explain any of the links."""

import math
from collections import deque

import numpy as np

from arena.ratings.head_to_head import HeadToHead


def significant_cycles(table: HeadToHead, alpha: float = 0.05) -> list[tuple[int, ...]]:
    """Cycles in which each entrant beats the next and the last beats the first, shortest first.

    Every entrant that is on some cycle is on one of these. Among transitive entrants a cycle needs
    a link that points the wrong way, and the chance of any such link is at most `alpha`.
    """
    beaten = _significant_wins(table, alpha)
    cycles = set()
    for entrant in range(len(beaten)):
        if cycle := _shortest_cycle(beaten, entrant):
            start = cycle.index(min(cycle))
            cycles.add(cycle[start:] + cycle[:start])
    return sorted(cycles, key=lambda cycle: (len(cycle), cycle))


def _significant_wins(table: HeadToHead, alpha: float) -> list[list[int]]:
    """Whom each entrant beats, by Holm's step-down test (1979) over all pairs that have met."""
    untested = np.count_nonzero(np.triu(~np.isnan(table.payoff), 1))
    links = np.argwhere(table.evidence > 0)
    beaten: list[list[int]] = [[] for _ in table.evidence]
    for winner, loser in links[np.argsort(-table.evidence[*links.T], kind="stable")].tolist():
        if math.erfc(table.evidence[winner, loser] / math.sqrt(2)) > alpha / untested:
            break
        beaten[winner].append(loser)
        untested -= 1
    return beaten


def _shortest_cycle(beaten: list[list[int]], start: int) -> tuple[int, ...]:
    paths: deque[tuple[int, ...]] = deque([(start,)])
    reached = {start}
    while paths:
        path = paths.popleft()
        for loser in beaten[path[-1]]:
            if loser == start:
                return path
            if loser not in reached:
                reached.add(loser)
                paths.append((*path, loser))
    return ()
