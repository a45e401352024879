"""Rollouts that are played on a cluster, and look to a trainer like those of one actor.

The games are cut into shards, each of which stays with one worker from rollout to rollout. So a
batch has one size, and is all played by the newest weights, however many workers there are.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from arena.core.game import Game
from arena.hosting.inline_agent import InlineAgent
from arena.hosting.packaging.program import Program
from arena.learning.acting.action_selection import Chooser
from arena.learning.acting.actor import Actor
from arena.learning.acting.actor_pool import Processes, hire_processes
from arena.learning.acting.opponents import Opposition, Relayed
from arena.learning.data.trajectory import Batch, Rollout
from arena.learning.run.options import RolloutOptions
from arena.learning.run.run import Run
from arena.models.inference import Runner

SHARD_GAMES = 64
"""Fewer at once would slow the network's evaluation."""


class Order(NamedTuple):
    network: bytes
    choose: Chooser
    past: bytes
    """The opponent's network, if it is a past version."""
    shards: Sequence[int]
    """Those to play now."""
    kept: Sequence[int]
    """All that the worker holds. It drops any others, which have moved on."""


@contextmanager
def hire_actor(
    run: Run, options: RolloutOptions, opposition: Opposition, memory_width: int
) -> Iterator["RemoteActor"]:
    # A trainer's own class would bring TensorFlow with it.
    plain = RolloutOptions(**{f.name: getattr(options, f.name) for f in fields(RolloutOptions)})
    programs = [opposition.program] if isinstance(opposition, InlineAgent) else []
    make_worker = partial(Shards, plain, programs, memory_width)
    with hire_processes(run, 0, make_worker, options.seed, programs) as crew:
        at_home = make_worker(run.game, np.random.default_rng([options.seed, run.steps, 2]))
        yield RemoteActor(run, crew, opposition, at_home)


class Shards:
    """A worker: the actors of the shards that it has been given."""

    def __init__(
        self,
        options: RolloutOptions,
        programs: Sequence[Program],
        memory_width: int,
        game: Game,
        rng: np.random.Generator,
    ) -> None:
        parts = np.array_split(range(options.games), max(1, options.games // SHARD_GAMES))
        self.sizes = [len(part) for part in parts]
        self._relayed = Relayed(game, options, programs)
        self._actors: dict[int, Actor] = {}
        self._make_actor: Callable[[int], Actor] = lambda shard: Actor(
            game,
            replace(options, games=self.sizes[shard]),
            self._relayed.opposition,
            memory_width,
            rng,
        )

    def __call__(self, order: Order) -> dict[int, Rollout]:
        for shard in self._actors.keys() - order.kept:
            self._actors.pop(shard).close()
        for shard in sorted(set(order.shards) - self._actors.keys()):
            self._actors[shard] = self._make_actor(shard)
        self._relayed.past, network = order.past, Runner(order.network)
        return {shard: self._actors[shard].play(network, order.choose) for shard in order.shards}


class RemoteActor:
    """A shard whose worker is lost begins new games on another. The other shards play on."""

    def __init__(self, run: Run, crew: Processes, opposition: Opposition, at_home: Shards) -> None:
        self._run, self._crew, self._opposition, self._at_home = run, crew, opposition, at_home
        self._shards = range(len(at_home.sizes))
        self._held: dict[Hashable, list[int]] = {}

    def play(self, network: bytes, choose: Chooser) -> Rollout:
        past = self._opposition() if callable(self._opposition) else b""
        played: dict[int, Rollout] = {}
        while missing := [shard for shard in self._shards if shard not in played]:
            order = Order(network, choose, past, missing, self._shards)
            if workers := self._crew.idle():
                self._share_out(workers, moving=not played)
                played |= self._ask(order)
            elif self._run.going():
                self._crew.receive()
            else:  # No worker is left, and the trainer needs this rollout before it can stop.
                played |= self._at_home(order)
        return join([played[shard] for shard in self._shards])

    def _share_out(self, workers: Sequence[Hashable], moving: bool) -> None:
        """Find a worker for each shard that has none. With `moving`, relieve the busiest too."""
        most = -(-len(self._shards) // len(workers)) if moving else None
        self._held = {worker: self._held.get(worker, [])[:most] for worker in workers}
        placed = {shard for shards in self._held.values() for shard in shards}
        for shard in self._shards:
            if shard not in placed:
                min(self._held.values(), key=len).append(shard)

    def _ask(self, order: Order) -> dict[int, Rollout]:
        waiting, wanted, played = 0, set(order.shards), dict[int, Rollout]()
        for worker, held in self._held.items():
            if shards := sorted(wanted.intersection(held)):
                self._crew.send(worker, order._replace(shards=shards, kept=held))
                waiting += 1
        while waiting:
            for _, answer in self._crew.receive():
                played |= answer or {}
                waiting -= 1
        return played


def join(parts: Sequence[Rollout]) -> Rollout:
    """Rollouts of different games, side by side."""
    columns = zip(*(part.batch for part in parts), strict=True)
    return Rollout(
        Batch(*(np.concatenate(each, 1) if np.ndim(each[0]) > 1 else () for each in columns)),
        np.concatenate([part.returns for part in parts], 1),
        np.concatenate([part.values for part in parts], 1),
        np.concatenate([part.movers for part in parts], 1),
        all(part.mirrored for part in parts),
        np.concatenate([np.broadcast_to(part.fresh, part.movers.shape[1]) for part in parts]),
    )
