"""Alpha-beta search, for two players or two teams with perfect information."""

from math import inf
from typing import Annotated

from pydantic import Field

from arena.core.agent import Agent, Decision, Turn
from arena.core.errors import InputError, running_rules
from arena.core.game import Game
from arena.core.game_properties import team_by_seat
from arena.plugins.agents.search_options import Count, Positive
from arena.search.alphabeta import MAX_DEPTH, Iteration, SearchLimit, make_search
from arena.search.time_control import move_deadline

DEFAULT_LIMIT = SearchLimit(depth=6, nodes=20_000)


class AlphaBeta(Agent):
    """Alpha-beta search with iterative deepening and a transposition table.

    Args:
        depth: How many moves to look ahead. With no budget given it is 6, or fewer in a wide game.
        seconds: How long to think about a move. With both budgets, the first to run out counts.
    """

    needs = ("legal_actions",)

    def __init__(
        self,
        depth: Annotated[Count, Field(le=MAX_DEPTH)] | None = None,
        seconds: Positive | None = None,
    ) -> None:
        self.limit = SearchLimit(depth or MAX_DEPTH, inf) if depth or seconds else DEFAULT_LIMIT
        self.seconds = seconds
        self._last: tuple[Turn, Iteration] | None = None

    def start(self, game: Game, player: int) -> None:
        for applies, feature in (
            (not game.perfect_information, "hidden information"),
            (game.has_chance, "chance"),
            (game.simultaneous, "simultaneous moves"),
            (len(set(team_by_seat(game))) > 2, "more than two players or teams"),
        ):
            if applies:
                raise InputError(f"{game} has {feature}, which alpha-beta cannot search. Try mcts.")
        with running_rules(game, searching=True):
            self._search = make_search(game)

    def act(self, turn: Turn) -> Decision:
        self._last = None
        if len(turn.legal_actions) == 1:
            return Decision(turn.legal_actions[0], {"nodes": 0})
        deadline = move_deadline(turn, self.seconds)
        with running_rules(turn.game, searching=True):
            found = self._search.run(turn, self.limit, deadline)
        if found is None:
            return Decision(turn.legal_actions[0], {"depth": 0})
        self._last = turn, found
        info = {"value": round(found.value, 4), "depth": found.depth, "nodes": found.nodes}
        return Decision(found.action, info | {"proven": True} if found.proven else info)

    def search_summary(self) -> dict[str, list[int]] | None:
        """The play that the last search expects, found by searching on, one move less each time."""
        if self._last is None:
            return None
        turn, found = self._last
        game, state, actions = turn.game, turn.state.apply(found.action), [found.action]
        with running_rules(game, searching=True):
            while state.actors and (depth := found.depth - len(actions)):
                (mover,) = state.actors
                seen = state.observe(mover), state.legal_actions(mover), ()
                later = Turn(game, mover, state, *seen, lambda: turn.rng, inf)
                reply = self._search.run(later, SearchLimit(depth, inf), inf)
                assert reply is not None  # Only a deadline cuts a search short.
                actions.append(reply.action)
                state = state.apply(reply.action)
        return {"line": actions}
