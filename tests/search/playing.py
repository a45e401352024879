"""Asking an agent for one move, the exact answers to hold it against, and games to ask about."""

from dataclasses import dataclass, replace
from functools import cache
from math import inf
from random import Random

import numpy as np

import arena
from arena.core.referee import play_match
from arena.core.seat import InlineSeat
from arena.search import OVER, Kernels, kernel
from tests.games import Race


def make_turn(game, actions=(), seed=0, player=None, deadline=inf):
    state, history = game.start(), []
    for action in actions:
        history.append(arena.Step(state.actors, (action,)))
        state = state.apply(action)
    player = state.actors[0] if player is None else player
    rng = np.random.default_rng(seed)
    shown = state if game.perfect_information else None
    legal = state.legal_actions(player)
    return arena.Turn(
        game, player, shown, state.observe(player), legal, history, lambda: rng, deadline
    )


def ask(agent, game, actions=(), **options):
    turn = make_turn(game, actions, **options)
    agent.start(game, turn.player)
    return agent.act(turn)


def play(game, *makers, seed=0, **options):
    seeds = [seed * 10 + seat for seat in range(len(makers))]
    result = play_match(game, [InlineSeat(maker) for maker in makers], seeds, seed, **options)
    assert result.termination == "normal", result.forfeits
    return result


def without_kernels(game):
    game.offers = lambda ability: ability != "kernels" and type(game).offers(game, ability)
    return game


def random_line(game, seed, short_of_end):
    """The actions of a random game, but for the last few, ending where there is a choice."""
    rng, states, actions = Random(seed), [game.start()], []
    while states[-1].actors:
        actions.append(rng.choice(states[-1].legal_actions(states[-1].actors[0])))
        states.append(states[-1].apply(actions[-1]))
    length = max(0, len(actions) - short_of_end)
    while len(states[length].legal_actions(states[length].actors[0])) < 2:
        length -= 1
    return actions[:length]


@cache
def perfect_returns(state):
    """Each player's return when every mover does the best for themselves."""
    if not state.actors:
        return tuple(state.returns)
    (mover,) = state.actors
    outcomes = [perfect_returns(state.apply(action)) for action in state.legal_actions(mover)]
    return max(outcomes, key=lambda outcome: outcome[mover])


# A race's position is [counters left, the mover], and its options are [players, again].


@kernel
def race_legal_actions(position, options, out):
    out[0], out[1] = 0, 1
    return min(2, position[0])


@kernel
def race_apply(position, options, action):
    position[0] -= action + 1
    if position[0] == 0:
        return OVER
    if not (options[1] and action == 1):
        position[1] = (position[1] + 1) % options[0]
    return position[1]


@kernel
def race_returns(position, options, out):
    for player in range(options[0]):
        out[player] = 1 if player == position[1] else -1


@kernel
def race_encode(position, options, player, out):
    out[position[0]] = 1


@kernel
def only_take_one(position, options, out):
    out[0] = 0
    return 1, position[0] == 1


class CompiledRace(Race):
    def kernels(self):
        return Kernels(
            seam=1,
            options=np.array([self.players, self.again]),
            pack=lambda state: np.array([state.left, state.actors[0]]),
            legal_actions=race_legal_actions,
            apply=race_apply,
            returns=race_returns,
            encode=race_encode,
        )


class BlinkeredRace(CompiledRace):
    """Its candidates leave out taking two, and admit that they may have left out the best move."""

    def kernels(self):
        return replace(super().kernels(), candidates=only_take_one)


@dataclass(frozen=True)
class TreeState(arena.State):
    """A position of a game written out in full: (actors, {actions: subtree}), or the returns."""

    game: arena.Game
    path: tuple = ()

    @property
    def node(self):
        node = self.game.tree
        for actions in self.path:
            node = node[1][actions]
        return node

    @property
    def actors(self):
        return () if isinstance(self.node, list) else self.node[0]

    @property
    def returns(self):
        return self.node

    def legal_actions(self, player):
        return sorted({actions[self.actors.index(player)] for actions in self.node[1]})

    def chance_outcomes(self):
        return list(enumerate(self.node[2]))

    def apply(self, *actions):
        return TreeState(self.game, (*self.path, actions))


class TreeGame(arena.Game):
    action_count = 3

    def __init__(self, tree, **traits):
        self.tree = tree
        vars(self).update(traits)

    def start(self):
        return TreeState(self)
