"""An Arena game as a PettingZoo AEC environment."""

from operator import index
from random import Random
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from arena.core.game import Game
from arena.plugins.bridges.action_spaces import action_space
from arena.plugins.bridges.turn_by_turn import TurnByTurn, observation_shape


class AecEnvironment(AECEnv):  # type: ignore[misc]
    """Laid out as PettingZoo's classic games are. All the reward comes at the end."""

    metadata: ClassVar = {"name": "arena_v0", "render_modes": ["ansi"], "is_parallelizable": False}

    def __init__(self, game: Game, render_mode: str | None) -> None:
        super().__init__()
        self.game = game
        self.render_mode = render_mode
        self.possible_agents = [f"player_{seat}" for seat in range(game.players)]
        self.action_spaces, self.observation_spaces = {}, {}
        for seat, agent in enumerate(self.possible_agents):
            seen = {"observation": spaces.Box(-np.inf, np.inf, observation_shape(game), np.float32)}
            if game.action_spec(seat) is None:
                seen["action_mask"] = spaces.Box(0, 1, (game.action_count,), np.int8)
            self.observation_spaces[agent] = spaces.Dict(**seen)
            self.action_spaces[agent] = action_space(game, seat)
        self._rng = Random()

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        if seed is not None:
            self._rng = Random(index(seed))
        self._episode = TurnByTurn(self.game, self._rng)
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self._hand_over()

    def observe(self, agent: str) -> dict[str, Any]:
        seat = self.possible_agents.index(agent)
        return {"observation": self._episode.encode(seat), **self._episode.mask_entry(seat)}

    def step(self, action: Any) -> None:
        if self._episode.player is None:
            self._was_dead_step(action)
        else:
            self._episode.play_or_forfeit(action)
            self._hand_over()

    def render(self) -> str | None:
        return self._episode.draw() if self.render_mode else None

    def close(self) -> None:
        """There is nothing to release."""

    def _hand_over(self) -> None:
        self.agent_selection = self.possible_agents[self._episode.player or 0]
        if self._episode.result is not None:
            self.rewards = dict(zip(self.agents, self._episode.result, strict=True))
            self.terminations = dict.fromkeys(self.agents, True)
            self._accumulate_rewards()
