"""The `mcts` agent's speed and strength, beside OpenSpiel's C++ `MCTSBot` with one rollout."""

import json
import os
import sys
from math import inf, sqrt
from pathlib import Path
from random import Random
from statistics import mean, median
from time import perf_counter

import numpy as np
import pyspiel
from open_spiel.python.algorithms import mcts as python_mcts

import arena
from arena.core.notation import replay
from arena.core.referee import play_match
from arena.core.seat import InlineSeat
from arena.plugins.agents.mcts import Mcts
from arena.plugins.bridges.openspiel_mcts import OpenSpielMcts
from arena.plugins.games.connect_four.rules import ConnectFour
from benchmarks import Figure

CONNECT_FOUR = arena.load_game("connect_four")
SIMULATIONS = 1_000
PEER_EXPLORATION = 2.0
PEER_MEMORY_MB = 1_000


def measure():
    yield speed("connect_four", "connect_four", target=20)
    yield speed("kalah(holes=6, seeds=4, pie=false)", "mancala", target=6)
    yield python_speed()
    yield from mistakes()
    yield score_at_equal_time()
    yield two_threads()


def speed(spec, peer_name, target=None, positions=400):
    """Simulations a second of the same algorithm on both sides, at 1,000 to a move.

    That is `mcts(plain=true)`: UCT over every legal action, with uniformly random playouts to the
    end of the game and no solver. Arena's default playouts and candidates do other work in each
    simulation, so what they gain is measured by `score_at_equal_time`.

    The two take turns on the same positions, up to eight random moves into a game. The time is
    that of the whole move, Arena's Python included, and the count is of the simulations that each
    reports having run. Neither has a tree from an earlier move.
    """
    game, peer_game = arena.load_game(spec), pyspiel.load_game(peer_name)
    counts, seconds = np.zeros(2), np.zeros(2)
    for seed in range(positions):
        moves = random_opening(game, seed % 9, seed)
        decision, took = decide(Mcts(SIMULATIONS, plain=True), game, moves, seed)
        bot = peer_bot(peer_game, seed, solver=False)
        state = peer_state(peer_game, game, moves)
        began = perf_counter()
        peer_count = bot.mcts_search(state).explore_count
        seconds += took, perf_counter() - began
        counts += decision.info["nodes"], peer_count
    ours, theirs = counts / seconds
    return Figure(
        f"`mcts(plain=true)` simulations a second on `{spec}`, against OpenSpiel's C++ bot",
        f"{target} times or more" if target else "",
        f"{ours / theirs:.1f} times ({ours:,.0f} against {theirs:,.0f})",
        bool(ours >= target * theirs) if target else None,
    )


def python_speed(positions=60, simulations=300):
    """Both search Arena's own Python rules of Connect Four, with no kernels and no solver.

    The peer is OpenSpiel's Python `MCTSBot`. It is given those rules through the thinnest adapter,
    and its rollouts draw as they do by default, from NumPy.
    """
    game, counts, seconds = _InPython(), np.zeros(2), np.zeros(2)
    for seed in range(positions):
        moves = random_opening(game, seed % 9, seed)
        decision, took = decide(Mcts(simulations, plain=True), game, moves, seed)
        rng = np.random.RandomState(seed)
        rollouts = python_mcts.RandomRolloutEvaluator(1, rng)
        peer_game = pyspiel.load_game("connect_four")  # Only asked what kind of game it is.
        bot = python_mcts.MCTSBot(peer_game, PEER_EXPLORATION, simulations, rollouts, False, rng)
        state, began = _Adapter(replay(game, moves).states[-1]), perf_counter()
        peer_count = bot.mcts_search(state).explore_count
        seconds += took, perf_counter() - began
        counts += decision.info["nodes"], peer_count
    ours, theirs = counts / seconds
    return Figure(
        "`mcts(plain=true)` on rules in Python, against OpenSpiel's Python bot on the same rules",
        "2 times or more",
        f"{ours / theirs:.1f} times ({ours:,.0f} against {theirs:,.0f})",
        bool(ours >= 2 * theirs),
    )


class _InPython(ConnectFour):
    def offers(self, ability):
        return ability != "kernels" and super().offers(ability)


class _Adapter:
    """An Arena state, with the methods of OpenSpiel's that its search calls."""

    def __init__(self, state):
        self.state = state

    def clone(self):
        return _Adapter(self.state)

    def current_player(self):
        return self.state.actors[0] if self.state.actors else pyspiel.PlayerId.TERMINAL

    def is_terminal(self):
        return not self.state.actors

    def is_chance_node(self):
        return False

    def legal_actions(self, player=None):
        return self.state.legal_actions(self.state.actors[0])

    def apply_action(self, action):
        self.state = self.state.apply(int(action))

    def returns(self):
        return self.state.returns


def mistakes(positions=None):
    """Moves that change a solved position's value, at 1,000 simulations each.

    As both play the same positions, the sampling error is McNemar's: twice the root of the number
    of positions that only one of them gets wrong.
    """
    target = "no more than OpenSpiel's, within sampling error"
    game, peer_game = CONNECT_FOUR, pyspiel.load_game("connect_four")
    for name, problems in solved_positions():
        wrong = []
        for seed, (moves, best) in enumerate(problems[:positions]):
            action = decide(Mcts(SIMULATIONS), game, moves, seed)[0].action
            peer_action = peer_bot(peer_game, seed).step(peer_state(peer_game, game, moves))
            wrong.append((action not in best, peer_action not in best))
        ours, theirs = map(sum, zip(*wrong, strict=True))
        yield Figure(
            f"Mistakes on `{name}` at 1,000 simulations",
            target,
            f"{ours} against {theirs}, of {len(wrong):,}",
            ours <= theirs + 2 * sqrt(sum(first != second for first, second in wrong)),
        )


def solved_positions():
    """Each set in `connect_four/` under ARENA_CORPUS: its name, and its (moves, best actions)."""
    files = sorted(Path(os.environ.get("ARENA_CORPUS", "")).glob("connect_four/*.jsonl"))
    if not files:
        print("Mistakes on Connect Four are not measured: set ARENA_CORPUS.", file=sys.stderr)
    parse = CONNECT_FOUR.parse_action
    for file in files:
        records = map(json.loads, file.read_text().splitlines())
        yield file.stem, [(each["moves"].split(), {*map(parse, each["best"])}) for each in records]


def count_mistakes(make_agent, problems):
    return sum(
        decide(make_agent(), CONNECT_FOUR, moves, seed)[0].action not in best
        for seed, (moves, best) in enumerate(problems)
    )


def score_at_equal_time(spec="connect_four", target=0.65, games=400, seconds=0.01, make=Mcts):
    """Games from random two-move openings, each played from both sides.

    Arena has its default options, and so the game's own playouts and candidates. Both are told the
    same time a move, and the referee measures what they take. Each stops early at a proof, so the
    median is shown with the mean. The target counts as met only if Arena's mean is no more than
    OpenSpiel's.
    """
    game = arena.load_game(spec)
    makers = (lambda: make(seconds=seconds), lambda: OpenSpielMcts(seconds=seconds))
    points, times = [], ([], [])
    for index in range(games):
        opening = replay(game, random_opening(game, 2, index // 2)).actions
        seat = index % 2
        seats = [InlineSeat(makers[player != seat]) for player in range(2)]
        play = play_match(game, seats, (2 * index, 2 * index + 1), opening=opening)
        assert play.termination == "normal", play.forfeits
        points.append((play.returns[seat] + 1) / 2)
        for step in range(len(opening), len(play.seconds)):
            times[step % 2 != seat].append(1000 * play.seconds[step])
    ours, theirs = (f"{median(spent):.1f} ms (mean {mean(spent):.1f})" for spent in times)
    return Figure(
        f"Score against OpenSpiel's C++ bot on `{spec}` at equal time a move, {games} games",
        f"{target:.0%} or more",
        f"{mean(points):.1%}; median move {ours} against {theirs}",
        mean(points) >= target and mean(times[0]) <= mean(times[1]),
    )


def two_threads(rounds=60, seconds=0.25):
    """Simulations a second from Connect Four's first position: the median of alternating moves."""
    game = arena.load_game("connect_four")
    rates = {1: [], 2: []}
    for seed in range(rounds):
        for threads, found in rates.items():
            decision, took = decide(Mcts(seconds=seconds, threads=threads), game, [], seed)
            found.append(decision.info["nodes"] / took)
    one, two = map(median, rates.values())
    return Figure(
        "Two threads against one, simulations a second",
        "1.7 times or more",
        f"{two / one:.2f} times ({two:,.0f} against {one:,.0f})",
        two >= 1.7 * one,
    )


def random_opening(game, length, seed):
    """Up to `length` random moves, stopping short of the game's end."""
    rng, state, moves = Random(seed), game.start(), []
    for _ in range(length):
        action = rng.choice(state.legal_actions(state.actors[0]))
        state = state.apply(action)
        if not state.actors:
            break
        moves.append(game.format_action(action))
    return moves


def decide(agent, game, moves, seed):
    """A new agent's decision after these moves, and the seconds that it took."""
    line, rng = replay(game, moves), np.random.default_rng(seed)
    state = line.states[-1]
    (player,) = state.actors
    legal, history = state.legal_actions(player), line.history(game, player)
    turn = arena.Turn(game, player, state, state, legal, history, lambda: rng, inf)
    agent.start(game, player)
    began = perf_counter()
    return agent.act(turn), perf_counter() - began


def peer_bot(peer_game, seed, solver=True):
    rollouts = pyspiel.RandomRolloutEvaluator(1, seed)
    return pyspiel.MCTSBot(
        peer_game, rollouts, PEER_EXPLORATION, SIMULATIONS, PEER_MEMORY_MB, solver, seed, False
    )


def peer_state(peer_game, game, moves):
    """OpenSpiel's state after the same moves. It numbers mancala's pits round the whole board."""
    state = peer_game.new_initial_state()
    for move in moves:
        action = game.parse_action(move)
        if peer_game.get_type().short_name == "mancala":
            action += 1 + 7 * state.current_player()
        state.apply_action(action)
    return state
