"""A small game's whole tree in sequence form (von Stengel, 1996), for solving and scoring.

An *information set* is what a player knows on its turn, and a *sequence* is one action in one of
them. Sequence 0 is the empty one, with which every player starts.
A policy is an array of one probability for each sequence.

Only the leaves of the tree are kept, each with the last sequence of every player, so a pass over
the game is a few array operations for each level of a player's own decisions.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from arena.core.arrays import Float64Array, IntpArray
from arena.core.errors import InputError
from arena.core.game import CHANCE, Game, State, Step
from arena.core.game_properties import require_listed_actions
from arena.core.match import Move
from arena.solvers.enumeration import walk

MAX_NODES = 1_000_000


@dataclass(frozen=True, slots=True)
class InfoSet:
    """What a player knows when it is to act, and one position in which it knows just that."""

    player: int
    observation: Hashable
    history: tuple[Step, ...]
    actions: tuple[int, ...]
    state: State
    moves: tuple[Move, ...]
    parent: int
    """The player's sequence that leads here."""
    first: int
    """The sequence of `actions[0]`. Those of the other actions follow it."""

    @property
    def sequences(self) -> slice:
        return slice(self.first, self.first + len(self.actions))


class Level(NamedTuple):
    """One player's info sets that follow the same number of its own decisions."""

    sequences: IntpArray
    starts: IntpArray
    """Where each info set begins in `sequences`."""
    parents: IntpArray
    """For each info set."""


class GameTree:
    """A game in sequence form. Raises `InputError` past `MAX_NODES` or without perfect recall."""

    def __init__(self, game: Game) -> None:
        require_listed_actions(game, "exploitability")
        builder = _Builder(game)
        self.game = game
        self.info_sets = list(builder.info_sets.values())
        self.size = builder.size
        """The number of sequences."""
        self._leaf_sequences = np.array(builder.leaf_sequences, np.intp).T.copy()
        self._leaf_returns = (np.array(builder.leaf_returns).T * builder.leaf_probabilities).copy()
        counts = [1, *(len(info_set.actions) for info_set in self.info_sets)]
        self._info_set_of = np.repeat(np.arange(len(counts)), counts)
        self.parents = np.repeat([0, *(info_set.parent for info_set in self.info_sets)], counts)
        """For each sequence, the one before it."""
        self.uniform: Float64Array = 1 / np.repeat(counts, counts)
        self._levels = [_levels(self.info_sets, player) for player in range(game.players)]

    def sequences_of(self, player: int) -> IntpArray:
        return np.concatenate([np.empty(0, np.intp), *(x.sequences for x in self._levels[player])])

    def totals(self, weights: Float64Array) -> Float64Array:
        """For each sequence, the sum of the weights in its info set."""
        return np.bincount(self._info_set_of, weights)[self._info_set_of].astype(np.float64)

    def normalise(self, weights: Float64Array) -> Float64Array:
        """The policy in proportion to `weights`, and uniform where they are all 0."""
        totals = self.totals(weights)
        return np.divide(weights, totals, out=self.uniform.copy(), where=totals > 0)

    def reach(self, policy: Float64Array) -> Float64Array:
        """For each sequence, the probability that its player makes all its own moves in it."""
        reach = policy.copy()
        for levels in self._levels:
            for level in levels[1:]:
                reach[level.sequences] *= reach[self.parents[level.sequences]]
        return reach

    def values(self, player: int, reach: Float64Array, policy: Float64Array | None) -> Float64Array:
        """The counterfactual value of each of `player`'s sequences, against the others' `reach`.

        The player goes on by `policy`, or if that is None by a best response. Entry 0 is its
        expected return.
        """
        weights = self._leaf_returns[player]
        for other, sequences in enumerate(self._leaf_sequences):
            if other != player:
                weights = weights * reach[sequences]
        values = np.bincount(self._leaf_sequences[player], weights, self.size).astype(np.float64)
        for sequences, starts, parents in reversed(self._levels[player]):
            if policy is None:
                worth = np.maximum.reduceat(values[sequences], starts)
            else:
                worth = np.add.reduceat(values[sequences] * policy[sequences], starts)
            np.add.at(values, parents, worth)
        return values


class _Visit(NamedTuple):
    """A node of the tree, with each player's history and last sequence."""

    state: State
    moves: tuple[Move, ...]
    histories: tuple[tuple[Step, ...], ...]
    sequences: tuple[int, ...]
    info_sets: list[InfoSet]
    """Those of the players who act here."""


class _Builder:
    def __init__(self, game: Game) -> None:
        self.game = game
        self.info_sets: dict[Hashable, InfoSet] = {}
        self.size = 1
        self.leaf_sequences: list[tuple[int, ...]] = []
        self.leaf_returns: list[Sequence[float]] = []
        self.leaf_probabilities: list[float] = []
        visits: list[_Visit] = []
        for state, probability, path in walk(game, MAX_NODES):
            del visits[len(path) :]
            if path:
                visit = self.follow(visits[-1], path[-1], state)
            else:
                visit = _Visit(state, (), ((),) * game.players, (0,) * game.players, [])
            visits.append(visit)
            if not state.actors:
                self.leaf_sequences.append(visit.sequences)
                self.leaf_returns.append(state.returns)
                self.leaf_probabilities.append(probability)
            elif state.actors != (CHANCE,):
                visit.info_sets.extend(self.info_set(visit, player) for player in state.actors)

    def follow(self, parent: _Visit, actions: tuple[int, ...], state: State) -> _Visit:
        before, game = parent.state, self.game
        sequences = list(parent.sequences)
        for info_set, action in zip(parent.info_sets, actions, strict=False):
            sequences[info_set.player] = info_set.first + info_set.actions.index(action)
        if game.perfect_information:
            histories = ((*parent.histories[0], Step(before.actors, actions)),) * game.players
        else:
            histories = tuple(
                (*seen, step) if (step := before.observe_step(player, *actions)) else seen
                for player, seen in enumerate(parent.histories)
            )
        names = tuple(map(game.format_action, actions, [before] * len(actions), before.actors))
        moves = (*parent.moves, names if len(names) > 1 else names[0])
        return _Visit(state, moves, histories, tuple(sequences), [])

    def info_set(self, visit: _Visit, player: int) -> InfoSet:
        state, parent = visit.state, visit.sequences[player]
        known = (player, state.observe(player), visit.histories[player])
        actions = tuple(state.legal_actions(player))
        new = InfoSet(*known, actions, state, visit.moves, parent, self.size)
        info_set = self.info_sets.setdefault(known, new)
        if info_set is new:
            self.size += len(actions)
        elif (info_set.parent, info_set.actions) != (parent, actions):
            raise InputError(
                f"{self.game} lacks perfect recall, which this needs: player {player}'s "
                "observation leaves out something that it has seen"
            )
        return info_set


def _levels(info_sets: Sequence[InfoSet], player: int) -> list[Level]:
    depths = {0: 0}  # By sequence. An info set is always found after its parent's.
    groups: dict[int, list[InfoSet]] = {}
    for info_set in info_sets:
        if info_set.player == player:
            depth = depths[info_set.parent]
            groups.setdefault(depth, []).append(info_set)
            depths |= {info_set.first + n: depth + 1 for n in range(len(info_set.actions))}
    return [
        Level(
            np.array([s.first + n for s in group for n in range(len(s.actions))]),
            np.cumsum([0, *(len(s.actions) for s in group[:-1])]),
            np.array([s.parent for s in group]),
        )
        for group in groups.values()
    ]
