import json
import pickle
import sys
from collections import Counter
from random import Random

import numpy as np
import pyspiel
import pytest

import arena
from arena.core.episode import draw_chance
from arena.core.notation import replay
from arena.core.referee import play_match
from arena.core.seat import InlineSeat
from arena.plugins.agents.random import RandomAgent
from arena.testing import check_game


def bridged(name, options=""):
    return arena.load_game(f'openspiel(game="{name}", {options})')


def random_match(game, deal=0):
    seats = [InlineSeat(RandomAgent) for _ in range(game.players)]
    return play_match(game, seats, range(game.players), deal)


@pytest.mark.parametrize(
    "name",
    [
        "othello",
        "pig(winscore=20)",
        "catch",
        "matrix_rps",
        "goofspiel(num_cards=4,imp_info=True,players=3)",
        "pathfinding(horizon=20)",
        "kuhn_poker(players=3)",
        "phantom_ttt",
        "hanabi",
        "hearts",
        "negotiation",
        "tarok",
    ],
)
def test_a_game_of_each_kind_passes_the_games_check(name):
    assert check_game(bridged(name), steps=60).matches >= 1


@pytest.mark.parametrize("name", ["backgammon", "skat", "oshi_zumo", "crazyhouse", "2048"])
def test_a_recorded_match_gives_the_same_returns_in_openspiel_itself(name):
    game = bridged(name)
    play = random_match(game)
    state = pyspiel.load_game(name).new_initial_state()
    for actions in replay(game, play.moves).actions:
        state.apply_actions(actions) if state.is_simultaneous_node() else state.apply_action(
            *actions
        )
    assert state.is_terminal()
    assert tuple(state.returns()) == play.returns


@pytest.mark.parametrize(
    "name", ["negotiation", "tarok", "stones_and_gems", "hanabi(random_start_player=True)"]
)
def test_a_game_with_its_own_generator_is_dealt_by_the_referee_and_replays(name):
    game = bridged(name)
    first, other, again = (random_match(game, deal) for deal in (1, 2, 1))
    assert first.moves == again.moves != other.moves
    assert replay(bridged(name), first.moves).states[-1].returns == first.returns
    assert not game.perfect_information


def test_hanabis_first_player_is_drawn_from_the_deal():
    game = bridged("hanabi", "random_start_player=true")

    def first_player(deal):
        states = replay(game, random_match(game, deal).moves).states
        return next(state.actors for state in states if state.actors != (arena.CHANCE,))

    firsts = [first_player(deal) for deal in range(12)]
    assert set(firsts) == {(0,), (1,)}
    assert firsts == [first_player(deal) for deal in range(12)]


@pytest.mark.parametrize(
    "name",
    [
        "chess(chess960=True)",
        "crazyhouse(chess960=True)",
        "misere(game=chess(chess960=True))",
        "restricted_nash_response(game=tic_tac_toe())",
    ],
)
def test_a_drawn_start_is_declared_and_has_a_rules_version_of_its_own(name):
    game = bridged(name)
    assert game.has_chance and game.version != bridged("chess").version


def test_each_pair_of_chess960_games_starts_from_another_position(cli, tmp_path):
    (tmp_path / "resign.py").write_text("def act(turn):\n    return -1\n")
    table = "--agent", "resign.py", "--agent", "random", "--games", 6, "--seed", 1
    game = "openspiel(game=chess, chess960=true)"
    cli("tournament", "run", "--game", game, *table, "--isolation", "inline", "--workers", 1)
    matches = json.loads(cli("matches", "list", "--format", "json").stdout)
    assert sorted(Counter(match["moves"][0] for match in matches).values()) == [2, 2, 2]


def test_every_game_under_each_switch_declares_a_chance_node_at_its_start():
    found = []
    for kind in pyspiel.registered_games():
        if kind.default_loadable and kind.chance_mode == kind.ChanceMode.DETERMINISTIC:
            switches = [k for k, v in kind.parameter_specification.items() if type(v) is bool]
            for key in switches:
                game = bridged(f"{kind.short_name}({key}={not kind.parameter_specification[key]})")
                assert game.has_chance == (game.start().actors == (arena.CHANCE,))
                found += [key] * game.has_chance
    assert found == ["chess960"] * 2


@pytest.mark.parametrize(
    "name", ["2048(max_tile=16)", "crazy_eights(players=2,max_draw_cards=52,max_turns=400)"]
)
def test_return_bounds_hold_where_openspiels_own_do_not(name):
    game = bridged(name)
    returns, rng = [], Random(0)
    for _ in range(10):
        state = game.start()
        while state.actors:  # The last action is to draw a card, which hoards the penalties.
            legal = state.legal_actions(state.actors[0])
            state = state.apply(legal[-1] if legal else draw_chance(state, rng))
        returns += state.returns
    native, (worst, best) = game.rules.native, game.return_bounds
    assert min(returns) < native.min_utility() or max(returns) > native.max_utility()
    assert worst <= min(returns) <= max(returns) <= best


def test_a_game_whose_clones_crash_is_played_without_them():
    game = bridged("morpion_solitaire")
    state = replay(game, random_match(game).moves).states[-1]
    assert state.returns == (len(state.steps),)  # It scores a point a line.
    assert not game.rules.clones


def test_different_deals_give_different_hands_and_no_player_sees_the_seed():
    game = bridged("tarok")
    lines = [replay(game, random_match(game, deal).moves[:5]) for deal in range(5)]
    assert len({line.states[-1].observe(0) for line in lines}) == 5
    assert all(line.history(game, player) == [] for line in lines for player in range(3))


def test_what_a_player_is_sent_does_not_depend_on_the_rivals_card():
    game = bridged("leduc_poker")
    sent = set()
    for rival in "1345":
        line = replay(game, ["0", rival, "raise", "call", "2"])
        sent.add(pickle.dumps((game, line.states[-1].observe(0), line.history(game, 0))))
    assert len(sent) == 1


def test_a_small_hidden_game_samples_every_unseen_card_equally():
    game, rng = bridged("leduc_poker"), np.random.default_rng(0)
    view = replay(game, ["0", "5", "raise", "call", "2"]).states[-1].observe(0)
    rivals = Counter(game.sample_state(0, view, rng).native.history()[1] for _ in range(1000))
    assert rivals == pytest.approx(dict.fromkeys([1, 3, 4, 5], 250), abs=50)


@pytest.mark.parametrize("name", ["hearts", "dark_chess", "negotiation"])
def test_a_large_hidden_game_offers_no_sample(name):
    assert not bridged(name).offers("sample_state")


def test_search_is_refused_by_name_where_no_fair_sample_exists(cli):
    agents = ["--agent", "random", "--agent", "mcts", "--workers", 1]
    done = cli("tournament", "run", "--game", "openspiel(game=dark_chess)", *agents, status=2)
    assert "mcts cannot play" in done.stderr
    assert "sample_state" in done.stderr


def test_names_that_openspiel_repeats_still_tell_moves_apart():
    game, rng = bridged("banqi"), Random(0)
    state = game.start().apply(game.start().legal_actions(0)[0])
    outcomes = [action for action, _ in state.chance_outcomes()]
    names = [game.format_action(action, state, arena.CHANCE) for action in outcomes]
    assert [game.parse_action(name.upper(), state, arena.CHANCE) for name in names] == outcomes
    assert state.apply(draw_chance(state, rng)).actors == (1,)


@pytest.mark.parametrize(
    "spec",
    [
        'openspiel(game="go(board_size=5,komi=1.0)")',
        'openspiel(game="go", board_size=5, komi=1)',
        "openspiel(game=go(board_size=5, komi=1))",
    ],
)
def test_parameters_are_read_however_they_are_written(spec):
    game = arena.load_game(spec)
    assert (game.action_count, game.rules.native.get_parameters()["komi"]) == (26, 1)
    assert game.encoding_shape[:2] == (5, 5)


@pytest.mark.parametrize(
    ("name", "scoring"),
    [("chess", "outcome"), ("leduc_poker", "score"), ("hanabi", "score"), ("blackjack", "score")],
)
def test_only_a_contest_for_one_point_is_scored_by_outcome(name, scoring):
    assert bridged(name).scoring == scoring


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("otello", "", 'Did you mean "othello"'),
        ("go", "boardsize=9", 'Did you mean "board_size"'),
        ("go", "board_size=big", "should be like 19"),
        ("go(", "", "cannot load"),
        ("kuhn_poker", "players=30", "cannot load"),
        ("mfg_crowd_modelling", "", "mean-field"),
        ("crossword", "", "structures"),
        ("tarok", "rng_seed=1", "drop rng_seed"),
        ("misere(game=negotiation())", "", "no match would replay"),
        ("hanabi", "random_start_player=true, seed=1", "drop seed"),
        ("misere(game=hanabi(random_start_player=True))", "", "no match would replay"),
        ("misere(game=add_noise(game=nim(),epsilon=1.0,seed=1))", "", "add_noise draws"),
    ],
)
def test_what_cannot_be_played_is_refused_with_the_reason(name, options, message):
    with pytest.raises(arena.InputError, match=message):
        bridged(name, options)


def test_a_missing_extra_names_its_install_command_and_breaks_no_other_game(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspiel", None)
    with pytest.raises(arena.InputError, match=r'pip install "\.\[openspiel\]"'):
        bridged("othello")
    assert random_match(arena.load_game("kuhn_poker")).termination == "normal"
