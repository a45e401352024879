"""An episode that is stepped one player at a time, as learning libraries expect."""

from operator import index
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.core.episode import Episode, draw_chance
from arena.core.errors import InputError
from arena.core.game import CHANCE, Game
from arena.core.match import forfeit_returns
from arena.core.seat import Fault, as_action

REMEMBERED_ACTIONS = 128
"""A game that has no `encode` is observed as this many of the latest actions seen."""


def observation_shape(game: Game) -> tuple[int, ...]:
    if game.offers("encode"):
        return game.encoding_shape
    if not game.offers("legal_actions"):
        raise InputError(
            f"{game} takes text or arrays as actions, so it needs `encode` to be an environment"
        )
    return (2 * REMEMBERED_ACTIONS + 1,)


class TurnByTurn(Episode):
    """Chance moves by itself. Simultaneous players move in turn, and see no pending action."""

    def __init__(self, game: Game, rng: Random) -> None:
        super().__init__(game)
        self.result: tuple[float, ...] | None = None
        """The returns. None until the match is over."""
        self._rng = rng
        self._pending: list[Any] = []
        self._settle()

    @property
    def player(self) -> int | None:
        """Who is to move, or None once the match is over."""
        return self.state.actors[len(self._pending)] if self.result is None else None

    def play_or_forfeit(self, answer: Any) -> None:
        """Make a learner's move. An illegal one forfeits, as it would in a tournament."""
        player = self.player
        assert player is not None, "the match is over"
        if self.game.action_spec(player) is None:
            answer = index(answer)
        elif self.state.legal_actions(player):
            raise InputError(
                f"{self.game} gives player {player} a list of actions on some turns, and takes "
                "text or an array on others. An environment has one action space for all turns."
            )
        try:
            self.play(answer)
        except Fault:
            self.result = forfeit_returns(self.game, {player})

    def play(self, answer: Any) -> None:
        """Move for `player`. Raises `Fault` if the move is illegal."""
        player = self.player
        assert player is not None, "the match is over"
        legal = self.state.legal_actions(player)
        action = as_action(self.game, player, legal, answer)
        if legal and action not in legal:
            raise Fault("illegal", f"chose {action}, but the legal actions were {list(legal)}")
        if not legal and (reason := self.state.illegal_reason(player, action)) is not None:
            raise Fault("illegal", f"made an illegal move: {reason}")
        self._pending.append(action)
        if len(self._pending) == len(self.state.actors):
            actions, self._pending = tuple(self._pending), []
            self.apply(actions)
            self._settle()

    def encode(self, player: int) -> NDArray[np.float32]:
        if self.game.offers("encode"):
            return self.game.encode(self.state.observe(player), player)
        # The seat, then (actor, action) pairs from the newest. -1 is chance, or an action unseen.
        seen = [pair for step in self.histories[player] for pair in zip(*step, strict=True)]
        newest = reversed(seen[-REMEMBERED_ACTIONS:])
        numbers = [player, *(-1 if n is None else n for pair in newest for n in pair)]
        encoding = np.full(observation_shape(self.game), -1, np.float32)
        encoding[: len(numbers)] = numbers
        return encoding

    def mask_entry(self, player: int) -> dict[str, NDArray[np.int8]]:
        """The player's `action_mask`, [action_count], or nothing if its actions are not listed."""
        if self.game.action_spec(player):
            return {}
        mask = np.zeros(self.game.action_count, np.int8)
        if player == self.player:
            mask[list(self.state.legal_actions(player))] = 1
        return {"action_mask": mask}

    def draw(self, viewer: int | None = None) -> str:
        return self.game.draw(self.state, viewer) if self.game.offers("draw") else ""

    def _settle(self) -> None:
        while self.state.actors == (CHANCE,):
            self.apply((draw_chance(self.state, self._rng),))
        if not self.state.actors:
            self.result = self.returns()
