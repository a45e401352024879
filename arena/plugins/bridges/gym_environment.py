"""One seat of an Arena game as a Gymnasium environment, with an opponent in every other."""

import warnings
from random import Random
from typing import Any, ClassVar

import gymnasium
import numpy as np
from numpy.typing import NDArray

from arena.core.errors import InputError, located
from arena.core.game import Game
from arena.core.match import forfeit_returns
from arena.core.seat import Resignation, Seat
from arena.plugins.bridges.action_spaces import action_space
from arena.plugins.bridges.opponent_mixture import Opponent, OpponentMixture
from arena.plugins.bridges.turn_by_turn import TurnByTurn, observation_shape

MAX_REDEALS = 1000
LARGEST = np.finfo(np.float32).max

Observation = NDArray[np.float32]


class GymEnvironment(gymnasium.Env):  # type: ignore[misc]
    """The legal actions are in `info["action_mask"]`. All the reward comes at the end."""

    metadata: ClassVar = {"render_modes": ["ansi"], "render_fps": 1}

    def __init__(
        self, game: Game, opponent: Opponent, seat: int | None, render_mode: str | None
    ) -> None:
        if seat is not None and seat not in range(game.players):
            raise InputError(f"seat should be from 0 to {game.players - 1}, or None, not {seat}")
        self.game = game
        self.render_mode = render_mode
        seats = range(game.players) if seat is None else [seat]
        self.action_space, *others = (action_space(game, player) for player in seats)
        if any(other != self.action_space for other in others):
            raise InputError(f"the seats of {game} take different actions: choose one with `seat`")
        self.observation_space = gymnasium.spaces.Box(-LARGEST, LARGEST, observation_shape(game))
        self._fixed_seat = seat
        self._mixture = OpponentMixture(game, opponent)
        self._rivals: dict[int, Seat] = {}
        self._episode: TurnByTurn | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Begin a match. `options["opponent"]` replaces the opponent from this match on."""
        for key, value in (options or {}).items():
            if key == "opponent":
                self._mixture.set_weights(value)
            else:
                warnings.warn(f'ignored {key!r}: the only option is "opponent"', stacklevel=2)
        super().reset(seed=seed)
        # Gymnasium cannot begin with an ending, so a match that needs no decision is passed over.
        for _ in range(MAX_REDEALS):
            episode = self._begin(Random(int(self.np_random.integers(2**63))))
            self._play_rivals(episode)
            if episode.player is not None:
                return episode.encode(self._seat), self._info(episode)
        raise InputError(f"in {MAX_REDEALS} matches of {self.game}, this seat never had a turn")

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        episode = self._episode
        if episode is None or episode.player is None:
            raise gymnasium.error.ResetNeeded("no match is being played: call reset() first")
        episode.play_or_forfeit(action)
        self._play_rivals(episode)
        reward = 0.0 if episode.result is None else float(episode.result[self._seat])
        over = episode.player is None
        return episode.encode(self._seat), reward, over, False, self._info(episode)

    def action_masks(self) -> NDArray[np.bool_]:
        """The legal actions, under the name that maskable learners look for."""
        if self._episode is None:
            raise gymnasium.error.ResetNeeded("no match is being played: call reset() first")
        if not (entry := self._episode.mask_entry(self._seat)):
            raise InputError(f"{self.game} takes text or arrays as actions, which have no mask")
        return entry["action_mask"].astype(bool)

    def render(self) -> str | None:
        return self._episode.draw(self._seat) if self.render_mode and self._episode else None

    def close(self) -> None:
        self._dismiss_rivals()
        self._mixture.close()

    def _begin(self, rng: Random) -> TurnByTurn:
        self._dismiss_rivals()
        players = self.game.players
        self._seat = rng.randrange(players) if self._fixed_seat is None else self._fixed_seat
        self._episode = TurnByTurn(self.game, Random(rng.getrandbits(128)))
        seeds = {player: rng.getrandbits(128) for player in range(players) if player != self._seat}
        # Drawn last, so that a seed gives the same seat and deal under every mixture.
        self._opponent_spec, self._opponent = self._mixture.draw(rng)
        for player, seed in seeds.items():
            self._rivals[player] = self._opponent.seat()
            with located("opponent"), self._opponent.blamed():
                self._rivals[player].start(self.game, player, seed)
        return self._episode

    def _play_rivals(self, episode: TurnByTurn) -> None:
        while (player := episode.player) is not None and player != self._seat:
            with located("opponent"), self._opponent.blamed():
                try:
                    episode.play(self._rivals[player].act(episode.request(player)).action)
                except Resignation:
                    episode.result = forfeit_returns(self.game, {player})

    def _dismiss_rivals(self) -> None:
        while self._rivals and self._episode:
            player, rival = self._rivals.popitem()
            rival.finish(self._episode.histories[player])

    def _info(self, episode: TurnByTurn) -> dict[str, Any]:
        drawn = {"player": self._seat, "opponent": self._opponent_spec}
        return {**episode.mask_entry(self._seat), **drawn}
