"""Monte Carlo tree search, for every game, with or without a network."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from arena.core.agent import Agent, Decision, Turn
from arena.core.errors import InputError, running_rules
from arena.core.game import Ability, Game
from arena.plugins.agents.rollout import load_patterns
from arena.plugins.agents.search_options import BatchSize, Count, Positive, Real
from arena.search.mcts import Evaluator, MctsConfig, SearchResult, make_search
from arena.search.time_control import move_deadline

DEFAULT_SIMULATIONS = 1_000
UNLIMITED = 2**62

UCT_EXPLORATION = 1.0
PLAIN_EXPLORATION = 1.4
PUCT_EXPLORATION = 1.5
ROLLOUT_WEIGHT = 0.5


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
        rollout_weight: The share of a leaf's value that comes from a playout, not the model:
            a half with `rollout`, and otherwise none.
        value: A model whose values are used in place of those of `model`.
        rollout: A folder made by `arena train rollout`, whose policy plays the playouts.
        expansion_threshold: With a model, how many simulations end at a leaf before it expands.
        virtual_loss: With a model, how many losses a descent counts as until it is evaluated.
    """

    needs: tuple[Ability, ...] = ("legal_actions", "sample_state")
    last_search: SearchResult | None = None
    """What the search for the last move found, if there was one."""
    _int8 = False

    def __init__(
        self,
        simulations: Count | None = None,
        seconds: Positive | None = None,
        threads: Annotated[Count, Field(le=256)] = 1,
        exploration: Positive | None = None,
        solver: bool = True,
        reuse: bool = True,
        playouts: Literal["game", "random"] = "game",
        candidates: bool = True,
        plain: bool = False,
        memory_mb: Count = 256,
        model: Path | None = None,
        batch: BatchSize = 8,
        rollout_weight: Annotated[Real, Field(ge=0, le=1)] | None = None,
        value: Path | None = None,
        rollout: Path | None = None,
        expansion_threshold: Annotated[int, Field(ge=0, le=1_000_000)] = 0,
        virtual_loss: Annotated[int, Field(ge=0, le=30)] = 1,
    ) -> None:
        if rollout_weight is None:
            rollout_weight = ROLLOUT_WEIGHT if model and rollout else 0.0
        for name, is_set in (
            ("rollout_weight", rollout_weight > 0),
            ("value", value is not None),
            ("expansion_threshold", expansion_threshold > 0),
            ("virtual_loss", virtual_loss != 1),
        ):
            if is_set and model is None:
                raise InputError(f"mcts: {name} is for a search with a model, so give model=...")
        if rollout is not None and (plain or playouts == "random"):
            raise InputError("mcts: rollout replaces random playouts, so drop plain and playouts")
        if model is not None and threads > 1:
            raise InputError("mcts: a search with a model runs on one thread, so drop threads")

        usual = PUCT_EXPLORATION if model else PLAIN_EXPLORATION if plain else UCT_EXPLORATION
        self.simulations = simulations or (UNLIMITED if seconds else DEFAULT_SIMULATIONS)
        self.seconds = seconds
        self.model, self.value, self.rollout = model, value, rollout
        self.settings = MctsConfig(
            exploration=exploration or usual,
            solver=solver and not plain,
            reuse=reuse and not plain,
            game_playouts=playouts == "game" and not plain,
            game_candidates=candidates and not plain,
            threads=threads,
            memory_mb=min(memory_mb, _installed_megabytes()),
            batch=batch,
            rollout_weight=rollout_weight,
            expansion_threshold=expansion_threshold,
            virtual_loss=virtual_loss,
        )

    def start(self, game: Game, player: int) -> None:
        settings = self.settings
        if self.model is not None:
            settings = replace(settings, evaluator=_load_evaluator(self.model, game, self._int8))
        if self.value is not None:
            judge = _load_evaluator(self.value, game)
            settings = replace(settings, valuer=lambda encodings: judge(encodings)[1])
        if self.rollout is not None:
            settings = replace(settings, make_patterns=load_patterns(self.rollout, game))
        with running_rules(game, searching=True):
            self._search = make_search(game, settings)

    def act(self, turn: Turn) -> Decision:
        self.last_search = None
        if len(turn.legal_actions) == 1:
            return Decision(turn.legal_actions[0], {"nodes": 0})
        deadline = move_deadline(turn, self.seconds)
        with running_rules(turn.game, searching=True):
            self.last_search = self._search.run(turn, self.simulations, deadline)
        return self.last_search.decision(turn.game.return_bounds)

    def search_summary(self) -> dict[str, object] | None:
        return self.last_search.summary() if self.last_search else None


def _installed_megabytes() -> int:
    """This machine's memory. The system would refuse to reserve room for a larger tree."""
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2**20


def _load_evaluator(path: Path, game: Game, int8: bool = False) -> Evaluator:
    from arena.models.inference import in_int8, load

    model = in_int8(load(path, game)) if int8 else load(path, game)
    if model.recurrent:
        raise InputError(f"mcts cannot search with {path}, which is recurrent. Enter it alone.")
    return lambda encodings: model.evaluate(encodings)[:2]
