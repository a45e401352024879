from types import SimpleNamespace

import numpy as np
import pytest

import arena
from arena.core.notation import replay
from arena.search.mcts import root_policy
from arena.search.mcts.batched import BatchedSearch


def blank(encodings, actions):
    return np.zeros((len(encodings), actions), np.float32), np.zeros(len(encodings), np.float32)


def search(spec, lines, simulations, gumbel=True, evaluator=None):
    game = arena.load_game(spec)
    states = [replay(game, line.split()).states[-1] for line in lines]
    searches = BatchedSearch(game, len(lines), simulations, 1.5, gumbel, np.random.default_rng(1))
    searches.use(evaluator or (lambda encodings: blank(encodings, game.action_count)))
    positions = np.array([game.kernels().pack(state) for state in states])
    return game, searches.run(positions, np.array([state.actors[0] for state in states]))


@pytest.mark.parametrize("gumbel", [True, False])
def test_each_search_finds_its_own_positions_forced_win(gumbel):
    # An open three on the bottom row wins, for the first player and then for the second.
    game, found = search("connect_four", ["3 3 4 4", "1 4 1 5 4"], 400, gumbel)
    assert [{game.format_action(a) for a in np.flatnonzero(row)} for row in found.policies] in [
        [{first}, {second}] for first in "25" for second in "36"
    ]
    assert found.values.tolist() == [1, 1]
    assert found.solved.all()
    assert found.policies[[0, 1], found.actions].tolist() == [1, 1]


def test_a_value_keeps_its_sign_through_an_extra_turn():
    def mover_wins(encodings):
        logits, values = blank(encodings, 6)
        return logits, values + 0.5

    # Four seeds from the third hole end in the store. Every other move hands the turn over.
    game, found = search("kalah(holes=6, seeds=4, pie=false)", [""] * 40, 2, evaluator=mover_wins)
    assert [hole for hole in range(6) if game.start().apply(hole).actors == (0,)] == [2]
    assert (found.policies[:, 2] == found.policies.max(1)).all()
    # With that hole and one other tried, the four untried are each worth (0.5 + 0.5 - 0.5) / 3.
    values = np.array([0.5, -0.5, *[1 / 6] * 4])
    weights = np.exp((50 + 1) * 0.25 * values / 2)
    assert found.values.max() == pytest.approx(values @ weights / weights.sum())


def test_without_evidence_gumbel_search_draws_from_the_flattened_prior():
    prior = np.array([0.02, 0.08, 0.2, 0.4, 0.2, 0.08, 0.02])

    def evaluator(encodings):
        logits, values = blank(encodings, 7)
        return logits + np.log(prior), values

    _, found = search("connect_four", [""] * 2000, 7, evaluator=evaluator)
    wanted = prior**0.8 / (prior**0.8).sum()
    assert found.policies[0] == pytest.approx(wanted, abs=1e-5)
    assert np.bincount(found.actions) / 2000 == pytest.approx(wanted, abs=0.035)


def test_a_position_is_evaluated_once_until_the_network_changes():
    game, rows = arena.load_game("connect_four"), []

    def evaluator(encodings):
        rows.extend(map(bytes, encodings))
        return blank(encodings, 7)

    searches = BatchedSearch(game, 1, 7, 1.5, True, np.random.default_rng(0))
    start = game.kernels().pack(game.start())[None], np.zeros(1, np.int64)
    searches.use(evaluator)
    searches.run(*start)
    first = set(rows)
    searches.run(*start)
    assert len(rows) == len(set(rows))
    rows.clear()
    searches.use(evaluator)
    searches.run(*start)
    assert rows[0] in first


def test_an_untried_action_is_worth_the_papers_mixed_value():
    nodes = [
        SimpleNamespace(prior=prior, visits=visits, mean=mean)
        for prior, visits, mean in [(0.5, 3, 0.2), (0.25, 1, -0.4), (0.25, 0, 0)]
    ]
    weighted = (0.5 * 0.2 - 0.25 * 0.4) / 0.75
    assert root_policy.mixed_value.py_func(nodes, 0.5) == pytest.approx((0.5 + 4 * weighted) / 5)
