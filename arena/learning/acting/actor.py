"""The actor, which plays many games with the network under training to make rollouts."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from arena.core.arrays import BoolArray, Float32Array, Int64Array
from arena.core.game import Game
from arena.hosting.packaging.program import Program
from arena.learning.acting.action_selection import Chooser, sample
from arena.learning.acting.actor_pool import ShardRequest
from arena.learning.acting.opponents import OpponentSource, RemoteOpponent, make_env_and_opponent
from arena.learning.data.trajectory import Batch, Rollout
from arena.learning.run.options import RolloutOptions
from arena.models.inference import Runner, return_scale

ZERO_SUM_TOLERANCE = 1e-6
SHARD_GAMES = 64
"""The fewest games in a shard. Smaller batches would slow the network's evaluation."""


class Actor:
    """Plays rollouts without TensorFlow. Its games continue from one rollout to the next.

    In self-play the learner has every seat. Otherwise it has one, and the next in the next game.
    """

    def __init__(
        self,
        game: Game,
        options: RolloutOptions,
        opponent_source: OpponentSource,
        memory_width: int,
        rng: np.random.Generator,
    ) -> None:
        self._games, self._opponent = make_env_and_opponent(
            game, options, opponent_source, memory_width, rng
        )
        self._steps, self._rng, self._scale = options.rollout_steps, rng, return_scale(game)
        self._all = np.arange(options.games)
        self._players, self._seats = game.players, self._all % game.players
        self._memory = np.zeros((options.games, game.players, memory_width), np.float32)
        is_open_duel = game.players == 2 and game.perfect_information and not game.simultaneous
        self._zero_sum = is_open_duel and game.zero_sum is not False
        self._fresh = True

    def play(self, network: Runner, choose: Chooser = sample) -> Rollout:
        games, shape = self._games, (self._steps, len(self._all))
        batch = Batch(
            encodings=np.empty((*shape, games.encodings.shape[1]), np.float32),
            legal=np.empty((*shape, games.legal.shape[1]), np.bool_),
            movers=np.empty(shape, np.int64),
            over=np.zeros(shape, np.bool_),
            memory=self._memory[None].copy(),
            actions=np.empty(shape, np.int64),
            logits=np.empty((*shape, games.legal.shape[1]), np.float32),
        )
        returns = np.zeros((*shape, self._players), np.float32)
        values = np.empty((self._steps + 1, len(self._all)), np.float32)
        if self._opponent is not None:
            self._opponent.refresh()
            self._play_opponent(batch.over[0].copy(), returns[0].copy())
        for step in range(self._steps):
            batch.encodings[step], batch.legal[step] = games.encodings, games.legal
            batch.movers[step] = games.movers
            logits, values[step], memory = network(games.encodings, self._mover_memory())
            if memory is not None:
                self._memory[self._all, games.movers] = memory
            batch.logits[step] = logits
            batch.actions[step] = choose(logits, games.legal, self._rng)
            batch.over[step], returns[step] = self._advance(self._all, batch.actions[step])
            self._play_opponent(batch.over[step], returns[step])
        values[-1] = network(games.encodings, self._mover_memory()).values
        returns /= self._scale
        # A game that does not say counts as zero-sum until its returns show otherwise.
        self._zero_sum &= bool(np.abs(returns.sum(-1)).max() < ZERO_SUM_TOLERANCE)
        movers = np.vstack([batch.movers, games.movers])
        fresh, self._fresh = self._fresh, False
        return Rollout(batch, returns, values, movers, self._zero_sum, fresh)

    def close(self) -> None:
        if self._opponent is not None:
            self._opponent.forget(self._all)

    def _mover_memory(self) -> Float32Array | None:
        return self._memory[self._all, self._games.movers] if self._memory.size else None

    def _advance(self, which: Int64Array, actions: Int64Array) -> tuple[BoolArray, Float32Array]:
        ended, returns = self._games.advance(which, actions)
        if self._memory.size:
            self._memory[which[ended]] = 0
        if self._opponent is not None:
            self._opponent.forget(which[ended])
            self._seats[which] = (self._seats[which] + ended) % self._players
        return ended, returns

    def _play_opponent(self, over: BoolArray, returns: Float32Array) -> None:
        """Let the opponent move until every game waits on the learner, noting those that end."""
        if self._opponent is None:
            return
        while len(waiting := np.flatnonzero(self._games.movers != self._seats)):
            ended, results = self._advance(waiting, self._opponent.choose(waiting))
            first = ended & ~over[waiting]  # A second ending is of a game that the learner missed.
            over[waiting[first]], returns[waiting[first]] = True, results[first]


def shard_sizes(games: int) -> list[int]:
    """The games in each shard. It ignores the number of workers, so a batch has one size."""
    return [len(part) for part in np.array_split(range(games), max(1, games // SHARD_GAMES))]


class ShardedActor:
    """An actor for `ActorPool.play_shards`, which keeps one `Actor` for each of its shards.

    A request is the network's LiteRT file, a `Chooser`, and the opponent's file if it has one.
    """

    def __init__(
        self,
        options: RolloutOptions,
        programs: Sequence[Program],
        memory_width: int,
        game: Game,
        rng: np.random.Generator,
    ) -> None:
        self._remote, sizes = RemoteOpponent(game, options, programs), shard_sizes(options.games)
        self._actors: dict[int, Actor] = {}
        self._make_actor: Callable[[int], Actor] = lambda shard: Actor(
            game,
            replace(options, games=sizes[shard]),
            self._remote.opponent_source,
            memory_width,
            rng,
        )

    def __call__(self, asked: ShardRequest) -> dict[int, Rollout]:
        for shard in self._actors.keys() - asked.kept:
            self._actors.pop(shard).close()
        for shard in sorted(set(asked.shards) - self._actors.keys()):
            self._actors[shard] = self._make_actor(shard)
        content, choose, self._remote.past = asked.request
        network = Runner(content)
        return {shard: self._actors[shard].play(network, choose) for shard in asked.shards}
