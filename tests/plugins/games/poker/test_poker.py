from collections import Counter
from xml.etree import ElementTree

import numpy as np
import pyspiel
import pytest

import arena
from arena.core.notation import replay


def position(game, moves):
    return replay(game, game.split_moves(moves)).states[-1]


def both_trees(ours, theirs):
    yield ours, theirs
    for action in theirs.legal_actions():
        yield from both_trees(ours.apply(action), theirs.child(action))


@pytest.mark.parametrize(("name", "nodes"), [("kuhn_poker", 58), ("leduc_poker", 9457)])
def test_the_whole_tree_agrees_with_openspiel(name, nodes):
    game, reference = arena.load_game(name), pyspiel.load_game(name)
    pairs = list(both_trees(game.start(), reference.new_initial_state()))
    assert len(pairs) == nodes
    assert game.return_bounds == (reference.min_utility(), reference.max_utility())
    views = set()
    for ours, theirs in pairs:
        if theirs.is_terminal():
            assert (ours.actors, list(ours.returns)) == ((), theirs.returns())
        elif theirs.is_chance_node():
            assert ours.actors == (arena.CHANCE,)
            assert dict(ours.chance_outcomes()) == pytest.approx(dict(theirs.chance_outcomes()))
        else:
            player = theirs.current_player()
            assert ours.actors == (player,)
            assert list(ours.legal_actions(player)) == theirs.legal_actions()
            assert not ours.legal_actions(1 - player)
            views.add((ours.observe(player), theirs.information_state_string()))
    # Observations and information states pair off one to one: nothing more is seen, nor less.
    assert len(views) == len(dict(views)) == len({text for _, text in views})


@pytest.mark.parametrize(
    ("name", "moves", "returns"),
    [
        ("kuhn_poker", "J K bet pass", (1, -1)),
        ("kuhn_poker", "j, k, PASS, Bet, bet", (-2, 2)),
        ("leduc_poker", "Js Ks raise raise call Jh raise raise call", (13, -13)),
        ("leduc_poker", "Qs Qh call call Ks raise call", (0, 0)),
        ("leduc_poker", "Ks Js raise raise fold", (-3, 3)),
    ],
)
def test_a_written_hand_pays_what_the_rules_say(name, moves, returns):
    assert position(arena.load_game(name), moves).returns == returns


def test_an_unknown_move_is_refused_with_the_choices():
    with pytest.raises(arena.InputError, match="fold, call, raise"):
        position(arena.load_game("leduc_poker"), "Js Ks check")


def test_nothing_that_a_player_sees_in_play_depends_on_the_rivals_card():
    game = arena.load_game("leduc_poker")
    seen = set()
    for rival in ("Js", "Qh", "Ks"):
        line = replay(game, ["Qs", rival, "raise", "call", "Jh", "call", "call"])
        views = [state.observe(0) for state in line.states]
        drawings = [(game.draw(s, 0), game.draw_svg(s, 0)) for s in line.states[:-1]]
        seen.add((*views, *drawings, *line.history(game, 0)))
    assert len(seen) == 1
    assert [step.actions for step in line.history(game, 0)][:3] == [(2,), (None,), (2,)]


def test_samples_deal_the_rival_each_unseen_card_equally_often():
    game, rng = arena.load_game("leduc_poker"), np.random.default_rng(0)
    view = position(game, "Js Kh call call Qs raise").observe(1)
    samples = [game.sample_state(1, view, rng) for _ in range(2000)]
    assert {sample.observe(1) for sample in samples} == {view}
    counts = Counter(sample.deck[sample.cards[0]] for sample in samples)
    assert counts == pytest.approx(dict.fromkeys(["Js", "Jh", "Qh", "Ks"], 500), abs=70)


@pytest.mark.parametrize(("name", "situations"), [("kuhn_poker", 12), ("leduc_poker", 288)])
def test_the_encoding_tells_apart_all_situations_that_differ_by_more_than_suits(name, situations):
    game = arena.load_game(name)
    encodings = {
        game.encode(ours.observe(*ours.actors), *ours.actors).tobytes()
        for ours, theirs in both_trees(game.start(), pyspiel.load_game(name).new_initial_state())
        if theirs.is_player_node()
    }
    assert len(encodings) == situations


def test_drawings_show_both_cards_to_a_spectator_and_one_to_a_player():
    game = arena.load_game("kuhn_poker")
    state = position(game, "Q K bet")
    for viewer, cards in [(None, {"Q", "K"}), (0, {"Q"}), (1, {"K"})]:
        texts = set(ElementTree.fromstring(game.draw_svg(state, viewer)).itertext())
        assert texts & set("JQK") == set(game.draw(state, viewer)) & set("JQK") == cards


@pytest.mark.parametrize(
    ("moves", "cards", "result"), [("Q K bet bet", "QK", "-2"), ("Q K bet pass", "Q", "+1")]
)
def test_a_showdown_shows_the_rivals_card_and_a_fold_does_not(moves, cards, result):
    game = arena.load_game("kuhn_poker")
    drawing = game.draw(position(game, moves), 0)
    assert set(drawing) & set("JQK") == set(cards)
    assert f"result {result}" in drawing.splitlines()[0]
