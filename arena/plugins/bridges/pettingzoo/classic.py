"""PettingZoo's classic environments, as Arena games.

An environment is mutable and cannot be copied, so a state is only the steps that led to it. One
environment is moved to whichever state is asked about: forwards, or by a reset and a replay.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from threading import Lock
from typing import TYPE_CHECKING, Any, NamedTuple

from arena.core.errors import InputError, suggest
from arena.core.extras import import_extra, missing_extra
from arena.core.game import CHANCE, Game, State
from arena.plugins.bridges.hidden import SEED_OUTCOMES, SEED_STEPS, View, dealt_seed
from arena.plugins.bridges.pettingzoo.environment import documentation

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

# An environment declares neither what it hides nor what it pays, so both are listed here.
OPEN_GAMES = ("chess", "connect_four", "go", "tictactoe")
LARGEST_LOSSES = {"leduc_holdem": 7.0, "texas_holdem": 25.0, "texas_holdem_no_limit": 100.0}
CLASSICS = (*OPEN_GAMES, *LARGEST_LOSSES, "hanabi", "rps")
HANABI_BEST = 25.0

Steps = tuple[tuple[int, ...], ...]
_lock = Lock()


class EnvSpec(NamedTuple):
    """All that is needed to make the environment."""

    id: str
    options: tuple[tuple[str, Any], ...]
    hidden: bool


class Snapshot(NamedTuple):
    """A state's usual properties, read at once because the environment moves on."""

    actors: tuple[int, ...]
    legal_actions: tuple[int, ...] = ()
    features: bytes = b""
    returns: tuple[float, ...] = ()


@dataclass(frozen=True)
class PettingZooState(State):
    """In a game that hides anything, the first steps deal the seed of `reset`."""

    rules: EnvSpec
    steps: Steps = ()

    @property
    def actors(self) -> tuple[int, ...]:
        return self._snapshot.actors

    @property
    def returns(self) -> tuple[float, ...]:
        return self._snapshot.returns

    def legal_actions(self, player: int) -> tuple[int, ...]:
        return self._snapshot.legal_actions if player in self.actors else ()

    def chance_outcomes(self) -> Sequence[tuple[int, float]]:
        return SEED_OUTCOMES if self.actors == (CHANCE,) else ()

    def apply(self, *actions: int) -> PettingZooState:
        return PettingZooState(self.rules, (*self.steps, actions))

    def observe(self, player: int) -> PettingZooState | View:
        if not self.rules.hidden:
            return self
        return View(features=self.features(player), legal_actions=self.legal_actions(player))

    def features(self, player: int) -> bytes:
        """The environment's observation, without its action mask, which may be the rival's."""
        if self.actors in ((player,), (CHANCE,)):
            return self._snapshot.features
        with _lock:
            return _shared_env(self.rules).seek(self.steps).observe(player)[0]

    @cached_property
    def _snapshot(self) -> Snapshot:
        if self.rules.hidden and len(self.steps) < SEED_STEPS:
            return Snapshot((CHANCE,))
        with _lock:
            return _shared_env(self.rules).seek(self.steps).snapshot()

    def __reduce__(self) -> tuple[Any, ...]:
        return PettingZooState, (self.rules, self.steps)


class PettingZooGame(Game):
    """One of PettingZoo's classic games. Further options go to the environment."""

    def __init__(self, env: str, **options: bool | float | str) -> None:
        pettingzoo = import_extra("pettingzoo", "pettingzoo")
        name, identifier = _find(pettingzoo, env)
        if options.get("random_start_player"):
            raise InputError(
                "pettingzoo: hanabi asks player 0 first whoever was drawn, so drop "
                'random_start_player, or use openspiel(game="hanabi", random_start_player=true)'
            )
        self.rules = EnvSpec(identifier, tuple(options.items()), name not in OPEN_GAMES)
        try:
            with _lock:
                stepped = _shared_env(self.rules)
        except (TypeError, ValueError, AssertionError) as error:
            raise InputError(f"PettingZoo cannot make {identifier}: {error}") from error
        self.version = f"{identifier} {pettingzoo.__version__}"
        self.players = len(stepped.seats)
        self.action_count = stepped.action_count
        self.encoding_shape = stepped.shape
        self.perfect_information = not self.rules.hidden
        self.has_chance = self.rules.hidden
        self.scoring = "score" if self.rules.hidden else "outcome"
        if name == "hanabi":
            self.return_bounds = (0.0, HANABI_BEST)
        elif self.rules.hidden:
            loss = LARGEST_LOSSES.get(name) or float(stepped.env.unwrapped.max_cycles)
            self.return_bounds = (-loss, loss * (self.players - 1))
            self.max_steps += 2 * int(loss)  # Each chip of `rps` takes two steps to win.

    def describe(self) -> str:
        with _lock:
            return documentation(_shared_env(self.rules).env, str(self))

    def start(self) -> PettingZooState:
        return PettingZooState(self.rules)

    def encode(self, observation: PettingZooState | View, player: int) -> NDArray[np.float32]:
        """The environment's own observation; a discrete one is one-hot."""
        import numpy as np

        data = (
            observation.features if isinstance(observation, View) else observation.features(player)
        )
        if not data:
            return np.zeros(self.encoding_shape, np.float32)
        return np.frombuffer(data, np.float32).reshape(self.encoding_shape).copy()


class _SteppedEnv:
    """An environment, and the steps that have brought it to where it is."""

    def __init__(self, rules: EnvSpec) -> None:
        pettingzoo = import_extra("pettingzoo", "pettingzoo")
        self._spaces = import_extra("gymnasium.spaces", "pettingzoo")
        errors = import_extra("pettingzoo.env_registry.exceptions", "pettingzoo")
        try:
            self.env = pettingzoo.make("aec", rules.id, **dict(rules.options))
        except (ImportError, errors.FailedToImport) as error:
            raise missing_extra("pettingzoo", error.__cause__ or error) from error
        self.seats: list[str] = self.env.possible_agents
        self.action_count = int(self.env.action_space(self.seats[0]).n)
        space = self.env.observation_space(self.seats[0])
        self._masked = isinstance(space, self._spaces.Dict)
        self._space = space["observation"] if self._masked else space
        is_board = len(self._space.shape) == 3
        self.shape = self._space.shape if is_board else (self._spaces.flatdim(self._space),)
        self._seed_steps = SEED_STEPS if rules.hidden else 0
        self._steps: Steps | None = None
        self._returns: list[float] = []

    def seek(self, steps: Steps) -> _SteppedEnv:
        done, self._steps = self._steps, None  # Lost until the last step has succeeded.
        if done is None or steps[: len(done)] != done:
            done = steps[: self._seed_steps]
            self.env.reset(seed=dealt_seed(done))
            self._returns = [0.0] * len(self.seats)
        for (action,) in steps[len(done) :]:
            self.env.step(action)
            for player, seat in enumerate(self.seats):
                self._returns[player] += float(self.env.rewards[seat])
        self._steps = steps
        return self

    def snapshot(self) -> Snapshot:
        seat = self.env.agent_selection
        if self.env.terminations[seat] or self.env.truncations[seat]:
            return Snapshot((), returns=tuple(self._returns))
        player = self.seats.index(seat)
        features, legal_actions = self.observe(player)
        return Snapshot((player,), legal_actions, features)

    def observe(self, player: int) -> tuple[bytes, tuple[int, ...]]:
        seen = self.env.observe(self.seats[player])
        actions: Sequence[int] = range(self.action_count)
        if self._masked:
            seen, actions = seen["observation"], seen["action_mask"].nonzero()[0].tolist()
        return self._spaces.flatten(self._space, seen).astype("float32").tobytes(), tuple(actions)


# One at a time, since Go keeps its board size in a global that each new environment overwrites.
_shared_env = lru_cache(maxsize=1)(_SteppedEnv)


def _find(pettingzoo: Any, env: str) -> tuple[str, str]:
    """The bare name and the registry's id for `go`, `go_v6` or `classic/go-v6`."""
    parts = re.fullmatch(r"(?:(?:pettingzoo\.)?classic[/.])?(.*?)(?:[-_]v([0-9]+))?", env, re.S)
    assert parts is not None, "the pattern matches any text"
    name, wanted = parts.groups()
    if name not in CLASSICS:
        raise InputError(
            f'PettingZoo has no classic game "{env}". {suggest(name, CLASSICS)} Name any other '
            'environment by its factory, as in env="mpe2.simple_tag_v4:parallel_env".'
        )
    found = pettingzoo.spec("aec", f"classic/{name}")
    if wanted is not None and wanted != str(found.version):
        raise InputError(f'"{env}" is not installed. Use "{name}_v{found.version}".')
    return name, found.id
