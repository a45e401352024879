"""What holds for every built-in game. A new one is covered as soon as it is registered."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import arena
from arena.core.notation import replay
from arena.plugins import arena_games
from arena.testing import check_game
from tests.plugins.games import playthrough

OPTION_SETS = {
    "tic_tac_toe": st.just({}),
    "connect_four": st.just({}),
    "kalah": st.fixed_dictionaries(
        {"holes": st.integers(1, 9), "seeds": st.integers(1, 12), "pie": st.booleans()}
    ),
    "gomoku": st.fixed_dictionaries(
        {"size": st.sampled_from([5, 6, 7, 9, 20, 26]), "exact": st.booleans()}
    ),
    "renju": st.fixed_dictionaries({"size": st.integers(5, 10)}),
}


@pytest.mark.parametrize("name", arena_games())
def test_it_passes_check_game(name):
    assert check_game(playthrough.spec_of(name), steps=300).steps >= 300


def test_every_game_with_kernels_has_option_sets():
    games = {name: arena.load_game(playthrough.spec_of(name)) for name in arena_games()}
    assert {name for name, game in games.items() if game.offers("kernels")} == set(OPTION_SETS)


@pytest.mark.parametrize("name", OPTION_SETS)
@settings(max_examples=15)
@given(data=st.data(), seed=st.integers(0, 2**32))
def test_its_kernels_agree_with_its_rules_under_any_options(name, data, seed):
    options = ", ".join(f"{key}={value}" for key, value in data.draw(OPTION_SETS[name]).items())
    assert "kernels" in check_game(f"{name}({options})", steps=40, seed=seed).abilities


@pytest.mark.parametrize("name", playthrough.RECORDED)
def test_its_rules_are_those_recorded_for_its_version(name):
    path = playthrough.path_of(name)
    assert path.exists(), "a new version needs `python -m tests.plugins.games.playthrough`"
    recorded = path.read_text(encoding="utf-8").splitlines()
    assert playthrough.play(name) == recorded, "the rules have changed, so change `version` too"


@pytest.mark.parametrize(
    ("spec", "moves", "board"),
    [
        ("tic_tac_toe", "b1 a3", ".X....O.."),
        ("connect_four", "2 2 7", ".X....X.O" + "." * 33),
        ("gomoku(size=5)", "b1 a2", ".X...O" + "." * 19),
    ],
)
def test_a_grid_is_read_row_by_row_from_the_bottom_left(spec, moves, board):
    game = arena.load_game(spec)
    seen = replay(game, moves.split()).states[-1].observe(0)
    assert seen.board == board
    planes = game.encode(seen, 1).reshape(len(board), -1)
    assert "".join(".OX"[int(own + 2 * rival)] for own, rival, *_ in planes) == board
