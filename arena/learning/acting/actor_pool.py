"""The actor pool: processes that play for a trainer, on this machine or on a cluster."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import count
from threading import Event
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from arena.core.game import Game
from arena.core.game_files import Origin, origin_of
from arena.core.registry import load_game
from arena.hosting.packaging.program import Program
from arena.learning.run.run import Run
from arena.models.inference import Function, Graph, load_graphs
from arena.workers.dask.requirements import needs_and_snapshots
from arena.workers.pool import Workers, start_workers
from arena.workers.process import WorkerSpec

MakeActor: TypeAlias = Callable[[Game, np.random.Generator], Callable[[Any], Any]]
"""Makes an actor: a function from a request to an answer, which may keep games in progress.

It is pickled, so its module should not import TensorFlow, which would cost each worker ten seconds.
"""

ExportedNetwork: TypeAlias = Mapping[str, bytes] | str
"""A network as an actor is sent it: a LiteRT file for each signature, or a server's address."""


def load_network(network: ExportedNetwork, game: Game) -> Mapping[str, Function]:
    """A function for each signature. With an address, it waits until that version is served."""
    if isinstance(network, str):
        return load_graphs(network, game)[1]
    return {signature: Graph(content) for signature, content in network.items()}


class ShardRequest(NamedTuple):
    """Asks an actor to play some of its shards. It answers with a result for each, by number."""

    request: Any
    shards: Sequence[int]
    kept: Sequence[int]
    """All the shards that the actor holds. It drops any others, which have moved elsewhere."""


@contextmanager
def start_actors(
    run: Run, workers: int, make_actor: MakeActor, seed: int, programs: Sequence[Program] = ()
) -> Iterator["ActorPool"]:
    """A pool on the run's cluster, or else of that many processes, or with 0, in this process.

    `programs` are the agents that `make_actor` holds, whose files must go where it does.
    """
    game, remote = run.game, run.scheduler is not None
    pool = partial(ActorPool, run, make_actor, [seed, run.steps, 1])
    if not workers and not remote:
        yield pool(None)
        return
    worker_spec = WorkerSpec(
        partial(_start_actor, origin_of(game), make_actor, None if game.spec else game),
        "The same command resumes from the last checkpoint.",
        *(needs_and_snapshots(game, programs) if remote else ((), ())),
    )
    with start_workers(worker_spec, None if remote else workers, run.scheduler) as started:
        run.has_actor_pool = True
        yield pool(started)


class ActorPool:
    """Actors in worker processes, each with its own generator. Without workers, one in this one.

    | Method          | The trainer                                   | Used by                  |
    |-----------------|-----------------------------------------------|--------------------------|
    | `exchange`      | takes whatever is ready, and learns meanwhile | self-play, cluster `a3c` |
    | `play_shards`   | waits for one whole batch                     | cluster `ppo`, `dqn`...  |
    | `in_background` | shares memory with actors that never answer   | `a3c` on one machine     |
    """

    def __init__(
        self, run: Run, make_actor: MakeActor, entropy: Sequence[int], workers: Workers | None
    ) -> None:
        self._run, self._workers = run, workers
        self._seeds = ([*entropy, number] for number in count(1))
        self._own_actor = partial(_lazy_actor(make_actor, run.game), entropy)
        self._shards_of: dict[Hashable, list[int]] = {}

    def exchange(self, request: Any, *, resend: bool = True) -> list[Any]:
        """Give the request to every idle actor, and return the answers that come in a moment.

        So an answer may be to an earlier request, and there may be none. With `resend`, those who
        have just answered go straight back to work on this request.
        """
        if self._workers is None:
            return [self._own_actor(request)]
        self._send_to_idle(request)
        answers = [answer for answer in self._receive() if answer is not None]
        if resend:
            self._send_to_idle(request)
        return answers

    def play_shards(self, shards: int, request: Any) -> list[Any]:
        """Every shard's result, in order. A shard is some games, which stay with one actor.

        One whose worker is lost begins new games on another, and the other shards play on.
        """
        results: dict[int, Any] = {}
        while missing := [shard for shard in range(shards) if shard not in results]:
            if workers := self._idle():
                self._assign_shards(shards, workers, rebalance=not results)
                results |= self._ask_shards(missing, request)
            elif self._run.going():
                self._receive()
            else:  # No worker is left, and the trainer needs this batch before it can stop.
                results |= self._own_actor(ShardRequest(request, missing, range(shards)))
        return [results[shard] for shard in range(shards)]

    @contextmanager
    def in_background(self) -> Iterator[Callable[[], None]]:
        """Send each worker its number, and yield a function that raises any worker's failure."""
        stopped, workers = Event(), self._idle()
        for number, worker in enumerate(workers):
            self._send(worker, number)

        def watch() -> None:
            while workers and not stopped.is_set():
                self._receive()

        with ThreadPoolExecutor(1) as thread:
            watcher = thread.submit(watch)
            try:
                yield lambda: watcher.result() if watcher.done() else None
            finally:
                stopped.set()

    def _assign_shards(self, shards: int, workers: Sequence[Hashable], rebalance: bool) -> None:
        """Find a worker for each shard that has none. With `rebalance`, relieve the busiest too."""
        most = -(-shards // len(workers)) if rebalance else None
        self._shards_of = {worker: self._shards_of.get(worker, [])[:most] for worker in workers}
        placed = {shard for held in self._shards_of.values() for shard in held}
        for shard in range(shards):
            if shard not in placed:
                min(self._shards_of.values(), key=len).append(shard)

    def _ask_shards(self, wanted: Sequence[int], request: Any) -> dict[int, Any]:
        waiting, results = 0, dict[int, Any]()
        for worker, held in self._shards_of.items():
            if shards := [shard for shard in wanted if shard in held]:
                self._send(worker, ShardRequest(request, shards, held))
                waiting += 1
        while waiting:
            for answer in self._receive():
                results |= answer or {}
                waiting -= 1
        return results

    def _idle(self) -> Sequence[Hashable]:
        return self._workers.idle() if self._workers else ()

    def _send(self, worker: Hashable, request: Any) -> None:
        assert self._workers
        self._workers.send(worker, (next(self._seeds), request))

    def _send_to_idle(self, request: Any) -> None:
        for worker in self._idle():
            self._send(worker, request)

    def _receive(self) -> list[Any]:
        """The answers that come in a moment. A lost worker answers None."""
        return [answer for _, answer in self._workers.receive()] if self._workers else []


def _lazy_actor(make_actor: MakeActor, game: Game) -> Callable[[Sequence[int], Any], Any]:
    """A function of a seed and a request. Its first call makes the actor, with that seed."""
    actor = None

    def answer(seed: Sequence[int], request: Any) -> Any:
        nonlocal actor
        actor = actor or make_actor(game, np.random.default_rng(seed))
        return actor(request)

    return answer


@contextmanager
def _start_actor(
    origin: Origin, make_actor: MakeActor, game: Game | None
) -> Iterator[Callable[[Any], Any]]:
    """`origin` comes first, since `make_actor` may hold objects that its files define."""
    answer = _lazy_actor(make_actor, game or load_game(origin.spec))
    yield lambda message: answer(*message)
