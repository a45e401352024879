from random import Random

import pyspiel
import pytest
from hypothesis import given
from hypothesis import strategies as st

import arena
from arena.core.notation import replay


def position(game, moves):
    return replay(game, game.split_moves(moves)).states[-1]


@given(players=st.integers(2, 4), cards=st.integers(2, 13), seed=st.integers())
def test_random_games_score_as_in_openspiel(players, cards, seed):
    rng = Random(seed)
    ours = arena.load_game(f"goofspiel(players={players}, cards={cards})").start()
    options = {"players": players, "num_cards": cards, "returns_type": "total_points"}
    theirs = pyspiel.load_game("goofspiel", options).new_initial_state()
    while not theirs.is_terminal():
        assert dict(ours.chance_outcomes()) == pytest.approx(dict(theirs.chance_outcomes()))
        prize = rng.choice(theirs.legal_actions())
        theirs.apply_action(prize)
        ours = ours.apply(prize)
        hands = [theirs.legal_actions(player) for player in range(players)]
        assert [list(ours.legal_actions(player)) for player in ours.actors] == hands
        bids = [rng.choice(hand) for hand in hands]
        theirs.apply_actions(bids)
        ours = ours.apply(*bids)
    # OpenSpiel plays the last round, which is forced, by itself.
    ours = ours.apply(*ours.deck).apply(*(hand[0] for hand in ours.hands))
    assert (ours.actors, list(ours.points)) == ((), theirs.returns())


def test_every_place_at_a_table_of_four_earns_its_own_return():
    game = arena.load_game("goofspiel(players=4, cards=3)")
    state = position(game, "3  3 1 2 1   2  1 3 1 2   1  2 2 3 3")
    assert state.points == (3, 2, 0, 0)
    assert state.returns == pytest.approx((1, 1 / 3, -2 / 3, -2 / 3))


def test_the_encoding_is_from_the_players_own_side():
    game = arena.load_game("goofspiel(cards=3)")
    state = position(game, "3  2 1   1")
    prize_and_deck = [1, 0, 0, 0, 1, 0]
    assert game.encode(state, 0).tolist() == [*prize_and_deck, 1, 0, 1, 0, 1, 1, 0.5, 0]
    assert game.encode(state, 1).tolist() == [*prize_and_deck, 0, 1, 1, 1, 0, 1, 0, 0.5]


@pytest.mark.parametrize("options", ["players=1", "players=5", "cards=1", "cards=14"])
def test_a_table_that_cannot_be_played_is_refused(options):
    with pytest.raises(arena.InputError, match="should be from 2 to"):
        arena.load_game(f"goofspiel({options})")
