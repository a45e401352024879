"""Alpha-beta with a transposition table and the history heuristic, in plain Python."""

from collections import Counter
from math import inf
from time import perf_counter
from typing import NamedTuple

from arena.core.agent import Turn
from arena.core.game import Game, State
from arena.core.teams import team_returns, teams_of, with_partners
from arena.search.alphabeta import GUESS_MARGIN, PROVEN_DEPTH, Iteration, SearchLimit, deepen

TABLE_ENTRIES = 100_000


class Entry(NamedTuple):
    """What a search of one position found: bounds on its value, and the best action."""

    lower: float
    upper: float
    depth: int
    action: int


class _OutOfTime(Exception):
    pass


class PythonAlphaBeta:
    def __init__(self, game: Game) -> None:
        self.game, self.teams = game, teams_of(game)
        self.evaluates = game.offers("evaluate")
        self.worst, self.best = game.return_bounds

    def run(self, turn: Turn, limit: SearchLimit, deadline: float) -> Iteration | None:
        self.root, self.deadline = turn.state, deadline
        self.team = sorted(with_partners([turn.player], self.teams))
        self.table: dict[State, Entry] = {}
        self.cutoffs = [Counter[int]() for _ in range(self.game.players)]
        self.nodes = self.guesses = 0
        return deepen(self.game, self.iterate, limit)

    def iterate(self, depth: int) -> Iteration | None:
        try:
            value = self.search(self.root, depth, self.worst, self.best)
        except _OutOfTime:
            return None
        entry = self.table[self.root]
        return Iteration(entry.action, value, depth, self.nodes, entry.depth == PROVEN_DEPTH)

    def search(self, state: State, depth: int, alpha: float, beta: float) -> float:
        """The state's value if it lies between alpha and beta, or else a bound beyond them."""
        self.nodes += 1
        if perf_counter() > self.deadline:
            raise _OutOfTime
        if not state.actors:
            return team_returns(state.returns, self.teams)[self.team[0]]
        if not depth:
            return self.guess(state)
        entry = self.table.get(state)
        if entry and entry.depth >= depth:
            exact = entry.lower == entry.upper
            if exact or entry.lower >= beta or entry.upper <= alpha:
                self.guesses += entry.depth != PROVEN_DEPTH
                return entry.lower if entry.lower >= beta else entry.upper

        (mover,), guesses = state.actors, self.guesses
        cutoffs, first = self.cutoffs[mover], entry.action if entry else None
        actions = sorted(state.legal_actions(mover), key=lambda a: (a != first, -cutoffs[a]))
        sign = 1 if mover in self.team else -1
        low, high, best, best_action = alpha, beta, -sign * inf, actions[0]
        for action in actions:
            value = self.search(state.apply(action), depth - 1, low, high)
            if sign * value > sign * best:
                best, best_action = value, action
                low, high = (max(low, value), high) if sign > 0 else (low, min(high, value))
            if low >= high:
                cutoffs[action] += depth * depth
                break

        if len(self.table) >= TABLE_ENTRIES:
            self.table.clear()
        self.table[state] = Entry(
            lower=best if best > alpha else -inf,
            upper=best if best < beta else inf,
            depth=depth if self.guesses > guesses else PROVEN_DEPTH,
            action=best_action,
        )
        return best

    def guess(self, state: State) -> float:
        self.guesses += 1
        if not self.evaluates:
            return (self.worst + self.best) / 2
        value = sum([self.game.evaluate(state, seat) for seat in self.team]) / len(self.team)
        return min(max(value, self.worst + GUESS_MARGIN), self.best - GUESS_MARGIN)
