"""The baseline that every agent should beat."""

from arena.core.agent import Agent, Turn


class RandomAgent(Agent):
    """Plays a uniformly random legal action."""

    def act(self, turn: Turn) -> int:
        actions = turn.legal_actions
        # Twenty times quicker than `rng.choice`, which first makes an array of its argument.
        return actions[int(turn.rng.random() * len(actions))]

    def exact_policy(self, turn: Turn) -> list[float]:
        return [1 / len(turn.legal_actions)] * len(turn.legal_actions)
