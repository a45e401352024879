"""The opponents of a learner: its own past versions, or any agent."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TypeAlias

import numpy as np

from arena.core.arrays import Float32Array, Int64Array
from arena.core.episode import make_request, seen_step
from arena.core.errors import located
from arena.core.game import Game, Step
from arena.core.seat import Seat, check_reply
from arena.hosting.inline_agent import InlineAgent
from arena.hosting.packaging.program import Program
from arena.learning.acting.action_selection import sample
from arena.learning.acting.vector_env import PythonEnv, VectorEnv, make_vector_env
from arena.learning.run.options import RolloutOptions
from arena.models.folder import NETWORK_FILE, read_file, read_manifest, versions
from arena.models.inference import Runner

OpponentSource: TypeAlias = InlineAgent | Callable[[], bytes] | None
"""An agent; or what gives a past version's network for each rollout; or, in self-play, nobody."""


class Opponent:
    """Plays the seats that are not the learner's. A subclass must define `choose`."""

    def refresh(self) -> None:
        """Called before each rollout."""

    def choose(self, which: Int64Array) -> Int64Array:
        """An action for the mover in each of these games."""
        raise NotImplementedError

    def forget(self, which: Int64Array) -> None:
        """These games have ended, or will not go on."""


@contextmanager
def open_opponent(
    game: Game, options: RolloutOptions, folder: Path, rng: np.random.Generator
) -> Iterator[OpponentSource]:
    """The opponent that the option `opponent` names, for the run in `folder`."""
    every = options.refresh_versions
    picks: dict[str, Callable[[list[int]], int]] = {
        "first": lambda numbers: numbers[0],
        "refreshed": lambda numbers: numbers[(len(numbers) - 1) // every * every],
        "pool": lambda numbers: int(rng.choice(numbers[-options.pool_versions :])),
    }

    @lru_cache(options.pool_versions)
    def read(number: int) -> bytes:
        path = folder / str(number)
        return read_file(path, read_manifest(path), NETWORK_FILE)

    if options.opponent == "self":
        yield None
    elif options.opponent in picks:
        yield lambda: read(picks[options.opponent](versions(folder)))
    else:
        with located("opponent"):
            rival = InlineAgent(game, options.opponent)
            rival.check()
        with closing(rival):
            yield rival


class RemoteOpponent:
    """An `OpponentSource` on a worker: an agent's program, or `past`, set before each rollout."""

    def __init__(self, game: Game, options: RolloutOptions, programs: Sequence[Program]) -> None:
        self.past = b""
        self.opponent_source: OpponentSource = None
        if programs:
            self.opponent_source = InlineAgent(game, programs[0])
        elif options.opponent != "self":
            self.opponent_source = lambda: self.past


def make_env_and_opponent(
    game: Game,
    options: RolloutOptions,
    opponent_source: OpponentSource,
    memory_width: int,
    rng: np.random.Generator,
) -> tuple[VectorEnv, Opponent | None]:
    """The games that a learner plays, and its opponent in them: none in self-play."""
    setting = game, options.games, options.opening_plies, rng
    if isinstance(opponent_source, InlineAgent):
        in_python = PythonEnv(*setting)  # An agent is shown states, which kernels do not keep.
        return in_python, AgentOpponent(game, in_python, opponent_source, rng)
    games = make_vector_env(*setting)
    if opponent_source is None:
        return games, None
    memory = np.zeros((options.games, game.players, memory_width), np.float32)
    return games, PastVersion(games, opponent_source, memory, rng)


@dataclass
class PastVersion(Opponent):
    """A published version, drawing from its policy. One version plays all of a rollout's games."""

    _games: VectorEnv
    _pick: Callable[[], bytes]
    _memory: Float32Array
    _rng: np.random.Generator

    def refresh(self) -> None:
        self._network = Runner(self._pick())

    def choose(self, which: Int64Array) -> Int64Array:
        games, movers = self._games, self._games.movers[which]
        recalled = self._memory[which, movers] if self._memory.size else None
        logits, _, memory = self._network(games.encodings[which], recalled)
        if memory is not None:
            self._memory[which, movers] = memory
        return sample(logits, games.legal[which], self._rng)

    def forget(self, which: Int64Array) -> None:
        self._memory[which] = 0


@dataclass
class _AgentSeat:
    """One instance of an agent, in one seat of one game."""

    seat: Seat
    history: list[Step] = field(default_factory=list)
    followed: int = 0
    """How many of the game's steps the history accounts for."""


class AgentOpponent(Opponent):
    """Any agent, with a new instance for each match, shown only what the referee would show it."""

    def __init__(
        self, game: Game, games: PythonEnv, rival: InlineAgent, rng: np.random.Generator
    ) -> None:
        self._game, self._games, self._rival, self._rng = game, games, rival, rng
        self._seats: list[dict[int, _AgentSeat]] = [{} for _ in games.movers]

    def choose(self, which: Int64Array) -> Int64Array:
        with self._rival.blamed():
            return np.array([self._ask(number) for number in which.tolist()], np.int64)

    def forget(self, which: Int64Array) -> None:
        for number in which.tolist():
            while self._seats[number]:
                _, seated = self._seats[number].popitem()
                seated.seat.finish(seated.history)

    def _ask(self, number: int) -> int:
        game, player = self._game, int(self._games.movers[number])
        state, steps = self._games.states[number], self._games.steps[number]
        if (seated := self._seats[number].get(player)) is None:
            seated = self._seats[number][player] = _AgentSeat(self._rival.seat())
            seated.seat.start(game, player, int(self._rng.integers(2**63)))
        for earlier, actions in steps[seated.followed :]:
            if step := seen_step(game, earlier, player, actions):
                seated.history.append(step)
        seated.followed = len(steps)
        request = make_request(game, state, player, seated.history)
        return int(check_reply(request, seated.seat.act(request)).action)
