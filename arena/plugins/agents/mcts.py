"""Monte Carlo tree search, for every game, with or without a network."""

from dataclasses import replace
from math import inf
from pathlib import Path
from typing import Literal

from arena.core.agent import Agent, Decision, Turn
from arena.core.errors import InputError
from arena.core.game import Game
from arena.search.budget import Clock
from arena.search.games import blaming_game
from arena.search.mcts import Evaluator, Settings, make_search

DEFAULT_SIMULATIONS = 1_000
UNLIMITED = 2**62
MAX_THREADS = 256
MAX_BATCH = 1_024

UCT_EXPLORATION = 1.0
PLAIN_EXPLORATION = 1.4
PUCT_EXPLORATION = 1.5


class Mcts(Agent):
    """Monte Carlo tree search: UCT, or PUCT with a model.

    Args:
        simulations: How many to run for a move: 1,000 unless this or `seconds` is given.
        seconds: How long to think about a move. With both budgets, the first to run out counts.
        threads: How many trees to grow at once. They share the simulations.
        exploration: The weight of the bonus for actions that have been tried little.
        solver: Prove wins and losses, and stop once the position is solved.
        reuse: Keep the tree from one move to the next.
        playouts: "game" uses the game's own playout kernel if it has one; "random" never does.
        candidates: Search only the actions that the game's `candidates` kernel offers.
        plain: Textbook UCT, as a baseline: random playouts, and no solver, reuse or candidates.
        memory_mb: The most that the trees may take.
        model: A model folder, or a shipped model's name, to give priors and values.
        batch: How many leaves the model evaluates at once.
        rollout_weight: The share of a leaf's value that comes from a playout, not the model.
    """

    needs = ("sample_state",)

    def __init__(
        self,
        simulations: int | None = None,
        seconds: float | None = None,
        threads: int = 1,
        exploration: float | None = None,
        solver: bool = True,
        reuse: bool = True,
        playouts: Literal["game", "random"] = "game",
        candidates: bool = True,
        plain: bool = False,
        memory_mb: int = 256,
        model: Path | None = None,
        batch: int = 8,
        rollout_weight: float = 0.0,
    ) -> None:
        positive = {"simulations": simulations, "seconds": seconds, "exploration": exploration}
        for name, value in (positive | {"memory_mb": memory_mb}).items():
            if value is not None and not 0 < value < inf:
                raise InputError(f"mcts: {name} should be a number above 0, not {value}")
        for name, value, low, high in (
            ("threads", threads, 1, MAX_THREADS),
            ("batch", batch, 1, MAX_BATCH),
            ("rollout_weight", rollout_weight, 0, 1),
        ):
            if not low <= value <= high:
                raise InputError(f"mcts: {name} should be from {low} to {high}, not {value}")
        if model is None and rollout_weight:
            raise InputError("mcts: rollout_weight mixes playouts with a model, so give model=...")
        if model is not None and threads > 1:
            raise InputError("mcts: a search with a model runs on one thread, so drop threads")

        usual = PUCT_EXPLORATION if model else PLAIN_EXPLORATION if plain else UCT_EXPLORATION
        self.simulations = simulations or (UNLIMITED if seconds else DEFAULT_SIMULATIONS)
        self.seconds = seconds
        self.model = model
        self.settings = Settings(
            exploration=exploration or usual,
            solver=solver and not plain,
            reuse=reuse and not plain,
            game_playouts=playouts == "game" and not plain,
            game_candidates=candidates and not plain,
            threads=threads,
            memory_mb=memory_mb,
            batch=batch,
            rollout_weight=rollout_weight,
        )

    def start(self, game: Game, player: int) -> None:
        evaluator = None if self.model is None else _load_evaluator(self.model, game)
        with blaming_game(game):
            self._search = make_search(game, replace(self.settings, evaluator=evaluator))
        self._clock = Clock(self.limits)

    def act(self, turn: Turn) -> Decision:
        if len(turn.legal_actions) == 1:
            return Decision(turn.legal_actions[0], {"nodes": 0})
        deadline = self._clock.start_move(turn.seconds_left, self.seconds)
        with blaming_game(turn.game):
            findings = self._search.run(turn, self.simulations, deadline)
        self._clock.end_move()
        best = findings.best(turn.game.return_bounds)
        info = {"value": round(best.value, 4), "depth": findings.depth}
        info = info if best.visits else {}
        info["nodes"] = findings.simulations
        return Decision(best.action, info | {"proven": True} if findings.solved else info)


def _load_evaluator(path: Path, game: Game) -> Evaluator:
    from arena.models import load

    model = load(path, game)
    if model.recurrent:
        raise InputError(f"mcts cannot search with {path}, which is recurrent. Enter it alone.")
    return lambda encodings: model.evaluate(encodings)[:2]
