"""OpenSpiel's C++ Monte Carlo tree search, as an entrant."""

from math import isqrt
from time import perf_counter
from typing import Annotated, Any

from pydantic import Field

from arena.core.agent import Agent, Decision, Turn
from arena.core.errors import InputError, running_rules
from arena.core.extras import import_extra
from arena.core.game import Game
from arena.core.specs import parse_spec
from arena.plugins.bridges.openspiel import OpenSpielGame, OpenSpielState
from arena.search.time_control import move_deadline

DEFAULT_SIMULATIONS = 1000
LARGEST_INT = 2**31 - 1
MEMORY_MB = 500
SHORTEST_SECONDS = 1e-6  # The bot reads 0 as no limit.
NO_CLOCK = -1.0


class OpenSpielMcts(Agent):
    """OpenSpiel's `MCTSBot`, in open OpenSpiel games and in those of Arena's that it has too."""

    def __init__(
        self,
        simulations: Annotated[int, Field(ge=2, le=LARGEST_INT)] | None = None,
        seconds: Annotated[float, Field(gt=0)] | None = None,
        rollouts: Annotated[int, Field(ge=1, le=LARGEST_INT)] = 1,
        exploration: Annotated[float, Field(ge=0)] = 2.0,
        solver: bool = True,
    ) -> None:
        if simulations and seconds:
            raise InputError("openspiel_mcts keeps to one budget: give simulations or seconds")
        self.simulations = simulations or (LARGEST_INT if seconds else DEFAULT_SIMULATIONS)
        self.seconds = seconds
        self.rollouts = rollouts
        self.exploration = exploration
        self.solver = solver

    def start(self, game: Game, player: int) -> None:
        self._pyspiel = import_extra("pyspiel", "openspiel")
        if not game.perfect_information or game.simultaneous:
            raise InputError(
                f"openspiel_mcts needs turns and perfect information, which {game} lacks"
            )
        if isinstance(game, OpenSpielGame) and not game.rules.clones:
            raise InputError(f"openspiel_mcts cannot play {game}, whose states cannot be cloned")
        self._game = game.rules.native if isinstance(game, OpenSpielGame) else self._twin(game)
        kind = self._game.get_type()
        if kind.reward_model != kind.RewardModel.TERMINAL:
            raise InputError(
                f"openspiel_mcts cannot play {game}, which pays rewards before its end. Try mcts."
            )

    def act(self, turn: Turn) -> Decision:
        if len(turn.legal_actions) == 1:
            return Decision(turn.legal_actions[0], {"nodes": 0})
        if isinstance(turn.state, OpenSpielState):
            position = turn.state.native
        else:
            position = self._game.new_initial_state()
            for step in turn.history:
                position.apply_action(*step.actions)
        search_seed, rollout_seed = turn.rng.integers(LARGEST_INT, size=2)
        seconds = move_deadline(turn, self.seconds) - perf_counter()
        bot = self._pyspiel.MCTSBot(
            self._game,
            self._pyspiel.RandomRolloutEvaluator(self.rollouts, rollout_seed),
            uct_c=self.exploration,
            max_simulations=self.simulations,
            max_memory_mb=MEMORY_MB,
            solve=self.solver,
            seed=search_seed,
            verbose=False,
            # Given a time, the bot uses all of it, and ignores `max_simulations`.
            max_wall_clock_time=max(seconds, SHORTEST_SECONDS) if self.seconds else NO_CLOCK,
        )
        with running_rules(turn.game, searching=True):
            root = bot.mcts_search(position)
        # If time ran out in the first simulation, `bot.step` and `best_child` would crash.
        action = root.best_child().action if root.children else turn.rng.choice(turn.legal_actions)
        return Decision(action, {"nodes": root.explore_count})

    def _twin(self, game: Game) -> Any:
        """The OpenSpiel game with the same rules and action numbers as one of Arena's."""
        spec = parse_spec(str(game))
        if str(spec) in ("connect_four", "tic_tac_toe"):
            return self._pyspiel.load_game(spec.target)
        if spec.target == "gomoku" and not spec.options["exact"]:
            return self._pyspiel.load_game("gomoku", {"size": isqrt(game.action_count)})
        raise InputError(
            f"openspiel_mcts cannot play {game}. It plays openspiel(game=...), connect_four, "
            "tic_tac_toe and gomoku(exact=false)."
        )
