import json
from collections import Counter
from functools import cache
from random import Random

import numpy as np
import pyspiel
import pytest

import arena
from arena.core.notation import replay
from arena.plugins.games.kalah.board import KalahState, Pie
from arena.plugins.games.kalah.kernels import PITS
from arena.search import OVER
from arena.testing import check_game

# From an independent implementation of the Manchester course's rules.
MOVE_SEQUENCES = [7, 56, 364, 2388, 15653, 101884, 664602]


def test_the_rules_count_the_known_move_sequences():
    states, counts = Counter([arena.load_game("kalah").start()]), []
    for _ in MOVE_SEQUENCES:
        moves = [(s, a) for s in states for a in s.legal_actions(s.actors[0])]
        counts.append(sum(states[state] for state, _ in moves))
        if len(counts) < len(MOVE_SEQUENCES):
            parents, states = states, Counter()
            for state, action in moves:
                states[state.apply(action)] += parents[state]
    assert counts == MOVE_SEQUENCES


def test_the_kernels_count_the_known_move_sequences():
    game = arena.load_game("kalah")
    kernels, out = game.kernels(), np.zeros(game.action_count, np.int64)
    counts = [0] * len(MOVE_SEQUENCES)

    def walk(position, depth):
        actions = out[: kernels.legal_actions(position, kernels.options, out)].tolist()
        counts[depth] += len(actions)
        for action in actions if depth + 1 < len(counts) else ():
            child = position.copy()
            kernels.apply(child, kernels.options, action)
            walk(child, depth + 1)

    walk(kernels.pack(game.start()), 0)
    assert counts == MOVE_SEQUENCES


@pytest.mark.corpus
def test_rules_and_kernels_replay_the_reference_games(corpus):
    game = arena.load_game("kalah")
    kernels = game.kernels()
    records = list(map(json.loads, (corpus / "kalah/games.jsonl").read_text().splitlines()))
    assert len(records) == 100
    for record in records:
        line = replay(game, record["moves"].split())
        movers = list(map(int, record["movers"]))
        assert [state.actors for state in line.states] == [*((mover,) for mover in movers), ()]
        assert [line.states[-1].side(player)[-1] for player in (0, 1)] == record["seeds"]

        position = kernels.pack(game.start())
        actors = [kernels.apply(position, kernels.options, action) for (action,) in line.actions]
        assert actors == [*movers[1:], OVER]
        assert position[PITS + 7 :: 8].tolist() == record["seeds"]


def test_six_holes_without_the_pie_rule_is_openspiels_mancala():
    game, rng = arena.load_game("kalah(holes=6, seeds=4, pie=false)"), Random(0)
    for _ in range(200):
        state, peer = game.start(), pyspiel.load_game("mancala").new_initial_state()
        while not peer.is_terminal():
            mover = peer.current_player()
            assert state.actors == (mover,)
            # OpenSpiel counts pits from player 1's store.
            assert [state.pits[-1], *state.pits[:-1]] == peer.observation_tensor(0)[:14]
            holes = sorted(pit - 1 - 7 * mover for pit in peer.legal_actions())
            assert list(state.legal_actions(mover)) == holes
            hole = rng.choice(holes)
            state = state.apply(hole)
            peer.apply_action(hole + 1 + 7 * mover)
        assert (state.actors, list(state.returns)) == ((), peer.returns())


def test_an_empty_opposite_hole_is_not_captured():
    state = KalahState((1, 0, 2, 0, 3, 0, 3, 0), (0,), Pie.DONE).apply(0)
    assert state.pits == (0, 1, 2, 0, 3, 0, 3, 0)


def test_after_a_swap_the_opener_moves_from_the_untouched_store():
    state = replay(arena.load_game("kalah(holes=3, seeds=3)"), ["1", "swap"]).states[-1]
    assert (state.actors, state.side(0), state.side(1)) == ((0,), (3, 3, 3, 0), (0, 4, 4, 1))


@pytest.mark.parametrize(
    "options", ["holes=1, seeds=1", "holes=2, seeds=31", "holes=7, seeds=9", "holes=15, seeds=50"]
)
def test_the_kernels_agree_with_the_rules_at_the_extremes_of_size(options):
    assert check_game(f"kalah({options})", steps=200).steps >= 200


@cache
def odds_under_random_play(state):
    """Player 0's odds to lose, draw and win. An empty hole's chance passes to the next hole."""
    if not state.actors:
        return np.eye(3)[state.returns[0] + 1]
    actions = state.legal_actions(state.actors[0])
    if state.pie is Pie.DONE:
        actions = [next((a for a in actions if a >= h), actions[0]) for h in range(state.holes)]
    return np.mean([odds_under_random_play(state.apply(action)) for action in actions], axis=0)


@pytest.mark.parametrize(
    ("spec", "state"),
    [
        ("kalah(holes=2, seeds=2)", None),
        ("kalah(holes=2, seeds=3, pie=false)", None),
        ("kalah", KalahState((0, 0, 0, 1, 0, 2, 1, 45, 0, 1, 0, 0, 0, 0, 2, 46), (1,), Pie.DONE)),
        ("kalah(holes=2, seeds=31)", KalahState((0, 5, 58, 1, 6, 54), (0,), Pie.DONE)),
    ],
)
def test_packed_playouts_end_as_random_play_does(spec, state):
    game = arena.load_game(spec)
    kernels, state = game.kernels(), state or game.start()
    rng, returns, ends = np.array([1], np.uint64), np.zeros(2), np.zeros(3)
    for _ in range(10_000):
        kernels.playout(kernels.pack(state), kernels.options, rng, returns)
        ends[int(returns[0]) + 1] += 1
    assert ends / 10_000 == pytest.approx(odds_under_random_play(state), abs=0.02)
