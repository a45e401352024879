from dataclasses import replace

import numpy as np

from arena.ratings.cycles import significant_cycles
from arena.ratings.head_to_head import head_to_head
from benchmarks.simulation import duels, round_robin, tournament


def ring(size, games):
    """Each entrant wins all its games against the next."""
    winners = np.repeat(np.arange(size), games)
    return duels(size + 1, winners, (winners + 1) % size, np.ones(len(winners)))


def test_rock_paper_scissors_is_found_once():
    assert significant_cycles(head_to_head(ring(3, 20))) == [(0, 1, 2)]


def test_a_cycle_with_no_triangle_in_it_is_found():
    assert significant_cycles(head_to_head(ring(5, 20))) == [(0, 1, 2, 3, 4)]


def test_a_few_games_prove_no_cycle():
    assert significant_cycles(head_to_head(ring(3, 4))) == []


def test_repeats_of_one_game_or_one_opening_prove_no_cycle():
    results, one_a_pair = ring(3, 50), np.repeat(np.arange(3), 50)
    assert significant_cycles(head_to_head(replace(results, games=one_a_pair))) == []
    assert significant_cycles(head_to_head(replace(results, samples=one_a_pair))) == []


def test_where_returns_count_the_cycle_follows_the_chips():
    # Each wins three hands in four from the next, and loses far more in the fourth.
    chips = np.tile([1.0, 1, 1, -9], 300)
    results = replace(ring(3, 400), returns=np.column_stack([chips, -chips]))
    assert significant_cycles(head_to_head(results, by_returns=True)) == [(0, 2, 1)]


def test_transitive_entrants_show_no_cycle_although_their_scores_do():
    rng = np.random.default_rng(1)
    for _ in range(20):
        table = head_to_head(tournament(rng, rng.normal(0, 50, 30), round_robin(30, 40)))
        ahead = 1 * (table.payoff > 0)
        assert np.trace(ahead @ ahead @ ahead) > 0
        assert significant_cycles(table) == []
