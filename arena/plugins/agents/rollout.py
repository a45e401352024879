"""Playing a rollout policy with no search."""

from __future__ import annotations

import io
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from arena.core.agent import Agent, Turn
from arena.core.errors import InputError, running_rules
from arena.core.game import Game, State
from arena.models.folder import PATTERNS_FILE, find_version, read_file

if TYPE_CHECKING:
    from arena.search.mcts.rollout_policy import PatternPolicy


def load_patterns(model: Path, game: Game) -> Callable[[], PatternPolicy]:
    """A function that makes a copy of the folder's policy, for one thread to play."""
    import numpy as np

    from arena.search.mcts import rollout_policy

    path, manifest = find_version(model, game)
    if PATTERNS_FILE not in manifest.files:
        raise InputError(
            f"{model} holds no rollout policy: {manifest.algorithm} does not train one. "
            f'Train one with: arena train rollout --game "{game}" --out DIR'
        )
    table = np.load(io.BytesIO(read_file(path, manifest, PATTERNS_FILE)), allow_pickle=False)
    found = tuple(table["encoding_shape"]), table["features_version"], table["weights"].shape
    wanted = tuple(game.encoding_shape), rollout_policy.FEATURES_VERSION
    if found != (*wanted, (rollout_policy.TABLE_SIZE,)):
        raise InputError(f"{model} was trained on other features of {game}. Train it again.")
    rollout_policy.check_game(game)
    return partial(rollout_policy.make_patterns, game, table["weights"], bool(table["on_cells"]))


class RolloutAgent(Agent):
    """Plays a model folder made by `arena train rollout`, drawing each move as a playout would."""

    def __init__(self, model: Path) -> None:
        self.model = model

    def start(self, game: Game, player: int) -> None:
        from arena.search.jit.game_calls import link

        self._policy = load_patterns(self.model, game)()
        with running_rules(game, searching=True):
            self._rules, self._pack = link(game), game.kernels().pack
            self._fill_probabilities(game.start(), [])  # Off the clock.

    def act(self, turn: Turn) -> int:
        with running_rules(turn.game, searching=True):
            moves = [step.actions[0] for step in turn.history[-2:]]
            count = self._fill_probabilities(turn.state, moves)
        return int(turn.rng.choice(self._policy.actions[:count], p=self._policy.odds[:count]))

    def _fill_probabilities(self, state: State, moves: list[int | None]) -> int:
        from arena.search.mcts.rollout_policy import NO_MOVE, fill_probabilities

        *_, before, last = NO_MOVE, NO_MOVE, *moves
        assert last is not None and before is not None
        return fill_probabilities(
            self._rules, self._policy, self._pack(state), state.actors[0], last, before
        )
