"""The baseline that every agent should beat."""

from collections.abc import Sequence
from typing import Any

from arena.core.agent import Agent, Turn
from arena.core.episode import can_play_randomly
from arena.core.errors import InputError
from arena.core.game import Game


class RandomAgent(Agent):
    """Plays a uniformly random legal action."""

    is_trivial = True
    """Its moves cost next to nothing, so it is batched only where that saves other costs."""

    def __init_subclass__(cls) -> None:
        # One instance plays all of a batch's matches, and a subclass may keep state for one.
        if cls.act_batch is RandomAgent.act_batch:
            cls.act_batch = None  # type: ignore[assignment]

    def start(self, game: Game, player: int) -> None:
        if not can_play_randomly(game):
            raise InputError(f"{game} can neither list its actions nor offers `sample_action`")

    def act(self, turn: Turn) -> Any:
        if not (actions := turn.legal_actions):
            return turn.game.sample_action(turn.observation, turn.player, turn.rng)
        # Twenty times quicker than `rng.choice`, which first makes an array of its argument.
        return actions[int(turn.rng.random() * len(actions))]

    def act_batch(self, turns: Sequence[Turn]) -> list[Any]:
        """Offered so that a network's matches against this baseline can be batched."""
        return list(map(self.act, turns))

    def exact_policy(self, turn: Turn) -> list[float]:
        return [1 / len(turn.legal_actions)] * len(turn.legal_actions)
