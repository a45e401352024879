"""Small games, each with one of the features that a plain two-player board game lacks."""

from dataclasses import dataclass, replace

from arena import CHANCE, Game, State, Step


@dataclass(frozen=True)
class RaceState(State):
    left: int
    players: int
    again: bool
    actors: tuple = (0,)
    returns: tuple = ()

    def legal_actions(self, player):
        return tuple(range(min(2, self.left))) if player in self.actors else ()

    def apply(self, action):
        (mover,), left = self.actors, self.left - action - 1
        if not left:
            returns = tuple(1 if seat == mover else -1 for seat in range(self.players))
            return replace(self, left=0, actors=(), returns=returns)
        stays = self.again and action == 1
        return replace(self, left=left, actors=(mover if stays else (mover + 1) % self.players,))


class Race(Game):
    """Take one counter (action 0) or two (action 1); who takes the last wins.

    With `again`, taking two earns another turn.
    """

    action_count = 2

    def __init__(self, counters: int = 7, players: int = 2, again: bool = False):
        self.counters, self.players, self.again = counters, players, again
        self.encoding_shape = (counters + 1,)

    def start(self):
        return RaceState(self.counters, self.players, self.again)

    def encode(self, observation, player):
        import numpy as np

        return np.eye(self.counters + 1, dtype=np.float32)[observation.left]


@dataclass(frozen=True)
class OddOneOutState(State):
    picks: tuple = ()

    @property
    def actors(self):
        return () if self.picks else (0, 1, 2)

    @property
    def returns(self):
        return tuple(int(self.picks.count(pick) == 1) for pick in self.picks)

    def legal_actions(self, player):
        return (0, 1) if player in self.actors else ()

    def apply(self, *actions):
        return OddOneOutState(actions)


class OddOneOut(Game):
    """Three players show a coin at once, and the one who differs wins."""

    players = 3
    action_count = 2
    simultaneous = True
    return_bounds = (0, 1)

    def start(self):
        return OddOneOutState()


@dataclass(frozen=True)
class BluffState(State):
    steps: tuple = ()

    @property
    def actors(self):
        return [(CHANCE,), (0,), (1,), ()][len(self.steps)]

    @property
    def returns(self):
        coin, _, guess = self.steps
        return (-2, 2) if guess == coin else (2, -2)

    def legal_actions(self, player):
        return (0, 1) if player in self.actors else ()

    def chance_outcomes(self):
        return () if self.steps else ((0, 0.75), (1, 0.25))

    def apply(self, action):
        return BluffState((*self.steps, action))

    def observe(self, player):
        return self.steps if player == 0 else (None, *self.steps[1:])[: len(self.steps)]

    def observe_step(self, player, action):
        return Step(self.actors, (action if self.steps or player == 0 else None,))


class Bluff(Game):
    """Player 0 sees a bent coin and makes a claim; player 1 hears the claim and guesses."""

    action_count = 2
    perfect_information = False
    has_chance = True
    scoring = "score"
    return_bounds = (-2, 2)

    def start(self):
        return BluffState()

    def sample_state(self, player, observation, rng):
        coin = observation[0] if player == 0 else int(rng.random() < 0.25)
        return BluffState((coin, *observation[1:]))
