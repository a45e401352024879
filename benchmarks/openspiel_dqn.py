"""The peer in the learning race: OpenSpiel's JAX DQN, on OpenSpiel's Connect Four.

It gets Arena's network size and optimiser and a short exploration schedule, with one agent a seat.
"""

import time
from itertools import count
from random import Random

from open_spiel.python import rl_environment
from open_spiel.python.jax.dqn import DQN

OPENING_PLIES = 2


def learning_curve(interval, games):
    """Yields (seconds of training, score) after each further `interval` seconds of training."""
    environment, rng = rl_environment.Environment("connect_four"), Random(1)
    agents = [
        DQN(
            seat,
            environment.observation_spec()["info_state"][0],
            environment.action_spec()["num_actions"],
            hidden_layers_sizes=[128, 128],
            replay_buffer_capacity=65_536,
            optimizer_str="adam",
            learning_rate=1e-3,
            epsilon_decay_duration=10_000,
            seed=seat,
            allow_checkpointing=False,
        )
        for seat in range(2)
    ]

    def play(agent, scoring):
        seen = environment.reset()
        for ply in count():
            mover = seen.current_player()
            if mover == agent.player_id and not (scoring and ply < OPENING_PLIES):
                action = int(agent.step(seen, is_evaluation=scoring).action)
            else:
                action = rng.choice(seen.observations["legal_actions"][mover])
            if (seen := environment.step([action])).last():
                break
        if not scoring:
            agent.step(seen)
        return (seen.rewards[agent.player_id] + 1) / 2

    trained = 0.0
    while True:
        began = time.perf_counter()
        while time.perf_counter() < began + interval:
            for agent in agents:
                play(agent, scoring=False)
        trained += time.perf_counter() - began
        yield trained, sum(play(agents[game % 2], scoring=True) for game in range(games)) / games
