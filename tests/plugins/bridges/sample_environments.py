"""Small PettingZoo environments, which the tests load as a file."""

import random
from collections import Counter
from typing import ClassVar

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv, ParallelEnv

CALLS = Counter()
not_a_factory = 3


class Race(ParallelEnv):
    """Each agent has another kind of action, and is paid its sum. `hare_1` dies after two steps."""

    metadata: ClassVar = {"render_modes": ["rgb_array"]}
    possible_agents: ClassVar = ["hare_0", "hare_1", "hound", "judge"]
    SPACES: ClassVar = {
        "hare_0": spaces.Discrete(3, start=-1),
        "hare_1": spaces.MultiDiscrete([2, 3], start=[0, 5]),
        "hound": spaces.Box(-1, 1, (2, 2)),
        "judge": spaces.Discrete(2, start=7),
    }

    def __init__(self, length=4, luck="own", render_mode=None):
        self.length, self.luck, self.render_mode = length, luck, render_mode
        self.buffer, self.episodes = np.zeros(2, np.float32), 0

    def action_space(self, agent):
        return self.SPACES[agent]

    def reset(self, seed=None, options=None):
        CALLS["reset"] += 1
        self.agents, self.time = self.possible_agents[:], 0
        self.rng = random.Random(None if self.luck == "unseeded" else seed)
        self.episodes += self.luck == "remembered"
        if self.luck == "global":
            random.seed(seed)
        return self.observations(), {"judge": {"action_mask": np.array([0, 1])}}

    def observations(self):
        rng = random if "global" in self.luck else self.rng
        self.buffer[:] = self.time + self.episodes, rng.random()
        masked = {"observation": self.buffer, "action_mask": (np.array([0, 1]), np.ones(3))}
        return {agent: masked if agent == "hare_1" else self.buffer for agent in self.agents}

    def step(self, actions):
        CALLS["step"] += 1
        assert list(actions) == self.agents
        assert all(self.SPACES[agent].contains(action) for agent, action in actions.items())
        self.time += 1
        seen, rewards = self.observations(), {key: np.sum(one) for key, one in actions.items()}
        dead = {agent: agent == "hare_1" and self.time == 2 for agent in self.agents}
        late = dict.fromkeys(self.agents, self.time == self.length)
        self.agents = [agent for agent in self.agents if not (dead[agent] or late[agent])]
        return seen, rewards, dead, late, {}

    def render(self):
        frame = np.zeros((2, 3, 3), np.uint8)
        frame[0, 2] = 255, self.time, 0
        return frame


class Knockout(AECEnv):
    """In turn, each player stays (0) for a point, or leaves (1)."""

    metadata: ClassVar = {"render_modes": ["ansi"]}
    possible_agents: ClassVar = ["player_0", "player_1", "player_2"]

    def __init__(self, max_steps=9, render_mode=None):
        self.max_steps, self.render_mode = max_steps, render_mode

    def action_space(self, agent):
        return spaces.Discrete(2)

    def reset(self, seed=None, options=None):
        self.agents, self.time = self.possible_agents[:], 0
        self.agent_selection = self.agents[0]
        self.rewards, self._cumulative_rewards, self.terminations, self.truncations = (
            dict.fromkeys(self.agents, 0) for _ in range(4)
        )
        self.infos = {agent: {} for agent in self.agents}

    def observe(self, agent):
        return {"me": agent, "time": self.time}

    def step(self, action):
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            return self._was_dead_step(action)
        self.time += 1
        self._clear_rewards()
        self.rewards[agent], self.terminations[agent] = 1 - action, action == 1
        self.truncations = dict.fromkeys(self.agents, self.time == self.max_steps)
        self.agent_selection = self.agents[(self.agents.index(agent) + 1) % len(self.agents)]
        return self._deads_step_first()

    def render(self):
        return f"\x1b[1m{len(self.agents)} left\x1b[0m"


class Talk(Race):
    def action_space(self, agent):
        return spaces.Text(5)
