"""Search on large boards beside OpenSpiel's C++ bot, then the bridges and the poker solver."""

import numpy as np

import arena
from arena.core.notation import replay
from arena.plugins.agents.mcts import Mcts
from benchmarks import Figure, bridges
from benchmarks.search import decide, random_opening, score_at_equal_time, speed

RENJU_SHARE = 0.3


def measure():
    yield speed("gomoku", "gomoku", target=15, positions=90)
    yield score_at_equal_time("gomoku", target=0.9, games=200, seconds=0.04)
    yield renju_speed()
    yield from bridges.measure()


def renju_speed(games=10):
    """Simulations a second with default options, in both games on the same positions.

    The positions are all those of Renju games that `mcts` plays against itself from two random
    moves, so that the stones are close and forbidden points arise as they do in play. The time is
    that of the whole move, and the count is of the simulations that the agent reports.
    """
    renju, gomoku = arena.load_game("renju"), arena.load_game("gomoku")
    counts, seconds = np.zeros(2), np.zeros(2)
    for seed in range(games):
        moves = random_opening(renju, 2, seed)
        while replay(renju, moves).states[-1].actors:
            decisions, took = zip(
                *(decide(Mcts(), game, moves, seed) for game in (renju, gomoku)), strict=True
            )
            counts += [decision.info["nodes"] for decision in decisions]
            seconds += took
            moves.append(renju.format_action(decisions[0].action))
    ours, theirs = counts / seconds
    return Figure(
        "`mcts` simulations a second on `renju`, against `gomoku`",
        f"{RENJU_SHARE} times or more",
        f"{ours / theirs:.2f} times ({ours:,.0f} against {theirs:,.0f})",
        bool(ours >= RENJU_SHARE * theirs),
    )
