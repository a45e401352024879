import numpy as np
import pytest

from arena.search.muzero.search import LearnedModel, MuZeroSearch
from tests.games import Race, RaceState


def outputs(rows):
    names = "hidden_state", "policy_logits", "mover_logits", "reward", "value"
    return {
        name: np.float32(column)
        for name, column in zip(names, zip(*rows, strict=True), strict=True)
    }


def scripted(nodes, discount=1.0, actions=2, logits=None):
    """`nodes` gives, for a string of actions: the mover's offset, the rewards and the values."""
    paths = list(nodes)

    def row(path):
        onward, rewards, values = nodes[path]
        policy = logits or [0] * actions
        return [paths.index(path)], policy, np.eye(len(values))[onward], rewards, values

    def recurrent(hidden_state, action):
        pairs = zip(hidden_state[:, 0], action.argmax(1), strict=True)
        return outputs(row(paths[int(parent)] + str(move)) for parent, move in pairs)

    return LearnedModel(
        lambda encoding: outputs(row("") for _ in encoding), recurrent, discount, 0.2
    )


def searched(model, simulations, legal=(True, True)):
    search = MuZeroSearch(model, np.zeros((1, 1)), np.array([legal]), simulations)
    for _ in range(simulations):
        search.simulate()
    return search


def true_model(game):
    """The rules of a `Race` in a model's clothes. It has no opinion of any position."""

    def row(left, onward, rewards):
        return [left], [0, 0], np.eye(game.players)[onward], rewards, [0] * game.players

    def move(left, action):
        if not left:
            return row(0, 0, [0] * game.players)
        state = RaceState(left, game.players, game.again).apply(min(action, left - 1))
        return row(state.left, (*state.actors, 0)[0], state.returns or [0] * game.players)

    def initial(encoding):
        return outputs(row(left, 0, [0] * game.players) for left in encoding[:, 0])

    def recurrent(hidden_state, action):
        return outputs(map(move, map(int, hidden_state[:, 0]), action.argmax(1).tolist()))

    return LearnedModel(initial, recurrent, 0.99, 0.2)


def test_a_backup_discounts_adds_rewards_and_keeps_an_extra_turn_on_the_same_side():
    nodes = {
        "": (0, [0, 0], [0, 0]),
        "0": (0, [0.1, -0.1], [0.4, -0.4]),  # The first player moves again,
        "00": (1, [0.2, -0.2], [0.6, -0.6]),  # then the second, who expects 0.6,
        "000": (1, [1, -1], [0.8, -0.8]),  # and is paid 1 for a move that gives the first 0.8.
    }
    search = searched(scripted(nodes, discount=0.5, actions=1), 3, legal=[True])
    trees = search.trees
    assert trees.movers[0].tolist() == [0, 0, 1, 0]
    assert trees.visits[0].tolist() == [4, 3, 2, 1]
    # For the first player, "00" has returned -0.6, and -1 + 0.8 / 2. So "0" has returned 0.4, and
    # 0.2 - 0.6 / 2 twice. The root adds 0.1 to half of each.
    first = [0 + 0.3 + 0.05 + 0.05, 0.4 - 0.1 - 0.1, -0.6 - 0.6, 0.8]
    assert trees.totals[0] == pytest.approx(np.outer(first, [1, -1]))
    # The first player's actions have been worth 0.3, -0.1, 0.175 and 0.133, the second's 0.6.
    assert trees.bounds[0] == pytest.approx(np.array([[-0.1, 0.3], [0.6, 0.6]]))
    findings = search.result(0)
    assert findings.actions[0][:3] == pytest.approx((0, 3, 0.1 + 0.2 / 3 / 2))
    assert (findings.principal_variation, findings.depth, findings.simulations) == ((0, 0, 0), 3, 3)


def test_each_of_three_players_gets_its_own_seat_s_share():
    nodes = {
        "": (0, [0, 0, 0], [0, 0, 0]),
        "0": (2, [1, 2, 3], [10, 20, 30]),
        "00": (2, [100, 200, 300], [1000, 2000, 3000]),
    }
    trees = searched(scripted(nodes, actions=1), 2, legal=[True]).trees
    assert trees.movers[0].tolist() == [0, 2, 1]
    assert trees.totals[0, 0].tolist() == [21 + 3201, 32 + 1302, 13 + 2103]


@pytest.mark.parametrize("game", [Race(), Race(again=True)])
def test_a_true_model_finds_the_winning_move_in_each_of_several_games(game):
    # Leaving a multiple of three wins. With extra turns, taking two always does.
    left = [2, 4, 5, 7]
    search = MuZeroSearch(true_model(game), np.float32(left)[:, None], np.ones((4, 2), bool), 200)
    for _ in range(200):
        search.simulate()
    wanted = [1 if game.again else each % 3 - 1 for each in left]
    assert [search.result(number).principal_variation[0] for number in range(4)] == wanted


def test_min_max_scaling_makes_the_search_blind_to_the_size_of_the_values():
    def visits(scale):
        rng = np.random.default_rng(0)
        paths = ["", *(f"{n:0{size}b}" for size in range(1, 11) for n in range(2**size))]
        nodes = {path: (1, [0, 0], scale * rng.normal() * np.array([1, -1])) for path in paths}
        model = scripted(nodes)._replace(least_spread=scale / 8)
        return searched(model, 20).trees.visits.tolist()

    assert visits(1 / 64) == visits(1) == visits(1024)


def test_an_illegal_root_action_is_never_tried_whatever_the_model_thinks_of_it():
    model, legal = true_model(Race()), np.array([[True, False]])
    by_puct, by_halving = (MuZeroSearch(model, np.float32([[2]]), legal, 8) for _ in range(2))
    for _ in range(8):
        by_puct.simulate()
    improvement = by_halving.run_sequential_halving(8, 1.0, np.random.default_rng(0))
    assert [choice[:2] for choice in by_puct.result(0).actions] == [(0, 8)]
    assert (improvement.actions.tolist(), improvement.policies.tolist()) == ([0], [[1, 0]])


def test_halving_visits_each_action_before_it_returns_to_the_best():
    values = {"0": 0.0, "1": 0.1, "2": 0.9, "3": 0.2}
    nodes = {path: (0, [0, 0], [value, -value]) for path, value in values.items()}
    nodes |= {path: (0, [0, 0], [0, 0]) for path in ("", "20")}
    search = MuZeroSearch(scripted(nodes, actions=4), np.zeros((1, 1)), np.ones((1, 4), bool), 5)
    actions, _, _ = search.run_sequential_halving(4, 10.0, np.random.default_rng(0))
    assert (search.root_actions()[0].tolist(), actions.tolist()) == ([[1, 1, 2, 1]], [2])


def test_halving_shifts_the_prior_by_the_scaled_values_and_draws_from_the_result():
    nodes = {
        "": (0, [0, 0], [0, 0]),
        "0": (1, [0, 0], [0.5, -0.5]),
        "1": (1, [0.25, -0.25], [0, 0]),
    }
    model = scripted(nodes, logits=[np.log(3), 0])
    search = MuZeroSearch(model, np.zeros((2000, 1)), np.ones((2000, 2), bool), 2)
    # The values are a whole spread apart, so the odds move by exp((50 + 1) * scale), which is 12.
    actions, policies, values = search.run_sequential_halving(
        2, np.log(12) / 51, np.random.default_rng(0)
    )
    assert policies[0] == pytest.approx([0.2, 0.8])
    assert values[0] == pytest.approx([0.1, -0.1], abs=1e-6)
    assert actions.mean() == pytest.approx(0.8, abs=0.03)


def test_a_full_tree_refuses_another_simulation():
    search = searched(true_model(Race()), 2)
    with pytest.raises(IndexError, match="room for 2"):
        search.simulate()
