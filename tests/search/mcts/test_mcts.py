from dataclasses import dataclass
from math import inf

import pytest

import arena
from arena.core.errors import GameError
from arena.core.options import bind_options
from arena.plugins.agents.mcts import Mcts
from arena.plugins.agents.random import RandomAgent
from arena.search.mcts import MctsConfig, RootAction, SearchResult, make_search
from tests.games import Bluff, Race
from tests.search.playing import (
    BlinkeredRace,
    CompiledRace,
    TreeGame,
    ask,
    make_turn,
    perfect_returns,
    play,
    random_line,
    without_kernels,
)


@pytest.mark.parametrize(
    ("spec", "short_of_end"),
    [("tic_tac_toe", 4), ("kalah(holes=2, seeds=3)", 8), ("kalah(holes=3, seeds=2)", 5)],
)
def test_a_proof_gives_the_value_and_a_move_of_perfect_play(load, spec, short_of_end):
    game = load(spec)
    for seed in range(25):
        line = random_line(game, seed, short_of_end)
        turn = make_turn(game, line)
        decision = ask(Mcts(simulations=20_000), game, line, seed=seed)
        value = perfect_returns(turn.state)[turn.player]
        assert decision.info["proven"]
        assert decision.info["value"] == value
        assert perfect_returns(turn.state.apply(decision.action))[turn.player] == value


@pytest.mark.parametrize("threads", [1, 2])
def test_the_expected_line_of_a_solved_position_is_perfect_play_to_the_end(load, threads):
    game, agent = load("kalah(holes=3, seeds=2)"), Mcts(simulations=40_000, threads=threads)
    for seed in range(10):
        opening = random_line(game, seed, 5)
        decision, turn = ask(agent, game, opening, seed=seed), make_turn(game, opening)
        state = turn.state
        assert agent.last_search.principal_variation[0] == decision.action
        for action in agent.last_search.principal_variation:
            assert action in state.legal_actions(state.actors[0])
            state = state.apply(action)
            assert perfect_returns(state) == perfect_returns(turn.state)
        assert not state.actors


def test_the_expected_line_stops_at_chance():
    gamble = ((arena.CHANCE,), {(0,): [1, -1], (1,): [-1, 1]}, [0.9, 0.1])
    reply = ((1,), {(0,): [1, -1], (2,): gamble})
    ask(agent := Mcts(), TreeGame(((0,), {(0,): [-1, 1], (1,): reply}), has_chance=True))
    assert agent.last_search.principal_variation == (1, 2)


def test_it_stops_searching_once_it_has_a_proof(load):
    decision = ask(Mcts(simulations=10**6), load("connect_four"), [3, 3, 2, 2])
    assert decision.action in (1, 4)
    assert decision.info["value"] == 1
    assert decision.info["nodes"] < 20_000


@pytest.mark.parametrize("race", [Race, CompiledRace])
@pytest.mark.parametrize("solver", [True, False])
def test_values_follow_the_mover_through_extra_turns(race, solver):
    # From six, taking two three times wins. Were turns to alternate, six would be lost.
    decision = ask(Mcts(solver=solver), race(counters=6, again=True))
    assert decision.action == 1
    assert decision.info["value"] > 0.8


@pytest.mark.parametrize("race", [Race, CompiledRace])
@pytest.mark.parametrize("solver", [True, False])
def test_each_of_three_players_plays_for_themselves(race, solver):
    game = race(counters=4, players=3)
    assert ask(Mcts(solver=solver), game, [0, 0]).action == 1
    # With three left, the next player takes the last counter whatever this one does.
    assert ask(Mcts(solver=solver), game, [0]).info["value"] < -0.9


def test_a_rival_among_three_is_not_taken_for_an_enemy():
    rivals_choice = ((1,), {(0,): [1, 1, -1], (1,): [-1, 0, 1]})
    game = TreeGame(((0,), {(0,): [0, 0, 0], (1,): rivals_choice}), players=3)
    assert ask(Mcts(), game).action == ask(Mcts(solver=False), game).action == 1


def test_no_loss_is_proven_from_an_incomplete_list_of_candidates():
    # Taking two wins at once, but the candidates hide it.
    game = BlinkeredRace(counters=2)
    assert "proven" not in ask(Mcts(), game).info
    assert ask(Mcts(candidates=False), game).action == 1


@pytest.mark.parametrize(("odds", "action"), [(0.8, 1), (0.2, 0)])
def test_chance_is_weighed_by_its_odds_and_proves_nothing(odds, action):
    gamble = ((arena.CHANCE,), {(0,): [1, -1], (1,): [-1, 1]}, [odds, 1 - odds])
    decision = ask(Mcts(), TreeGame(((0,), {(0,): [0, 0], (1,): gamble}), has_chance=True))
    assert decision.action == action
    assert decision.info["value"] == pytest.approx(max(0, 2 * odds - 1), abs=0.1)
    assert "proven" not in decision.info


def test_simultaneous_players_reach_the_equilibrium_of_iterated_dominance():
    # Player 1's action 1 is always its better one. Player 0's action 0 is better only on average.
    payoffs = {(0, 0): [1, -1], (0, 1): [-0.4, 0.4], (1, 0): [0.2, -0.2], (1, 1): [0, 0]}
    game = TreeGame(((0, 1), payoffs), simultaneous=True)
    for seed in range(5):
        assert [ask(Mcts(3000), game, seed=seed, player=seat).action for seat in (0, 1)] == [1, 1]


def test_under_hidden_information_it_plays_the_odds_and_not_the_hidden_coin():
    decisions = [ask(Mcts(), Bluff(), [coin, 1]) for coin in (0, 1)]
    assert decisions[0] == decisions[1]
    assert decisions[0].action == 0
    assert decisions[0].info["value"] == pytest.approx(0.75 * 2 - 0.25 * 2, abs=0.2)


def test_in_kuhn_poker_it_calls_with_the_king_and_folds_the_jack():
    game = arena.load_game("kuhn_poker")
    jack, queen, king, bet = 0, 1, 2, game.parse_action("bet")
    assert ask(Mcts(300), game, [queen, king, bet]).action == bet
    assert ask(Mcts(300), game, [queen, jack, bet]).action != bet


@pytest.mark.parametrize("spec", ["leduc_poker", "goofspiel(players=3, cards=5)"])
def test_it_outscores_random_play_in_card_games(spec):
    game, lead = arena.load_game(spec), 0
    for seed in range(30):
        seat = seed % game.players
        makers = [RandomAgent] * game.players
        makers[seat] = lambda: Mcts(60)
        returns = play(game, *makers, seed=seed).returns
        lead += returns[seat] - sum(returns) / game.players
    assert lead > 3


def test_a_forced_move_is_played_without_a_search(load):
    decision = ask(Mcts(seconds=3600), load("tic_tac_toe"), [0, 1, 2, 4, 3, 5, 7, 6])
    assert decision == arena.Decision(8, {"nodes": 0})


def test_the_only_block_is_played_at_once():
    decision = ask(Mcts(simulations=10**6), arena.load_game("connect_four"), [0, 6, 0, 6, 0])
    assert decision.action == 0
    assert decision.info["nodes"] < 10


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("simulations", [1, 2, 100])
def test_it_runs_as_many_simulations_as_it_is_told(load, threads, simulations):
    decision = ask(Mcts(simulations, threads=threads), load("connect_four"))
    assert decision.info["nodes"] == simulations


@pytest.mark.parametrize("options", [{}, {"threads": 2}, {"plain": True}])
def test_a_seed_repeats_a_match_whatever_was_played_before(load, options):
    game, agents = load("kalah(holes=4, seeds=3)"), [lambda: Mcts(60, **options)] * 2
    first, other, again = (play(game, *agents, seed=seed) for seed in (1, 2, 1))
    assert (first.moves, first.infos) == (again.moves, again.infos)
    assert first.infos != other.infos


@pytest.mark.parametrize("reuse", [True, False])
def test_the_next_move_starts_from_the_kept_subtree(load, reuse):
    game = load("connect_four")
    search = make_search(game, MctsConfig(exploration=1, reuse=reuse))
    search.run(make_turn(game), 1000, inf)
    findings = search.run(make_turn(game, [3, 3]), 10, inf)
    assert (sum(choice.visits for choice in findings.actions) > 10) == reuse


def test_a_turn_from_another_line_of_play_inherits_no_tree(load):
    game = load("connect_four")
    search = make_search(game, MctsConfig(exploration=1))
    search.run(make_turn(game, [3, 3]), 1000, inf)
    findings = search.run(make_turn(game, [0, 0, 2, 2]), 10, inf)
    assert sum(choice.visits for choice in findings.actions) == 10


@pytest.mark.parametrize("threads", [1, 2])
def test_it_never_loses_tic_tac_toe(load, threads):
    game = load("tic_tac_toe")
    for seed in range(4):
        assert play(game, RandomAgent, lambda: Mcts(threads=threads), seed=seed).returns[1] >= 0


def test_a_full_tree_stops_growing_and_the_search_goes_on():
    game = arena.load_game("connect_four")
    search = make_search(game, MctsConfig(exploration=1, memory_mb=0.1))
    for line in ([], [3, 3]):
        assert search.run(make_turn(game, line), 20_000, inf).simulations == 20_000
    (thread,) = search._threads
    assert sum(array.nbytes for array in (*thread.tree, *thread.spare)) <= 0.101 * 2**20


def test_the_python_tree_is_bounded_too():
    game = without_kernels(arena.load_game("connect_four"))
    search = make_search(game, MctsConfig(exploration=1, memory_mb=0.1))
    assert search.run(make_turn(game), 500, inf).simulations == 500
    assert len(search.nodes) < 100


def test_with_no_time_left_it_still_answers_legally(load):
    decision = ask(Mcts(simulations=10**12), load("connect_four"), [3] * 6, deadline=0)
    assert decision.action in (0, 1, 2, 4, 5, 6)


@pytest.mark.parametrize("threads", [1, 2])
def test_a_budget_in_seconds_ends_the_search(load, threads):
    assert ask(Mcts(seconds=0.02, threads=threads), load("kalah")).info["nodes"] < 10**7


def test_a_much_visited_move_that_turned_out_lost_is_not_chosen():
    root_actions = [
        RootAction(0, 900, -1, True),
        RootAction(1, 90, -0.9, False),
        RootAction(2, 10, -0.2, False),
    ]
    assert SearchResult(root_actions, 1000, 5, solved=False).best((-1, 1)).action == 1


@dataclass(frozen=True)
class Treadmill(arena.State):
    actors = (0,)

    def legal_actions(self, player):
        return (0, 1)

    def apply(self, action):
        return self


def test_a_game_that_never_ends_is_the_games_fault():
    game = Race()
    game.start = Treadmill
    with pytest.raises(GameError, match=r"game Race .* did not end within"):
        play(game, Mcts, Mcts)


def test_kernels_that_play_on_past_max_steps_are_reported_with_the_games_name():
    game = CompiledRace(counters=100)
    game.max_steps = 10
    with pytest.raises(GameError, match=r"game CompiledRace .* did not end within"):
        play(game, Mcts, Mcts)


def test_a_game_with_more_actions_than_a_compiled_node_holds_is_still_searched():
    game = CompiledRace(counters=4)
    game.action_count = 40_000
    assert ask(Mcts(), game).action == 0  # It leaves three counters.


@pytest.mark.parametrize("error", [TypeError, arena.InputError])
def test_a_game_that_raises_in_the_search_is_the_games_fault(error):
    class Trapdoor(Treadmill):
        def apply(self, action):
            raise error("no floor")

    game = Race()
    game.start = Trapdoor
    with pytest.raises(GameError, match=f"Race failed in a search: {error.__name__}: no floor"):
        play(game, Mcts, Mcts)


@pytest.mark.parametrize(
    "options",
    [
        {"simulations": 0},
        {"seconds": -1},
        {"seconds": inf},
        {"exploration": float("nan")},
        {"threads": 0},
        {"memory_mb": 0},
        {"batch": 10**6},
        {"rollout_weight": 0.5},
        {"threads": 2, "model": "a3c"},
        {"value": "a3c"},
        {"expansion_threshold": 4},
        {"expansion_threshold": -1, "model": "a3c"},
        {"virtual_loss": 3},
        {"virtual_loss": 1000, "model": "a3c"},
        {"plain": True, "rollout": "runs/rollout"},
    ],
)
def test_a_senseless_option_is_refused_by_name(options):
    with pytest.raises(arena.InputError, match=next(iter(options))):
        Mcts(**bind_options("mcts", Mcts, options))
