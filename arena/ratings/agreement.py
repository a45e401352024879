"""Whether two agents choose the same moves more often than agents of their strength do.

At a position that both reached, a copy plays the original's move unless it slips. An independent
agent plays it about as often as the others of that strength did there. The evidence is the log of
the ratio of those two likelihoods, summed over the positions. So a move that everyone finds counts
for nothing, a shared oddity counts for much, and each disagreement counts against.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from arena.core.arrays import Float64Array
from arena.ratings.results import IntArray, sum_by

SLIP = 0.02
"""How often a copy is taken to differ, as by a random tie-break."""
BANDWIDTH = 0.2
"""How far apart in strength two peers are, as a share of the field."""
PRIOR_PEERS = 1.0
"""At each position, an agent's usual agreement with its peers counts as this many more peers."""
_CHUNK = 1 << 20
"""The most pairs that are held at once."""


@dataclass(frozen=True)
class Agreement:
    """The row's agent with the column's, [agents, agents] each. The diagonal means nothing.

    Attributes:
        positions: How many positions both moved in.
        same: In how many of those they chose alike.
        expected: In how many a peer would have, on average.
        evidence: The log likelihood ratio for a copy.
    """

    positions: Float64Array
    same: Float64Array
    expected: Float64Array
    evidence: Float64Array


def measure_agreement(
    choices: Iterable[Mapping[int, int]], strengths: Sequence[float]
) -> Agreement:
    """`choices` holds, for each position, the move of each agent that was there, by its index."""
    count, blocks = len(strengths), list(_blocks(choices))
    totals = np.zeros((4, count, count))
    positions, same, expected, evidence = totals

    def add(table: Float64Array, agents: IntArray, values: Float64Array) -> None:
        cells = agents[:, :, None] * count + agents[:, None, :]
        table += sum_by(cells.ravel(), values.ravel(), count**2).reshape(count, count)

    for agents, moves in blocks:
        agrees = _agrees(moves)
        add(positions, agents, np.ones_like(agrees))
        add(same, agents, agrees)
    peers = _peer_weights(np.asarray(strengths, float))
    # For each pair, how often the first agrees with its other peers: a half, if it has none.
    usual = (_without_each(peers * same) + 0.5) / (_without_each(peers * positions) + 1)
    for agents, moves in blocks:
        agrees, pairs = _agrees(moves), (agents[:, :, None], agents[:, None, :])
        weights = peers[pairs]
        votes = _without_each(weights * agrees) + PRIOR_PEERS * usual[pairs]
        chance = votes / (_without_each(weights) + PRIOR_PEERS)
        chance = np.minimum((chance + chance.transpose(0, 2, 1)) / 2, 1 - SLIP)
        add(expected, agents, chance)
        add(evidence, agents, np.log(np.where(agrees, (1 - SLIP) / chance, SLIP / (1 - chance))))
    return Agreement(*totals)


def _blocks(choices: Iterable[Mapping[int, int]]) -> Iterator[tuple[IntArray, IntArray]]:
    """Agents and their moves, [positions, agents there], for positions that as many reached."""
    by_size = defaultdict(list)
    for moves in choices:
        if len(moves) > 1:
            by_size[len(moves)].append(list(moves.items()))
    for size, rows in sorted(by_size.items()):
        step = max(1, _CHUNK // size**2)
        for start in range(0, len(rows), step):
            block = np.array(rows[start : start + step])
            yield block[..., 0], block[..., 1]


def _agrees(moves: IntArray) -> Float64Array:
    agrees: Float64Array = (moves[:, :, None] == moves[:, None, :]).astype(float)
    return agrees


def _peer_weights(strengths: Float64Array) -> Float64Array:
    """How nearly each two agents are of one strength, from 0 to 1, going by their order alone."""
    place = np.searchsorted(np.sort(strengths), strengths) / len(strengths)
    weights: Float64Array = np.exp(-0.5 * ((place[:, None] - place) / BANDWIDTH) ** 2)
    np.fill_diagonal(weights, 0.0)
    return weights


def _without_each(values: Float64Array) -> Float64Array:
    """The sum along the last axis, less each element in turn."""
    rest: Float64Array = values.sum(axis=-1, keepdims=True) - values
    return rest
