"""The shipped `alphazero` on Connect Four, or the model folder that ALPHAZERO_MODEL names.

docs/alphazero.md gives the command that trains it.
"""

import os
from functools import lru_cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import pyspiel
from open_spiel.python.algorithms import mcts

import arena
from arena.learning.trainers.alphazero.self_play import SelfPlay, SelfPlayOptions
from arena.models.folder import DEFAULT_SIGNATURE, NETWORK_FILE, locate
from arena.plugins.agents.alphazero import AlphaZero
from arena.plugins.agents.mcts import Mcts
from arena.search import kernel
from arena.search.jit import game_calls
from benchmarks import Figure, learning, search

MODEL = Path(os.environ.get("ALPHAZERO_MODEL", "alphazero"))
MISTAKE_TARGETS = {
    1_000: {"opening_hard": 100, "middle_medium": 40},
    600: {"opening_hard": 50, "middle_medium": 10},
}


def measure():
    yield from mistakes()
    yield search.score_at_equal_time(
        target=0.8, games=100, seconds=0.1, make=partial(AlphaZero, model=MODEL)
    )
    yield from speed_in_play()
    yield kalah_at_equal_time()
    yield from self_play_speeds()


def mistakes():
    """Moves that change a solved position's value."""
    for simulations, targets in MISTAKE_TARGETS.items():
        for name, problems in search.solved_positions():
            if simulations == 600 and name not in targets:
                continue
            wrong = search.count_mistakes(partial(AlphaZero, simulations, model=MODEL), problems)
            yield Figure(
                f"Mistakes on `{name}` at {simulations:,} simulations",
                f"{targets[name]} at most" if name in targets else "",
                f"{wrong} of {len(problems):,}",
                wrong <= targets[name] if name in targets else None,
            )


def speed_in_play(positions=200):
    """Simulations a second, taking turns on the same positions, at 1,000 a move.

    `mcts` with the same model and settings has neither int8 nor the cache of evaluations, which is
    how Arena 0.1.0's `alphazero` searched. Each position starts with an empty cache.
    """
    makers = {
        "": partial(AlphaZero, model=MODEL),
        " with `int8=false`": partial(AlphaZero, model=MODEL, int8=False),
        "peer": partial(Mcts, model=MODEL, exploration=1.5, batch=8),
    }
    game, counts, seconds = search.CONNECT_FOUR, np.zeros(3), np.zeros(3)
    for seed in range(positions):
        moves = search.random_opening(game, seed % 9, seed)
        for place, make in enumerate(makers.values()):
            decision, took = search.decide(make(), game, moves, seed)
            counts[place] += decision.info["nodes"]
            seconds[place] += took
    *rates, plain = counts / seconds
    for name, rate in zip(makers, rates, strict=False):
        yield Figure(
            f"Simulations a second{name}, against `mcts` with the same model",
            "" if name else "1.5 times",
            f"{rate / plain:.2f} times ({rate:,.0f} against {plain:,.0f})",
            None if name else bool(rate >= 1.5 * plain),
        )


def kalah_at_equal_time(games=200):
    result = learning.play("kalah", "alphazero(seconds=0.01)", "mcts(seconds=0.01)", games)
    measure = f"`alphazero` against `mcts` on Kalah, 10 ms a move each, {games} games"
    return Figure(measure, "65%", f"{result:.1%}", result >= 0.65)


def self_play_speeds():
    """The shipped network is twice as wide as the trainer's default, so both are timed."""
    with TemporaryDirectory() as run:
        learning.train("alphazero", "connect_four", run, minutes=1, score_games=0)
        yield self_play_speed("the default network", Path(run))
    yield self_play_speed("the shipped network", MODEL)


def self_play_speed(name, model, turns=5):
    """Simulations a second in self-play, on one core, taking turns.

    Arena's is a worker of the trainer, with default options. The peer plays whole games from the
    same kind of opening, at as many simulations a move, with PUCT and its solver. It runs the same
    LiteRT file, on encodings made by compiled code, and keeps its evaluations in a cache that is
    emptied for each turn, as Arena's is.
    """
    game, peer_game = search.CONNECT_FOUR, pyspiel.load_game("connect_four")
    config = SelfPlayOptions()
    network = {DEFAULT_SIGNATURE: (locate(model, game) / NETWORK_FILE).read_bytes()}
    worker = SelfPlay(config, game, np.random.default_rng(0))
    for _ in range(3):  # Until its games are at every stage.
        worker(network)
    PeerEvaluator(game, model).evaluate(peer_game.new_initial_state())
    counts, seconds, seed = np.zeros(2), np.zeros(2), 0
    for _ in range(turns):
        before, began = worker.search.simulations_run, perf_counter()
        worker(network)
        counts[0] += worker.search.simulations_run - before
        seconds[0] += (took := perf_counter() - began)

        bot, began = peer_bot(peer_game, model, config, seed), perf_counter()
        while perf_counter() - began < took:
            moves = search.random_opening(game, seed % (config.opening_plies + 1), seed)
            state, seed = search.peer_state(peer_game, game, moves), seed + 1
            while not state.is_terminal():
                root = bot.mcts_search(state)
                counts[1] += root.explore_count
                state.apply_action(root.best_child().action)
        seconds[1] += perf_counter() - began
    ours, theirs = counts / seconds
    return Figure(
        f"Self-play simulations a second, against OpenSpiel's Python MCTS, both with {name}",
        "20 times or more",
        f"{ours / theirs:.1f} times ({ours:,.0f} against {theirs:,.0f})",
        bool(ours >= 20 * theirs),
    )


def peer_bot(peer_game, model, config, seed):
    return mcts.MCTSBot(
        peer_game,
        config.exploration,
        config.simulations,
        PeerEvaluator(search.CONNECT_FOUR, model),
        random_state=np.random.RandomState(seed),
        child_selection_fn=mcts.SearchNode.puct_value,
        dont_return_chance_node=True,
    )


class PeerEvaluator(mcts.Evaluator):
    """As in OpenSpiel's own AlphaZero, one cached inference serves for the value and the priors."""

    def __init__(self, game, model):
        self._model, self._rules = arena.models.load(model, game), game_calls.link(game)
        self._start = game.kernels().pack(game.start())
        self._encoding = np.zeros((1, np.prod(game.encoding_shape)), np.float32)
        self._infer = lru_cache(None)(self._infer)

    def evaluate(self, state):
        value = self._consult(state)[1] * (1 - 2 * state.current_player())
        return np.array([value, -value])

    def prior(self, state):
        legal = state.legal_actions()
        weights = np.exp(self._consult(state)[0][legal])
        return list(zip(legal, (weights / weights.sum()).tolist(), strict=True))

    def _consult(self, state):
        encode(self._rules, self._start, np.array(state.history(), np.int64), self._encoding[0])
        return self._infer(self._encoding.tobytes())

    def _infer(self, _key):
        logits, values, _ = self._model.evaluate(self._encoding)
        return logits[0], float(values[0])


@kernel
def encode(game, start, actions, out):
    position, mover = start.copy(), 0
    for action in actions:
        mover = game_calls.apply(game, position, action)
    game_calls.encode(game, position, mover, out)
