"""One seat of an Arena game as a Gymnasium environment, with a fixed agent in every other."""

from collections.abc import Iterator
from contextlib import contextmanager
from operator import index
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any, ClassVar, SupportsIndex

import gymnasium
import numpy as np
from numpy.typing import NDArray

from arena.core.errors import ArenaError, InputError
from arena.core.game import Game
from arena.core.limits import Limits
from arena.core.seat import Fault, Refusal, Seat, check_reply
from arena.hosting.host import Host
from arena.hosting.packaging.prepare import prepare_one
from arena.plugins.bridges.turn_by_turn import TurnByTurn, observation_shape

MAX_REDEALS = 1000
LARGEST = np.finfo(np.float32).max

Observation = NDArray[np.float32]


class GymEnvironment(gymnasium.Env):  # type: ignore[misc]
    """The legal actions are in `info["action_mask"]`. All the reward comes at the end."""

    metadata: ClassVar = {"render_modes": ["ansi"], "render_fps": 1}

    def __init__(
        self, game: Game, opponent: str, seat: int | None, render_mode: str | None
    ) -> None:
        if seat is not None and seat not in range(game.players):
            raise InputError(f"seat should be from 0 to {game.players - 1}, or None, not {seat}")
        self.game = game
        self.render_mode = render_mode
        self.action_space = gymnasium.spaces.Discrete(game.action_count)
        self.observation_space = gymnasium.spaces.Box(-LARGEST, LARGEST, observation_shape(game))
        self._fixed_seat = seat
        self._snapshots = TemporaryDirectory(prefix="arena-")
        self._opponent = prepare_one(opponent, Path(self._snapshots.name))
        self._host = Host(game, Limits(), "inline", game.players)
        self._rivals: dict[int, Seat] = {}
        self._episode: TurnByTurn | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        # Gymnasium cannot begin with an ending, so a match that needs no decision is passed over.
        for _ in range(MAX_REDEALS):
            episode = self._begin(Random(int(self.np_random.integers(2**63))))
            self._play_rivals(episode)
            if episode.player is not None:
                return episode.encode(self._seat), self._info(episode)
        raise InputError(f"in {MAX_REDEALS} matches of {self.game}, this seat never had a turn")

    def step(self, action: SupportsIndex) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        episode = self._episode
        if episode is None or episode.player is None:
            raise gymnasium.error.ResetNeeded("no match is being played: call reset() first")
        episode.play(index(action))
        self._play_rivals(episode)
        reward = 0.0 if episode.result is None else float(episode.result[self._seat])
        over = episode.player is None
        return episode.encode(self._seat), reward, over, False, self._info(episode)

    def action_masks(self) -> NDArray[np.bool_]:
        """The legal actions, under the name that maskable learners look for."""
        if self._episode is None:
            raise gymnasium.error.ResetNeeded("no match is being played: call reset() first")
        return self._episode.mask(self._seat).astype(bool)

    def render(self) -> str | None:
        return self._episode.draw(self._seat) if self.render_mode and self._episode else None

    def close(self) -> None:
        self._dismiss_rivals()
        self._snapshots.cleanup()

    def _begin(self, rng: Random) -> TurnByTurn:
        self._dismiss_rivals()
        players = self.game.players
        self._seat = rng.randrange(players) if self._fixed_seat is None else self._fixed_seat
        self._episode = TurnByTurn(self.game, Random(rng.getrandbits(128)))
        for player in range(players):
            if player != self._seat:
                self._rivals[player] = self._host.seat(self._opponent, None)
                with self._blaming_opponent():
                    self._rivals[player].start(self.game, player, rng.getrandbits(128))
        return self._episode

    def _play_rivals(self, episode: TurnByTurn) -> None:
        while (player := episode.player) is not None and player != self._seat:
            request = episode.request(player)
            with self._blaming_opponent():
                action = check_reply(request, self._rivals[player].act(request)).action
            episode.play(action)

    def _dismiss_rivals(self) -> None:
        while self._rivals and self._episode:
            player, rival = self._rivals.popitem()
            rival.finish(self._episode.histories[player])

    def _info(self, episode: TurnByTurn) -> dict[str, Any]:
        return {"action_mask": episode.mask(self._seat), "player": self._seat}

    @contextmanager
    def _blaming_opponent(self) -> Iterator[None]:
        """An opponent's fault stops training, rather than teaching the learner that it won."""
        try:
            yield
        except Fault as fault:
            kind = InputError if isinstance(fault, Refusal) else ArenaError
            raise kind(f"the opponent {self._opponent.name}: {fault}") from fault
